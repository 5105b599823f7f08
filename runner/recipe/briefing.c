#include "runner/recipe/briefing.h"

#include "base/text.h"
#include "runner/common/pattern.h"
#include "runner/config/script.h"
#include "runner/recipe/project_files.h"

#include <string.h>

#define BRIEFING_MAX (256 * KIB)
#define PLAN_MAX (12 * KIB)
#define SCRIPT_SHOWN_MAX (3 * KIB)
#define TOP_MAX (3 * KIB)
#define TEST_FILES_SHOWN_MAX (6 * KIB)
#define SHELL_FUNCTION "(?ms)^((?:\\( )?\\w+\\(\\)) \\{$.*?^\\}$"

enum { FOLDERS_SHOWN_MAX = 30, FILES_NAMED_MAX = 10 };

void paths_summarize(struct buf *out, const struct strings *paths)
{
    cleanup_json json_t *folders = json_object();
    list_each (path, paths) {
        const char *slash = strrchr(*path, '/');
        cleanup_free char *folder = paths->count <= FILES_NAMED_MAX || !slash
                                        ? text_repair(*path, strlen(*path))
                                        : text_repair(*path, (size_t)(slash + 1 - *path));
        json_set_integer(folders, folder, json_integer_value(json_object_get(folders, folder)) + 1);
    }
    size_t shown = 0;
    const char *folder;
    json_t *count;
    json_object_foreach (folders, folder, count) {
        if (shown++ >= FOLDERS_SHOWN_MAX)
            continue;
        buf_printf(out, "%s%s", shown > 1 ? ", " : "", folder);
        if (text_ends_with(folder, "/"))
            buf_printf(out, " (%lld)", (long long)json_integer_value(count));
    }
    buf_add_text(out, shown > FOLDERS_SHOWN_MAX ? ", and more\n" : "\n");
}

static void describe_machine(struct buf *out, const struct project *project)
{
    const struct settings *settings = &project->settings;
    struct sandbox_facts facts = sandbox_facts(project->sandbox);
    buf_printf(out,
               "# The machine\n\nImage: %s. You are %s. It has %lld processors and %lld MiB.\n",
               project->machine.image,
               settings->sandbox.user == BOX_USER_ROOT ? "root" : "the user `runner`, with sudo",
               (long long)facts.size.cpus, (long long)facts.size.memory_mib);
    if (text_equal(facts.accel, "tcg"))
        buf_add_text(out, "It is emulated, and 10 to 20 times slower than a CI runner. Compile "
                          "without optimisation, lengthen the tests' own time-outs, and of a large "
                          "suite run a part.\n");
    buf_printf(
        out,
        "You have %lld minutes in all. A step or a check is stopped after %lld. A review has "
        "%g minutes for `setup`, `build` and the checks, on two commits at once, so aim at "
        "less than half of that.\n",
        (long long)(deadline_left_ms(project->checks_deadline) / MINUTE_MS),
        (long long)step_seconds_max(settings) / 60, settings->budget.minutes);
    CLEANUP(environment_summary_free) struct environment_summary learned = {0};
    sides_summarize(project->sides, &learned);
    list_each (host, &learned.hosts)
        buf_printf(out, "A recipe's steps and checks can download from %s\n", *host);
    list_each (host, &settings->sandbox.network.allow)
        buf_printf(out, "They, and `run` too, can download from %s\n", *host);
    static const char *const replaced[] = {"install", "setup", "build", "checks"};
    for (size_t i = 0; i < COUNT_OF(replaced); i++)
        if (settings_written(settings, replaced[i]))
            buf_printf(out, "The maintainers wrote `%s`, so a recipe's is ignored.\n", replaced[i]);
}

/* A detected script opens with functions, which say little beside the commands that call them. */
static void add_script(struct buf *out, const char *label, const char *dir, const char *script)
{
    cleanup_pattern struct pattern *function = pattern_compile(SHELL_FUNCTION);
    cleanup_free char *whole = script_display(script);
    cleanup_free char *shown = pattern_replace(function, whole, "$1 { ... }");
    cleanup_free char *excerpt = text_excerpt(shown, strlen(shown), SCRIPT_SHOWN_MAX);
    buf_printf(out, "--- %s%s%s\n%s\n", label, dir ? ", in " : "", text_or(dir, ""), excerpt);
}

