/* A source file with the functions, types and constants that ctags found in it. No I/O. */
#pragma once

#include "base/json.h"
#include "base/text.h"

/* A function of more than FUNCTION_LINES_MAX lines is not shown whole. */
enum { DEFINITIONS_PER_FILE_MAX = 5000, SYMBOL_LENGTH_MAX = 100, FUNCTION_LINES_MAX = 200 };
/* A longer line is minified or data, and is not looked into. */
enum { CODE_LINE_MAX = 1000 };

enum definition_kind {
    DEFINES_VALUE, /* a variable, constant, field or macro */
    DEFINES_FUNCTION,
    DEFINES_PROTOTYPE,
    DEFINES_TYPE,
    DEFINES_CLASS, /* or the like, which is too much to show around a hunk */
};

struct definition {
    char *name;
    enum definition_kind kind;
    bool is_private; /* other files cannot see it */
    int64_t first_line;
    int64_t last_line; /* 0 until parsed_file_complete, if ctags did not give it */
};

struct parsed_line {
    const char *text;
    size_t length;
    size_t code_length; /* without its comment; 0 if it has no code. A guess, for ranking only */
    const struct definition *starts; /* the first that starts here, or NULL */
    /* The outermost around it that is no class and can be shown whole; else the innermost longer
     * one; else NULL. */
    const struct definition *owner;
    bool is_shown; /* the diff has it */
};

struct parsed_file {
    const char *path; /* borrowed */
    char *text;       /* NULL if it was not read */
    LIST_OF(struct definition) definitions;
    LIST_OF(struct parsed_line) lines;
};

static inline int64_t definition_lines(const struct definition *definition)
{
    return definition->last_line - definition->first_line + 1;
}

/* Adds the definition in one of ctags's JSON lines, unless it is of no interest or malformed. */
void parsed_file_add_tag(struct parsed_file *file, const json_t *tag);
/* Makes the lines, fills in missing last lines, and drops the definitions that are local variables
 * or start outside the file. */
void parsed_file_complete(struct parsed_file *file);
/* NULL outside the file. */
struct parsed_line *parsed_line_at(const struct parsed_file *file, int64_t number);
/* The definition of that name which starts on the line, or NULL. */
const struct definition *parsed_file_defines(const struct parsed_file *file, int64_t number,
                                             const char *name, size_t length);
void parsed_file_free(struct parsed_file *file);
