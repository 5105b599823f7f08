/* A pull request's code runs in `install`, and its result is cached. That is safe because the key
 * covers everything that a step can read: a run gets a layer only if it would have run the same
 * script on the same bytes, with the same layers below and the same network.
 *
 * A step that sees no repository has only names and versions that the settings' reader has checked,
 * and the settings' `env`, which is in its key. So all repositories share its layer. */
#include "runner/project/cached_step.h"

#include "base/log.h"
#include "base/text.h"
#include "runner/git/checkout.h"
#include "runner/project/inputs.h"
#include "runner/project/portable.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static const struct field toolchain_fields[] = {
    FIELD(struct toolchain, tools, FIELD_LIST, .record = &tool_summary_type),
    FIELD(struct toolchain, env, FIELD_STRINGS),
};
static const struct record_type toolchain_type = RECORD_TYPE(struct toolchain, toolchain_fields);

static const struct field note_fields[] = {
    FIELD(struct cached_step, toolchain, FIELD_RECORD, .record = &toolchain_type),
    FIELD(struct cached_step, hosts, FIELD_STRINGS),
    FIELD(struct cached_step, was_refused, FIELD_BOOL),
    FIELD(struct cached_step, had_no_login, FIELD_BOOL),
    FIELD(struct cached_step, network, FIELD_LIST, .record = &network_record_type),
};
static const struct record_type note_type = RECORD_TYPE(struct cached_step, note_fields);

static struct digest key_of(const struct project *project, const struct cached_request *request,
                            const struct inputs *inputs)
{
    const struct network_policy *policy = request->policy;
    struct hasher *hasher = hasher_new();
    hasher_add_text(hasher, step_kind_names[request->steps->kind]);
    hasher_add(hasher, &request->count, sizeof request->count);
    for (size_t i = 0; i < request->count; i++) {
        hasher_add_text(hasher, request->steps[i].script);
        hasher_add_text(hasher, request->steps[i].dir);
    }
    /* An older version's layer has no record of its network requests. This keeps it from being
     * taken for one that made none. */
    if (request->steps->kind == STEP_INSTALL)
        hasher_add_text(hasher, "with its requests");
    if (request->steps->kind == STEP_TOOLS)
        toolchain_hash(hasher, &request->steps->tools);
    step_hash_set(hasher, &project->settings.sandbox.env);
    step_hash_set(hasher, &request->below.env);
    if (request->steps->cache != CACHE_SHARED) {
        hasher_add_text(hasher, inputs->digest.hex);
        step_hash_hosts(hasher, policy);
    }
    step_hash_logins(hasher, policy);
    return hasher_finish(hasher);
}

static int start_box(struct box **out, const struct project *project,
                     const struct cached_request *request, const struct drive *drive,
                     struct error *err)
{
    struct box_spec spec = request->below;
    struct network_policy public = *request->policy;
    spec.drive = drive;
    public.learning = true;
    if ((request->steps->network == NETWORK_PUBLIC &&
         sandbox_add_gate(&spec.gate, project->sandbox, &public, err) < 0) ||
        box_start_from(out, project->sandbox, &spec,
                       request->steps->cache == CACHE_HOSTS ? BOX_LIGHT : BOX_TO_SAVE, err) < 0)
        return -1;
    box_set_learned_access(*out, LEARNED_OPEN);
    return 0;
}

static int run_one(struct cached_step *out, const struct project *project, struct box *box,
                   const struct step *step, struct step_outcome *outcome, struct error *err)
{
    if (step->kind == STEP_TOOLS)
        return toolchain_install(&out->toolchain, project, box, step, outcome, err);
    /* The step's folder is missing if none of its files is in it. If mkdir fails, so does the step.
     */
    struct box_command make = {.argv = (const char *const[]){"mkdir", "-p", "--", step->dir, NULL},
                               .folder = CHECKOUT_FOLDER,
                               .timeout_ms = MINUTE_MS};
    cleanup_box_result struct box_result made = {0};
    if (step->dir && box_run(box, &make, &made, err) < 0)
        return -1;
    return step_run(project, box, step, outcome, err);
}

/* Even after a failure `install` has left something of use. Half of a toolchain would only hide the
 * image's programs. */
static bool has_files(const struct cached_step *result, const struct step *step)
{
    if (step->cache != CACHE_SHARED)
        return step->cache == CACHE_LAYER;
    return !result->failure.step &&
           (step->kind != STEP_TOOLS || toolchain_has_files(&result->toolchain));
}

/* An installer may skip what it could not get, and still succeed. */
static bool is_cacheable(const struct step_outcome *outcome, const struct step *step)
{
    const char *why = network_log_has_outage(&outcome->network) ? "some of its downloads failed"
                      : outcome->ran_short ? "its VM ran out of memory or disk space"
                                           : NULL;
    if (why && !outcome->failure.step)
        log_info("%s is not cached, as %s", step_kind_names[step->kind], why);
    return !why && !outcome->failure.step;
}