static void describe_plan(struct buf *out, const struct project_plan *plan)
{
    cleanup_free char *detected = detection_describe(&plan->detection);
    cleanup_buf struct buf steps = {.max = BRIEFING_MAX};
    list_each (variable, &plan->env)
        buf_printf(&steps, "env: %s\n", *variable);
    list_each (folder, &plan->path)
        buf_printf(&steps, "On PATH from `setup` on: %s\n", *folder);
    list_each (step, &plan->steps) {
        if (step->tree != TREE_HEAD)
            continue;
        list_each (tool, &step->tools)
            buf_printf(&steps, "tools: %s %s\n", tool->name, tool->version);
        if (step->kind == STEP_PACKAGES)
            buf_printf(&steps, "packages: %s\n", step->title);
        else if (step->kind != STEP_TOOLS)
            add_script(&steps, step_kind_names[step->kind], step->dir, step->script);
    }
    list_each (check, &plan->checks)
        add_script(&steps, "check", check->dir, check->run);
    cleanup_free char *excerpt = text_excerpt(buf_text(&steps), steps.length, PLAN_MAX);
    buf_printf(out, "\n# The plan so far\n\nDetected: %s\n%s", text_or(detected, "nothing"),
               excerpt);
    if (plan->recipe.text)
        buf_printf(out, "\nThat includes this recipe, which worked once. Yours replaces it:\n%s\n",
                   plan->recipe.text);
}

/* To choose a part of a slow suite, a model needs the files' names and sizes. */
static void describe_suite(struct buf *out, const struct suite *suite)
{
    cleanup_strings struct strings paths = {0};
    cleanup_buf struct buf sizes = {.max = TEST_FILES_SHOWN_MAX};
    list_each (file, suite) {
        strings_add(&paths, file->path);
        buf_printf(&sizes, "%s%s (%zu)", sizes.length ? ", " : "", file->path, file->titles.count);
    }
    buf_printf(out, "About %lld tests are defined, in %zu files",
               (long long)suite_test_count(suite), suite->count);
    if (!sizes.overflowed) {
        buf_printf(out, ": %s\n", buf_text(&sizes));
        return;
    }
    buf_add_text(out, ". The number of files by folder: ");
    paths_summarize(out, &paths);
}

static void describe_tree(struct buf *out, const struct recipe_briefing *from)
{
    cleanup_strings struct strings top = {0};
    cleanup_buf struct buf names = {.max = TOP_MAX};
    list_each (path, from->paths) {
        cleanup_free char *name = xstrndup(*path, strcspn(*path, "/") + 1);
        if (names.overflowed || strings_contain(&top, name))
            continue;
        strings_add(&top, name);
        buf_printf(&names, " %s", name);
    }
    buf_printf(out, "\n# The repository\n\nAt its root:%s\n", buf_text(&names));
    if (from->suite->count)
        describe_suite(out, from->suite);
}

int recipe_briefing_make(char **out, const struct recipe_briefing *from, struct error *err)
{
    cleanup_buf struct buf text = {.max = BRIEFING_MAX};
    describe_machine(&text, from->project);
    describe_tree(&text, from);
    if (project_files_gather(&text, from->project->repository, from->paths, from->files_max, err) <
        0)
        return -1;
    describe_plan(&text, &from->project->plan);
    buf_printf(&text, "\n# How it went\n\n%s",
               from->tally->checks ? "" : "The plan has no check.\n");
    if (tally_score(from->tally))
        buf_printf(&text, "To replace it, a recipe needs %lld more tests passing than failing.\n",
                   (long long)tally_score(from->tally));
    tally_describe(&text, from->tally);
    *out = text_repair(text.data, text.length);
    return 0;
}
