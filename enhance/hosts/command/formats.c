#include "formats.h"

#include <libavcodec/avcodec.h>
#include <libavutil/avstring.h>

constexpr int MP4 = HOLDS_COVER | TIMED | HIDES_START | HIDES_DELAY;
#define MATROSKA_CODECS "flac,pcm,aac,opus,vorbis,mp3,mp2,ac3,eac3,alac,wavpack"
#define BROADCAST_VIDEO "mpeg1video,mpeg2video,mpeg4,h264,hevc,vc1,vvc"

/* clang-format off */
static const Container containers[] = {
  {"wav,wave,bwf,rf64", "wav", "wav", "pcm", 0, nullptr},
  {"w64", "w64", "w64", "pcm", 0, nullptr},
  {"aiff,aif,aifc", "aiff", "aiff", "pcm", HOLDS_COVER, nullptr},
  {"caf", "caf", "caf", "pcm,alac", 0, nullptr},
  {"au", "au", "au", "pcm", 0, nullptr},
  {"flac", "flac", "flac", "flac", HOLDS_COVER, nullptr},
  {"wv", "wv", "wv", "wavpack", 0, nullptr},
  {"mp3", "mp3", "mp3", "mp3", HOLDS_COVER | HIDES_DELAY, nullptr},
  {"mp2", "mp2", "mp3", "mp2", 0, nullptr},
  {"aac", "adts", "aac", "aac", 0, nullptr},
  {"ac3", "ac3", "ac3", "ac3", 0, nullptr},
  {"eac3", "eac3", "eac3", "eac3", 0, nullptr},
  {"opus", "opus", "ogg", "opus", HIDES_DELAY, nullptr},
  {"ogg,oga,ogv", "ogg", "ogg", "vorbis,opus,flac", HOLDS_VIDEO | HIDES_DELAY, "theora,vp8"},
  {"m4a,m4b,m4r", "mp4", "mov", "aac,alac,ac3,eac3", HOLDS_TRACKS | MP4, nullptr},
  {"mp4,m4v", "mp4", "mov", "aac,alac,ac3,eac3,mp3", HOLDS_VIDEO | MP4, nullptr},
  {"mov,qt", "mov", "mov", "aac,pcm,alac,ac3,eac3,mp3", HOLDS_VIDEO | (MP4 & ~HOLDS_COVER), nullptr},
  {"3gp,3g2", "3gp", "mov", "aac", HOLDS_VIDEO | (MP4 & ~HOLDS_COVER), nullptr},
  {"mka", "matroska", "matroska", MATROSKA_CODECS, HOLDS_TRACKS | TIMED, nullptr},
  {"mkv", "matroska", "matroska", MATROSKA_CODECS, HOLDS_VIDEO | TIMED, nullptr},
  {"webm,weba", "webm", "matroska", "opus,vorbis", HOLDS_VIDEO | TIMED, "vp8,vp9,av1"},
  {"ts,mts,m2ts,m2t", "mpegts", "mpegts", "aac,ac3,eac3,mp2,mp3", HOLDS_VIDEO | TIMED | HIDES_DELAY, BROADCAST_VIDEO},
  {"mpg,mpeg,vob,mod", "vob", "mpeg", "mp2,ac3,mp3", HOLDS_VIDEO | TIMED | HIDES_DELAY, "mpeg1video,mpeg2video,h264"},
  {"flv", "flv", "flv", "aac,mp3", HOLDS_VIDEO | TIMED, nullptr},
  {"wma", "asf", "asf", "wmav2", HOLDS_TRACKS | TIMED, nullptr},
  {"wmv,asf", "asf", "asf", "wmav2", HOLDS_VIDEO | TIMED, nullptr},
  {"avi", "avi", "avi", "pcm,mp3,mp2,ac3,aac", HOLDS_VIDEO | FIXED_FRAMES, nullptr},
  {"mxf", "mxf", "mxf", "pcm", HOLDS_VIDEO | FIXED_FRAMES, "mpeg2video,dnxhd,dvvideo,h264,prores,jpeg2000,ffv1"},
};
/* clang-format on */

bool is_listed(const char *name, const char *list) {
  return *name && !strchr(name, ',') && av_match_name(name, list);
}

const char *extension_of(const char *path) {
  const char *dot = strrchr(av_basename(path), '.');
  return dot ? dot + 1 : "";
}

const Container *container_named(const char *extension) {
  for (size_t i = 0; i < FF_ARRAY_ELEMS(containers); i++)
    if (is_listed(extension, containers[i].extensions))
      return &containers[i];
  return nullptr;
}

char *container_extensions() {
  char *list = text_of("%s", containers[0].extensions);
  for (size_t i = 1; i < FF_ARRAY_ELEMS(containers); i++) {
    FREED char *earlier = list;
    list = text_of("%s,%s", earlier, containers[i].extensions);
  }
  for (char *comma = list; (comma = strchr(comma, ','));)
    *comma = ' ';
  return list;
}

#define AUDIO_ONLY_READ "amr,ape,awb,dss,dts,gsm,mpc,spx,tta"
#define VIDEO_ONLY_READ "dv,rm,rmvb"

const char *stand_in_for(const char *extension) {
  return is_listed(extension, AUDIO_ONLY_READ)   ? "wav"
         : is_listed(extension, VIDEO_ONLY_READ) ? "mkv"
                                                 : nullptr;
}

bool is_media_name(const char *path) {
  const char *extension = extension_of(path);
  return container_named(extension) || stand_in_for(extension);
}

bool container_is(const Container *container, const char *muxers) {
  return is_listed(container->muxer, muxers);
}

bool muxer_takes(const AVOutputFormat *muxer, enum AVCodecID codec) {
  return avformat_query_codec(muxer, codec, FF_COMPLIANCE_UNOFFICIAL) > 0;
}
