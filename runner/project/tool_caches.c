/* Each check of the default branch runs in a VM of its own, whose disk is then cut down to the
 * folders that tool_caches.sh names. Such a disk has only what was added to the last layer, so if
 * there is more than one, another VM copies them all into one.
 *
 * No stale entry may hide a break. Most of these caches know a source file by its content, but some
 * by its size and time, and every checkout has one time for all its files. So a checkout that fills
 * the caches has a time that no other ever has. Dating the others later instead would make their
 * manifests newer than what `install` made from them, and a Makefile would install again. */
#include "runner/project/tool_caches.h"

#include "base/embed.h"
#include "base/log.h"
#include "base/progress.h"
#include "base/task.h"
#include "base/text.h"
#include "runner/git/checkout.h"
#include "runner/project/portable.h"
#include "runner/project/shelf.h"
#include "runner/project/step.h"
#include "sandbox/image/image.h"
#include "sandbox/layer.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

EMBED_TEXT(listing_script, "runner/project/tool_caches.sh");

#define NAME "the tools' caches"
#define FOLDERS_TEXT_MAX (32 * KIB)
#define COMMAND_MS (20 * MINUTE_MS)
#define START_OF_2020 1577836800
#define GO_FOLDER "/go-build"

/* One device is for the last layer. The caches of further checks are not kept. */
enum { TAKEN_MAX = BOX_LAYERS_MAX - 1 };

struct note {
    char *tree;      /* the digest of the tree that last ran */
    char *recipe;    /* the digest of the recipe that it ran with */
    char *stack;     /* the digest of the layers that it ran on */
    char *c_sources; /* the digest of that tree's C files */
    int64_t since;   /* when the caches were last empty, in seconds since 1970 */
    struct strings folders;
};

static const struct field note_fields[] = {
    FIELD(struct note, tree, FIELD_TEXT, .required = true),
    FIELD(struct note, recipe, FIELD_TEXT),
    FIELD(struct note, stack, FIELD_TEXT),
    FIELD(struct note, c_sources, FIELD_TEXT),
    FIELD(struct note, since, FIELD_INTEGER),
    FIELD(struct note, folders, FIELD_STRINGS),
};
static const struct record_type note_type = RECORD_TYPE(struct note, note_fields);

struct tool_caches {
    const struct project *project;
    struct layer_request request;
    pthread_mutex_t lock;
    bool is_loaded;
    struct layer *last; /* NULL if there is none, or the last run left no cache */
    struct note last_note;
    bool builds_on_last;
    /* Whether a side fills the caches is settled before it starts, and a later recipe may use that
     * side again. So this is the recipe that there was at first. */
    struct digest first_recipe;
    struct digest saved_recipe; /* whose caches this has saved, if any */
    struct note note;           /* of the layer to be made */
    bool has_taken;
    struct layer *taken[TAKEN_MAX];
    size_t taken_count;
};

static struct digest digest_of_recipe(const struct project *project)
{
    const char *text = text_or(project->plan.recipe.text, "");
    return digest_of(text, strlen(text));
}

struct tool_caches *tool_caches_new(const struct project *project)
{
    static const struct box_spec nothing_below;
    struct hasher *hasher = project_hasher(project, NAME);
    list_each (part, &project->plan.detection.parts)
        if (project->plan.automatic && part->selected && part->workspace == NO_VALUE) {
            hasher_add_text(hasher, part->dir);
            hasher_add_text(hasher, part->ecosystem);
        }
    struct tool_caches *caches = xmalloc(sizeof *caches);
    *caches = (struct tool_caches){
        .project = project,
        .request = {hasher_finish(hasher), &nothing_below, NAME, project->deadline},
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .first_recipe = digest_of_recipe(project)};
    return caches;
}

/* The caches grow over many runs, of which any may have used a login. */
static void note_portable(const struct tool_caches *caches, const struct layer *layer)
{
    portable_add_layer(caches->project, layer, caches->request.below,
                       (struct layer_sources){.repository = true, .logins = true});
}

/* Reads the last run's note from its layer. A run that left no cache saved no layer, so that it
 * would evict none, and its note is on the shelf. */
static void load(struct tool_caches *caches)
{
    if (caches->is_loaded)
        return;
    caches->is_loaded = true;
    CLEANUP(layer_close_at) struct layer *layer = NULL;
    cleanup_json json_t *json = NULL;
    struct error ignored;
    bool has_layer =
        layer_open(&layer, caches->project->sandbox, &caches->request, &ignored) == 0 &&
        layer_is_ready(layer) &&
        json_parse(&json, layer_note(layer), strlen(layer_note(layer)), &ignored) == 0;
    if (!has_layer)
        json = shelf_load(SHELF_BASELINE, caches->request.key, IMAGE_FRESH_SECONDS);
    if (json && record_from_json(&note_type, &caches->last_note, json, &ignored) == 0 && has_layer)
        caches->last = TAKE(layer);
    if (caches->last)
        note_portable(caches, caches->last);
}

