#include "runner/review/batch_plan.h"

#include "runner/model/catalog.h"
#include "runner/review/related.h"

#include <stdlib.h>
#include <string.h>

#define BATCH_BYTES_MAX (640 * KIB)
/* Neither the budget nor shards make a batch smaller than this; only a small context does. */
#define BATCH_BYTES_USUAL (64 * KIB)
#define BATCH_BYTES_MIN (2 * KIB)

enum {
    PROMPT_TOKENS = 4000, /* the system prompt, the tools and the rest of the briefing */
    HEADING_OVERHEAD = 48,
    FILE_BYTES_MIN = 512, /* a file takes some attention, however short its patch */
    BATCHES_AT_ONCE = 4,  /* fixed, as every machine must make the same plan */
    FIXTURES_SHARE = 8,   /* they may take a batch past its limit by one part in this many */
};

struct batch_limits batch_limits_for(int64_t input_tokens, int64_t affordable_tokens,
                                     int64_t shards)
{
    size_t room = (size_t)LARGER(input_tokens - PROMPT_TOKENS, 0) * BYTES_PER_TOKEN;
    /* The rest of the context is for the investigation. */
    size_t fits = LARGER(SMALLER(room * 2 / 5, BATCH_BYTES_MAX), BATCH_BYTES_MIN);
    size_t usual = SMALLER(fits, BATCH_BYTES_USUAL);
    /* A fifth of a full briefing is not diff. */
    size_t affordable = (size_t)affordable_tokens * BYTES_PER_TOKEN * 4 / 5;
    size_t batch = SMALLER(fits, LARGER(affordable, usual));
    return (struct batch_limits){
        .batch_bytes = batch,
        /* The budget must pay for all the batches that start together. */
        .split_bytes = SMALLER(fits, LARGER(affordable / BATCHES_AT_ONCE, usual)),
        .line_bytes = LARGER(SMALLER(room * 3 / 5, 4 * BATCH_BYTES_USUAL), usual),
        .section_bytes = usual / 4,
        .shards = shards};
}

static size_t line_length(const struct changed_file *file, size_t offset)
{
    const char *end = memchr(file->patch + offset, '\n', file->patch_length - offset);
    return end ? (size_t)(end - file->patch) + 1 - offset : file->patch_length - offset;
}

