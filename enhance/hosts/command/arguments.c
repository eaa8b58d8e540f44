#include "arguments.h"

#include <getopt.h>
#include <libavutil/avstring.h>
#include <sys/stat.h>

#include "encoder.h"

enum { KEEP = 256, PREVIEW, EVERYWHERE, FORMAT, CODEC, BITRATE, LOUDNESS, RESUME };
enum { SAVE_PROFILE = RESUME + 1, SPECTROGRAM, PRIOR, LIST_SETTINGS, VERSION };

/* clang-format off */
static const struct { const char *name; int code; const char *value, *help; } flags[] = {
  {"preset", 'p', "NAME", "Start from a preset, such as music, or one that you saved"},
  {"set", 's', "NAME=VALUE", "Change a setting, such as max-attenuation=12"},
  {"track", 't', "N[,N]", "Clean only these audio tracks, counted from 1"},
  {"keep", KEEP, "RANGE", "Leave this range untouched; may be repeated"},
  {"preview", PREVIEW, "RANGE", "Write only this range"},
  {"everywhere", EVERYWHERE, nullptr, "Also clean tracks and long stretches with no speech"},
  {"noise", 'n', "RANGE", "Learn the noise from this range, which holds nothing else"},
  {"save-profile", SAVE_PROFILE, "FILE", "Save that noise, for --set profile-location=FILE"},
  {"format", FORMAT, "EXTENSION", "The kind of file to write to a folder or a pipe"},
  {"codec", CODEC, "NAME", "The audio codec, such as aac, flac, opus or pcm_s24le"},
  {"bitrate", BITRATE, "RATE", "The bitrate of a lossy codec, such as 128k"},
  {"loudness", LOUDNESS, "LUFS", "Set the loudness, such as -16, with peaks under -1 dBTP"},
  {"spectrogram", SPECTROGRAM, "FILE.png", "Draw the audio before and after"},
  {"output-dir", 'd', "DIR", "Clean every file and folder named, into this folder"},
  {"jobs", 'j', "N", "Files to clean at once (default: one per core)"},
  {"resume", RESUME, nullptr, "Skip the files whose output exists"},
  {"force", 'f', nullptr, "Replace outputs that exist"},
  {"quiet", 'q', nullptr, "Print only notes and errors"},
  {"fit-prior", PRIOR, "FILE", "Print robust-mmse's settings, fitted to this clean speech"},
  {"list-settings", LIST_SETTINGS, nullptr, "List the presets and settings"},
  {"help", 'h', nullptr, "Show this help"},
  {"version", VERSION, nullptr, "Show the version"},
};
/* clang-format on */

void print_help() {
  puts("Usage: speech-enhance [OPTION...] IN OUT\n"
       "       speech-enhance [OPTION...] --output-dir DIR IN...\n\n"
       "Removes noise from the speech in audio and video files, and changes nothing else.\n"
       "OUT's extension chooses the kind of file. IN and OUT may be - for a pipe.\n");
  for (size_t i = 0; i < FF_ARRAY_ELEMS(flags); i++) {
    FREED char *usage = text_of("--%s %s", flags[i].name, flags[i].value ? flags[i].value : "");
    printf(flags[i].code < KEEP ? "  -%c, " : "      ", flags[i].code);
    printf("%-23s %s\n", usage, flags[i].help);
  }
  puts("\nA RANGE is START-END, such as 90-95.5 or 1:30-1:35.5. Either end may be left out.");
}

/* Reads a time such as 90, 1:30 or 1m30s, if one comes next. */
static bool take_time(const char **text, double *seconds) {
  const char *at = *text + strspn(*text, " ");
  for (int part = 0; *at && strchr("0123456789.", *at); part++) {
    char *end;
    const double value = strtod(at, &end);
    if (part > 2 || end == at || end != at + strspn(at, "0123456789.") || value > 1e7)
      return false;
    const int letter = av_tolower(*end), unit = letter == 'h' ? 3600 : letter == 'm' ? 60 : 1;
    *seconds = (part == 0 ? 0 : *seconds * (at[-1] == ':' ? 60 : 1)) + value * unit;
    at = end + (unit > 1 || letter == 's' || (letter == ':' && av_isdigit(end[1])));
  }
  *text = at + strspn(at, " ");
  return true;
}

static bool parse_range(Job *job, const char *flag, const char *text, Range *range) {
  const char *at = text;
  *range = (Range){0, INFINITY};
  if (!strpbrk(text, "0123456789") || !take_time(&at, &range->from) ||
      !(av_strstart(at, "-", &at) || av_strstart(at, "\u2013", &at)) ||
      !take_time(&at, &range->to) || (*at && av_strcasecmp(at, "end") != 0))
    return job_fail(job, "--%s takes START-END, such as 0-1.5 or 1:02-1:04, not \"%s\"", flag,
                    text);
  return range->to > range->from || job_fail(job, "the --%s range must end after it starts", flag);
}

/* The unit is optional. Returns NaN unless the number lies in the range. */
static double number_in(const char *text, const char *units, double least, double most) {
  char *end;
  const double value = strtod(text, &end);
  end += strspn(end, " ");
  return end > text && (!*end || is_listed(end, units)) && value >= least && value <= most ? value
                                                                                           : NAN;
}

static bool parse_tracks(Job *job, const char *text, uint64_t *tracks) {
  for (const char *at = text;; at++) {
    char *end;
    const long number = strtol(at, &end, 10);
    if (number < 1 || number > 64 || (*end && *end != ','))
      return job_fail(job, "--track takes numbers from 1 up, such as 1 or 1,3, not \"%s\"", text);
    *tracks |= 1ULL << (number - 1);
    if (!*(at = end))
      return true;
  }
}

