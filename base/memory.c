#include "base/memory.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { EXIT_OUT_OF_MEMORY = 3 };

static void *or_exit(void *allocation)
{
    if (!allocation) {
        fputs("glovebox: error: out of memory\n", stderr);
        _exit(EXIT_OUT_OF_MEMORY);
    }
    return allocation;
}

void *xmalloc(size_t size)
{
    return or_exit(malloc(LARGER(size, 1)));
}

void *xcalloc(size_t count, size_t size)
{
    return or_exit(calloc(LARGER(count, 1), LARGER(size, 1)));
}

void *xreallocarray(void *old, size_t count, size_t size)
{
    return or_exit(reallocarray(old, LARGER(count, 1), LARGER(size, 1)));
}

char *xstrdup(const char *text)
{
    return text ? or_exit(strdup(text)) : NULL;
}

char *xstrndup(const char *text, size_t length)
{
    return or_exit(strndup(length ? text : "", length));
}

char *xvasprintf(const char *format, va_list arguments)
{
    char *text = NULL;
    return or_exit(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *xasprintf(const char *format, ...)
{
    return FORMAT_ARGUMENTS(format);
}

void replace_text(char **slot, char *owned)
{
    free(*slot);
    *slot = owned;
}

void free_at(void *pointer_to_pointer)
{
    int saved = errno;
    free(*(void **)pointer_to_pointer);
    errno = saved;
}

void *list_grow(void *items, size_t count, size_t item_size)
{
    /* The capacity is the next power of two, so it needs no field. */
    if ((count & (count - 1)) == 0)
        items = xreallocarray(items, count ? 2 * count : 1, item_size);
    memset((char *)items + count * item_size, 0, item_size);
    return items;
}

void list_sort_items(void *items, size_t count, size_t item_size,
                     int (*compare)(const void *, const void *))
{
    if (count > 1)
        qsort(items, count, item_size, compare);
}

void strings_add(struct strings *list, const char *text)
{
    *list_add(list) = xstrdup(text);
}

void strings_add_once(struct strings *list, const char *text)
{
    if (!strings_contain(list, text))
        strings_add(list, text);
}

void strings_add_all(struct strings *list, const struct strings *more)
{
    list_each (text, more)
        strings_add(list, *text);
}

bool strings_contain(const struct strings *list, const char *text)
{
    list_each (item, list)
        if (strcmp(*item, text) == 0)
            return true;
    return false;
}

void strings_free(struct strings *list)
{
    list_each (item, list)
        free(*item);
    free(list->items);
    *list = (struct strings){0};
}
