#include "runner/project/stored_runs.h"

#include "base/text.h"
#include "base/version.h"
#include "runner/common/paths.h"
#include "runner/common/pattern.h"
#include "runner/config/glob.h"
#include "runner/project/shelf.h"
#include "runner/project/step.h"
#include "sandbox/image/image.h"
#include "sandbox/inspect.h"

#include <string.h>

/* A check that seems to be about prose may find a new file without having opened an old one. */
#define ABOUT_PROSE "(?i)\\.(?:md|rst|adoc|txt)\\b|markdown|\\bdoc|spell|readme|changelog"

static const char *const documents[] = {".md", ".rst", ".adoc", NULL};

const struct check_setting stored_steps = {.run = (char[]){""}};

static void hash_step(struct hasher *hasher, const struct step *step)
{
    hasher_add_text(hasher, step_kind_names[step->kind]);
    hasher_add_text(hasher, step->script);
    hasher_add_text(hasher, step->dir);
    step_hash_set(hasher, &step->files);
    list_each (tool, &step->tools) {
        hasher_add_text(hasher, tool->name);
        hasher_add_text(hasher, tool->version);
    }
}

static struct hasher *hash_check(const struct project *project, const struct check_setting *check,
                                 const char *purpose)
{
    struct hasher *hasher = project_hasher(project, purpose);
    hasher_add_text(hasher, GLOVEBOX_VERSION);
    hasher_add_text(hasher, check->run);
    hasher_add_text(hasher, check->dir);
    step_hash_set(hasher, &check->results);
    return hasher;
}

static struct digest key_of(const struct run_inputs *inputs, enum shelf shelf, bool with_prose)
{
    const struct project *project = inputs->project;
    struct hasher *hasher = hash_check(project, inputs->check, with_prose ? "run" : "code run");
    hasher_add_text(hasher, shelf == SHELF_CHANGES ? project->change_name : NULL);
    hasher_add_text(hasher, with_prose ? inputs->tree->all.hex : inputs->tree->without_prose.hex);
    /* A new file that is no document may be a test's data, which a run finds without having opened
     * an old one. */
    list_each (path, &inputs->tree->prose)
        if (path_is_test(*path) || text_index(documents, strrchr(*path, '.')) < 0)
            hasher_add_text(hasher, *path);
    hasher_add(hasher, &inputs->check->timeout_minutes, sizeof inputs->check->timeout_minutes);
    hasher_add_text(hasher, sandbox_identity(project->sandbox).hex);
    hasher_add(hasher, &project->machine.user, sizeof project->machine.user);
    hasher_add(hasher, &project->settings.git.lfs, sizeof project->settings.git.lfs);
    hasher_add_text(hasher, repository_has_submodule_files(project->repository) ? "modules" : NULL);
    step_hash_set(hasher, repository_caveats(project->repository));
    step_hash_hosts(hasher, &project->settings.sandbox.network);
    step_hash_set(hasher, &project->plan.env);
    step_hash_set(hasher, &project->plan.path);
    list_each (step, &project->plan.steps) {
        /* A detected `setup` or `build` covers only the parts that a change touches. Preparing more
         * parts does not change a check's result, so such a step is left out of a check's key. */
        bool follows_change = step->cache == CACHE_NOTHING && step->origin == ORIGIN_DETECTED;
        if (step->tree == tree_of(inputs->side) &&
            (!follows_change || inputs->check == &stored_steps))
            hash_step(hasher, step);
    }
    return hasher_finish(hasher);
}

/* A run can depend on a file's being there without opening it. */
static bool has_all_prose(const struct tree_summary *tree, const json_t *needed)
{
    for (size_t i = 0; i < json_array_size(needed); i++)
        if (!strings_contain(&tree->prose,
                             text_or(json_string_value(json_array_get(needed, i)), "")))
            return false;
    return true;
}

json_t *stored_run_find(const struct run_inputs *inputs)
{
    for (enum shelf shelf = 0; shelf < SHELF_COUNT; shelf++) {
        /* The default branch takes nothing from a change, even one that had the same tree. */
        if (shelf == SHELF_CHANGES && project_writes_baseline(inputs->project, inputs->side))
            continue;
        for (int with_prose = 0; with_prose <= 1; with_prose++) {
            cleanup_json json_t *entry =
                shelf_load(shelf, key_of(inputs, shelf, with_prose), IMAGE_FRESH_SECONDS);
            if (entry && has_all_prose(inputs->tree, json_at(entry, "prose")))
                return json_incref(json_at(entry, "run"));
        }
    }
    return NULL;
}

static bool installs_from_prose(const struct run_inputs *inputs)
{
    list_each (step, &inputs->project->plan.steps)
        list_each (path, &inputs->tree->prose)
            if (step->tree == tree_of(inputs->side) && glob_list_matches(&step->files, *path))
                return true;
    return false;
}

void stored_run_add(const struct run_inputs *inputs, json_t *run, bool opened_prose)
{
    const struct project *project = inputs->project;
    enum shelf shelf =
        project_writes_baseline(project, inputs->side) ? SHELF_BASELINE : SHELF_CHANGES;
    if (shelf == SHELF_CHANGES && !project->change_name)
        return;
    bool with_prose = opened_prose || inputs->tree->prose_overflowed ||
                      installs_from_prose(inputs) ||
                      pattern_occurs(ABOUT_PROSE, inputs->check->run);
    cleanup_json json_t *entry = json_pack("{s:O,s:[]}", "run", run, "prose");
    for (size_t i = 0; i < inputs->tree->prose.count && !with_prose; i++)
        json_array_append_new(json_at(entry, "prose"), json_text(inputs->tree->prose.items[i]));
    shelf_save(shelf, key_of(inputs, shelf, with_prose), entry);
    if (shelf == SHELF_BASELINE)
        shelf_save(shelf, hasher_finish(hash_check(project, inputs->check, "latest run")), run);
}

json_t *stored_run_latest(const struct project *project, const struct check_setting *check)
{
    return shelf_load(SHELF_BASELINE, hasher_finish(hash_check(project, check, "latest run")),
                      INT64_MAX);
}
