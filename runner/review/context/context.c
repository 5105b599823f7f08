#include "runner/review/context/context.h"

#include "base/log.h"
#include "base/task.h"
#include "base/text.h"
#include "runner/review/context/ctags.h"
#include "runner/review/context/uses.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define GATHERING_MAX_MS (30 * SECOND_MS)
#define SOURCE_FILE_MAX (512 * KIB)
#define KEPT_TEXT_MAX (32 * MIB)

enum { FILES_PER_ROUND = 200, FAILURES_MAX = 5, POLL_MS = 2 };

struct code_context {
    struct source source;
    LIST_OF(size_t) order;
    struct deadline deadline;
    struct task *task;
    atomic_bool done;
    atomic_bool closed;
    size_t kept_bytes;
    int failures; /* of ctags */

    /* The thread changes the members below only under this lock, and never once `closed` is set. */
    pthread_mutex_t lock;
    struct file_context *files;
    json_t *uses;
    bool searched_all;
};

static bool should_continue(const struct code_context *context)
{
    return !context->closed && !deadline_passed(context->deadline) && !cancelled();
}

/* A new string, or NULL for a file that is missing, empty or large. */
static char *read_text(const struct code_context *context, const struct changed_file *file,
                       enum side side)
{
    cleanup_buf struct buf text = {.max = SOURCE_TEXT_MAX};
    struct error ignored;
    if (change_read_text(file, side, context->source.repository, &text, &ignored) < 0 ||
        text.length == 0 || text.length > SOURCE_FILE_MAX)
        return NULL;
    return buf_take(&text);
}

/* The files that one run of ctags parses. The base's version gives the names that were removed. */
struct round {
    struct code_context *context;
    size_t count;
    size_t next; /* the first whose definitions have not come yet */
    struct ctags_input inputs[SIDE_COUNT * FILES_PER_ROUND];
    struct {
        size_t file;
        enum side side;
    } origins[SIDE_COUNT * FILES_PER_ROUND];
    struct strings texts;
};

static void add_to_round(struct round *round, size_t index, enum side side)
{
    struct code_context *context = round->context;
    const struct changed_file *file = &context->source.change->items[index];
    const struct file_version *version = &file->version[side];
    /* A symbolic link is skipped: its patch shows the target's name, but reading it would give the
     * target's content. */
    if (!version->path || !S_ISREG(version->mode) || (side == SIDE_BASE && !file->deleted) ||
        context->kept_bytes > KEPT_TEXT_MAX)
        return;
    char *text = read_text(context, file, side);
    if (!text)
        return;
    context->kept_bytes += strlen(text);
    *list_add(&round->texts) = text;
    round->inputs[round->count] = (struct ctags_input){version->path, text};
    round->origins[round->count].file = index;
    round->origins[round->count++].side = side;
}

static bool take_definitions(void *argument, struct definitions *found)
{
    struct round *round = argument;
    size_t input = round->next++;
    struct code_context *context = round->context;
    size_t index = round->origins[input].file;
    enum side side = round->origins[input].side;
    cleanup_lines struct lines lines = lines_of_text(round->inputs[input].text);
    cleanup_strings struct strings names = {0};
    definitions_complete(found, &lines);
    definitions_changed(&names, found, context->source.change->items[index].patch, side);

    LOCK_SCOPE(&context->lock);
    if (context->closed)
        return false;
    struct file_context *file = &context->files[index];
    list_each (name, &names) {
        if (!strings_contain(&file->changed_names, *name))
            strings_add(&file->changed_names, *name);
        uses_watch(context->uses, *name);
    }
    if (side == SIDE_HEAD) {
        file->head = xstrdup(round->inputs[input].text);
        file->line_count = lines.count;
        file->definitions = *found;
        *found = (struct definitions){0};
    }
    return true;
}

/* A file on which ctags crashes is passed over, so that it does not cost the others their context.
 */
static void parse_round(struct round *round)
{
    struct code_context *context = round->context;
    for (;
         round->next < round->count && context->failures < FAILURES_MAX && should_continue(context);
         round->next++) {
        struct error err;
        if (ctags_parse(round->inputs + round->next, round->count - round->next, take_definitions,
                        round, context->deadline, &err) == 0)
            return;
        if (context->failures++ == 0 && !cancelled())
            log_info("some hunks are shown without their functions: %s", err.message);
    }
}

