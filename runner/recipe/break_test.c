/* A break is a line at the end of each source file of one language, which stops the program as soon
 * as it is loaded. So most runs fail at once. Tests that wait for a server may instead run until
 * their limit, which counts as noticing, as it would in a review. Where it can, the line still
 * compiles, so that a check which only compiles does not notice it. */
#include "runner/recipe/break_test.h"

#include "base/embed.h"
#include "base/progress.h"
#include "base/text.h"
#include "runner/common/paths.h"
#include "runner/project/detect/paths.h"
#include "runner/recipe/suite.h"

#include <stdlib.h>
#include <string.h>

EMBED_TEXT(break_script, "runner/recipe/break_source.sh");

#define LIST_PATH "/tmp/.glovebox-break"
#define MARK "broken by Glovebox"
#define SHOWN_MAX (2 * KIB)

enum { LANGUAGES_TRIED_MAX = 2, OWN_TESTS_WEIGHT = 4, SCRIPT_SECONDS = 600, SPARE_MINUTES = 2 };

enum language_use {
    RUNS_AS_IT_IS,
    IS_BUILT,
    IS_BUILT_SLOWLY, /* so only a few files get the line */
};

static const struct language {
    const char *extensions; /* that the check then vouches for */
    const char *broken;     /* those of the files that get the line */
    const char *line;
    enum language_use use;
} known_languages[] = {
    {"py", "py", "raise RuntimeError('" MARK "')", RUNS_AS_IT_IS},
    {"rb", "rb", "raise '" MARK "'", RUNS_AS_IT_IS},
    {"sh", "sh", "exit 97 # " MARK, RUNS_AS_IT_IS},
    {"php", "php", "throw new \\Error('" MARK "');", RUNS_AS_IT_IS},
    {"js jsx mjs cjs ts tsx mts cts vue svelte astro", "js jsx mjs cjs ts tsx mts cts",
     ";(() => { throw new Error('" MARK "'); })();", IS_BUILT},
    {"c h cc cpp cxx hh hpp hxx", "c cc cpp cxx",
     "__attribute__((constructor)) static void glovebox_break(void) { __builtin_trap(); } "
     "/* " MARK " */",
     IS_BUILT_SLOWLY},
};

/* Any other language gets a syntax error. */
static struct language language_of(const char *extension)
{
    for (size_t i = 0; i < COUNT_OF(known_languages); i++)
        if (words_contain(known_languages[i].extensions, extension))
            return known_languages[i];
    return (struct language){extension, extension, ")]} " MARK, RUNS_AS_IT_IS};
}

struct candidate {
    struct language language;
    struct strings paths;
    bool has_tests;
};

struct candidates {
    struct candidate *items;
    size_t count;
};

static void candidates_free(struct candidates *candidates)
{
    list_each (candidate, candidates)
        strings_free(&candidate->paths);
    free(candidates->items);
}

static size_t weight_of(const struct candidate *candidate)
{
    return candidate->paths.count * (candidate->has_tests ? OWN_TESTS_WEIGHT : 1);
}

static int heaviest_first(const void *a, const void *b)
{
    return (weight_of(a) < weight_of(b)) - (weight_of(a) > weight_of(b));
}

static bool is_named_in(const char *script, const char *path)
{
    const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    for (const char *at = script; (at = strstr(at, name)); at++)
        if (at == script || strchr(" /\n'\"", at[-1]))
            return true;
    return false;
}

/* The check's source files by language, the likeliest first. A script that the check starts is left
 * whole, as its failure would show nothing. */
static void find_candidates(struct candidates *out, const struct check_setting *check,
                            const struct strings *paths)
{
    list_each (path, paths) {
        const char *extension = text_ends_with(*path, ".sh") ? "sh" : path_language(*path);
        if (!extension || path_is_foreign(*path) || strchr(*path, '\n') ||
            !check_is_about(check, *path))
            continue;
        struct language language = language_of(extension);
        struct candidate *own = NULL;
        list_each (candidate, out)
            if (text_equal(candidate->language.extensions, language.extensions))
                own = candidate;
        if (!own)
            (own = list_add(out))->language = language;
        if (path_is_test(*path))
            own->has_tests = true;
        else if (words_contain(language.broken, extension) && !path_is_auxiliary(*path) &&
                 !text_ends_with(*path, ".d.ts") && !is_named_in(check->run, *path))
            strings_add(&own->paths, *path);
    }
    list_sort(out, heaviest_first);
}

static int run_script(struct shell_result *out, const struct project *project, struct box *box,
                      const char *action, struct error *err)
{
    cleanup_free char *script = xasprintf("set -- " LIST_PATH " %s\n%s", action, break_script);
    return sides_run(project->sides, box,
                     &(struct shell_script){script, SCRIPT_SECONDS, .output_max = SHOWN_MAX}, out,
                     err);
}

