#include "runner/review/related.h"

#include "base/text.h"
#include "runner/review/context/moves.h"

#include <stdlib.h>
#include <string.h>

/* The patches that are searched for moved code. */
#define MOVES_SEARCHED_MAX (8 * MIB)

/* A name that more files have, such as `index`, relates only those of one folder. */
enum { NAMESAKES_MAX = 6 };

struct member {
    struct related_file file;
    char *key;
    const char *name;      /* the key's last part */
    struct member *leader; /* or NULL if it leads its group */
    size_t group_bytes;    /* of a leader */
};

/* A new string: the path without the parts that mark it as a source, header or test, so that
 * src/net/a.c, include/net/a.h and tests/net/test_a.py are all net/a. */
static char *relation_key(const char *path)
{
    static const char *const markers[] = {"src/",   "lib/",   "include/", "main/", "__tests__/",
                                          "tests/", "test/",  "spec/",    "test_", "_test",
                                          "_spec",  "Tests.", "Test."};
    char *key = xstrdup(path);
    for (size_t i = 0; i < COUNT_OF(markers); i++) {
        char *found = strstr(key, markers[i]);
        size_t length = strcspn(markers[i], ".");
        if (found && (found == key || found[-1] == '/' || strchr("_T", *found)))
            memmove(found, found + length, strlen(found + length) + 1);
    }
    char *name = strrchr(key, '/') ? strrchr(key, '/') + 1 : key;
    name[strcspn(name, ".")] = '\0';
    return key;
}

static struct member *leader_of(struct member *member)
{
    while (member->leader)
        member = member->leader;
    return member;
}

/* The larger group leads, which keeps the chains short. */
static void join(struct member *a, struct member *b, size_t limit)
{
    a = leader_of(a);
    b = leader_of(b);
    if (a == b || a->group_bytes + b->group_bytes > limit)
        return;
    struct member *larger = a->group_bytes >= b->group_bytes ? a : b;
    larger->group_bytes = a->group_bytes + b->group_bytes;
    (larger == a ? b : a)->leader = larger;
}

static int compare_move_sizes(const void *left, const void *right)
{
    const struct row_range *a = &((const struct move *)left)->to;
    const struct row_range *b = &((const struct move *)right)->to;
    if (a->end - a->first != b->end - b->first)
        return a->end - a->first < b->end - b->first ? 1 : -1;
    return a->file != b->file ? (a->file > b->file ? 1 : -1) : (a->first > b->first ? 1 : -1);
}

static void join_by_moves(struct member *members, size_t count, const struct change *change,
                          size_t limit)
{
    cleanup_free struct rows *rows = xcalloc(count, sizeof *rows);
    for (size_t i = 0, bytes = 0; i < count; i++) {
        const struct changed_file *file = &change->items[members[i].file.index];
        if (file->patch_length <= limit && (bytes += file->patch_length) <= MOVES_SEARCHED_MAX)
            rows[i] = rows_of(file, &(struct piece){.length = file->patch_length});
    }
    struct moves moves = moves_find(rows, count);
    list_sort(&moves, compare_move_sizes);
    list_each (move, &moves)
        join(&members[move->from.file], &members[move->to.file], limit);
    free(moves.items);
    for (size_t i = 0; i < count; i++)
        rows_free(&rows[i]);
}

static void join_by_names(struct member *members, size_t count, size_t limit)
{
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && text_equal(members[end].name, members[first].name))
            end++;
        for (size_t i = first + 1; i < end; i++)
            if (end - first <= NAMESAKES_MAX || text_equal(members[i - 1].key, members[i].key))
                join(&members[i - 1], &members[i], limit);
    }
}

static int compare_keys(const struct member *a, const struct member *b)
{
    int order = strcmp(a->key, b->key);
    return order ? order : (a->file.index > b->file.index) - (a->file.index < b->file.index);
}

static int compare_names(const void *left, const void *right)
{
    int order = strcmp(((const struct member *)left)->name, ((const struct member *)right)->name);
    return order ? order : compare_keys(left, right);
}

static int compare_groups(const void *left, const void *right)
{
    struct member *a = *(struct member *const *)left;
    struct member *b = *(struct member *const *)right;
    int order = compare_keys(leader_of(a), leader_of(b));
    return order ? order : compare_keys(a, b);
}

void related_sort(struct related_file *files, size_t count, const struct change *change,
                  size_t limit)
{
    cleanup_free struct member *members = xcalloc(count, sizeof *members);
    cleanup_free struct member **order = xcalloc(count, sizeof(struct member *));
    for (size_t i = 0; i < count; i++) {
        char *key = relation_key(change->items[files[i].index].path);
        members[i] = (struct member){files[i], key, strrchr(key, '/') ? strrchr(key, '/') + 1 : key,
                                     NULL, files[i].bytes};
        order[i] = &members[i];
    }
    list_sort_items(members, count, sizeof *members, compare_names);
    join_by_moves(members, count, change, limit);
    join_by_names(members, count, limit);
    list_sort_items(order, count, sizeof(struct member *), compare_groups);
    for (size_t i = 0; i < count; i++) {
        files[i] = order[i]->file;
        files[i].group = leader_of(order[i])->file.index;
        free(order[i]->key);
    }
}
