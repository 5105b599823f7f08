/* Whether a change was merged into its target before it ran. */
#pragma once

enum merge_state {
    MERGE_NOT_NEEDED, /* the target has not moved on from the merge base */
    MERGE_TESTED,
    MERGE_CONFLICT, /* no merge could be made, so the merge base and the head ran */
};

extern const char *const merge_state_names[];
