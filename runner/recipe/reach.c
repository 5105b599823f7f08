#include "runner/recipe/reach.h"

#include "base/text.h"
#include "runner/common/paths.h"
#include "runner/project/detect/paths.h"
#include "runner/recipe/suite.h"

/* Each is compared with every test file. The rest count as not reached. */
enum { CHANGED_FILES_COMPARED_MAX = 500 };

bool recipe_check_covers(const struct project_plan *plan, const struct check_setting *check,
                         const char *path)
{
    cleanup_free char *key = recipe_check_key(check);
    const char *languages = json_string_value(json_object_get(plan->recipe.languages, key));
    return (check->paths.count || path_within_check(check, path)) &&
           (!path_language(path) || words_contain(text_or(languages, ""), path_language(path)));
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