/* `*is_lost` says that the VM died, and nothing was saved. */
static int build(struct cached_step *out, struct layer *layer, bool *is_lost,
                 const struct project *project, const struct cached_request *request,
                 const struct inputs *inputs, struct error *err)
{
    const struct step *first = request->steps;
    CLEANUP(drive_close_at) struct drive *drive = NULL;
    CLEANUP(box_stop_at) struct box *box = NULL;
    cleanup_step_outcome struct step_outcome outcome = {0};
    if (inputs_pack(&drive, inputs, project->sandbox, err) < 0 ||
        start_box(&box, project, request, drive, err) < 0)
        return -1;
    for (size_t i = 0; i < request->count && !step_failure_stops(&outcome.failure); i++)
        if (run_one(out, project, box, &first[i], &outcome, err) < 0)
            return -1;
    step_failure_keep(&out->failure, &outcome.failure);
    if (first->cache == CACHE_HOSTS)
        network_log_hosts(&out->hosts, &outcome.network);
    out->was_refused = network_log_has(&outcome.network, REASON_HOST);
    out->had_no_login = !portable_may_have_logged_in(project, &outcome.network);
    if (first->kind == STEP_INSTALL)
        list_each (record, &outcome.network)
            network_log_add(&out->network, record);
    *is_lost = box_is_lost(box);
    if (*is_lost)
        return 0;
    cleanup_json json_t *json = record_to_json(&note_type, out);
    cleanup_free char *note = json_print(json, 0);
    bool cacheable = is_cacheable(&outcome, first);
    out->is_for_this_run = !cacheable;
    if (has_files(out, first))
        return layer_save(layer, TAKE(box), note, cacheable ? LAYER_CACHED : LAYER_FOR_THIS_RUN,
                          err);
    return cacheable ? layer_save_note(layer, note, err) : 0;
}

static int read_note(struct cached_step *out, const struct layer *layer, struct error *err)
{
    cleanup_json json_t *json = NULL;
    struct cached_step note = {0};
    if (json_parse(&json, layer_note(layer), strlen(layer_note(layer)), err) < 0 ||
        record_from_json(&note_type, &note, json, err) < 0)
        return -1;
    *out = note;
    return 0;
}

static void cached_step_free(struct cached_step *result)
{
    layer_close_at(&result->layer);
    step_failure_free(&result->failure);
    record_free(&note_type, result);
}

/* Returns 1 if there is a result, and 0 if `only_if_cached` found none. */
static int open_layer(struct cached_step *out, const struct project *project,
                      const struct cached_request *request, const struct inputs *inputs,
                      struct digest key, struct error *err)
{
    const struct step *first = request->steps;
    const char *name = step_kind_names[first->kind];
    CLEANUP(layer_close_at) struct layer *layer = NULL;
    if (layer_open(&layer, project->sandbox,
                   &(struct layer_request){key, &request->below, name, project->deadline}, err) < 0)
        return -1;
    bool must_run = !layer_is_ready(layer);
    if (must_run && request->only_if_cached)
        return 0;
    if (!must_run && read_note(out, layer, err) < 0)
        return -1;
    if (!must_run && first->cache != CACHE_HOSTS && has_files(out, first))
        log_info("%s on the %s: from the cache", name, tree_names[first->tree]);
    for (int attempt = 0; attempt < LOST_VM_ATTEMPTS && must_run; attempt++) {
        cached_step_free(out);
        if (build(out, layer, &must_run, project, request, inputs, err) < 0)
            return -1;
    }
    /* A step that only learns hosts keeps nothing of what it saw or downloaded. */
    bool keeps_files = first->cache != CACHE_HOSTS;
    if (layer_is_ready(layer) && !out->is_for_this_run)
        portable_add_layer(project, layer, &request->below,
                           (struct layer_sources){.repository = first->cache == CACHE_LAYER,
                                                  .logins = keeps_files && !out->had_no_login});
    if (layer_is_ready(layer) && has_files(out, first))
        out->layer = TAKE(layer);
    return 1;
}

static const struct cached_step *remember(struct cached_steps *done, struct cached_step *result)
{
    struct cached_step *kept = xmalloc(sizeof *kept);
    *kept = *result;
    *result = (struct cached_step){0};
    return *list_add(done) = kept;
}

int cached_step_run(const struct cached_step **out, struct cached_steps *done,
                    const struct project *project, const struct cached_request *request,
                    struct error *err)
{
    const struct step *first = request->steps;
    const char *name = step_kind_names[first->kind];
    CLEANUP(cached_step_free) struct cached_step result = {0};
    cleanup_inputs struct inputs inputs = {.repository = project->repository,
                                           .tree = first->tree,
                                           .steps = first,
                                           .step_count = request->count};
    if (first->cache != CACHE_SHARED && inputs_find(&inputs, err) < 0) {
        if (err->code != EFBIG)
            return error_wrap(err, "%s", name);
        /* The pull request chooses the files' sizes, so this fails the step and not the review. */
        char remedy[] = "list fewer files for `install`, or move the command to `setup`";
        step_failure_keep(&result.failure,
                          &(struct step_failure){name, first->origin != ORIGIN_WRITTEN, NO_VALUE,
                                                 err->message, remedy, remedy});
        *out = remember(done, &result);
        return 0;
    }
    struct digest key = key_of(project, request, &inputs);
    size_t depth = request->below.layer_count;
    const struct layer *below = depth ? request->below.layers[depth - 1] : NULL;
    list_each (known, done) {
        *out = *known;
        if ((*known)->below == below && text_equal((*known)->key.hex, key.hex))
            return 0;
    }
    int found = open_layer(&result, project, request, &inputs, key, err);
    if (found < 0)
        return error_wrap(err, "%s", name);
    result.key = key;
    result.below = below;
    *out = found ? remember(done, &result) : NULL;
    return 0;
}

void cached_steps_free(struct cached_steps *done)
{
    list_each (result, done) {
        cached_step_free(*result);
        free(*result);
    }
    free(done->items);
}
