#include "runner/cli/starter_files.h"

#include "base/embed.h"
#include "base/log.h"
#include "base/text.h"

#include <string.h>

EMBED_TEXT(review_example, "examples/pull-request.yml");
EMBED_TEXT(command_example, "examples/command.yml");
EMBED_TEXT(prepare_example, "examples/prepare.yml");

const struct starter_workflow starter_workflows[STARTER_WORKFLOW_COUNT] = {
    {"glovebox.yml", review_example, NULL},
    {"glovebox-commands.yml", command_example, "issue_comment"},
    {"glovebox-prepare.yml", prepare_example, "prepare: true"},
};

enum { CHECKS_NAMED_MAX = 10 };

/* Folders' names are the project's, and a line end in one must not end the comment. */
static void add_comment(struct buf *out, const char *label, const char *text)
{
    buf_printf(out, "# %s", label);
    log_escape(out, text, strlen(text));
    buf_add_char(out, '\n');
}

char *starter_settings(const struct project *project)
{
    const struct project_plan *plan = &project->plan;
    cleanup_free char *recipe = project_recipe(project);
    struct buf out = {.max = SETTINGS_FILE_MAX};
    cleanup_free char *detected = detection_describe(&plan->detection);
    buf_add_text(
        &out,
        "# Glovebox reads this file from the default branch. Check it with `glovebox validate`.\n\n"
        "# Installs the project's tools and dependencies, and runs its tests.\n");
    add_comment(
        &out, "Detected: ",
        text_or(detected, recipe ? "nothing" : "nothing, so write `setup` and `checks` below"));
    for (size_t i = 0; i < SMALLER(plan->checks.count, CHECKS_NAMED_MAX); i++)
        add_comment(&out, "Check: ", text_or(plan->checks.items[i].name, "unnamed"));
    buf_add_text(
        &out, "auto: true\n\n"
              "# The project's steps and checks can download from where the default branch's\n"
              "# dependencies come from. List any other host that they need. The model's commands\n"
              "# can reach the listed hosts too.\n"
              "# network: {allow: [packages.example.com]}\n");
    if (recipe)
        buf_printf(&out,
                   "\n# A model wrote these, and the runner tried them. `detected` stands for the "
                   "detected steps.\n%s",
                   recipe);
    else
        buf_add_text(&out, "\n# A key that you write replaces what was detected:\n"
                           "# packages: [libpq-dev]\n"
                           "# tools: {node: \"22\"}\n"
                           "# setup: [detected, ./scripts/start-database]\n"
                           "# checks: [make test]\n");
    buf_add_text(&out, "\n# To fail the job, and not only comment:\n"
                       "# review: {fail_on: high, fail_on_checks: true}\n");
    return buf_take(&out);
}

char *starter_workflow_text(const struct starter_workflow *workflow, const char *action,
                            const char *default_branch)
{
    char *text = text_replace(workflow->example, STARTER_ACTION, action);
    if (!default_branch || text_equal(default_branch, "main") ||
        default_branch[strspn(default_branch, REFERENCE_CHARACTERS)])
        return text;
    cleanup_free char *branches = xasprintf("branches: [\"%s\"]", default_branch);
    replace_text(&text, text_replace(text, "branches: [main]", branches));
    return text;
}
