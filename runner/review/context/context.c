#include "runner/review/context/context.h"

#include "base/log.h"
#include "base/task.h"
#include "runner/common/paths.h"
#include "runner/review/context/ctags.h"
#include "runner/review/context/excerpt.h"
#include "runner/review/context/folds.h"
#include "runner/review/context/moves.h"
#include "runner/review/context/references.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* For one batch: the text of its own files, and of the others that are searched. */
#define OWN_TEXT_MAX (16 * MIB)
#define OTHER_TEXT_MAX (2 * MIB)
#define REFERENCES_MIN (7 * KIB / 4)

enum { OTHER_FILES_MAX = 100 };

struct code_context {
    struct source source;
    pthread_mutex_t lock; /* of the next two */
    bool is_started;
    struct task *task; /* makes the index. NULL once it has been joined */
    struct word_index index;
    atomic_bool has_warned;
};

static void warn(struct code_context *context, const struct error *err)
{
    if (!cancelled() && !atomic_exchange(&context->has_warned, true))
        log_info("the model is shown less of the code around the change: %s", err->message);
}

static void make_index(void *argument)
{
    struct code_context *context = argument;
    struct error err;
    if (word_index_make(&context->index, &context->source, &err) < 0)
        warn(context, &err);
}

struct code_context *code_context_new(const struct source *source)
{
    struct code_context *context = xcalloc(1, sizeof *context);
    context->source = *source;
    pthread_mutex_init(&context->lock, NULL);
    return context;
}

void code_context_start(struct code_context *context)
{
    struct error err;
    context->is_started = true;
    if (task_start(&context->task, make_index, context, &err) < 0)
        warn(context, &err);
}

static const struct word_index *await_index(struct code_context *context)
{
    LOCK_SCOPE(&context->lock);
    if (!context->is_started)
        code_context_start(context);
    if (context->task)
        task_join(TAKE(context->task));
    return &context->index;
}

void code_context_free(struct code_context *context)
{
    if (context->task) {
        task_cancel(context->task);
        task_join(context->task);
    }
    word_index_free(&context->index);
    pthread_mutex_destroy(&context->lock);
    free(context);
}

/* A file outside the batch that has some of its names. */
struct other_file {
    const struct indexed_file *indexed;
    int64_t score;
    struct parsed_file parsed;
};

struct gathering {
    struct code_context *context;
    /* These three have an item for each of the batch's `count` pieces. */
    size_t count;
    struct rows *rows;
    struct indexed_file *indexed;
    struct parsed_file (*versions)[SIDE_COUNT];
    LIST_OF(struct other_file) others;
    struct names names;
};

static void parse(struct code_context *context, struct parsed_files *files)
{
    struct error err;
    if (ctags_parse(files, &err) < 0)
        warn(context, &err);
    list_each (file, files)
        parsed_file_complete(*file);
    free(files->items);
}

/* A new string, or NULL. A symbolic link is skipped: its patch shows the target's name, but reading
 * it would give the target's content. */
static char *read_head(struct code_context *context, const struct changed_file *file)
{
    cleanup_buf struct buf text = {.max = SOURCE_TEXT_MAX};
    struct error ignored;
    /* A file with such a patch is in many batches, each of which would read it in vain. */
    if (!S_ISREG(file->version[SIDE_HEAD].mode) || !file->hunks.count ||
        file->patch_length > 2 * SOURCE_FILE_MAX ||
        change_read_text(file, SIDE_HEAD, context->source.repository, &text, &ignored) < 0 ||
        text.length > SOURCE_FILE_MAX)
        return NULL;
    return xstrdup(buf_text(&text));
}

static void read_own_files(struct gathering *gathering, const struct pieces *pieces)
{
    gathering->count = pieces->count;
    gathering->rows = xcalloc(gathering->count, sizeof *gathering->rows);
    gathering->indexed = xcalloc(gathering->count, sizeof *gathering->indexed);
    gathering->versions = xcalloc(gathering->count, sizeof *gathering->versions);
    struct parsed_files files = {0};
    for (size_t i = 0, bytes = 0; i < gathering->count; i++) {
        const struct piece *piece = &pieces->items[i];
        const struct changed_file *file = &gathering->context->source.change->items[piece->file];
        gathering->rows[i] = rows_of(file, piece);
        gathering->indexed[i] = indexed_file_at(text_or(file->version[SIDE_HEAD].path, file->path));
        struct parsed_file *versions = gathering->versions[i];
        versions[SIDE_HEAD].text =
            bytes < OWN_TEXT_MAX ? read_head(gathering->context, file) : NULL;
        const char *head = text_or(versions[SIDE_HEAD].text, "");
        /* Reading is the slow part, and the patch has all else that the base had. */
        if (file->deleted && (versions[SIDE_HEAD].text || !file->version[SIDE_HEAD].path))
            versions[SIDE_BASE].text = base_text_of(file, head, SOURCE_FILE_MAX);
        for (enum side side = 0; side < SIDE_COUNT; side++) {
            versions[side].path = file->path;
            bytes += strlen(text_or(versions[side].text, ""));
            if (versions[side].text)
                *list_add(&files) = &versions[side];
        }
        gathering->indexed[i].words = vocabulary_of(head, strlen(head));
    }
    parse(gathering->context, &files);
}

