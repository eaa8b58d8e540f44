/* The streams that pass through: pictures, subtitles, data, and audio that is not cleaned. */
#pragma once

#include "muxer.h"

typedef struct {
  AVStream *to;
  AVCodecContext *decoder, *encoder; /* for subtitles that change their format */
  int64_t next_dts;
  bool is_shown, is_past; /* a picture of it has been shown; the preview has ended */
} Copy;

typedef struct {
  Muxer *muxer;
  Copy *copies; /* one for each of the input's streams */
  int count;    /* of those that have packets to copy */
  bool has_video;
  AVPacket *packet;      /* the next one, or empty at the end */
  int64_t time;          /* when it is due, in microseconds of the input's timestamps */
  int64_t first_picture; /* likewise; nothing before it is copied */
} Copier;

void copier_open(Copier *copier, Muxer *muxer);
void copier_close(Copier *copier);
/* Adds a stream to the output, or notes why not. Fails if pictures would be lost. */
bool copier_add(Copier *copier, const AVStream *from);
/* Goes to the key frame before a time, counted from the origin. */
void copier_seek(Copier *copier, int64_t microseconds);
/* Reads the next packet, and returns whether there is one. */
bool copier_read(Copier *copier);
bool copier_write(Copier *copier);
