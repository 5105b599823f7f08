#include "runner/recipe/reach.h"

#include "base/text.h"
#include "runner/common/paths.h"
#include "runner/project/detect/locks.h"
#include "runner/project/detect/paths.h"
#include "runner/recipe/suite.h"

#include <string.h>

/* Each is compared with every test file. The rest count as not reached. */
enum { CHANGED_FILES_COMPARED_MAX = 500 };

/* A JavaScript project's lock file is that of its TypeScript too, and a JVM's of its Kotlin. */
static bool has_run(const char *languages, const char *path)
{
    static const char *const kin[] = {"js jsx mjs cjs ts tsx mts cts", "java kt"};
    const char *of_lock = lock_language(path);
    if (!of_lock)
        return !path_language(path) || words_contain(languages, path_language(path));
    for (size_t i = 0; i < COUNT_OF(kin); i++) {
        cleanup_free char *words = xstrdup(words_contain(kin[i], of_lock) ? kin[i] : "");
        char *rest = words;
        for (const char *word; (word = strsep(&rest, " "));)
            if (*word && words_contain(languages, word))
                return true;
    }
    return words_contain(languages, of_lock);
}

bool recipe_check_covers(const struct project_plan *plan, const struct check_setting *check,
                         const char *path)
{
    cleanup_free char *key = recipe_check_key(check);
    const char *languages = json_string_value(json_object_get(plan->recipe.languages, key));
    return !project_plan_is_added(plan, path) &&
           (check->paths.count || path_within_check(check, path)) &&
           has_run(text_or(languages, ""), path);
}

void recipe_find_unreached(struct strings *out, const struct project *project)
{
    const struct strings *left_out = &project->plan.recipe.trial.left_out;
    cleanup_strings struct strings paths = {0};
    cleanup_suite struct suite suite = {0};
    cleanup_free char *recipe = project_recipe(project);
    if (!recipe || !left_out->count)
        return;
    struct error unread;
    bool is_known = repository_list_files(project->repository, TREE_TRUSTED, LISTED_FILES_MAX,
                                          &paths, &unread) == 0 &&
                    suite_read(&suite, project->repository, &paths, &unread) == 0;
    size_t compared = 0;
    list_each (file, &project->change) {
        const char *path = text_or(file->merged_path, file->path);
        if (path_is_test(path)
                ? strings_contain(left_out, path)
                : path_language(path) && !(is_known && compared++ < CHANGED_FILES_COMPARED_MAX &&
                                           suite_reaches(&suite, left_out, path)))
            strings_add(out, path);
    }
}
