/* The elements that Matroska files are made of (RFC 8794), and the IDs that we use (RFC 9559). */
#pragma once

#include "job.h"

enum {
  EBML = 0x1A45DFA3,
  DOC_TYPE_VERSION = 0x4287,
  VOID = 0xEC,
  SEGMENT = 0x18538067,

  SEEK_HEAD = 0x114D9B74,
  SEEK = 0x4DBB,
  SEEK_ID = 0x53AB,
  SEEK_POSITION = 0x53AC,

  INFO = 0x1549A966,
  TITLE = 0x7BA9,
  DATE = 0x4461,
  WRITING_APP = 0x5741,

  TRACKS = 0x1654AE6B,
  TRACK_ENTRY = 0xAE,
  TRACK_NUMBER = 0xD7,
  TRACK_UID = 0x73C5,
  TRACK_TYPE = 0x83,
  FLAG_ENABLED = 0xB9,
  FLAG_DEFAULT = 0x88,
  FLAG_FORCED = 0x55AA,
  FLAG_HEARING_IMPAIRED = 0x55AB,
  FLAG_VISUAL_IMPAIRED = 0x55AC,
  FLAG_TEXT_DESCRIPTIONS = 0x55AD,
  FLAG_ORIGINAL = 0x55AE,
  FLAG_COMMENTARY = 0x55AF,
  TRACK_NAME = 0x536E,
  LANGUAGE = 0x22B59C,
  LANGUAGE_BCP47 = 0x22B59D,
  CODEC_ID = 0x86,
  CODEC_DELAY = 0x56AA,
  VIDEO = 0xE0,

  CLUSTER = 0x1F43B675,
  CUES = 0x1C53BB6B,
  CHAPTERS = 0x1043A770,
  ATTACHMENTS = 0x1941A469,

  TAGS = 0x1254C367,
  TAG = 0x7373,
  TARGETS = 0x63C0,
  TAG_TRACK_UID = 0x63C5,
  SIMPLE_TAG = 0x67C8,
  TAG_STRING = 0x4487,
};

typedef struct {
  guint64 id;
  Span whole, contents;
  gboolean is_cut; /* it is longer than what holds it, or of unknown length */
} Element;

/* These two take elements off the front of the span. The second skips to one with this ID, and
 * gives its contents, whose start is NULL if there is none. */
gboolean ebml_next(Span *span, Element *element);
Span ebml_take(Span *span, guint64 id);

Span ebml_in(Span span, guint64 id);
/* 0 if there is none. */
guint64 ebml_integer_in(Span span, guint64 id);
/* Empty if the file is not Matroska. */
Span ebml_segment(Span file);

/* Begins an element whose contents are whatever is appended until ebml_close() gets the result. */
guint ebml_open(GByteArray *to, guint32 id);
void ebml_close(GByteArray *to, guint opened);
void ebml_append(GByteArray *to, guint32 id, const void *contents, guint size);

enum { SMALLEST_VOID = 9 };
/* Makes the span into one element that readers skip. */
void ebml_erase(Span span);
