/* These rules save a trial, and tell the model what is wanted. A shell script can get round any of
 * them, which is what break_test.c is for. */
#include "runner/recipe/objections.h"

#include "base/text.h"
#include "runner/common/pattern.h"
#include "runner/config/glob.h"
#include "runner/config/script.h"
#include "runner/project/detect/paths.h"
#include "runner/recipe/suite.h"

#include <string.h>

#define COMMAND_START "(?m)(?:^|[;&|({])\\h*"

enum { IN_SETUP = 1, IN_BUILD = 2, IN_CHECK = 4 };

static const struct {
    int places;
    const char *pattern;
    const char *problem;
} rules[] = {
    {IN_BUILD | IN_CHECK,
     "\\|\\|\\s*(?:true\\b|:(?!\\S)|echo\\b|printf\\b)|\\bexit\\h+0\\b|\\bset\\h+\\+e\\b|"
     "--pass-?[wW]ith-?[nN]o-?[tT]ests|[tT]est\\.?[fF]ailure\\.?[iI]gnore",
     "hides a failure. Let the command's own exit code stand"},
    {IN_CHECK, COMMAND_START "(?:echo|printf)\\b[^|>\\n]*$",
     "prints words of its own, which could pass for results. Only the test tool may print"},
    {IN_SETUP | IN_BUILD | IN_CHECK,
     "\\bgit\\h+(?:-\\S+\\h+\\S+\\h+)*(?:add|am|apply|checkout|commit|init|reset|restore|revert|rm|"
     "stash|switch|update-index)\\b",
     "changes the checkout with git. The tests must run on the files as they are"},
};

static int inspect_script(const char *script, int place, const char *name, struct error *err)
{
    cleanup_free char *shown = script_display(text_or(script, ""));
    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        cleanup_pattern struct pattern *pattern = pattern_compile(rules[i].pattern);
        if (rules[i].places & place && pattern_find(pattern, shown, strlen(shown), 0))
            return error_set(err, 0, "in `%s`, `%.100s` %s", name, pattern_group(pattern, 0),
                             rules[i].problem);
    }
    return 0;
}

/* Whether one of the checks that the recipe leaves in force is about a file of the part. */
static bool is_tested(const struct settings *recipe, const struct project_part *part,
                      const struct strings *paths)
{
    list_each (check, &recipe->checks)
        list_each (path, paths)
            if (path_is_in(*path, part->dir) && check_is_about(check, *path))
                return true;
    return !settings_written(recipe, "checks");
}

static int inspect_installs(const struct settings *recipe, const struct detection *detection,
                            const struct strings *paths, struct error *err)
{
    bool follows_manifests = !settings_written(recipe, "install");
    list_each (install, &recipe->install) {
        follows_manifests |= script_is_detected(install->run);
        list_each (path, paths) {
            if (!glob_list_matches(&install->files, *path))
                continue;
            if (!path_is_manifest(*path))
                return error_set(err, 0,
                                 "`install` sees only manifests and lock files, and its `files` "
                                 "match %.200s. Narrow them (a leading / anchors a pattern), or "
                                 "move what needs that file to `setup`",
                                 *path);
            follows_manifests = true;
        }
    }
    list_each (part, &detection->parts)
        if (part->install.files.count && !follows_manifests && is_tested(recipe, part, paths))
            return error_set(err, 0,
                             "no `install` step reads a manifest, so a pull request would not get "
                             "a dependency that it adds. Keep `" SCRIPT_DETECTED "`, or install "
                             "from the manifests and list them under `files`");
    return 0;
}

int recipe_inspect(const struct settings *recipe, const struct detection *detection,
                   const struct strings *paths, struct error *err)
{
    list_each (check, &recipe->checks)
        if (inspect_script(check->run, IN_CHECK, "checks", err) < 0)
            return -1;
    if (inspect_script(recipe->setup, IN_SETUP, "setup", err) < 0 ||
        inspect_script(recipe->build, IN_BUILD, "build", err) < 0)
        return -1;
    return inspect_installs(recipe, detection, paths, err);
}
