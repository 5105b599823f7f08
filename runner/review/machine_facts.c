#include "runner/review/machine_facts.h"

#include "base/text.h"
#include "runner/config/script.h"
#include "runner/review/runtimes.h"

enum { PARTS_DESCRIBED_MAX = 10, MERGED_FILES_NAMED_MAX = 20 };

/* `dir` and `script` may be NULL. */
static void describe_step(struct buf *out, const char *label, const char *dir, const char *script)
{
    cleanup_free char *shown = script ? script_display(script) : NULL;
    if (shown)
        buf_printf(out, "%s%s%s: %s\n", label, dir ? ", in " : "", text_or(dir, ""), shown);
}

static void describe_installed(struct buf *out, const struct project_plan *plan)
{
    list_each (step, &plan->steps) {
        if (step->tree != TREE_HEAD)
            continue;
        if (step->kind == STEP_PACKAGES)
            buf_printf(out, "System packages: %s\n", step->title);
        list_each (tool, &step->tools)
            buf_printf(out, "First on PATH: %s, version %s\n", tool->name, tool->version);
        if (step->kind == STEP_INSTALL)
            describe_step(out, "Installed with", step->dir, step->script);
    }
}

/* Detection installs what its commands need beyond the default image, or names an image itself. */
static bool has_written_image(const struct project *project)
{
    return !project->plan.image &&
           !text_equal(project->settings.sandbox.image, SETTINGS_DEFAULT_IMAGE);
}

/* A written `install`, or a recipe's, may have taken the place of the part's own. */
static bool is_installed(const struct project_plan *plan, const struct project_part *part)
{
    const struct project_part *root = detection_workspace(&plan->detection, part);
    part = root ? root : part;
    list_each (step, &plan->steps)
        if (step->kind == STEP_INSTALL && step->tree == TREE_HEAD &&
            step->origin == ORIGIN_DETECTED && text_equal(step->dir, part->install.dir))
            return true;
    return !part->install.run;
}

static bool can_run_one_test(const struct review *review, const struct project_part *part)
{
    const struct project *project = &review->project;
    return part->one_test && project->plan.automatic && is_installed(&project->plan, part) &&
           (!has_written_image(project) ||
            runtimes_include(review->context.runtimes, part->one_test));
}

static void describe_user(struct buf *out, const struct review *review)
{
    if (review->project.settings.sandbox.user == BOX_USER_ROOT)
        buf_add_text(out, "You are root.\n");
    else
        buf_printf(out, "You are an ordinary user%s.\n",
                   runtimes_include(review->context.runtimes, "sudo") ? ", and have sudo" : "");
}

static void describe_parts(struct buf *out, const struct review *review)
{
    size_t count = 0;
    list_each (part, &review->project.plan.detection.parts) {
        if (!part->selected || count++ >= PARTS_DESCRIBED_MAX)
            continue;
        cleanup_free char *description = project_part_describe(part);
        buf_printf(out, "The project uses %s.\n", description);
        if (can_run_one_test(review, part))
            describe_step(out, "To run one test", part->dir, part->one_test);
    }
}

static void describe_merge(struct buf *out, const struct change *change)
{
    if (!change->incoming)
        return;
    buf_add_text(out,
                 "The target branch has moved on since this change was started. In your machines, "
                 "the base is its tip, and the head is this change merged into it.\n");
    size_t count = 0;
    list_each (file, change) {
        if (!file->merged_path || count++ >= MERGED_FILES_NAMED_MAX)
            continue;
        if (text_equal(file->merged_path, file->path))
            buf_printf(out,
                       "There, %s has the target's edits too, so its line numbers may not be the "
                       "diff's.\n",
                       file->path);
        else
            buf_printf(out, "There, %s is called %s.\n", file->path, file->merged_path);
    }
}

void machine_facts_describe(struct buf *facts, struct buf *installed, const struct review *review)
{
    const struct settings *settings = &review->project.settings;
    const struct project_plan *plan = &review->project.plan;
    const struct step *setup = project_plan_find(plan, STEP_SETUP, TREE_HEAD);
    const struct step *build = project_plan_find(plan, STEP_BUILD, TREE_HEAD);
    describe_user(facts, review);
    describe_merge(facts, &review->project.change);
    if (!setup && !build && !project_plan_find(plan, STEP_INSTALL, TREE_HEAD))
        buf_add_text(facts,
                     "Nothing is set up: no dependency was installed, and nothing was built. "
                     "A reproducer must build what it needs.\n");
    describe_step(facts, "Setup, run before your first command", NULL,
                  setup ? setup->script : NULL);
    describe_step(facts, "Build, run before your first command (repeat it after you edit)", NULL,
                  build ? build->script : NULL);
    describe_parts(facts, review);
    list_each (check, &review->checks)
        describe_step(facts, "A check runs", check->setting->dir, check->setting->run);
    list_each (host, &settings->sandbox.network.allow)
        buf_printf(facts, "Downloads are allowed from %s\n", *host);
    list_each (host, &settings->sandbox.network.tunnel)
        buf_printf(facts, "TLS connections are allowed to %s\n", *host);
    if (!network_policy_grants_any(&settings->sandbox.network))
        buf_add_text(facts, "There is no network, so nothing can be installed.\n");
    if (settings->automatic)
        buf_add_text(facts,
                     "The project's own steps and checks could download its dependencies. Your "
                     "commands and reproducers cannot, unless the host is named above, so use what "
                     "is installed, and a tool's offline mode.\n");

    if (!text_is_blank(review->context.runtimes))
        buf_printf(installed, "The image has:\n%s", review->context.runtimes);
    describe_installed(installed, plan);
}
