/* The search for a recipe beside a review, if the review's checks show that the default branch's
 * tests do not pass. */
#pragma once

#include "runner/review/state.h"

/* Call it once the checks have been started. NULL if this review searches for none. */
struct recipe_task *recipe_task_start(const struct review *review);
/* Returns whether it has ended by the deadline. */
bool recipe_task_await(const struct recipe_task *task, struct deadline deadline);
void recipe_task_cancel(struct recipe_task *task);
/* Waits for it, adds its cost and its result to the review, and frees it. It fills a zeroed
 * `out`, and returns whether that is a new recipe that there is time to test the change with. */
bool recipe_task_finish(struct recipe *out, struct recipe_task *task, struct review *review);
