/* Reads packets from a source. Audio is cleaned well ahead of the pictures that go with it, so each
 * has a demuxer of its own, and no picture waits in memory. */
#pragma once

#include <libavformat/avformat.h>
#include <libavutil/fifo.h>

#include "source.h"

constexpr int ANY_STREAM = -1;
constexpr int64_t SECOND = AV_TIME_BASE;

typedef struct {
  bool wanted;
  AVFifo *waiting;         /* packets that were read in search of another stream's */
  int64_t offset, reached; /* microseconds: what joins restarted clocks; the last packet's end */
} Lane;

typedef struct {
  Job *job;
  const Source *source;
  AVFormatContext *format;
  AVIOContext *io;
  Lane *lanes;
  int stream_count; /* at the start */
  int64_t position, waiting_bytes;
  int64_t origin;          /* microseconds: the timestamp that a player shows as 0:00 */
  int64_t offset, reached; /* the latest of any lane */
  int64_t sought;          /* where demuxer_seek() went; 0 if it did not */
} Demuxer;

/* How much is decoded to learn about the streams. */
typedef enum { HEADER, SOUND, PICTURES } Depth;

/* Null on failure. No stream is wanted yet. */
Demuxer *demuxer_open(Job *job, const Source *source, Depth depth);
/* Another reader of the same file, for its audio. */
Demuxer *demuxer_open_again(const Demuxer *first);
void demuxer_close(Demuxer *demuxer);
void demuxer_want(Demuxer *demuxer, int stream, bool wanted);
/* Goes to a key frame before a time, counted from the origin, or else stays at the start. */
void demuxer_seek(Demuxer *demuxer, int64_t microseconds);
/* Returns 0; AVERROR_EOF at the end or on failure; or AVERROR(EAGAIN) if the stream is so far from
 * the other wanted ones that it needs a demuxer of its own. */
int demuxer_read(Demuxer *demuxer, int stream, AVPacket *packet);
bool demuxer_is(const Demuxer *demuxer, const char *names);

static inline int64_t microseconds_of(int64_t timestamp, const AVStream *stream) {
  return av_rescale_q(timestamp, stream->time_base, AV_TIME_BASE_Q);
}
static inline double seconds_of(int64_t microseconds) { return (double)microseconds / SECOND; }
static inline bool is_cover(const AVStream *stream) {
  return stream->disposition & AV_DISPOSITION_ATTACHED_PIC;
}
static inline bool is_video(const AVStream *stream) {
  return stream->codecpar->codec_type == AVMEDIA_TYPE_VIDEO && !is_cover(stream);
}
static inline bool is_data(const AVStream *stream) {
  return stream->codecpar->codec_type == AVMEDIA_TYPE_DATA;
}
static inline bool is_audio(const AVStream *stream) {
  return stream->codecpar->codec_type == AVMEDIA_TYPE_AUDIO;
}
