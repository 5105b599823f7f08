#include "runner/review/plan.h"

#include "base/text.h"
#include "runner/common/pattern.h"
#include "runner/model/catalog.h"

#include <stdlib.h>
#include <string.h>

/* A model reviews a larger batch less carefully, even if its context would hold it. */
#define BATCH_BYTES_MAX (64 * KIB)
#define BATCH_BYTES_MIN (2 * KIB)

enum {
    BATCH_FILES_MAX = 40,
    PROMPT_TOKENS = 4000, /* the system prompt, the tools and the rest of the briefing */
    HEADING_OVERHEAD = 48,
};

struct ranked_file {
    size_t index;
    int tier;
    char *key;
};

struct plan_limits plan_limits_for(int64_t input_tokens, int64_t shards)
{
    size_t room = (size_t)LARGER(input_tokens - PROMPT_TOKENS, 0) * BYTES_PER_TOKEN;
    /* The rest of the context is for the investigation. */
    size_t batch = LARGER(SMALLER(room * 2 / 5, BATCH_BYTES_MAX), BATCH_BYTES_MIN);
    return (struct plan_limits){batch, LARGER(SMALLER(room * 3 / 5, 4 * BATCH_BYTES_MAX), batch),
                                shards};
}

static size_t line_length(const struct changed_file *file, size_t offset)
{
    const char *end = memchr(file->patch + offset, '\n', file->patch_length - offset);
    return end ? (size_t)(end - file->patch) + 1 - offset : file->patch_length - offset;
}

bool plan_can_hold(const struct changed_file *file, const struct plan_limits *limits)
{
    for (size_t at = 0; at < file->patch_length; at += line_length(file, at))
        if (line_length(file, at) > limits->line_bytes)
            return false;
    return true;
}

bool path_is_test(const char *path)
{
    return pattern_occurs("(?:^|/)(?:(?i:tests?|specs?|__tests__|__snapshots__|testdata|t)/|"
                          "(?:test[_-][^/]*|tests?\\.\\w+|conftest\\.py)$)|"
                          "(?:[._-](?:tests?|spec)|[a-z0-9]Tests?)\\.\\w+$",
                          path);
}

/* 0 is prose, 1 code, and 2 code where a mistake tends to be a security hole or lost data. */
static int tier_of(const char *path)
{
    static const char *const sensitive[] = {
        "auth",     "login",      "passw",   "secret",     "token",  "session", "crypt",
        "secur",    "permission", "payment", "billing",    "migrat", "sql",     "pars",
        "serializ", "upload",     "sandbox", "workflows/", NULL};
    if (path_is_prose(path))
        return 0;
    return path_mentions(path, sensitive) ? 2 : 1;
}

static int risk_of(const struct changed_file *file)
{
    static const char *const tests[] = {"test", "spec", "fixture", "example", NULL};
    int risk = 100 * tier_of(file->path) - (path_mentions(file->path, tests) ? 50 : 0);
    /* Altering code that others rely on is riskier than adding some. */
    for (size_t lines = file->added + 2 * file->deleted; lines; lines /= 2)
        risk++;
    return risk;
}

/* A new string: the path without the parts that mark it as a source, header or test, so that
 * src/net/a.c, include/net/a.h and tests/net/test_a.py sort together. */
static char *relation_key(const char *path)
{
    static const char *const markers[] = {"src/",       "lib/",   "include/", "main/",
                                          "__tests__/", "tests/", "test/",    "spec/",
                                          "test_",      "_test",  ".test",    ".spec"};
    char *key = xstrdup(path);
    for (size_t i = 0; i < COUNT_OF(markers); i++) {
        char *found = strstr(key, markers[i]);
        size_t length = strlen(markers[i]);
        if (found && (found == key || found[-1] == '/' || strchr("_.", *found)))
            memmove(found, found + length, strlen(found + length) + 1);
    }
    return key;
}

static int compare_ranked(const void *left, const void *right)
{
    const struct ranked_file *a = left;
    const struct ranked_file *b = right;
    int order = a->tier != b->tier ? b->tier - a->tier : strcmp(a->key, b->key);
    return order ? order : (a->index > b->index) - (a->index < b->index);
}

static int compare_batches(const void *left, const void *right)
{
    const struct batch *a = left;
    const struct batch *b = right;
    return a->risk != b->risk ? b->risk - a->risk
                              : (a->number > b->number) - (a->number < b->number);
}

static struct batch *start_batch(struct plan *plan)
{
    struct batch *batch = list_add(plan);
    batch->number = plan->count;
    return batch;
}

static void add_piece(struct batch *batch, const struct changed_file *file, struct piece piece)
{
    *list_add(&batch->pieces) = piece;
    batch->bytes += piece.length + strlen(file->heading) + HEADING_OVERHEAD;
    int risk = risk_of(file);
    batch->risk = LARGER(batch->risk, risk);
}