bool tool_caches_wanted(struct tool_caches *caches, enum side side, const struct tree_summary *tree)
{
    const struct project *project = caches->project;
    if (!project_writes_baseline(project, side))
        return false;
    LOCK_SCOPE(&caches->lock);
    load(caches);
    if (text_equal(caches->saved_recipe.hex, digest_of_recipe(project).hex))
        return false;
    return !text_equal(caches->last_note.recipe, caches->first_recipe.hex) ||
           (project->baseline == BASELINE_RENEW &&
            !text_equal(caches->last_note.tree, tree->without_prose.hex));
}

int64_t tool_caches_own_mtime(void)
{
    return DRIVE_MTIME + time(NULL) - START_OF_2020;
}

static struct digest digest_of_stack(const struct box_spec *spec)
{
    struct hasher *hasher = hasher_new();
    for (size_t i = 0; i < spec->layer_count; i++)
        hasher_add_text(hasher, layer_digest(spec->layers[i]));
    return hasher_finish(hasher);
}

/* Go does not notice a change to a C file that a package includes from another folder. */
static bool may_mislead_go(const struct tool_caches *caches, const struct tree_summary *tree)
{
    list_each (folder, &caches->last_note.folders)
        if (text_ends_with(*folder, GO_FOLDER))
            return !text_equal(caches->last_note.c_sources, tree->c_sources.hex);
    return false;
}

void tool_caches_add(struct tool_caches *caches, enum side side, const struct tree_summary *tree,
                     struct box_spec *spec)
{
    /* ccache remembers which headers a source included, and would miss a new one that hides one of
     * them. It forgets that, and nothing else, when this variable changes. */
    cleanup_free char *salt = xasprintf("OBJCPLUS_INCLUDE_PATH=/none/%.16s", tree->names.hex);
    variables_set(&spec->env, salt);

    bool fills = tool_caches_wanted(caches, side, tree);
    LOCK_SCOPE(&caches->lock);
    load(caches);
    struct digest stack = digest_of_stack(spec);
    bool same_stack = text_equal(stack.hex, caches->last_note.stack);
    bool uses_last = caches->last && !may_mislead_go(caches, tree);
    if (fills) {
        /* Starting from nothing now and then drops the entries that nobody uses. */
        uses_last &= same_stack && time(NULL) - caches->last_note.since < IMAGE_FRESH_SECONDS;
        caches->builds_on_last = uses_last;
        record_free(&note_type, &caches->note);
        record_copy(&note_type, &caches->note,
                    uses_last ? &caches->last_note : &(struct note){.since = time(NULL)});
        replace_text(&caches->note.tree, xstrdup(tree->without_prose.hex));
        replace_text(&caches->note.c_sources, xstrdup(tree->c_sources.hex));
        replace_text(&caches->note.stack, xstrdup(stack.hex));
    }
    if (!uses_last)
        return;
    /* Where another `install` has written the same file of a package store, its own must win. */
    size_t place = same_stack ? spec->layer_count : 0;
    for (size_t i = spec->layer_count++; i > place; i--)
        spec->layers[i] = spec->layers[i - 1];
    spec->layers[place] = caches->last;
    log_info("the %s builds on the baseline's caches", side_names[side]);
}

/* Gives the caller its stdout and stderr. */
static int run(char **out, const struct tool_caches *caches, struct box *box,
               struct box_command command, struct error *err)
{
    cleanup_box_result struct box_result result = {0};
    command.timeout_ms =
        SMALLER(COMMAND_MS, LARGER(deadline_left_ms(caches->project->deadline), 1));
    command.output_max = FOLDERS_TEXT_MAX;
    if (box_run(box, &command, &result, err) < 0)
        return -1;
    if (!shell_passed(&result) || result.note)
        return error_set(err, 0, "%.300s", text_or(result.note, result.output));
    *out = TAKE(result.output);
    return 0;
}

static int seal(struct layer **out, const struct tool_caches *caches, struct box **box,
                struct error *err)
{
    CLEANUP(layer_close_at) struct layer *layer = NULL;
    cleanup_json json_t *json = record_to_json(&note_type, &caches->note);
    cleanup_free char *note = json_print(json, 0);
    if (layer_create(&layer, caches->project->sandbox, &caches->request, err) < 0 ||
        layer_save_paths(layer, TAKE(*box), &caches->note.folders, note, err) < 0)
        return -1;
    *out = TAKE(layer);
    return 0;
}