static int compare_others(const void *left, const void *right)
{
    const struct other_file *a = left;
    const struct other_file *b = right;
    return a->score != b->score ? (a->score < b->score ? 1 : -1)
                                : (a->indexed > b->indexed) - (a->indexed < b->indexed);
}

static void choose_other_files(struct gathering *gathering, const struct word_index *index)
{
    list_each (file, index) {
        int64_t score = 0;
        list_each (hash, &file->words) {
            const struct name *name = names_find(&gathering->names, *hash);
            if (name)
                score += name_worth_in(name, file) * (int64_t)index->count / (int64_t)name->files;
        }
        for (size_t i = 0; score && i < gathering->count; i++)
            if (text_equal(gathering->indexed[i].path, file->path))
                score = 0;
        if (score)
            *list_add(&gathering->others) = (struct other_file){.indexed = file, .score = score};
    }
    list_sort(&gathering->others, compare_others);
}

/* Names are ASCII, so the search does not ask for each file's declared encoding. */
static void read_other_files(struct gathering *gathering)
{
    struct parsed_files files = {0};
    size_t room = OTHER_TEXT_MAX;
    list_each (other, &gathering->others) {
        if (other->indexed->size > room || files.count == OTHER_FILES_MAX)
            continue;
        room -= other->indexed->size;
        cleanup_buf struct buf raw = {.max = SOURCE_FILE_MAX};
        struct error err;
        if (repository_read_file(gathering->context->source.repository, TREE_DIFF_HEAD,
                                 other->indexed->path, &raw, &err) < 0) {
            warn(gathering->context, &err);
            break;
        }
        other->parsed.path = other->indexed->path;
        other->parsed.text = text_repair(buf_text(&raw), raw.length);
        *list_add(&files) = &other->parsed;
    }
    parse(gathering->context, &files);
}

static void write_references(struct buf *out, struct gathering *gathering, size_t max)
{
    if (gathering->names.count == 0)
        return;
    const struct word_index *index = await_index(gathering->context);
    names_complete(&gathering->names, index);
    choose_other_files(gathering, index);
    read_other_files(gathering);
    struct searched_files files = {0};
    bool is_partial = index->is_partial;
    for (size_t i = 0; i < gathering->count; i++)
        *list_add(&files) =
            (struct searched_file){&gathering->indexed[i], &gathering->versions[i][SIDE_HEAD]};
    list_each (other, &gathering->others) {
        *list_add(&files) = (struct searched_file){other->indexed, &other->parsed};
        is_partial |= !other->parsed.text;
    }
    if ((references_write(out, &gathering->names, &files, max) || is_partial) && out->length)
        buf_add_text(out, "There is more, which `search` finds.\n");
    free(files.items);
}

static void gathering_free(struct gathering *gathering)
{
    for (size_t i = 0; i < gathering->count; i++) {
        rows_free(&gathering->rows[i]);
        indexed_file_free(&gathering->indexed[i]);
        for (enum side side = 0; side < SIDE_COUNT; side++)
            parsed_file_free(&gathering->versions[i][side]);
    }
    list_each (other, &gathering->others)
        parsed_file_free(&other->parsed);
    free(gathering->rows);
    free(gathering->indexed);
    free(gathering->versions);
    free(gathering->others.items);
    free(gathering->names.items);
}

/* The rest of a test says little about the change, so only source grows. */
static void widen(struct gathering *gathering, const struct pieces *pieces, size_t *allowance)
{
    for (size_t i = 0; i < gathering->count; i++)
        excerpt_choose(&gathering->rows[i], gathering->versions[i], pieces->items[i].is_part,
                       gathering->indexed[i].is_test ? &(size_t){0} : allowance);
}

struct shown_code code_context_show(struct code_context *context, const struct pieces *pieces,
                                    size_t allowance)
{
    struct shown_code code = {{.max = PATCH_MAX}, {.max = PATCH_MAX}};
    CLEANUP(gathering_free) struct gathering gathering = {.context = context};
    read_own_files(&gathering, pieces);
    folds_make(gathering.rows, gathering.versions, gathering.count);
    struct moves moves = moves_find(gathering.rows, gathering.count);
    moves_show(gathering.rows, &moves);
    free(moves.items);
    size_t bytes = 0;
    for (size_t i = 0; i < gathering.count; i++) {
        bytes += pieces->items[i].length;
        if (file_role_of(gathering.rows[i].path) <= FILE_TEST)
            names_add(&gathering.names, &gathering.indexed[i], &gathering.rows[i],
                      gathering.versions[i]);
    }

    /* References leave out what the functions show, and functions get what references leave. */
    size_t reserved = SMALLER(allowance / 2, REFERENCES_MIN + bytes / 8);
    allowance -= reserved;
    widen(&gathering, pieces, &allowance);
    write_references(&code.references, &gathering, reserved);
    allowance += reserved - SMALLER(code.references.length, reserved);
    widen(&gathering, pieces, &allowance);

    for (size_t i = 0; i < gathering.count; i++) {
        const struct piece *piece = &pieces->items[i];
        buf_printf(&code.diff, "=== %s%s\n", context->source.change->items[piece->file].heading,
                   piece->is_part ? " (one part of its diff)" : "");
        excerpt_apply(&gathering.rows[i], &gathering.versions[i][SIDE_HEAD]);
        rows_write(&code.diff, &gathering.rows[i]);
    }
    return code;
}

void shown_code_free(struct shown_code *code)
{
    buf_free(&code->diff);
    buf_free(&code->references);
}
