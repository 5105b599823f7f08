/* Which parts a change touches, and what their checks vouch for. */
#pragma once

#include "runner/common/side.h"
#include "runner/project/detect/detection.h"

/* Selects the parts that the changed paths touch, those that depend on them, and what all of these
 * need. NULL selects the whole project. */
void detection_select(struct detection *detection, const struct strings *changed);
/* A project is the parts in one folder, which a change always selects together, and the members of
 * their workspaces. This adds the folder of each project that is selected; the root's is "". */
void detection_list_projects(struct strings *folders, const struct detection *detection);
/* Adds paths that select the project in `folder`. False if none of its parts has a check. */
bool detection_project_paths(struct strings *paths, const struct detection *detection,
                             const char *folder);
/* Whether the checks of `part` can vouch for a change to `path`. */
bool detection_covers(const struct detection *detection, const struct project_part *part,
                      const char *path);
/* Adds the folders of the parts that only `head` has, and that no check of `trusted` would test. */
void detection_find_added(struct strings *out, const struct detection *trusted,
                          const struct detection *head);
/* Adds the dependencies between the parts of `trusted` that only `side` states. */
void detection_add_needs(struct detection *trusted, const struct detection *side);

/* Fills `order` with the selected parts, each after those that it needs, and returns their number.
 */
size_t detection_build_order(const struct project_part *order[DETECTED_PARTS_MAX],
                             const struct detection *trusted);
/* These give a new script, or NULL, for a selected part. It must work on both sides, so they choose
 * between the default branch's own commands, and copy nothing from a side. */
char *part_build_script(const struct detection *trusted, const struct project_part *part,
                        const struct detection sides[SIDE_COUNT]);
char *part_check_script(const struct detection *trusted, const struct project_part *part,
                        const struct check_setting *check,
                        const struct detection sides[SIDE_COUNT]);
