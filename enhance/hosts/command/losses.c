#include "losses.h"

#include <libavutil/avstring.h>
#include <libavutil/bprint.h>

#include "formats.h"

static bool next_tag(const AVDictionary *tags, const AVDictionaryEntry **tag) {
  return (*tag = av_dict_get(tags, "", *tag, AV_DICT_IGNORE_SUFFIX));
}

static bool is_stale(const char *key) {
  FREED char *name = text_of("%.*s", (int)strcspn(key, "-"), key); /* less any language */
  return av_stristart(key, "_STATISTICS_", nullptr) ||
         is_listed(name, "encoder,major_brand,minor_version,compatible_brands,iTunSMPB,duration,"
                         "BPS,NUMBER_OF_FRAMES,NUMBER_OF_BYTES");
}

void drop_stale_tags(AVDictionary **tags) {
  AVDictionary *kept = nullptr;
  for (const AVDictionaryEntry *tag = nullptr; next_tag(*tags, &tag);)
    if (!is_stale(tag->key))
      av_dict_set(&kept, tag->key, tag->value, 0);
  av_dict_free(tags);
  *tags = kept;
}

/* Containers name the same tag differently, so the same value will do. */
static bool has_tag(const AVDictionary *tags, const AVDictionaryEntry *wanted) {
  for (const AVDictionaryEntry *tag = nullptr; next_tag(tags, &tag);)
    if (av_strcasecmp(tag->key, wanted->key) == 0 || strcmp(tag->value, wanted->value) == 0)
      return true;
  return false;
}

static void add(AVBPrint *lost, const char *kind, const char *name) {
  FREED char *item = text_of(", %s%.40s", kind, name);
  if (!strstr(lost->str, item))
    av_bprintf(lost, "%s", item);
}

static void compare_tags(AVBPrint *lost, const AVDictionary *tags, const AVFormatContext *output) {
  for (const AVDictionaryEntry *tag = nullptr; next_tag(tags, &tag);) {
    bool is_kept = is_stale(tag->key) || !*tag->value || strcmp(tag->value, "und") == 0 ||
                   is_listed(tag->key, "handler_name,vendor_id") || has_tag(output->metadata, tag);
    for (unsigned i = 0; i < output->nb_streams; i++)
      is_kept |= has_tag(output->streams[i]->metadata, tag);
    if (!is_kept)
      add(lost, "the tag ", tag->key);
  }
}

static bool has_side_data(const AVStream *stream, enum AVPacketSideDataType type) {
#if LIBAVFORMAT_VERSION_MAJOR >= 61
  return av_packet_side_data_get(stream->codecpar->coded_side_data,
                                 stream->codecpar->nb_coded_side_data, type);
#else
  return av_stream_get_side_data(stream, type, nullptr);
#endif
}

static void compare_streams(AVBPrint *lost, const AVStream *from, const AVStream *to) {
  static const struct {
    enum AVPacketSideDataType type;
    const char *name;
  } kinds[] = {
      {AV_PKT_DATA_DISPLAYMATRIX, "the picture's rotation"},
      {AV_PKT_DATA_DOVI_CONF, "the Dolby Vision configuration"},
      {AV_PKT_DATA_MASTERING_DISPLAY_METADATA, "the HDR mastering data"},
      {AV_PKT_DATA_CONTENT_LIGHT_LEVEL, "the HDR light levels"},
      {AV_PKT_DATA_SPHERICAL, "the 360-degree projection"},
      {AV_PKT_DATA_STEREO3D, "the 3D layout"},
  };
  for (size_t i = 0; i < FF_ARRAY_ELEMS(kinds); i++)
    if (has_side_data(from, kinds[i].type) && !(to && has_side_data(to, kinds[i].type)))
      add(lost, kinds[i].name, "");
  for (int flag = AV_DISPOSITION_DUB; flag < AV_DISPOSITION_ATTACHED_PIC; flag *= 2)
    if (from->disposition & flag && !(to && to->disposition & flag))
      add(lost, "the track flag ", av_disposition_to_string(flag));
}

static int count_covers(const AVFormatContext *format) {
  int count = 0;
  for (unsigned i = 0; i < format->nb_streams; i++)
    count += is_cover(format->streams[i]);
  return count;
}

void note_losses(const Demuxer *input, const AVStream *const *origins, const Source *output,
                 const char *extension) {
  FREED char *name = text_of(".%s", extension);
  Job reading = {.input = name};
  Demuxer *made = demuxer_open(&reading, output, HEADER);
  if (made) {
    AVBPrint lost;
    av_bprint_init(&lost, 0, AV_BPRINT_SIZE_AUTOMATIC);
    compare_tags(&lost, input->format->metadata, made->format);
    for (unsigned i = 0, place = 0; origins[i]; i++) {
      if (is_cover(origins[i]) || origins[i]->codecpar->codec_type == AVMEDIA_TYPE_ATTACHMENT)
        continue;
      while (place < made->format->nb_streams && is_cover(made->format->streams[place]))
        place++;
      compare_tags(&lost, origins[i]->metadata, made->format);
      compare_streams(&lost, origins[i],
                      place < made->format->nb_streams ? made->format->streams[place++] : nullptr);
    }
    if (made->format->nb_chapters < input->format->nb_chapters)
      add(&lost, "the chapters", "");
    if (count_covers(made->format) < count_covers(input->format))
      add(&lost, "the cover art", "");
    if (lost.len > 0)
      job_note(input->job, "the .%s file could not keep %s", extension, lost.str + 2);
  }
  demuxer_close(made);
  free(reading.error);
  free(reading.notes);
}
