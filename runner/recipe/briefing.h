/* What a model is told before it writes a recipe. All of it comes from the default branch. */
#pragma once

#include "runner/recipe/suite.h"
#include "runner/recipe/tally.h"

struct recipe_briefing {
    const struct project *project; /* which has been started */
    const struct strings *paths;
    const struct suite *suite;
    const struct tally *tally; /* of the plan in use */
    size_t files_max;          /* bytes, for the project's own files */
};

/* Gives the caller the text. */
MUST_CHECK int recipe_briefing_make(char **out, const struct recipe_briefing *from,
                                    struct error *err);
/* Appends the first of these paths' folders, each with the number of paths in it. */
void paths_summarize(struct buf *out, const struct strings *paths);
