#include "runner/project/plan.h"

#include "base/text.h"
#include "runner/project/detect/paths.h"
#include "runner/project/detect/select.h"
#include "runner/project/packages.h"
#include "runner/project/toolchain.h"

#include <stdlib.h>

const char *const step_kind_names[] = {"packages", "tools", "download", "install_hosts",
                                       "install",  "setup", "build",    NULL};

/* docs/security.md explains why each kind may have its network. */
static const struct {
    enum step_network network;
    enum step_cache cache;
} kinds[] = {
    [STEP_PACKAGES] = {NETWORK_PUBLIC, CACHE_SHARED},
    [STEP_TOOLS] = {NETWORK_PUBLIC, CACHE_SHARED},
    [STEP_DOWNLOAD] = {NETWORK_PUBLIC, CACHE_HOSTS},
    [STEP_INSTALL_HOSTS] = {NETWORK_PUBLIC, CACHE_HOSTS},
    [STEP_INSTALL] = {NETWORK_INSTALL, CACHE_LAYER},
    [STEP_SETUP] = {NETWORK_PROJECT, CACHE_NOTHING},
    [STEP_BUILD] = {NETWORK_PROJECT, CACHE_NOTHING},
};

struct step *project_plan_add(struct project_plan *plan, enum step_kind kind, enum tree tree,
                              enum step_origin origin, const char *script)
{
    struct step *step = list_add(&plan->steps);
    *step = (struct step){.kind = kind,
                          .tree = tree,
                          .script = xstrdup(script),
                          .network = kinds[kind].network,
                          .cache = kinds[kind].cache,
                          .origin = origin};
    return step;
}

void project_plan_add_install(struct project_plan *plan, enum step_kind kind, enum tree tree,
                              enum step_origin origin, const struct install_setting *install)
{
    struct step *step = project_plan_add(plan, kind, tree, origin, install->run);
    step->dir = xstrdup(install->dir);
    strings_add_all(&step->files, &install->files);
}

static enum step_origin origin_of(size_t written, size_t in_recipe)
{
    return written ? ORIGIN_WRITTEN : in_recipe ? ORIGIN_MODEL : ORIGIN_DETECTED;
}

void project_plan_add_packages(struct project_plan *plan, enum tree tree,
                               const struct settings *settings, const struct strings *detected)
{
    cleanup_strings struct strings all = {0};
    strings_add_all(&all, &settings->packages);
    list_each (name, detected)
        strings_add_once(&all, *name);
    if (!all.count)
        return;
    cleanup_free char *script = packages_script(&all);
    struct buf names = {.max = 4 * KIB};
    list_each (name, &all)
        buf_printf(&names, "%s%s", names.length ? ", " : "", *name);
    enum step_origin origin = origin_of(settings->packages.count, plan->added.packages.count);
    struct step *step = project_plan_add(plan, STEP_PACKAGES, tree, origin, script);
    step->title = buf_take(&names);
    strings_add_all(&step->packages, detected);
}

void project_plan_add_tools(struct project_plan *plan, enum tree tree,
                            const struct settings *settings, const struct tool_versions *others)
{
    if (settings->tools.count + others->count == 0)
        return;
    enum step_origin origin = origin_of(settings->tools.count, plan->added.tools.count);
    struct step *step = project_plan_add(plan, STEP_TOOLS, tree, origin, toolchain_script);
    list_each (tool, others)
        tool_versions_set(&step->tools, tool->name, tool->version);
    list_each (tool, &settings->tools)
        tool_versions_set(&step->tools, tool->name, tool->version);
}

const struct step *project_plan_find(const struct project_plan *plan, enum step_kind kind,
                                     enum tree tree)
{
    list_each (step, &plan->steps)
        if (step->kind == kind && step->tree == tree)
            return step;
    return NULL;
}

const struct project_part *project_plan_part(const struct project_plan *plan,
                                             const struct check_setting *check)
{
    list_each (part, &plan->detection.parts)
        list_each (own, &part->checks)
            if (text_equal(own->name, check->name) && text_equal(own->dir, check->dir))
                return part;
    return NULL;
}

bool project_plan_is_added(const struct project_plan *plan, const char *path)
{
    list_each (dir, &plan->added_parts)
        if (path_is_in(path, *dir))
            return true;
    return false;
}

bool project_plan_covers(const struct project_plan *plan, const struct check_setting *check,
                         const char *path)
{
    const struct project_part *part = project_plan_part(plan, check);
    return part && !project_plan_is_added(plan, path) &&
           detection_covers(&plan->detection, part, path);
}

bool project_plan_needs_tests(const struct project_plan *plan, const char *path)
{
    return plan->checks_detected && path_language(path) && !path_is_auxiliary(path);
}

static struct digest digest_of_preparation(const struct project_plan *plan)
{
    struct hasher *hasher = hasher_new();
    hasher_add_text(hasher, plan->checks.count ? "checks" : NULL);
    step_hash_set(hasher, &plan->env);
    step_hash_set(hasher, &plan->path);
    list_each (step, &plan->steps) {
        hasher_add_text(hasher, step_kind_names[step->kind]);
        hasher_add_text(hasher, step->script);
        hasher_add_text(hasher, step->dir);
        step_hash_set(hasher, &step->files);
        toolchain_hash(hasher, &step->tools);
    }
    return hasher_finish(hasher);
}

bool project_plans_prepare_alike(const struct project_plan *a, const struct project_plan *b)
{
    return text_equal(digest_of_preparation(a).hex, digest_of_preparation(b).hex);
}

void project_plan_free(struct project_plan *plan)
{
    list_each (step, &plan->steps) {
        free(step->script);
        free(step->title);
        free(step->dir);
        strings_free(&step->files);
        strings_free(&step->packages);
        tool_versions_free(&step->tools);
    }
    free(plan->steps.items);
    list_free(&plan->checks, check_setting_free);
    free(plan->image);
    strings_free(&plan->env);
    strings_free(&plan->public_env);
    recipe_free(&plan->recipe);
    settings_free(&plan->added);
    strings_free(&plan->path);
    strings_free(&plan->hosts);
    detection_free(&plan->detection);
    strings_free(&plan->notes);
    strings_free(&plan->caveats);
    strings_free(&plan->added_parts);
    *plan = (struct project_plan){0};
}