static int take(struct tool_caches *caches, struct box **box, struct error *err)
{
    PROGRESS_SCOPE("keeping " NAME);
    cleanup_free char *listing = NULL;
    struct box_command command = {.argv =
                                      (const char *const[]){"/bin/sh", "-c", listing_script, NULL},
                                  .folder = CHECKOUT_FOLDER};
    if (run(&listing, caches, *box, command, err) < 0)
        return -1;
    LOCK_SCOPE(&caches->lock);
    caches->has_taken = true;
    replace_text(&caches->note.recipe, xstrdup(digest_of_recipe(caches->project).hex));
    char *rest = listing;
    for (const char *line; (line = strsep(&rest, "\n"));)
        if (*line == '/')
            strings_add_once(&caches->note.folders, line);
    if (!caches->note.folders.count || caches->taken_count == TAKEN_MAX)
        return 0;
    if (seal(&caches->taken[caches->taken_count], caches, box, err) < 0) {
        caches->has_taken = caches->taken_count > 0;
        return -1;
    }
    caches->taken_count++;
    return 0;
}

static void warn(const struct error *err)
{
    if (!cancelled())
        log_warning("cannot keep " NAME ", so later builds are slower: %s", err->message);
}

void tool_caches_take(struct tool_caches *caches, struct box *box)
{
    struct error err;
    if (take(caches, &box, &err) < 0)
        warn(&err);
    box_stop_at(&box);
}

/* Setting a file's owner makes the overlay copy it to the VM's own disk, with its time. */
static int join(struct layer **out, const struct tool_caches *caches, struct error *err)
{
    PROGRESS_SCOPE("joining " NAME);
    struct box_spec spec = {0};
    if (caches->builds_on_last)
        spec.layers[spec.layer_count++] = caches->last;
    for (size_t i = 0; i < caches->taken_count; i++)
        spec.layers[spec.layer_count++] = caches->taken[i];
    cleanup_strings struct strings argv = {0};
    strings_add(&argv, "/bin/sh");
    strings_add(&argv, "-ec");
    strings_add(&argv, "for folder; do [ ! -e \"$folder\" ] || chown -hR \"$0\" \"$folder\"; done");
    *list_add(&argv) =
        xasprintf("%d", caches->project->machine.user == BOX_USER_RUNNER ? WIRE_RUNNER_ID : 0);
    strings_add_all(&argv, &caches->note.folders);
    *list_add(&argv) = NULL;
    CLEANUP(box_stop_at) struct box *box = NULL;
    cleanup_free char *output = NULL;
    if (box_start_from(&box, caches->project->sandbox, &spec, BOX_TO_SAVE, err) < 0 ||
        run(&output, caches, box,
            (struct box_command){.argv = (const char *const *)argv.items, .as_root = true},
            err) < 0)
        return -1;
    return seal(out, caches, &box, err);
}

static void publish(struct tool_caches *caches)
{
    CLEANUP(layer_close_at) struct layer *joined = NULL;
    struct error err;
    if ((caches->taken_count + caches->builds_on_last > 1 && join(&joined, caches, &err) < 0) ||
        layer_publish(joined ? joined : caches->taken[0], &err) < 0)
        warn(&err);
    else
        note_portable(caches, caches->taken[0]); /* a joined one has the same key */
}

void tool_caches_save(struct tool_caches *caches)
{
    if (!caches->has_taken)
        return;
    caches->saved_recipe = digest_of_recipe(caches->project);
    if (caches->taken_count) {
        publish(caches);
    } else {
        cleanup_json json_t *note = record_to_json(&note_type, &caches->note);
        shelf_save(SHELF_BASELINE, caches->request.key, note);
    }
    tool_caches_discard(caches);
}

void tool_caches_discard(struct tool_caches *caches)
{
    while (caches->taken_count)
        layer_close(caches->taken[--caches->taken_count]);
    caches->has_taken = false;
    strings_free(&caches->note.folders);
    if (caches->builds_on_last)
        strings_add_all(&caches->note.folders, &caches->last_note.folders);
}

void tool_caches_free(struct tool_caches *caches)
{
    layer_close_at(&caches->last);
    tool_caches_discard(caches);
    record_free(&note_type, &caches->last_note);
    record_free(&note_type, &caches->note);
    pthread_mutex_destroy(&caches->lock);
    free(caches);
}