static int break_source(const struct project *project, struct box *box,
                        const struct candidate *candidate, struct error *err)
{
    cleanup_buf struct buf list = {.max = BOX_FILE_MAX};
    buf_printf(&list, "%s\n", candidate->language.line);
    list_each (path, &candidate->paths)
        buf_printf(&list, "./%s\n", *path);
    cleanup_shell_result struct shell_result result = {0};
    if (box_write_file(box, LIST_PATH, list.data, list.length, err) < 0 ||
        run_script(&result, project, box,
                   candidate->language.use == IS_BUILT_SLOWLY ? "break_few" : "break", err) < 0)
        return -1;
    return shell_passed(&result.box) ? 0
                                     : error_set(err, 0, "break the source: %s", result.box.output);
}

static int find_edits(char **objection, const struct project *project, struct box *box,
                      struct error *err)
{
    cleanup_shell_result struct shell_result result = {0};
    if (run_script(&result, project, box, "mend", err) < 0)
        return -1;
    if (!shell_passed(&result.box))
        *objection = xasprintf("git could not compare the checkout with its commit, so leave .git "
                               "alone, and add git to `packages` if it is missing:\n%s",
                               result.box.output);
    else if (*result.box.output)
        *objection = xasprintf("It changes these tracked files, and the tests must run on them as "
                               "they are:\n%s",
                               result.box.output);
    return 0;
}

static int run_broken(bool *noticed, const struct project *project, struct box *box,
                      const struct planned_check *check, struct error *err)
{
    const struct check_attempt *whole = &check->runs.head;
    struct check_setting limited = *check->setting;
    limited.timeout_minutes = 2 * whole->seconds / 60 + SPARE_MINUTES;
    cleanup_attempt struct check_attempt broken = {0};
    if (check_attempt_in(&broken, project->sides, box, &limited, SIDE_HEAD, "break", err) < 0)
        return -1;
    *noticed = attempt_failed(&broken) && broken.exit != 0 &&
               (attempt_passed(whole) || results_total(&broken.tests, TEST_PASSED) <
                                             results_total(&whole->tests, TEST_PASSED));
    return 0;
}

/* `build` may be long and about another language, so it is repeated only where that is needed. */
static int try_break(bool *noticed, char **objection, const struct project *project,
                     const struct planned_check *check, const struct candidate *candidate,
                     struct error *err)
{
    PROGRESS_SCOPE("breaking the source, which the check must notice");
    CLEANUP(box_stop_at) struct box *box = NULL;
    bool has_build = project_plan_find(&project->plan, STEP_BUILD, TREE_HEAD);
    if (sides_check_box(project->sides, SIDE_HEAD, BOX_LIGHT, &box, err) < 0 ||
        break_source(project, box, candidate, err) < 0 ||
        ((!has_build || candidate->language.use == RUNS_AS_IT_IS) &&
         run_broken(noticed, project, box, check, err) < 0))
        return -1;
    cleanup_free char *build_failure = NULL;
    if (has_build && !*noticed &&
        (sides_rebuild(project->sides, box, &build_failure, err) < 0 ||
         (!build_failure && run_broken(noticed, project, box, check, err) < 0)))
        return -1;
    *noticed |= build_failure != NULL;
    return find_edits(objection, project, box, err);
}

/* `*noticed` lends the extensions of the language in which the check noticed a break, or is NULL.
 */
static int try_check(const char **noticed, char **objection, const struct project *project,
                     const struct planned_check *check, const struct strings *paths,
                     struct error *err)
{
    CLEANUP(candidates_free) struct candidates candidates = {0};
    find_candidates(&candidates, check->setting, paths);
    *noticed = NULL;
    for (size_t i = 0; i < SMALLER(candidates.count, LANGUAGES_TRIED_MAX); i++) {
        const struct candidate *candidate = &candidates.items[i];
        bool fails = false;
        if (!candidate->paths.count || *noticed || *objection)
            break;
        if (try_break(&fails, objection, project, check, candidate, err) < 0)
            return -1;
        *noticed = fails ? candidate->language.extensions : NULL;
    }
    return 0;
}

static char *describe_blindness(const struct check_setting *check)
{
    cleanup_free char *name = check_name(check);
    return xasprintf(
        "The runner made the source files in the `paths` (or else the `dir`) of `%.100s` fail as "
        "they load, and ran `build` and the check again. The check did not exit with a failure. It "
        "must test the checkout: compile in `build` and not in `setup`, install the project as "
        "editable, give it the `paths` of the source that it tests, and use no pipe that hides its "
        "exit code.",
        name);
}

/* Each of the recipe's own checks must notice the break. If it has none, one of the other checks
 * must, as the recipe's steps could have made them all test something else. */
int break_test_run(char **objection, json_t *languages, const struct project *project,
                   const struct plan_trial *trial, const struct strings *paths, struct error *err)
{
    bool any_noticed = false;
    list_each (check, &trial->checks) {
        const char *noticed;
        if (*objection || (any_noticed && !check->setting->from_recipe))
            continue;
        if (try_check(&noticed, objection, project, check, paths, err) < 0)
            return -1;
        any_noticed |= noticed != NULL;
        cleanup_free char *key = recipe_check_key(check->setting);
        if (noticed)
            json_set_text(languages, key, noticed);
        else if (check->setting->from_recipe && !*objection)
            *objection = describe_blindness(check->setting);
    }
    if (!any_noticed && !*objection)
        *objection = describe_blindness(trial->checks.items[0].setting);
    return 0;
}