static bool take(Arguments *a, Job *job, int code, char *value) {
  Options *o = &a->options;
  double number;
  switch (code) {
  case 't':
    return parse_tracks(job, value, &o->tracks);
  case KEEP:
    APPEND(o->keep, o->keep_count, (Range){});
    return parse_range(job, "keep", value, &o->keep[o->keep_count - 1]);
  case PREVIEW:
    return parse_range(job, "preview", value, &o->preview);
  case 'n':
    return parse_range(job, "noise", value, &o->noise) &&
           (o->noise.to - o->noise.from > 0.1999 ||
            job_fail(job, "the --noise range must end at least 0.2 s after it starts"));
  case FORMAT: {
    FREED char *known = container_extensions();
    o->format = value + (*value == '.');
    return container_named(o->format) || job_fail(job, "--format takes one of: %s", known);
  }
  case CODEC:
    for (char *letter = value; *letter; letter++)
      *letter = (char)av_tolower(*letter);
    o->codec = value;
    return strcmp(value, "pcm") == 0 || find_encoder(value) ||
           job_fail(job,
                    "there is no audio encoder \"%s\"; try aac, alac, ac3, flac, mp3, opus, "
                    "vorbis, pcm, pcm_s16le or pcm_s24le",
                    value);
  case BITRATE:
    number = number_in(value, "k,kbps,kb/s,kbit/s", 6, 6144);
    number = isnan(number) ? number_in(value, "bps", 6145, 6'144'000) : 1000 * number;
    o->bitrate = isnan(number) ? 0 : (int)number;
    return o->bitrate || job_fail(job, "--bitrate takes 6k to 6144k, not \"%s\"", value);
  case LOUDNESS:
    o->loudness = number_in(value, "lufs,lkfs", -70, -5);
    return !isnan(o->loudness) ||
           job_fail(job, "--loudness takes -70 to -5 LUFS, not \"%s\"", value);
  case 'j':
    number = number_in(value, "", 1, INT_MAX);
    a->jobs = isnan(number) ? 0 : (unsigned)number;
    return a->jobs || job_fail(job, "--jobs must be at least 1");
    /* clang-format off */
  case EVERYWHERE: o->everywhere = true; break;
  case SAVE_PROFILE: o->save_profile = value; break;
  case SPECTROGRAM: o->spectrogram = value; break;
  case RESUME: o->resume = true; break;
  case 'f': o->force = true; break;
  case 'q': o->quiet = true; break;
  case 'd': a->folder = value; break;
  case PRIOR: a->clean_speech = value; a->action = FIT_PRIOR; break;
  case LIST_SETTINGS: a->action = SHOW_SETTINGS; break;
  case 'h': a->action = SHOW_HELP; break;
  case VERSION: a->action = SHOW_VERSION; break;
  default: break;
    /* clang-format on */
  }
  return true;
}

static bool check(const Arguments *a, Job *job) {
  const Options *o = &a->options;
  if (a->folder ? a->file_count == 0 || !*a->folder : a->file_count != 2)
    return job_fail(job,
                    "give IN and OUT, or --output-dir DIR and any number of files; see --help");
  for (int i = 0; i < a->file_count; i++)
    if (a->folder && is_standard_stream(a->files[i]))
      return job_fail(job, "standard input has no name to give its output; give - OUT");
  if (o->format && !a->folder && !is_standard_stream(a->files[1]) &&
      container_named(extension_of(a->files[1])) &&
      av_strcasecmp(o->format, extension_of(a->files[1])) != 0)
    return job_fail(job, "--format %s does not agree with \"%s\"", o->format, a->files[1]);
  struct stat output;
  if (!a->folder && stat(a->files[1], &output) == 0 && S_ISDIR(output.st_mode))
    return job_fail(job, "\"%s\" is a folder; write into it with --output-dir", a->files[1]);
  return !o->save_profile || o->noise.to > 0 || job_fail(job, "--save-profile needs --noise");
}

bool arguments_parse(Arguments *a, Job *job, int count, char **words) {
  *a = (Arguments){};
  struct option options[FF_ARRAY_ELEMS(flags) + 1] = {};
  for (size_t i = 0; i < FF_ARRAY_ELEMS(flags); i++)
    options[i] = (struct option){flags[i].name, flags[i].value != nullptr, nullptr, flags[i].code};
  FREED char **assignments = NEW(char *, count + 1);
  const char *preset = nullptr;
  optind = 0;
  for (int code, assigned = 0;
       (code = getopt_long(count, words, ":p:s:t:n:d:j:fqh", options, nullptr)) != -1;) {
    if (code == ':')
      return job_fail(job, "%s needs a value", words[optind - 1]);
    if (code == '?')
      return optopt > 0 && optopt < KEEP
                 ? job_fail(job, "there is no option -%c; see --help", optopt)
                 : job_fail(job, "there is no option %s; see --help", words[optind - 1]);
    if (code == 'p')
      preset = optarg;
    if (code == 's')
      assignments[assigned++] = optarg;
    if (!take(a, job, code, optarg))
      return false;
  }
  a->files = words + optind;
  a->file_count = count - optind;
  enh_settings_init(&a->settings.values, 48000, 1);
  if (preset && !settings_load_preset(&a->settings, job, preset))
    return false;
  for (char **assignment = assignments; *assignment; assignment++)
    if (!settings_assign(&a->settings, job, *assignment))
      return false;
  const bool is_valid = settings_finish(&a->settings, job);
  a->options.settings = a->settings.values;
  return is_valid && (a->action != CLEAN || check(a, job));
}

void arguments_clear(Arguments *a) {
  settings_clear(&a->settings);
  free(a->options.keep);
}
