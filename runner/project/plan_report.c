#include "runner/project/plan_report.h"

#include "base/text.h"
#include "runner/config/script.h"
#include "runner/project/step.h"

#include <stdlib.h>
#include <string.h>

static const char *const network_names[] = {"project", "install", "public", NULL};
static const char *const cache_names[] = {"nothing", "shared", "layer", "hosts", NULL};
static const char *const origin_names[] = {"written", "detected", "model", NULL};

static const struct field step_fields[] = {
    FIELD(struct step, kind, FIELD_ENUM, .names = step_kind_names),
    FIELD(struct step, tree, FIELD_ENUM, .names = tree_names),
    FIELD(struct step, script, FIELD_TEXT),
    FIELD(struct step, dir, FIELD_TEXT),
    FIELD(struct step, files, FIELD_STRINGS),
    FIELD(struct step, network, FIELD_ENUM, .names = network_names),
    FIELD(struct step, cache, FIELD_ENUM, .names = cache_names),
    FIELD(struct step, origin, FIELD_ENUM, .names = origin_names),
};
static const struct record_type step_type = RECORD_TYPE(struct step, step_fields);

static char *script_of(const struct project_plan *plan, enum step_kind kind)
{
    const struct step *step = project_plan_find(plan, kind, TREE_HEAD);
    return step ? step->script : NULL;
}

/* The settings, with what `auto` added that is the same for both sides. */
static json_t *config_of(const struct project *project)
{
    const struct project_plan *plan = &project->plan;
    struct settings borrowed = project->settings;
    if (project->has_plan) {
        borrowed.setup = script_of(plan, STEP_SETUP);
        borrowed.build = script_of(plan, STEP_BUILD);
        borrowed.checks.items = plan->checks.items;
        borrowed.checks.count = plan->checks.count;
        borrowed.sandbox.image = project->machine.image;
        borrowed.git.submodules |= repository_has_submodule_files(project->repository);
    }
    return settings_to_json(&borrowed);
}

/* A new object with the side's detected `packages`, and its `tools` and `install`, as a settings
 * file has them. */
static json_t *side_to_json(const struct project_plan *plan, enum side side)
{
    struct settings borrowed = {0};
    list_each (step, &plan->steps) {
        if (step->tree == tree_of(side) && step->kind == STEP_PACKAGES)
            borrowed.packages = step->packages;
        if (step->tree == tree_of(side) && step->kind == STEP_TOOLS)
            borrowed.tools = step->tools;
        if (step->tree == tree_of(side) && step->kind == STEP_INSTALL)
            *list_add(&borrowed.install) =
                (struct install_setting){step->script, step->files, step->dir};
    }
    cleanup_json json_t *all = settings_to_json(&borrowed);
    free(borrowed.install.items);
    return json_pack("{s:O*,s:O,s:O}", "packages",
                     borrowed.packages.count ? json_at(all, "packages") : NULL, "tools",
                     json_at(all, "tools"), "install", json_at(all, "install"));
}

void plan_report_write(struct report *report, const struct project *project)
{
    const struct project_plan *plan = &project->plan;
    struct environment_summary *out = &report->environment;
    json_decref(report->config);
    report->config = config_of(project);
    record_free(&environment_summary_type, out);
    if (!project->has_plan)
        return;
    out->automatic = plan->automatic;
    list_each (part, &plan->detection.parts)
        if (part->selected)
            *list_add(&out->detected) = project_part_describe(part);
    if (plan->automatic && !settings_written(&project->settings, "install"))
        strings_add(&out->detected_steps, "install");
    strings_add_all(&out->env, &plan->env);
    strings_add_all(&out->path, &plan->path);
    out->recipe = project_recipe(project);
    if (out->recipe || plan->recipe.trial.failure)
        record_copy(&recipe_trial_type, &out->recipe_trial, &plan->recipe.trial);
    out->plan = json_array();
    list_each (step, &plan->steps) {
        json_array_append_new(out->plan, record_to_json(&step_type, step));
        if (step->cache == CACHE_NOTHING && step->tree == TREE_HEAD &&
            step->origin != ORIGIN_WRITTEN)
            strings_add(&out->detected_steps, step_kind_names[step->kind]);
        if (!out->sides &&
            (step->packages.count || step->kind == STEP_TOOLS || step->kind == STEP_INSTALL))
            out->sides =
                json_pack("{s:o,s:o}", side_names[SIDE_HEAD], side_to_json(plan, SIDE_HEAD),
                          side_names[SIDE_BASE], side_to_json(plan, SIDE_BASE));
    }
}

static int apply_json(struct settings *settings, const char *name, const json_t *json,
                      struct error *err)
{
    cleanup_free char *text = json ? json_print(json, JSON_INDENT(1)) : xstrdup("{}");
    return settings_apply(settings, name, text, strlen(text), SETTINGS_REPOSITORY, err);
}

int plan_report_apply_settings(struct settings *settings, const struct report *report,
                               bool is_local, struct error *err)
{
    /* If the repository is a URL, the key `git` could have this machine fetch submodules from hosts
     * of the report's choice. */
    const char *const keys[] = {
        "user", "env", "packages", "setup", "build", is_local ? "git" : NULL, NULL};
    cleanup_json json_t *taken = json_object();
    for (const char *const *key = keys; *key; key++)
        if (json_at(report->config, *key))
            json_object_set(taken, *key, json_at(report->config, *key));
    /* What the report has of these already includes the operator's defaults. */
    strings_free(&settings->packages);
    tool_versions_free(&settings->tools);
    install_clear(settings);
    return apply_json(settings, "the report's config", taken, err);
}

static enum step_origin origin_in(const struct environment_summary *summary, enum step_kind kind)
{
    return strings_contain(&summary->detected_steps, step_kind_names[kind]) ? ORIGIN_DETECTED
                                                                            : ORIGIN_WRITTEN;
}

/* The report has the operator's steps with the detected ones in their place. */
static const char *script_to_replay(const struct report *report, const char *key, const char *own)
{
    return script_has_detected(own) ? json_text_at(report->config, key) : own;
}

int plan_report_read(struct project_plan *out, const struct report *report,
                     const struct settings *settings, struct error *err)
{
    const struct environment_summary *summary = &report->environment;
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        enum tree tree = tree_of(side);
        cleanup_settings struct settings own;
        settings_init(&own);
        if (apply_json(&own, "the report's environment", json_at(summary->sides, side_names[side]),
                       err) < 0)
            return -1;
        project_plan_add_packages(out, tree, settings, &own.packages);
        project_plan_add_tools(out, tree, settings, &own.tools);
        const struct settings *chosen = install_replaces_detected(settings) ? settings : &own;
        list_each (install, &chosen->install)
            project_plan_add_install(out, STEP_INSTALL, tree, origin_in(summary, STEP_INSTALL),
                                     install);
        const char *setup = script_to_replay(report, "setup", settings->setup);
        const char *build = script_to_replay(report, "build", settings->build);
        if (setup)
            project_plan_add(out, STEP_SETUP, tree, origin_in(summary, STEP_SETUP), setup);
        if (build)
            project_plan_add(out, STEP_BUILD, tree, origin_in(summary, STEP_BUILD), build);
    }
    list_each (step, &out->steps)
        step->network = NETWORK_PROJECT;
    out->automatic = summary->automatic;
    list_each (variable, &summary->env)
        if (strchr(*variable, '='))
            strings_add(&out->env, *variable);
    strings_add_all(&out->path, &summary->path);
    return 0;
}
