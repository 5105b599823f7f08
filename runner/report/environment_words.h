/* How a project was set up, in sentences that every format shares. Backticks in them mark code, and
 * the names in them are untrusted. */
#pragma once

#include "runner/report/report.h"

/* A new string that says how to have a detected project tested, or NULL if it needs no advice. */
char *environment_advice(const struct report *report);
/* Adds a line each for what was detected, the tools, and the learned hosts. */
void environment_list_facts(struct strings *out, const struct environment_summary *environment);
/* Adds a sentence or two for each thing that a reader must know of a model's recipe. */
void environment_describe_recipe(struct strings *out,
                                 const struct environment_summary *environment);