bool batch_plan_can_hold(const struct changed_file *file, const struct batch_limits *limits)
{
    for (size_t at = 0; at < file->patch_length; at += line_length(file, at))
        if (line_length(file, at) > limits->line_bytes)
            return false;
    return true;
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

static int compare_batches(const void *left, const void *right)
{
    const struct batch *a = left;
    const struct batch *b = right;
    return a->risk != b->risk ? b->risk - a->risk
                              : (a->number > b->number) - (a->number < b->number);
}

static struct batch *start_batch(struct batch_plan *plan)
{
    struct batch *batch = list_add(plan);
    batch->number = plan->count;
    return batch;
}

static size_t bytes_of(const struct changed_file *file, size_t patch_bytes)
{
    return patch_bytes + strlen(file->heading) + HEADING_OVERHEAD;
}

static size_t load_of(const struct changed_file *file)
{
    return LARGER(bytes_of(file, file->patch_length), (size_t)FILE_BYTES_MIN);
}

static void add_piece(struct batch *batch, const struct changed_file *file, struct piece piece)
{
    *list_add(&batch->pieces) = piece;
    batch->bytes += bytes_of(file, piece.length);
    batch->load += piece.is_part ? bytes_of(file, piece.length) : load_of(file);
    /* The parts of a split file keep equal risks, so that sorting leaves them in order. */
    if (batch->pieces.count == 1 || !batch->pieces.items[0].is_part)
        batch->risk = LARGER(batch->risk, risk_of(file));
}

/* Cuts between hunks where it can, and within one only if that hunk alone is too large. */
static void split_file(struct batch_plan *plan, const struct changed_file *file, size_t index,
                       size_t limit)
{
    struct piece piece = {.file = index, .is_part = true};
    for (size_t h = 0; h < file->hunks.count; h++) {
        const struct hunk *hunk = &file->hunks.items[h];
        size_t end = hunk->offset + hunk_length(file, h);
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

/* With no `batch`, the file starts one or several. */
static void place_file(struct batch_plan *plan, struct batch *batch, const struct change *change,
                       size_t index, size_t limit)
{
    const struct changed_file *file = &change->items[index];
    if (!batch && file->patch_length > limit)
        split_file(plan, file, index, limit);
    else
        add_piece(batch ? batch : start_batch(plan), file,
                  (struct piece){.file = index, .length = file->patch_length});
}

static void place_code(struct batch_plan *plan, const struct change *change, const bool *wanted,
                       size_t limit)
{
    LIST_OF(struct related_file) files = {0};
    size_t total = 0;
    for (size_t i = 0; i < change->count; i++)
        if (wanted[i] && file_role_of(change->items[i].path) <= FILE_TEST) {
            *list_add(&files) = (struct related_file){i, load_of(&change->items[i]), i};
            total += load_of(&change->items[i]);
        }
    if (total > limit)
        related_sort(files.items, files.count, change, limit);
    size_t open = SIZE_MAX; /* the latest batch of whole files */
    for (size_t first = 0, end = 0; first < files.count; first = end) {
        size_t bytes = 0;
        for (; end < files.count && files.items[end].group == files.items[first].group; end++)
            bytes += files.items[end].bytes;
        if (change->items[files.items[first].index].patch_length > limit) {
            place_file(plan, NULL, change, files.items[first].index, limit);
            continue;
        }
        if (open == SIZE_MAX || plan->items[open].load + bytes > limit)
            open = start_batch(plan)->number - 1;
        for (size_t i = first; i < end; i++)
            place_file(plan, &plan->items[open], change, files.items[i].index, limit);
    }
    free(files.items);
}

/* Prose and fixtures take the room that the code leaves, and start a batch only for want of it. */
static void place_the_rest(struct batch_plan *plan, const struct change *change, const bool *wanted,
                           enum file_role role, size_t limit)
{
    size_t most = limit + (role == FILE_FIXTURE ? limit / FIXTURES_SHARE : 0);
    for (size_t i = 0; i < change->count; i++) {
        if (!wanted[i] || file_role_of(change->items[i].path) != role)
            continue;
        struct batch *lightest = plan->items;
        list_each (batch, plan)
            lightest = batch->load < lightest->load ? batch : lightest;
        bool fits = lightest && lightest->load + load_of(&change->items[i]) <= most;
        place_file(plan, fits ? lightest : NULL, change, i, limit);
    }
}

/* A model reads the start of a batch best, and tests make more sense after the code. */
static void put_source_first(struct batch *batch, const struct change *change)
{
    LIST_OF(struct piece) by_role[FILE_FIXTURE + 1] = {0};
    list_each (piece, &batch->pieces) {
        enum file_role role = file_role_of(change->items[piece->file].path);
        *list_add(&by_role[role]) = *piece;
    }
    size_t next = 0;
    for (size_t role = 0; role < COUNT_OF(by_role); role++) {
        list_each (piece, &by_role[role])
            batch->pieces.items[next++] = *piece;
        free(by_role[role].items);
    }
}

/* The load of the wanted files, without the fixtures. */
static size_t total_load(const struct change *change, const bool *wanted)
{
    size_t total = 0;
    for (size_t i = 0; i < change->count; i++)
        if (wanted[i] && file_role_of(change->items[i].path) != FILE_FIXTURE)
            total += load_of(&change->items[i]);
    return total;
}

static size_t batch_limit(size_t total, const struct batch_limits *limits)
{
    size_t share = total / (size_t)limits->shards;
    if (share > limits->batch_bytes)
        return limits->split_bytes;
    /* Each shard has only its share of the budget, so the work is spread over all of them. */
    return limits->shards == 1
               ? limits->batch_bytes
               : SMALLER(limits->batch_bytes, LARGER(share + share / 4, BATCH_BYTES_USUAL));
}

static int compare_sizes(const void *left, const void *right)
{
    const struct related_file *a = left;
    const struct related_file *b = right;
    return (a->bytes != b->bytes ? a->bytes > b->bytes : a->index > b->index) ? 1 : -1;
}

void batch_plan_find_excess_fixtures(bool *out, const struct change *change, const bool *chosen,
                                     const struct batch_limits *limits)
{
    LIST_OF(struct related_file) fixtures = {0};
    for (size_t i = 0; i < change->count; i++)
        if (chosen[i] && file_role_of(change->items[i].path) == FILE_FIXTURE)
            *list_add(&fixtures) = (struct related_file){i, load_of(&change->items[i]), i};
    list_sort(&fixtures, compare_sizes);
    size_t total = total_load(change, chosen);
    size_t limit = batch_limit(total, limits);
    size_t load = SMALLER(total, limit);
    list_each (fixture, &fixtures)
        out[fixture->index] = (load += fixture->bytes) > limit + limit / FIXTURES_SHARE;
    free(fixtures.items);
}

/* Shards take consecutive batches, so their results joined in order are an unsharded run's. */
static void assign_shards(struct batch_plan *plan, int64_t shards)
{
    for (size_t i = 0; i < plan->count; i++) {
        struct batch *batch = &plan->items[i];
        bool continues_file =
            i > 0 && batch[-1].pieces.items[0].file == batch->pieces.items[0].file;
        batch->number = i + 1;
        /* A file of many parts can outlast its shard's turn, and no shard is skipped for that. */
        int64_t turn = (int64_t)i * shards / (int64_t)plan->count + 1;
        batch->shard = i == 0 ? 1 : batch[-1].shard + (!continues_file && turn > batch[-1].shard);
    }
}

void batch_plan_make(struct batch_plan *out, const struct change *change, const bool *wanted,
                     const struct batch_limits *limits)
{
    size_t limit = batch_limit(total_load(change, wanted), limits);
    place_code(out, change, wanted, limit);
    place_the_rest(out, change, wanted, FILE_PROSE, limit);
    place_the_rest(out, change, wanted, FILE_FIXTURE, limit);
    list_each (batch, out)
        put_source_first(batch, change);
    list_sort(out, compare_batches);
    assign_shards(out, limits->shards);
}

void batch_plan_make_for_shards(struct batch_plan *out, const struct change *change,
                                const bool *wanted, const bool *unchanged,
                                const struct batch_limits *limits)
{
    cleanup_free bool *chosen = xcalloc(change->count, sizeof *chosen);
    for (size_t i = 0; i < change->count; i++)
        chosen[i] = wanted[i] || (limits->shards > 1 && unchanged[i]);
    batch_plan_make(out, change, chosen, limits);
    if (memcmp(chosen, wanted, change->count * sizeof *chosen) == 0)
        return;

    CLEANUP(batch_plan_free) struct batch_plan whole = *out;
    *out = (struct batch_plan){0};
    for (int64_t shard = 1; shard <= limits->shards; shard++) {
        memset(chosen, false, change->count * sizeof *chosen);
        list_each (batch, &whole)
            list_each (piece, &batch->pieces)
                chosen[piece->file] = wanted[piece->file] && batch->shard == shard;
        struct batch_plan own = {0};
        struct batch_limits alone = *limits;
        alone.shards = 1;
        batch_plan_make(&own, change, chosen, &alone);
        list_each (batch, &own) {
            batch->shard = shard;
            batch->number = out->count + 1;
            *list_add(out) = *batch;
        }
        free(own.items);
    }
}

void batch_plan_free(struct batch_plan *plan)
{
    list_each (batch, plan)
        free(batch->pieces.items);
    free(plan->items);
    *plan = (struct batch_plan){0};
}
