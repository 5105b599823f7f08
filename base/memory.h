/* Allocation, scope-bound cleanup and growable arrays.
 *
 * Allocators end the process when memory runs out. Every size that input controls is capped before
 * it gets here, and child processes die with their parent, so there is nothing to unwind. */
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MUST_CHECK __attribute__((warn_unused_result))
#define PRINTF_LIKE(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
#define NEVER_NULL __attribute__((returns_nonnull))
#define CLEANUP(function) __attribute__((cleanup(function), unused))

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define SMALLER(a, b) ((a) < (b) ? (a) : (b))
#define LARGER(a, b) ((a) > (b) ? (a) : (b))
#define KIB ((size_t)1024)
#define MIB (1024 * KIB)

/* Defines a function named `release` plus `_at`, which takes the address of a handle that may be
 * NULL. Use it as `CLEANUP(release_at) type *handle = NULL;`. */
#define DEFINE_CLEANUP(type, release)                                                              \
    static inline __attribute__((unused)) void release##_at(type **handle)                         \
    {                                                                                              \
        if (*handle)                                                                               \
            release(*handle);                                                                      \
    }

/* Moves a pointer out of a variable that would otherwise clean it up. */
#define TAKE(pointer)                                                                              \
    __extension__({                                                                                \
        __typeof__(pointer) taken_ = (pointer);                                                    \
        (pointer) = NULL;                                                                          \
        taken_;                                                                                    \
    })

NEVER_NULL void *xmalloc(size_t size);
NEVER_NULL void *xcalloc(size_t count, size_t size);
NEVER_NULL void *xreallocarray(void *old, size_t count, size_t size);
/* NULL gives NULL. */
char *xstrdup(const char *text);
NEVER_NULL char *xstrndup(const char *text, size_t length);
NEVER_NULL PRINTF_LIKE(1, 2) char *xasprintf(const char *format, ...);
NEVER_NULL PRINTF_LIKE(1, 0) char *xvasprintf(const char *format, va_list arguments);
/* Within a function whose parameters end in `format, ...`: what they print, as a new string. */
#define FORMAT_ARGUMENTS(format)                                                                   \
    __extension__({                                                                                \
        va_list arguments_;                                                                        \
        va_start(arguments_, format);                                                              \
        char *formatted_ = xvasprintf(format, arguments_);                                         \
        va_end(arguments_);                                                                        \
        formatted_;                                                                                \
    })
/* Frees `*slot` and stores `owned` there. */
void replace_text(char **slot, char *owned);

void free_at(void *pointer_to_pointer);
#define cleanup_free CLEANUP(free_at)

/* A growable array. All zeros is an empty one; free `items` to release it. */
#define LIST_OF(type)                                                                              \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count;                                                                              \
    }

/* Appends a zeroed item and returns its address. Earlier addresses become invalid. */
#define list_add(list)                                                                             \
    ((list)->items = list_grow((list)->items, (list)->count, sizeof(__typeof__(*(list)->items))),  \
     &(list)->items[(list)->count++])

#define list_each(item, list)                                                                      \
    for (__typeof__(*(list)->items) *item = (list)->items;                                         \
         item && item < (list)->items + (list)->count; item++)

/* Takes an item out without freeing it. Later items move up. */
#define list_remove(list, item)                                                                    \
    memmove(item, (item) + 1, (--(list)->count - (size_t)((item) - (list)->items)) * sizeof *(item))
/* Calls `release` with each item's address, and leaves the list empty. */
#define list_free(list, release)                                                                   \
    do {                                                                                           \
        list_each (item_, list)                                                                    \
            release(item_);                                                                        \
        free(TAKE((list)->items));                                                                 \
        (list)->count = 0;                                                                         \
    } while (0)

NEVER_NULL void *list_grow(void *items, size_t count, size_t item_size);
/* qsort, for a list that may be empty. */
#define list_sort(list, compare)                                                                   \
    list_sort_items((list)->items, (list)->count, sizeof(__typeof__(*(list)->items)), compare)
void list_sort_items(void *items, size_t count, size_t item_size,
                     int (*compare)(const void *, const void *));

/* A list that owns its strings. */
struct strings {
    char **items;
    size_t count;
};

void strings_add(struct strings *list, const char *text);
/* Does nothing if the list has the text. */
void strings_add_once(struct strings *list, const char *text);
void strings_add_all(struct strings *list, const struct strings *more);
bool strings_contain(const struct strings *list, const char *text);
void strings_free(struct strings *list);
#define cleanup_strings CLEANUP(strings_free)
