/* Which words each file of the head has, so that a batch reads only the files that concern it. */
#pragma once

#include "runner/review/context/words.h"
#include "runner/workbench/source.h"

/* A larger file is neither searched nor parsed. */
#define SOURCE_FILE_MAX (1 * MIB)

struct indexed_file {
    char *path;
    const char *language; /* one file ending for all those whose code can call each other */
    uint32_t module;      /* the hash of the word by which other files import it */
    bool is_test;
    size_t size;
    struct vocabulary words;
};

struct word_index {
    struct indexed_file *items;
    size_t count;
    bool is_partial; /* the limits left files out */
};

/* With no words yet. */
struct indexed_file indexed_file_at(const char *path);
void indexed_file_free(struct indexed_file *file);

/* Reads the files in the change's languages, those nearest to the change first. */
MUST_CHECK int word_index_make(struct word_index *out, const struct source *source,
                               struct error *err);
void word_index_free(struct word_index *index);
