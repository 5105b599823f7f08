#include "runner/environment/recipe.h"

#include "base/log.h"
#include "base/text.h"
#include "runner/project/detect/paths.h"
#include "runner/project/detect/select.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

void install_steps_add(struct install_steps *steps, const struct install_setting *step)
{
    struct install_setting *copy = list_add(steps);
    copy->run = xstrdup(step->run);
    copy->dir = xstrdup(step->dir);
    strings_add_all(&copy->files, &step->files);
}

static void install_steps_free(struct install_steps *steps)
{
    list_each (step, steps)
        install_setting_free(step);
    free(steps->items);
    *steps = (struct install_steps){0};
}

void tree_recipe_override(struct tree_recipe *tree, const struct settings *settings)
{
    list_each (tool, &settings->tools)
        tool_versions_set(&tree->tools, tool->name, tool->version);
    if (!settings_written(settings, "install"))
        return;
    install_steps_free(&tree->install);
    list_each (step, &settings->install)
        install_steps_add(&tree->install, step);
}

int recipe_open_sandbox(struct sandbox **out, struct recipe *recipe, struct settings *settings,
                        const struct workdir *workdir, struct error *err)
{
    if (sandbox_open(out, &settings->sandbox, workdir, err) == 0)
        return 0;
    if (!recipe->image_detected || err->code == ECANCELED)
        return -1;
    log_warning("using the default image in the place of %s: %s", settings->sandbox.image,
                err->message);
    replace_text(&settings->sandbox.image, xstrdup(SETTINGS_DEFAULT_IMAGE));
    recipe->image_unavailable = true;
    return sandbox_open(out, &settings->sandbox, workdir, err);
}

bool recipe_check_covers(const struct recipe *recipe, const struct check_setting *detected_check,
                         const char *path)
{
    list_each (dir, &recipe->added_parts)
        if (path_is_in(path, *dir))
            return false;
    list_each (part, &recipe->detection.parts)
        list_each (check, &part->checks)
            if (text_equal(check->name, detected_check->name) &&
                text_equal(check->dir, detected_check->dir))
                return detection_covers(&recipe->detection, part, path);
    return false;
}

bool recipe_needs_tests(const struct recipe *recipe, const char *path)
{
    return recipe->checks_detected && path_language(path) && !path_is_auxiliary(path);
}

bool recipe_is_empty(const struct recipe *recipe)
{
    for (enum side side = 0; side < SIDE_COUNT; side++)
        if (recipe->trees[side].tools.count > 0 || recipe->trees[side].install.count > 0)
            return false;
    return true;
}

/* A new object with `tools` and `install`, as a settings file has them. */
static json_t *tree_to_json(const struct tree_recipe *tree)
{
    struct settings borrowed = {.tools = tree->tools,
                                .install = {tree->install.items, tree->install.count}};
    cleanup_json json_t *all = settings_to_json(&borrowed);
    return json_pack("{s:O,s:O}", "tools", json_at(all, "tools"), "install",
                     json_at(all, "install"));
}

void recipe_summarize(const struct recipe *recipe, struct environment_summary *out)
{
    list_each (part, &recipe->detection.parts)
        if (part->selected)
            *list_add(&out->detected) = project_part_describe(part);
    if (recipe->install_detected)
        strings_add(&out->detected_steps, "install");
    if (recipe->setup_detected)
        strings_add(&out->detected_steps, "setup");
    if (recipe->build_detected)
        strings_add(&out->detected_steps, "build");
    strings_add_all(&out->env, &recipe->env);
    strings_add_all(&out->path, &recipe->path);
    if (recipe_is_empty(recipe))
        return;
    out->sides = json_object();
    for (enum side side = 0; side < SIDE_COUNT; side++)
        json_object_set_new(out->sides, side_names[side], tree_to_json(&recipe->trees[side]));
}

int recipe_from_report(struct recipe *out, const struct environment_summary *summary,
                       const struct settings *settings, struct error *err)
{
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        /* The settings' reader checks it. Only the two keys are then looked at. */
        const json_t *steps = json_at(summary->sides, side_names[side]);
        cleanup_free char *text = steps ? json_print(steps, JSON_INDENT(1)) : xstrdup("{}");
        cleanup_settings struct settings reported;
        settings_init(&reported);
        if (settings_apply(&reported, "the report's environment", text, strlen(text),
                           SETTINGS_REPOSITORY, err) < 0)
            return -1;
        tree_recipe_override(&out->trees[side], &reported);
        tree_recipe_override(&out->trees[side], settings);
    }
    out->install_detected = strings_contain(&summary->detected_steps, "install");
    out->setup_detected = strings_contain(&summary->detected_steps, "setup");
    out->build_detected = strings_contain(&summary->detected_steps, "build");
    list_each (variable, &summary->env)
        if (strchr(*variable, '='))
            strings_add(&out->env, *variable);
    strings_add_all(&out->path, &summary->path);
    return 0;
}

void recipe_free(struct recipe *recipe)
{
    for (enum tree tree = 0; tree < TREE_COUNT; tree++) {
        tool_versions_free(&recipe->trees[tree].tools);
        install_steps_free(&recipe->trees[tree].install);
    }
    install_steps_free(&recipe->downloads);
    strings_free(&recipe->env);
    strings_free(&recipe->path);
    strings_free(&recipe->notes);
    strings_free(&recipe->caveats);
    strings_free(&recipe->added_parts);
    detection_free(&recipe->detection);
    *recipe = (struct recipe){0};
}
