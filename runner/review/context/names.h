/* The names through which a change can reach other code, and how much each matters. No I/O. */
#pragma once

#include "runner/review/context/definitions.h"
#include "runner/review/context/index.h"
#include "runner/review/context/rows.h"

/* Where a name has several roles, the one that is listed last counts. */
enum name_role {
    NAME_LOCAL,   /* a variable, which is followed only within its function */
    NAME_CALLED,  /* the changed lines call it */
    NAME_TOUCHED, /* they read or write this field, constant or setting */
    NAME_REMOVED, /* they were its definition */
    NAME_CHANGED, /* they are in its definition */
};

struct name {
    struct word word;
    enum name_role role;
    int weight;
    const struct indexed_file *home;   /* the changed file that it comes from */
    const struct definition *function; /* that the changed lines are in, or NULL */
    bool is_assigned;                  /* by the changed lines */
    bool is_private;                   /* to `home` */
    size_t order;                      /* in which it was found */
    size_t files;                      /* how many have the word */
};

struct names {
    struct name *items;
    size_t count;
};

/* Adds the names in one file's rows. They borrow from all of the arguments. */
void names_add(struct names *names, const struct indexed_file *home, const struct rows *rows,
               const struct parsed_file versions[SIDE_COUNT]);
/* Leaves each name once, and counts the files that have it. Call it before the others below. */
void names_complete(struct names *names, const struct word_index *index);
struct name *names_find(const struct names *names, uint32_t hash);
/* How likely the word is to mean the same thing in that file, times the name's weight. 0 means
 * that the file is not searched for it. */
int64_t name_worth_in(const struct name *name, const struct indexed_file *file);
