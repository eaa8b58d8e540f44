#include "watchdog.h"

/* Allows for a busy machine, and is what a sink allows by default for processing. */
constexpr GstClockTime GRACE = 20'000'000;
/* One very late buffer is forgotten over about this long. */
constexpr GstClockTime MEMORY = 10'000'000'000;

/* An alarm can outlive the element. */
typedef struct {
  GWeakRef element;
  Watchdog *dog;
} Owner;

void watchdog_init(Watchdog *dog, GstElement *element, GstPad *sink_pad, WatchdogAction action) {
  *dog = (Watchdog){
      .element = element, .sink_pad = sink_pad, .action = action, .deadline = GST_CLOCK_TIME_NONE};
}

void watchdog_set_upstream(Watchdog *dog, gboolean live, GstClockTime latency) {
  GST_OBJECT_LOCK(dog->element);
  dog->upstream_latency = latency;
  GST_OBJECT_UNLOCK(dog->element);
  g_atomic_int_set(&dog->live, live);
}

/* None unless the element is playing. Sets *clock, if there is one, and *base_time. */
static GstClockTime read_clock(Watchdog *dog, GstClock **clock, GstClockTime *base_time) {
  GstElement *element = dog->element;
  GST_OBJECT_LOCK(element);
  if (GST_STATE(element) == GST_STATE_PLAYING && element->clock)
    *clock = gst_object_ref(element->clock);
  *base_time = (GstClockTime)element->base_time;
  GST_OBJECT_UNLOCK(element);
  return *clock ? gst_clock_get_time(*clock) : GST_CLOCK_TIME_NONE;
}

static GstClockTime take_deadline(Watchdog *dog) {
  GST_OBJECT_LOCK(dog->element);
  const GstClockTime deadline = dog->deadline;
  dog->deadline = GST_CLOCK_TIME_NONE;
  GST_OBJECT_UNLOCK(dog->element);
  return deadline;
}

static void act_if_overdue(GstElement *element, gpointer data) {
  Watchdog *dog = data;
  GST_PAD_STREAM_LOCK(dog->sink_pad);
  /* A buffer that has come meanwhile has set a new alarm. */
  GST_OBJECT_LOCK(element);
  const gboolean overdue = !dog->alarm && GST_STATE(element) == GST_STATE_PLAYING;
  GST_OBJECT_UNLOCK(element);
  if (overdue && GST_CLOCK_TIME_IS_VALID(take_deadline(dog)) && gst_pad_is_active(dog->sink_pad))
    dog->action(element);
  GST_PAD_STREAM_UNLOCK(dog->sink_pad);
}

static void free_owner(gpointer data) {
  Owner *owner = data;
  g_weak_ref_clear(&owner->element);
  g_free(owner);
}

static void cancel(GstClockID alarm) {
  gst_clock_id_unschedule(alarm);
  gst_clock_id_unref(alarm);
}

static void set_alarm(Watchdog *dog, GstClock *clock);

/* Runs on the clock's thread, which others share, so it must not push. */
static gboolean ring(GstClock *clock, GstClockTime time, GstClockID alarm, gpointer data) {
  Owner *owner = data;
  g_autoptr(GstElement) element = g_weak_ref_get(&owner->element);
  if (!element)
    return TRUE;
  Watchdog *dog = owner->dog;
  GST_OBJECT_LOCK(element);
  const GstClockTime deadline = dog->alarm == alarm ? dog->deadline : GST_CLOCK_TIME_NONE;
  if (dog->alarm == alarm)
    g_clear_pointer(&dog->alarm, gst_clock_id_unref);
  GST_OBJECT_UNLOCK(element);
  if (deadline <= time)
    gst_element_call_async(element, act_if_overdue, dog, nullptr);
  else
    set_alarm(dog, clock);
  return TRUE;
}

/* An alarm that is early is left to ring and set the next, which is cheaper than to move it for
 * every buffer. */
static void set_alarm(Watchdog *dog, GstClock *clock) {
  GstClockID alarm = nullptr, unwanted = nullptr;
  GST_OBJECT_LOCK(dog->element);
  if (dog->alarm && (gst_clock_id_get_time(dog->alarm) > dog->deadline ||
                     !gst_clock_id_uses_clock(dog->alarm, clock)))
    unwanted = g_steal_pointer(&dog->alarm);
  if (!dog->alarm && GST_CLOCK_TIME_IS_VALID(dog->deadline)) {
    dog->alarm = gst_clock_new_single_shot_id(clock, dog->deadline);
    alarm = gst_clock_id_ref(dog->alarm);
  }
  GST_OBJECT_UNLOCK(dog->element);
  g_clear_pointer(&unwanted, cancel);
  if (alarm) {
    Owner *owner = g_new(Owner, 1);
    g_weak_ref_init(&owner->element, dog->element);
    owner->dog = dog;
    gst_clock_id_wait_async(alarm, ring, owner, free_owner);
    gst_clock_id_unref(alarm);
  }
}

void watchdog_stand_down(Watchdog *dog) { take_deadline(dog); }

void watchdog_note_arrival(Watchdog *dog, GstClockTime running_time, GstClockTime duration) {
  watchdog_stand_down(dog);
  g_autoptr(GstClock) clock = nullptr;
  GstClockTime base_time;
  const GstClockTime now = read_clock(dog, &clock, &base_time);
  if (!clock || !GST_CLOCK_TIME_IS_VALID(running_time))
    return;
  const GstClockTime lateness = now - MIN(now, base_time + running_time);
  if (lateness > dog->lateness)
    dog->lateness = lateness;
  else
    dog->lateness -= gst_util_uint64_scale(dog->lateness - lateness, MIN(duration, MEMORY), MEMORY);
}

void watchdog_expect(Watchdog *dog, GstClockTime running_time) {
  g_autoptr(GstClock) clock = nullptr;
  GstClockTime base_time;
  const GstClockTime now = read_clock(dog, &clock, &base_time);
  if (!clock || !GST_CLOCK_TIME_IS_VALID(running_time))
    return;
  GST_OBJECT_LOCK(dog->element);
  const GstClockTime allowed = MAX(dog->lateness, dog->upstream_latency);
  /* Not in the past: if we were held up, the next buffer could not have come. */
  dog->deadline = MAX(base_time + running_time + allowed, now) + GRACE;
  GST_OBJECT_UNLOCK(dog->element);
  set_alarm(dog, clock);
}

void watchdog_reset(Watchdog *dog) {
  GST_OBJECT_LOCK(dog->element);
  GstClockID alarm = g_steal_pointer(&dog->alarm);
  dog->deadline = GST_CLOCK_TIME_NONE;
  GST_OBJECT_UNLOCK(dog->element);
  dog->lateness = 0;
  g_clear_pointer(&alarm, cancel);
}