/* Cuts between hunks where it can, and within one only if that hunk alone is too large. */
static void split_file(struct plan *plan, const struct changed_file *file, size_t index,
                       size_t limit)
{
    struct piece piece = {.file = index, .is_part = true};
    for (size_t h = 0; h < file->hunks.count; h++) {
        const struct hunk *hunk = &file->hunks.items[h];
        size_t end = h + 1 < file->hunks.count ? hunk[1].offset : file->patch_length;
        if (piece.length > 0 && piece.length + (end - hunk->offset) > limit) {
            add_piece(start_batch(plan), file, piece);
            piece = (struct piece){.file = index, .offset = hunk->offset, .is_part = true};
        }
        int64_t head = hunk->start[SIDE_HEAD];
        int64_t base = hunk->start[SIDE_BASE];
        size_t body = hunk->offset + line_length(file, hunk->offset);
        for (size_t at = hunk->offset; at < end; at += line_length(file, at)) {
            char origin = file->patch[at];
            if (at > body && piece.length + line_length(file, at) > limit) {
                add_piece(start_batch(plan), file, piece);
                piece =
                    (struct piece){index, at, 0, true, {[SIDE_HEAD] = head, [SIDE_BASE] = base}};
            }
            piece.length += line_length(file, at);
            head += origin == ' ' || origin == '+';
            base += origin == ' ' || origin == '-';
        }
    }
    add_piece(start_batch(plan), file, piece);
}

static void place_file(struct plan *plan, const struct changed_file *file, size_t index,
                       size_t limit)
{
    if (file->patch_length > limit) {
        split_file(plan, file, index, limit);
        return;
    }
    struct batch *last = plan->count ? &plan->items[plan->count - 1] : NULL;
    bool fits = last && !last->pieces.items[0].is_part && last->pieces.count < BATCH_FILES_MAX &&
                last->bytes + file->patch_length <= limit;
    add_piece(fits ? last : start_batch(plan), file,
              (struct piece){.file = index, .length = file->patch_length});
}

/* A model reads the start of a batch best, and tests make more sense after the code. */
static void put_source_first(struct batch *batch, const struct change *change)
{
    enum { SOURCE, TESTS, PROSE, KINDS };
    LIST_OF(struct piece) by_kind[KINDS] = {0};
    list_each (piece, &batch->pieces) {
        const char *path = change->items[piece->file].path;
        int kind = path_is_prose(path) ? PROSE : path_is_test(path) ? TESTS : SOURCE;
        *list_add(&by_kind[kind]) = *piece;
    }
    size_t next = 0;
    for (int kind = 0; kind < KINDS; kind++) {
        list_each (piece, &by_kind[kind])
            batch->pieces.items[next++] = *piece;
        free(by_kind[kind].items);
    }
}

/* Shards take consecutive batches, so their results joined in order are an unsharded run's. */
static void assign_shards(struct plan *plan, int64_t shards)
{
    for (size_t i = 0; i < plan->count; i++) {
        struct batch *batch = &plan->items[i];
        bool continues_file =
            i > 0 && batch[-1].pieces.items[0].file == batch->pieces.items[0].file;
        batch->number = i + 1;
        batch->shard =
            continues_file ? batch[-1].shard : (int64_t)i * shards / (int64_t)plan->count + 1;
    }
}

void plan_make(struct plan *out, const struct change *change, const bool *wanted,
               const struct plan_limits *limits)
{
    LIST_OF(struct ranked_file) ranked = {0};
    for (size_t i = 0; i < change->count; i++)
        if (wanted[i])
            *list_add(&ranked) = (struct ranked_file){i, tier_of(change->items[i].path),
                                                      relation_key(change->items[i].path)};
    list_sort(&ranked, compare_ranked);
    list_each (file, &ranked) {
        place_file(out, &change->items[file->index], file->index, limits->batch_bytes);
        free(file->key);
    }
    free(ranked.items);
    list_each (batch, out)
        put_source_first(batch, change);
    list_sort(out, compare_batches);
    assign_shards(out, limits->shards);
}

void plan_make_for_shards(struct plan *out, const struct change *change, const bool *wanted,
                          const bool *unchanged, const struct plan_limits *limits)
{
    cleanup_free bool *chosen = xcalloc(change->count, sizeof *chosen);
    for (size_t i = 0; i < change->count; i++)
        chosen[i] = wanted[i] || (limits->shards > 1 && unchanged[i]);
    plan_make(out, change, chosen, limits);
    if (memcmp(chosen, wanted, change->count * sizeof *chosen) == 0)
        return;

    CLEANUP(plan_free) struct plan whole = *out;
    *out = (struct plan){0};
    for (int64_t shard = 1; shard <= limits->shards; shard++) {
        memset(chosen, false, change->count * sizeof *chosen);
        list_each (batch, &whole)
            list_each (piece, &batch->pieces)
                chosen[piece->file] = wanted[piece->file] && batch->shard == shard;
        struct plan own = {0};
        plan_make(&own, change, chosen, limits);
        list_each (batch, &own) {
            batch->shard = shard;
            batch->number = out->count + 1;
            *list_add(out) = *batch;
        }
        free(own.items);
    }
}

void plan_free(struct plan *plan)
{
    list_each (batch, plan)
        free(batch->pieces.items);
    free(plan->items);
    *plan = (struct plan){0};
}
