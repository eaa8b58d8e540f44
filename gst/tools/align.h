/* Keeps the streams' starts in step where the container has no edits to do it with. */
#pragma once

#include "branch.h"

/* Call it while the branches are held. */
void align_branches(Job *job, const Container *container, const GList *branches);
