/* Copied video, where it enters the muxer. */
#pragma once

#include "branch.h"

/* Sets the branch's orientation, and keeps from the muxer what it would drop or crash on. */
void video_watch(Branch *branch, const Container *container);