static void parse_changed_files(struct code_context *context)
{
    for (size_t next = 0; next < context->order.count && context->failures < FAILURES_MAX &&
                          should_continue(context);) {
        struct round round = {.context = context};
        size_t end = SMALLER(next + FILES_PER_ROUND, context->order.count);
        for (; next < end && should_continue(context); next++)
            for (enum side side = 0; side < SIDE_COUNT; side++)
                add_to_round(&round, context->order.items[next], side);
        parse_round(&round);
        strings_free(&round.texts);
    }
}

/* The ending of a file's name, or one ending for all those whose code can call each other. */
static const char *language_of(const char *path)
{
    static const char *const families[][9] = {
        {".c", ".h", ".cc", ".cpp", ".cxx", ".hpp", ".hh", ".m"},
        {".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".vue", ".svelte"},
        {".java", ".kt", ".scala", ".groovy"},
        {".py", ".pyi", ".pyx"},
        {".rb", ".erb", ".rake"},
    };
    const char *ending = text_or(strrchr(path, '.'), "");
    for (size_t i = 0; i < COUNT_OF(families); i++)
        if (text_index(families[i], ending) >= 0)
            return families[i][0];
    return ending;
}

struct candidate {
    const char *path;
    const struct changed_file *changed; /* or NULL */
    size_t nearness; /* the length of the longest of its folders that holds a changed file */
};

static int compare_candidates(const void *left, const void *right)
{
    const struct candidate *a = left;
    const struct candidate *b = right;
    return a->nearness != b->nearness ? (a->nearness < b->nearness ? 1 : -1)
                                      : strcmp(a->path, b->path);
}

static size_t nearness_of(const char *path, const json_t *folders)
{
    size_t nearness = 0;
    for (const char *slash = path; (slash = strchr(slash, '/')); slash++)
        if (json_object_getn(folders, path, (size_t)(slash - path)))
            nearness = (size_t)(slash - path);
    return nearness;
}

static void search_text(struct code_context *context, const char *path, const char *text,
                        const struct changed_file *changed, const struct definitions *definitions)
{
    LOCK_SCOPE(&context->lock);
    if (!context->closed)
        uses_search(context->uses, path, text, changed, definitions);
}

static void search_file(struct code_context *context, const struct candidate *candidate,
                        const struct buf *raw)
{
    const char *path = candidate->path;
    const struct changed_file *changed = candidate->changed;
    if (!changed) {
        /* Names are ASCII, so the search does not ask for each file's declared encoding. */
        cleanup_free char *text = text_repair(buf_text(raw), raw->length);
        search_text(context, path, text, NULL, &(struct definitions){0});
        return;
    }
    /* A changed file is searched as its patch shows it. */
    const struct file_context *parsed = &context->files[changed - context->source.change->items];
    cleanup_free char *unparsed = parsed->head ? NULL : read_text(context, changed, SIDE_HEAD);
    search_text(context, path, text_or(parsed->head, text_or(unparsed, "")), changed,
                &parsed->definitions);
}

/* The files of one request to glovebox-git. */
struct reading {
    const struct repository *repository;
    size_t count;
    const char *paths[FILES_READ_AT_ONCE];
    struct buf contents[FILES_READ_AT_ONCE];
    int result;
    struct error err;
};

static void read_files(void *argument)
{
    struct reading *reading = argument;
    reading->result = repository_read_files(reading->repository, TREE_DIFF_HEAD, reading->paths,
                                            reading->count, reading->contents, &reading->err);
}

static void reading_free(struct reading *reading)
{
    for (size_t i = 0; i < reading->count; i++)
        buf_free(&reading->contents[i]);
}

/* glovebox-git reads the next files while this thread searches the last ones. */
static int search_files(size_t *searched, struct code_context *context,
                        const struct candidate *candidates, size_t count, struct error *err)
{
    CLEANUP(reading_free) struct reading last = {0};
    for (size_t asked = 0; *searched < count && should_continue(context);) {
        struct reading next = {.repository = context->source.repository};
        for (; next.count < FILES_READ_AT_ONCE && asked < count; next.count++) {
            /* The empty path names no file, so a changed file's bytes are not sent again. */
            const struct candidate *candidate = &candidates[asked++];
            next.paths[next.count] = candidate->changed ? "" : candidate->path;
            next.contents[next.count] = (struct buf){.max = SOURCE_FILE_MAX};
        }
        struct task *reader = NULL;
        if (next.count && task_start(&reader, read_files, &next, err) < 0)
            return -1;
        for (size_t i = 0; i < last.count; i++)
            search_file(context, &candidates[*searched + i], &last.contents[i]);
        *searched += last.count;
        if (reader)
            task_join(reader);
        reading_free(&last);
        last = next;
        if (last.result < 0) {
            *err = last.err;
            return -1;
        }
    }
    return 0;
}

/* The files near the change come first, in case the time does not last for all. */
static int search_tree(struct code_context *context, struct error *err)
{
    cleanup_json json_t *languages = json_object();
    cleanup_json json_t *folders = json_object();
    list_each (index, &context->order) {
        const char *path = context->source.change->items[*index].path;
        if (!context->files[*index].changed_names.count)
            continue;
        json_object_set_new(languages, language_of(path), json_true());
        for (const char *slash = path; (slash = strchr(slash, '/')); slash++)
            json_object_setn_new(folders, path, (size_t)(slash - path), json_true());
    }
    cleanup_strings struct strings paths = {0};
    if (repository_list_files(context->source.repository, TREE_DIFF_HEAD, LISTED_FILES_MAX, &paths,
                              err) < 0)
        return -1;
    cleanup_free struct candidate *candidates = xcalloc(paths.count, sizeof *candidates);
    size_t count = 0;
    list_each (path, &paths)
        if (json_object_get(languages, language_of(*path)))
            candidates[count++] = (struct candidate){
                *path, change_find(context->source.change, *path), nearness_of(*path, folders)};
    list_sort_items(candidates, count, sizeof *candidates, compare_candidates);
    size_t searched = 0;
    if (search_files(&searched, context, candidates, count, err) < 0)
        return -1;
    LOCK_SCOPE(&context->lock);
    if (!context->closed)
        context->searched_all = searched == count && paths.count < LISTED_FILES_MAX;
    return 0;
}

static void gather(void *argument)
{
    struct code_context *context = argument;
    struct error err;
    parse_changed_files(context);
    if (json_object_size(context->uses) && should_continue(context) &&
        search_tree(context, &err) < 0 && !cancelled())
        log_info("the uses of the changed names are not shown: %s", err.message);
    context->done = true;
}

struct code_context *code_context_start(const struct source *source, const size_t *order,
                                        size_t count)
{
    struct code_context *context = xcalloc(1, sizeof *context);
    context->source = *source;
    for (size_t i = 0; i < count; i++)
        *list_add(&context->order) = order[i];
    context->deadline = deadline_in(GATHERING_MAX_MS);
    context->files = xcalloc(source->change->count, sizeof *context->files);
    context->uses = uses_new();
    pthread_mutex_init(&context->lock, NULL);
    struct error err;
    if (task_start(&context->task, gather, context, &err) < 0) {
        log_warning("%s", err.message);
        context->done = true;
    }
    return context;
}

void code_context_close(struct code_context *context)
{
    struct deadline deadline = deadline_in(CONTEXT_WAIT_MS);
    struct error ignored;
    while (!context->done && !deadline_passed(deadline) && sleep_ms(POLL_MS, &ignored) == 0) {
    }
    context->closed = true;
    /* Taking the lock waits for a change that is under way. */
    LOCK_SCOPE(&context->lock);
}

const struct file_context *code_context_file(const struct code_context *context, size_t index)
{
    static const struct file_context nothing;
    return context ? &context->files[index] : &nothing;
}

void code_context_uses(struct buf *out, const struct code_context *context,
                       const struct strings *names, size_t max)
{
    if (!context)
        return;
    /* Fewer uses of every name are worth more than all the uses of a few. */
    cleanup_buf struct buf list = {.max = max, .overflowed = true};
    for (size_t shown = USES_KEPT_MAX; shown > 0 && list.overflowed; shown /= 2) {
        buf_truncate(&list, 0);
        list_each (name, names)
            uses_describe(&list, context->uses, *name, shown);
    }
    const char *last_end = strrchr(buf_text(&list), '\n');
    if (!last_end)
        return;
    buf_add(out, list.data, (size_t)(last_end + 1 - list.data));
    if (list.overflowed || !context->searched_all)
        buf_add_text(out, "This list is not complete: `search` finds the rest.\n");
}

void code_context_free(struct code_context *context)
{
    context->closed = true;
    if (context->task) {
        task_cancel(context->task);
        task_join(context->task);
    }
    for (size_t i = 0; i < context->source.change->count; i++) {
        free(context->files[i].head);
        definitions_free(&context->files[i].definitions);
        strings_free(&context->files[i].changed_names);
    }
    free(context->files);
    free(context->order.items);
    json_decref(context->uses);
    pthread_mutex_destroy(&context->lock);
    free(context);
}
