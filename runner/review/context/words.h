/* The identifiers in source code, found with no knowledge of its language. No I/O. */
#pragma once

#include "base/memory.h"

struct word {
    const char *text; /* borrowed; no NUL follows it */
    size_t length;    /* 0 if there is none */
    uint32_t hash;
};

/* The first identifier from `at` up to `end`. Numbers are passed over. */
struct word word_next(const char *at, const char *end);
#define words_each(each, start, size)                                                              \
    for (struct word each = word_next(start, (start) + (size)); (each).length;                     \
         (each) = word_next((each).text + (each).length, (start) + (size)))
bool word_is(struct word word, const char *text);

/* How a line uses one of its words. */
enum shape {
    SHAPE_MEMBER = 1,   /* a.word, a->word, A::word, @word */
    SHAPE_CALL = 2,     /* word( */
    SHAPE_QUOTED = 4,   /* "word", as the key of a setting is */
    SHAPE_ASSIGNED = 8, /* word =, word +=, word++ */
};

unsigned word_shape(struct word word, const char *line, size_t length);
/* Whether it is made of several words, as max_size and maxSize are, and so likely to mean one
 * thing throughout a project. */
bool word_is_compound(struct word word);
bool line_is_import(const char *line, size_t length);

/* The hashes of the words that a text has, in order and each once. */
struct vocabulary {
    uint32_t *items;
    size_t count;
};

struct vocabulary vocabulary_of(const char *text, size_t length);
bool vocabulary_has(const struct vocabulary *vocabulary, uint32_t hash);
