/* What the runner learns while the models work: the results of checks, old tests and steps. Any
 * thread may add to it, and each conversation takes what it has not been told. */
#pragma once

#include "runner/project/sides.h"

struct news;

/* How far one conversation has been told. All zeros is nothing. */
struct news_position {
    size_t items;
    bool knows_steps;
};

/* Borrows `sides`. Each item is cut to `item_max` bytes. */
NEVER_NULL struct news *news_new(const struct sides *sides, size_t item_max);
/* A review is not finished until its model has seen the items that were added with
 * `needs_a_look`. */
void news_add(struct news *news, const char *text, bool needs_a_look);
bool news_needs_a_look(struct news *news, const struct news_position *position);
/* A new string, which may be empty, and is untrusted. It moves the position past it. */
NEVER_NULL char *news_take(struct news *news, struct news_position *position);
void news_free(struct news *news);
DEFINE_CLEANUP(struct news, news_free)
