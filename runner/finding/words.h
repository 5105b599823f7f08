/* The words by which two texts are compared, in any language. No I/O. */
#pragma once

#include "base/memory.h"

enum { WORDS_MAX = 200 };

/* Adds the words of `text` that the list lacks, up to WORDS_MAX, in lower case. Short words are
 * left out and long ones, identifiers aside, cut to a stem, so that grammar counts for little.
 * Scripts that are written without spaces, or in syllable blocks, give each pair of neighbouring
 * characters. */
void words_add(struct strings *words, const char *text);
