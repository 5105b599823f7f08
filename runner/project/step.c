#include "runner/project/step.h"

#include "base/log.h"
#include "base/progress.h"
#include "base/text.h"
#include "runner/config/script.h"

#include <errno.h>
#include <string.h>

#define STEP_OUTPUT_MAX (8 * KIB)

enum { STEP_SECONDS_AT_LEAST = 1200 };

const char *const tree_names[] = {
    [TREE_HEAD] = "head", [TREE_BASE] = "base", [TREE_TRUSTED] = "default branch", NULL};

void step_outcome_free(struct step_outcome *outcome)
{
    step_failure_free(&outcome->failure);
    network_log_free(&outcome->network);
    *outcome = (struct step_outcome){0};
}

/* Two thirds of the budget, so that a step that hangs leaves time for the rest. A short budget is
 * not divided, as a step that fits into it must not fail. */
int64_t step_seconds_max(const struct settings *settings)
{
    return LARGER((int64_t)(settings->budget.minutes * 60 * 2 / 3), STEP_SECONDS_AT_LEAST);
}

/* What runs in a command's slot, such as the build of a suggestion, is the model's own use of its
 * time. A side may be first needed late, and its steps then get half of the time that is left. */
static struct deadline deadline_for(const struct project *project, enum slot_use use)
{
    if (slot_is_held())
        return project->deadline;
    struct deadline half = deadline_in(deadline_left_ms(project->deadline) / 2);
    return use == SLOT_STEP && half.at_ms > project->checks_deadline.at_ms
               ? half
               : project->checks_deadline;
}

/* The ledger gets `shown` instead of the script's text. */
static int run_and_record(const struct project *project, struct box *box, enum tree tree,
                          const char *name, const char *shown, struct shell_script script,
                          enum slot_use use, struct shell_result *out, struct error *err)
{
    struct deadline deadline = deadline_for(project, use);
    cleanup_slot struct slot slot = {0};
    if (slot_take(&slot, project->slots, use, deadline, err) < 0)
        return -1;
    /* As in a workflow's `run`, a line that fails fails the step. */
    cleanup_free char *strict = xasprintf("set -e\n%s", script.text);
    script.text = strict;
    if (!script.timeout_seconds)
        script.timeout_seconds = step_seconds_max(&project->settings);
    int64_t started_ms = clock_ms();
    if (shell_run(box, &script, deadline, out, err) < 0)
        return error_wrap(err, "%s", name);
    out->is_under_auto = project->plan.automatic;

    cleanup_json json_t *arguments =
        json_pack("{s:s,s:o}", "side", tree_names[tree], "command", json_text(shown));
    cleanup_free char *output = shell_description(&out->box, STEP_OUTPUT_MAX);
    ledger_add(project->ledger,
               &(struct ledger_event){LEDGER_RUNNER, name, arguments, shell_exit(&out->box), output,
                                      started_ms, &out->box.network,
                                      shell_passed(&out->box) ? NULL : out->missing.name});
    return 0;
}

/* A new string: what to show of a script as it starts. A detected one begins by defining functions
 * or opening a subshell, which says little, and so is shown by its last command. */
static char *label_of(const char *script, bool is_detected)
{
    if (!is_detected)
        return xstrdup(script);
    struct text_line last = {.start = script};
    text_each_line (line, script)
        if (line.length && *line.start != ')')
            last = line;
    size_t opening = text_starts_with(last.start, "( ") ? strlen("( ") : 0;
    return xstrndup(last.start + opening, last.length - opening);
}

int step_run_check(const struct project *project, struct box *box, enum side side, const char *name,
                   const struct shell_script *script, struct shell_result *out, struct error *err)
{
    cleanup_free char *shown = script_display(script->text);
    cleanup_free char *label = label_of(shown, strstr(shown, "() {\n") != NULL);
    PROGRESS_SCOPE("%s on the %s: %.100s", name, side_names[side], label);
    return run_and_record(project, box, tree_of(side), name, shown, *script, SLOT_CHECK, out, err);
}

static size_t output_max_for(const struct project *project)
{
    return project->is_trying_recipe ? MIB : STEP_OUTPUT_MAX;
}

static void keep_failure(struct step_failure *first, const struct project *project,
                         const struct step *step, const struct shell_result *result)
{
    const struct sandbox_options *machine = &project->settings.sandbox;
    cleanup_step_failure struct step_failure failure = {
        step_kind_names[step->kind], step->origin != ORIGIN_WRITTEN && !project->is_trying_recipe,
        shell_exit(&result->box),    shell_description(&result->box, output_max_for(project)),
        shell_obstacle(result),      NULL};
    log_warning("%s failed on the %s", failure.step, tree_names[step->tree]);
    failure.remedy = failure_remedy(&(struct failure_evidence){
        .step = failure.step,
        .detected = failure.detected,
        .has_network = project->plan.automatic || network_policy_grants_any(&machine->network),
        .user = machine->user,
        .result = &result->box,
        .obstacle = failure.obstacle});
    step_failure_keep(first, &failure);
}

int step_run(const struct project *project, struct box *box, const struct step *step,
             struct step_outcome *outcome, struct error *err)
{
    const char *name = step_kind_names[step->kind];
    struct shell_script script = {step->script, 0, output_max_for(project), step->dir,
                                  .as_root = step->kind == STEP_PACKAGES};
    cleanup_shell_result struct shell_result result = {0};
    cleanup_free char *shown = script_display(text_or(step->title, step->script));
    cleanup_free char *label = label_of(shown, step->origin != ORIGIN_WRITTEN);
    PROGRESS_SCOPE("%s on the %s%s%s: %.100s", name, tree_names[step->tree],
                   step->dir ? ", in " : "", text_or(step->dir, ""), label);
    if (run_and_record(project, box, step->tree, name, shown, script, SLOT_STEP, &result, err) < 0)
        return -1;
    if (box_host_fault(box))
        return error_set_plain(err, ENOSPC, "%s", box_host_fault(box));
    list_each (record, &result.box.network)
        network_log_add(&outcome->network, record);
    outcome->ran_short |= result.box.note != NULL;
    if (!shell_passed(&result.box))
        keep_failure(&outcome->failure, project, step, &result);
    return 0;
}

void step_hash_set(struct hasher *hasher, const struct strings *items)
{
    cleanup_strings struct strings sorted = {0};
    list_each (item, items)
        strings_add_once(&sorted, *item);
    list_sort(&sorted, text_compare_at);
    hasher_add(hasher, &sorted.count, sizeof sorted.count);
    list_each (item, &sorted)
        hasher_add_text(hasher, *item);
}

void step_hash_hosts(struct hasher *hasher, const struct network_policy *policy)
{
    step_hash_set(hasher, &policy->allow);
    step_hash_set(hasher, &policy->learned);
    step_hash_set(hasher, &policy->tunnel);
    step_hash_set(hasher, &policy->private);
}

void step_hash_logins(struct hasher *hasher, const struct network_policy *policy)
{
    list_each (credential, &policy->credentials) {
        if (!credential->value)
            continue;
        hasher_add_text(hasher, credential->url);
        hasher_add_text(hasher, credential_header(credential));
        hasher_add_text(hasher, credential->value);
    }
}
