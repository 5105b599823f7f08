/* glovebox init: tries a project's detected steps, and writes its settings and workflow. */
#include "base/io.h"
#include "base/log.h"
#include "base/text.h"
#include "runner/cli/commands.h"
#include "runner/cli/flags.h"
#include "runner/config/operator.h"
#include "runner/config/repository_file.h"
#include "runner/config/secrets.h"
#include "runner/environment/disk_space.h"
#include "runner/environment/starter_files.h"
#include "runner/workbench/checks.h"
#include "sandbox/check/check.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#define TRIAL_MS (120 * MINUTE_MS)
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
    const char *action;
    bool force;
    bool no_trial;
    char *root; /* of the working tree */
    struct settings settings;
    struct recipe recipe;
    struct report report; /* for its ledger and environment */
    bool failed;
};

static void init_free(struct init *init)
{
    replace_text(&init->root, NULL);
    settings_free(&init->settings);
    strings_free(&init->configs);
    recipe_free(&init->recipe);
    report_free(&init->report);
}

static int try_check(struct init *init, struct workbench *workbench,
                     const struct check_setting *check, struct error *err)
{
    cleanup_attempt struct check_attempt attempt = {0};
    if (check_attempt_run(&attempt, workbench, check, SIDE_HEAD, err) < 0)
        return -1;
    const char *name = text_or(check->name, "the check");
    if (attempt.ending == ATTEMPT_EXITED && !attempt_failed(&attempt)) {
        log_info("%s passes", name);
        return 0;
    }
    init->failed = true;
    log_output(text_or(attempt.output, ""));
    log_warning("%s fails: %s", name,
                text_or(attempt.obstacle, "reviews will report only what a change makes worse"));
    return 0;
}

static int try_on_workbench(struct init *init, const struct workbench_inputs *inputs,
                            struct error *err)
{
    CLEANUP(workbench_free_at) struct workbench *workbench = workbench_new(inputs);
    const struct step_failure *failure;
    if (workbench_prepare(workbench, SIDE_HEAD, &failure, err) < 0)
        return -1;
    if (failure->step) {
        init->failed = true;
        log_output(failure->output);
        log_warning("%s failed: %s", failure->step, failure->remedy);
    }
    list_each (check, &init->settings.checks)
        if (try_check(init, workbench, check, err) < 0)
            return -1;
    workbench_summarize(workbench, &init->report.environment);
    return 0;
}

static int detect_and_try(struct init *init, struct error *err)
{
    cleanup_workdir struct workdir workdir = {0};
    CLEANUP(repository_close_at) struct repository *repository = NULL;
    struct deadline deadline = deadline_in(TRIAL_MS);
    struct git_source source = {.location = init->root, .head.ref = "HEAD"};
    if (settings_from_operator(&init->settings, &init->configs, err) < 0 ||
        credentials_load_and_warn(&init->settings, false, err) < 0)
        return error_mark(err, ERROR_USAGE);
    init->settings.automatic = true;
    if (disk_space_open_workdir(&workdir, err) < 0 ||
        repository_open(&repository, &source, &workdir, deadline, err) < 0 ||
        recipe_make(&init->recipe, &init->settings, repository, NULL, err) < 0)
        return -1;
    cleanup_free char *detected = detection_describe(&init->recipe.detection);
    log_info("detected %s", text_or(detected, "no project that Glovebox knows how to test"));
    if (init->no_trial || !detected)
        return 0;

    CLEANUP(sandbox_close_at) struct sandbox *sandbox = NULL;
    cleanup_free char *pass = NULL;
    if (recipe_open_sandbox(&sandbox, &init->recipe, &init->settings, &workdir, err) < 0 ||
        check_require_pass(&pass, sandbox, err) < 0)
        return error_mark(err, ERROR_USAGE);
    struct ledger ledger = {.lock = PTHREAD_MUTEX_INITIALIZER};
    int result = try_on_workbench(init,
                                  &(struct workbench_inputs){sandbox, repository, &init->settings,
                                                             &init->recipe, &ledger, deadline},
                                  err);
    ledger_close(&ledger, &init->report);
    return result;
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
    if (write_unless_present(init, SETTINGS_PATH,
                             starter_settings(&init->recipe.detection, &init->settings), err) < 0 ||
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
    settings_init(&init.settings);
    const char *folder = NULL;
    const struct flag flags[] = {
        {"repo", "DIR", "the project (default: the one that this folder is in)", .value = &folder},
        {"action", "REFERENCE", "the action that the workflow uses, as OWNER/REPO/action@REF",
         .value = &init.action},
        {"config", "FILE", "the operator's settings, for the trial", .values = &init.configs},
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
