#include "runner/environment/step.h"

#include "base/log.h"
#include "base/text.h"
#include "runner/git/checkout.h"

#include <errno.h>
#include <stdlib.h>

const char *step_place(enum tree tree)
{
    return tree == TREE_TRUSTED ? "default branch" : side_names[tree];
}

void step_trace_free(struct step_trace *trace)
{
    network_log_free(&trace->network);
}

bool step_trace_is_cacheable(const struct step_trace *trace, const char *name)
{
    const char *why = network_log_has_outage(&trace->network) ? "some of its downloads failed"
                      : trace->ran_short ? "its VM ran out of memory or disk space"
                                         : NULL;
    if (why)
        log_info("%s is not cached, as %s", name, why);
    return !why;
}

int step_start_box(struct box **out, const struct step_context *context,
                   const struct box_spec *spec, enum box_use use, struct error *err)
{
    if (box_start_from(out, context->sandbox, spec, use, err) < 0)
        return -1;
    box_allow_learned_hosts(*out, true);
    return 0;
}

static void outcome_release(struct step_outcome *outcome)
{
    box_result_free(&outcome->result);
    free(outcome->description);
    free(outcome->obstacle);
}

int step_run(const struct step_context *context, struct box *box, const struct step *step,
             struct step_failure *failure, struct step_trace *trace, struct error *err)
{
    const struct settings *settings = context->settings;
    CLEANUP(outcome_release) struct step_outcome outcome = {0};
    const struct box_result *result = &outcome.result;
    if (context->run(context->owner, box, step, &outcome, err) < 0)
        return -1;
    if (box_host_fault(box))
        return error_set_plain(err, ENOSPC, "%s", box_host_fault(box));
    if (trace) {
        list_each (record, &result->network)
            network_log_add(&trace->network, record);
        trace->ran_short |= result->note != NULL;
    }
    if (result->ending == BOX_EXITED && result->exit_code == 0)
        return 0;
    log_warning("%s failed on the %s", step->name, step_place(step->tree));
    cleanup_free char *remedy = failure_remedy(&(struct failure_evidence){
        .step = step->name,
        .detected = step->detected,
        .has_network = settings->automatic || network_policy_grants_any(&settings->sandbox.network),
        .user = settings->sandbox.user,
        .result = result,
        .obstacle = outcome.obstacle});
    int64_t exit = result->ending == BOX_EXITED ? result->exit_code : NO_VALUE;
    step_failure_keep(failure,
                      &(struct step_failure){step->name, step->detected, exit, outcome.description,
                                             outcome.obstacle, remedy});
    return 0;
}

int step_make_folder(struct box *box, const char *dir, struct error *err)
{
    /* If this fails, the step says that it cannot enter the folder. */
    struct box_command command = {.argv = (const char *const[]){"mkdir", "-p", "--", dir, NULL},
                                  .folder = CHECKOUT_FOLDER,
                                  .timeout_ms = MINUTE_MS};
    cleanup_box_result struct box_result result = {0};
    return dir ? box_run(box, &command, &result, err) : 0;
}

void step_hash_set(struct hasher *hasher, const struct strings *items)
{
    cleanup_strings struct strings sorted = {0};
    list_each (item, items)
        if (!strings_contain(&sorted, *item))
            strings_add(&sorted, *item);
    list_sort(&sorted, text_compare_at);
    hasher_add(hasher, &sorted.count, sizeof sorted.count);
    list_each (item, &sorted)
        hasher_add_text(hasher, *item);
}

void step_hash_credentials(struct hasher *hasher, const struct credentials *credentials)
{
    list_each (credential, credentials) {
        if (!credential->value)
            continue;
        hasher_add_text(hasher, credential->url);
        hasher_add_text(hasher, credential_header(credential));
        hasher_add_text(hasher, credential->value);
    }
}

struct digest step_key(const struct step_context *context, const char *kind,
                       const struct digest *inputs, const struct box_spec *spec,
                       const struct network_policy *policy)
{
    struct hasher *hasher = hasher_new();
    hasher_add_text(hasher, kind);
    hasher_add_text(hasher, inputs->hex);
    step_hash_set(hasher, &context->settings->sandbox.env);
    step_hash_set(hasher, &spec->env);
    step_hash_set(hasher, &policy->allow);
    step_hash_set(hasher, &policy->learned);
    step_hash_set(hasher, &policy->tunnel);
    step_hash_set(hasher, &policy->private);
    step_hash_credentials(hasher, &policy->credentials);
    return hasher_finish(hasher);
}

int step_open_gate(struct gate **out, const struct step_context *context, struct error *err)
{
    struct network_policy policy = context->settings->sandbox.network;
    policy.learning = true;
    return sandbox_add_gate(out, context->sandbox, &policy, err);
}
