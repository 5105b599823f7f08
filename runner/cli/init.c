/* glovebox init: tries a project's detected steps, and writes its settings and workflows. */
#include "base/cache.h"
#include "base/io.h"
#include "base/log.h"
#include "base/task.h"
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
#define WORKFLOWS_FOLDER ".github/workflows"
#define WORKFLOW_FILE_MAX MIB
#define WRITING_GRACE_MS (2 * SECOND_MS)

static const struct usage_text usage = {
    "init",
    "usage: glovebox init [OPTION]...\n\n"
    "Detects the project in the committed HEAD, tries its steps and tests in a VM that may "
    "download\n"
    "its dependencies, and writes " SETTINGS_PATH " and the workflows that review,\n"
    "obey commands and prepare the default branch.\n"
    "Exits with 0 if all worked, and with 1 if the files were written but a step or check failed.\n"
    "If the trial is cancelled or cannot end, it writes them too, and exits with 3.",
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

/* A new string: the name of a workflow of the user's that does this one's job, or NULL. With both,
 * each command would be obeyed and paid for twice. */
static char *find_equivalent(const struct init *init, const struct starter_workflow *workflow)
{
    cleanup_free char *folder = xasprintf("%s/" WORKFLOWS_FOLDER, init->root);
    cleanup_strings struct strings names = {0};
    struct error ignored;
    if (!workflow->sign || cache_list(&names, folder, &ignored) < 0)
        return NULL;
    list_each (name, &names) {
        cleanup_free char *own_name = text_replace(*name, ".yaml", ".yml");
        cleanup_free char *path = xasprintf("%s/%s", folder, *name);
        cleanup_buf struct buf text = {.max = WORKFLOW_FILE_MAX};
        if (text_ends_with(own_name, ".yml") && !text_equal(own_name, workflow->name) &&
            file_read(&text, path, &ignored) == 0 && strcasestr(buf_text(&text), "glovebox") &&
            strstr(buf_text(&text), workflow->sign))
            return xstrdup(*name);
    }
    return NULL;
}

static int write_workflow(const struct init *init, const struct starter_workflow *workflow,
                          struct error *err)
{
    cleanup_free char *path = xasprintf(WORKFLOWS_FOLDER "/%s", workflow->name);
    cleanup_free char *equivalent = find_equivalent(init, workflow);
    if (equivalent) {
        log_info("left out %s, as %s seems to do its job", path, equivalent);
        return 0;
    }
    const char *branch = repository_default_branch(init->project.repository);
    return write_unless_present(
        init, path, starter_workflow_text(workflow, text_or(init->action, STARTER_ACTION), branch),
        err);
}

static void print_next_steps(const struct init *init)
{
    puts("\nNext:");
    if (!init->action)
        puts("- In the workflows, replace your-org/glovebox with where your copy of Glovebox "
             "lives.");
    if (!repository_default_branch(init->project.repository))
        puts("- In glovebox-prepare.yml, put your default branch in the place of `main`.");
    puts(
        "- Give the repository the secret ANTHROPIC_API_KEY, and a runner that fits `runs-on`.\n"
        "- Commit the files to the default branch.\n"
        "- To have Glovebox block merges, set `review.fail_on` in " SETTINGS_PATH ". Then, under\n"
        "  Settings > Rules > Rulesets, turn on \"Require status checks to pass\" for the default\n"
        "  branch and add the check `Glovebox`. Require that one, and not the job `review`.");
}

static int write_files(const struct init *init, struct error *err)
{
    if (write_unless_present(init, SETTINGS_PATH, starter_settings(&init->project), err) < 0)
        return -1;
    for (size_t i = 0; i < STARTER_WORKFLOW_COUNT; i++)
        if (write_workflow(init, &starter_workflows[i], err) < 0)
            return -1;
    print_next_steps(init);
    return 0;
}

static int fail(const struct error *err)
{
    log_error("%s", err->message);
    return err->kind == ERROR_USAGE ? EXIT_USAGE : EXIT_INCOMPLETE;
}

/* The files follow from detection alone, so a trial that was cut short need not cost them. */
static int finish_without_trial(const struct init *init, struct error *err)
{
    if (!init->project.has_plan || (err->kind == ERROR_USAGE && !cancelled()))
        return fail(err);
    log_warning("the trial did not end, so the detected steps are untried: %s",
                cancelled() ? "it was cancelled" : err->message);
    cancel_grant_grace(WRITING_GRACE_MS);
    return write_files(init, err) < 0 ? fail(err) : EXIT_INCOMPLETE;
}

int command_init(int argc, char **argv)
{
    CLEANUP(init_free) struct init init = {0};
    const char *folder = NULL;
    const struct flag flags[] = {
        {"repo", "DIR", "the project (default: the one that this folder is in)", .value = &folder},
        {"action", "REFERENCE", "the action that the workflows use, as OWNER/REPO/action@REF",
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
    if (recipe_check_models(&init.models, &err) < 0)
        return flags_mistake(&usage, "--model: %s", err.message);
    if (detect_and_try(&init, &err) < 0)
        return finish_without_trial(&init, &err);
    if (write_files(&init, &err) < 0)
        return fail(&err);
    return init.failed ? EXIT_FINDINGS : EXIT_CLEAN;
}
