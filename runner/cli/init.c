/* glovebox init: tries a project's detected steps, and writes its settings and workflow. */
#include "base/io.h"
#include "base/log.h"
#include "base/text.h"
#include "runner/cli/commands.h"
#include "runner/cli/flags.h"
#include "runner/cli/starter_files.h"
#include "runner/config/repository_file.h"
#include "runner/project/plan_report.h"
#include "runner/render/environment.h"
#include "runner/review/recipe_writer.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#define SETTINGS_PATH ".github/glovebox.yml"
#define WORKFLOW_PATH ".github/workflows/glovebox.yml"
#define REFERENCE_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_./@"

static const struct usage_text usage = {
    "init",
    "usage: glovebox init [OPTION]...\n\n"
    "Detects the project in the committed HEAD, tries its steps and tests in a VM that may "
    "download\n"
    "its dependencies, and writes " SETTINGS_PATH " and a workflow.\n"
    "Exits with 0 if all worked, and with 1 if the files were written but a step or check failed.",
    false};

struct init {
    struct strings configs;
    struct strings models;
    const char *action;
    bool force;
    bool no_trial;
    char *root; /* of the working tree */
    struct project project;
    bool failed;
};

static void init_free(struct init *init)
{
    replace_text(&init->root, NULL);
    strings_free(&init->configs);
    strings_free(&init->models);
    project_close(&init->project);
}

static int find_recipe(struct init *init, const struct tally *tally, struct error *err)
{
    cleanup_recipe_search struct recipe_search search = {&init->project, tally,
                                                         .model = recipe_model(&init->models)};
    cleanup_report struct report report = {0};
    if (recipe_write(&search, &report.usage, err) < 0)
        return -1;
    if (search.is_best_new)
        init->failed = !plan_trial_passed(&search.trial);
    if (report.usage.cost_usd > 0)
        log_info("the model cost $%.2f", report.usage.cost_usd);
    plan_report_write(&report, &init->project);
    environment_log_recipe(&report.environment);
    return 0;
}

static int detect_and_try(struct init *init, struct error *err)
{
    cleanup_operator_files struct operator_files files = {0};
    if (operator_files_read(&files, &init->configs, err) < 0)
        return error_mark(err, ERROR_USAGE);
    struct project_request request = {.use = PROJECT_WHOLE,
                                      .source = {.location = init->root, .head.ref = "HEAD"},
                                      .operator_files = &files,
                                      .automatic = true,
                                      .baseline = BASELINE_RENEW,
                                      .minutes_at_least = TRIAL_MINUTES};
    if (project_open(&init->project, &request, err) < 0)
        return -1;
    if (init->no_trial)
        return 0;
    struct project *project = &init->project;
    cleanup_free char *detected = detection_describe(&project->plan.detection);
    cleanup_plan_trial struct plan_trial trial = {0};
    cleanup_tally struct tally tally = {0};
    if ((detected || project->plan.recipe.text) &&
        (project_start(project, &(struct project_start){0}, err) < 0 ||
         plan_trial_run(&trial, project, err) < 0))
        return -1;
    init->failed = !plan_trial_passed(&trial);
    tally_add_trial(&tally, project, &trial, 0);
    if (find_recipe(init, &tally, err) < 0)
        return -1;
    if (project->sides)
        sides_save_baseline(project->sides);
    return 0;
}

static bool exists(const struct init *init, const char *name)
{
    cleanup_free char *path = xasprintf("%s/%s", init->root, name);
    return lstat(path, &(struct stat){0}) == 0;
}

/* Takes `content`. */
static int write_unless_present(const struct init *init, const char *name, char *content,
                                struct error *err)
{
    cleanup_free char *text = content;
    cleanup_free char *other_spelling =
        xasprintf("%.*syaml", (int)(strlen(name) - strlen("yml")), name);
    name = exists(init, other_spelling) ? other_spelling : name;
    if (exists(init, name) && !init->force) {
        printf("Kept %s as it is; --force replaces it.\n", name);
        return 0;
    }
    cleanup_free char *path = xasprintf("%s/%s", init->root, name);
    folder_make_parents(path);
    if (file_write(path, text, strlen(text), err) < 0)
        return -1;
    printf("Wrote %s\n", name);
    return 0;
}

static int write_files(const struct init *init, struct error *err)
{
    if (write_unless_present(init, SETTINGS_PATH, starter_settings(&init->project), err) < 0 ||
        write_unless_present(init, WORKFLOW_PATH,
                             starter_workflow(text_or(init->action, STARTER_ACTION)), err) < 0)
        return -1;
    printf(
        "\nNext:\n%s- Give the repository the secret ANTHROPIC_API_KEY, and a self-hosted runner.\n"
        "- Commit both files to the default branch.\n",
        init->action ? ""
                     : "- In the workflow, replace your-org/glovebox with where your copy of "
                       "Glovebox lives.\n");
    return 0;
}

int command_init(int argc, char **argv)
{
    CLEANUP(init_free) struct init init = {0};
    const char *folder = NULL;
    const struct flag flags[] = {
        {"repo", "DIR", "the project (default: the one that this folder is in)", .value = &folder},
        {"action", "REFERENCE", "the action that the workflow uses, as OWNER/REPO/action@REF",
         .value = &init.action},
        {"config", "FILE", "the operator's settings, for the trial", .values = &init.configs},
        {"model", "PREFIX/NAME", "writes a recipe if the tests need one (default: by the API key)",
         .values = &init.models},
        {"no-trial", NULL, "start no VM and download nothing", .on = &init.no_trial},
        {"force", NULL, "replace files that exist", .on = &init.force},
    };
    int outcome = flags_parse(&usage, flags, COUNT_OF(flags), NULL, argc, argv);
    if (outcome != FLAGS_PROCEED)
        return outcome;
    if (init.action && init.action[strspn(init.action, REFERENCE_CHARACTERS)])
        return flags_mistake(&usage, "--action takes a name such as " STARTER_ACTION);
    init.root = working_tree_root(text_or(folder, "."));
    if (!init.root)
        return flags_mistake(&usage, "%s is not in a git working tree",
                             text_or(folder, "this folder"));
    struct error err;
    if (detect_and_try(&init, &err) == 0 && write_files(&init, &err) == 0)
        return init.failed ? EXIT_FINDINGS : EXIT_CLEAN;
    log_error("%s", err.message);
    return err.kind == ERROR_USAGE ? EXIT_USAGE : EXIT_INCOMPLETE;
}
