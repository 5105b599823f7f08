/* What commands change in a box's work folder, step by step, and taking it back. The guest keeps
 * the journal, so it is a convenience and no evidence. After an error, box_is_lost() tells whether
 * the box still lives. */
#pragma once

#include "sandbox/sandbox.h"

/* Paths are relative to BOX_WORK_FOLDER and in UTF-8, and a folder's ends with a slash. */
struct box_step {
    size_t count;          /* of the changed paths; 0 if there is no step */
    struct strings paths;  /* the first of them */
    struct strings failed; /* those that box_undo could not put back */
};

/* Makes the files as they are now the state that the first step starts from. */
MUST_CHECK int box_begin_journal(struct box *box, struct error *err);
/* Whatever has changed since the last call becomes a step. */
MUST_CHECK int box_end_step(struct box *box, struct box_step *out, struct error *err);
/* Takes back the latest step. */
MUST_CHECK int box_undo(struct box *box, struct box_step *out, struct error *err);
void box_step_free(struct box_step *step);
#define cleanup_box_step CLEANUP(box_step_free)
