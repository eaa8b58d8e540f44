/* The tags of MP3, kept byte for byte. FFmpeg knows only some of what they can hold. */
#pragma once

#include "source.h"

/* The ID3v2 tags that open a file, and the APE and ID3v1 tags that close it. */
Span mp3_opening_tags(const Source *source);
Span mp3_closing_tags(const Source *source);
