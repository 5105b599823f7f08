/* Lays the settings over what was detected. The default branch decides which parts there are and
 * how they are tested. A side only says which versions and dependencies it wants for those parts,
 * so nothing that a pull request writes can reach a step that learns hosts, the environment or the
 * checks.
 *
 * A model's recipe lies between the two. Of it, the steps that learn hosts get only the names of
 * packages and tools. */
#include "base/log.h"
#include "base/text.h"
#include "runner/config/script.h"
#include "runner/project/detect/select.h"
#include "runner/project/plan.h"
#include "runner/project/step.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

enum { LEFT_OUT_NAMED_MAX = 5 };

enum precision {
    PRECISION_RANGE,    /* such as >=18 */
    PRECISION_RELEASES, /* such as 22|24, or 18,>=18.1 */
    PRECISION_EXACT,
};

static enum precision precision_of(const char *version)
{
    if (!isdigit((unsigned char)*version))
        return PRECISION_RANGE;
    return strpbrk(version, "|,") ? PRECISION_RELEASES : PRECISION_EXACT;
}

/* All parts share one toolchain. The more precise of two versions wins. Of two that are as precise,
 * ranges are intersected, and otherwise the first wins. */
static void merge_tool_version(struct tool_versions *tools, const struct tool_version *tool)
{
    const char *earlier = tool_versions_get(tools, tool->name);
    struct error ignored;
    if (!earlier || text_equal(earlier, TOOL_ANY_VERSION) ||
        precision_of(tool->version) > precision_of(earlier)) {
        tool_versions_set(tools, tool->name, tool->version);
        return;
    }
    cleanup_free char *both = xasprintf("%s,%s", earlier, tool->version);
    if (precision_of(earlier) == PRECISION_RANGE && !strchr(both, '|') &&
        !text_equal(earlier, tool->version) && tool_version_check(both, &ignored) == 0)
        tool_versions_set(tools, tool->name, both);
}

/* The side's own version of a part, which may have changed its package manager; or NULL. */
static const struct project_part *counterpart(const struct project_part *part,
                                              const struct detection *trusted,
                                              const struct detection *side)
{
    const struct project_part *same = detection_find(side, part->dir, part->ecosystem);
    list_each (other, &side->parts)
        if (!same && text_equal(other->dir, part->dir) &&
            !detection_find(trusted, other->dir, other->ecosystem))
            return other;
    return same;
}

/* The selected parts, as `side` has them. */
struct own_parts {
    const struct project_part *items[DETECTED_PARTS_MAX];
    size_t count;
};

static void find_own_parts(struct own_parts *out, const struct detection *trusted,
                           const struct detection *side)
{
    list_each (part, &trusted->parts) {
        const struct project_part *own = part->selected ? counterpart(part, trusted, side) : NULL;
        if (own)
            out->items[out->count++] = own;
    }
}

/* Whether the recipe has the key, and no file overrides it. */
static bool recipe_gives(const struct project_plan *plan, const struct settings *settings,
                         const char *key)
{
    return settings_written(&plan->added, key) && !settings_written(settings, key);
}

static bool uses_detected_checks(const struct project_plan *plan, const struct settings *settings)
{
    const struct settings *from = recipe_gives(plan, settings, "checks") ? &plan->added : settings;
    list_each (check, &from->checks)
        if (script_is_detected(check->run))
            return true;
    return !settings_written(from, "checks");
}

static void add_tools(struct project_plan *plan, enum tree tree, const struct settings *settings,
                      const struct own_parts *parts)
{
    /* Another image may have no apt, and was most likely chosen for having these tools. */
    bool is_default_image =
        text_equal(text_or(plan->image, settings->sandbox.image), SETTINGS_DEFAULT_IMAGE);
    cleanup_strings struct strings packages = {0};
    CLEANUP(tool_versions_free) struct tool_versions tools = {0};
    list_each (part, parts) {
        list_each (name, &(*part)->packages)
            if (is_default_image)
                strings_add_once(&packages, *name);
        list_each (tool, &(*part)->tools)
            merge_tool_version(&tools, tool);
    }
    list_each (name, &plan->added.packages)
        strings_add_once(&packages, *name);
    list_each (tool, &plan->added.tools)
        tool_versions_set(&tools, tool->name, tool->version);
    project_plan_add_packages(plan, tree, settings, &packages);
    project_plan_add_tools(plan, tree, settings, &tools);
}

/* This empties `parts`, so that none is installed twice. */
static void add_detected_installs(struct project_plan *plan, enum tree tree,
                                  struct own_parts *parts)
{
    list_each (part, parts)
        if ((*part)->install.run)
            project_plan_add_install(plan, STEP_INSTALL, tree, ORIGIN_DETECTED, &(*part)->install);
    parts->count = 0;
}

static void add_installs(struct project_plan *plan, enum tree tree, enum step_origin origin,
                         const struct settings *from, struct own_parts *parts)
{
    list_each (install, &from->install) {
        if (script_is_detected(install->run))
            add_detected_installs(plan, tree, parts);
        else
            project_plan_add_install(plan, STEP_INSTALL, tree, origin, install);
    }
}

static void add_side(struct project_plan *plan, enum side side, const struct settings *settings,
                     const struct detection *detected)
{
    struct own_parts parts = {0};
    if (settings->automatic)
        find_own_parts(&parts, &plan->detection, detected);
    add_tools(plan, tree_of(side), settings, &parts);
    /* Unless `install` was written, the settings hold only the operator's default steps. */
    enum step_origin origin = settings->automatic && !settings_written(settings, "install")
                                  ? ORIGIN_DETECTED
                                  : ORIGIN_WRITTEN;
    add_installs(plan, tree_of(side), origin, settings, &parts);
    if (recipe_gives(plan, settings, "install"))
        add_installs(plan, tree_of(side), ORIGIN_MODEL, &plan->added, &parts);
    else if (origin == ORIGIN_DETECTED)
        add_detected_installs(plan, tree_of(side), &parts);
}

/* `install_hosts` runs the scripts of dependencies with public downloads, and so lets them name a
 * host for `install`. Both VMs must then hold nothing worth sending there but manifests. A written
 * step may list source among its files, and a login or a private address leads to private packages.
 */
static bool may_learn_install_hosts(const struct settings *settings)
{
    const struct network_policy *network = &settings->sandbox.network;
    list_each (credential, &network->credentials)
        if (credential->value)
            return false;
    list_each (install, &settings->install)
        if (install->files.count)
            return false;
    return network->private.count == 0 && !install_replaces_detected(settings);
}

static void add_learning(struct project_plan *plan, const struct settings *settings)
{
    struct own_parts parts = {0};
    find_own_parts(&parts, &plan->detection, &plan->detection);
    bool downloads = false;
    list_each (part, &parts)
        downloads |= (*part)->download.run != NULL;
    if (!downloads)
        return;
    add_tools(plan, TREE_TRUSTED, settings, &parts);
    list_each (part, &parts)
        if ((*part)->download.run)
            project_plan_add_install(plan, STEP_DOWNLOAD, TREE_TRUSTED, ORIGIN_DETECTED,
                                     &(*part)->download);
    if (!may_learn_install_hosts(settings))
        return;
    list_each (install, &settings->install)
        if (!script_is_detected(install->run))
            project_plan_add_install(plan, STEP_INSTALL_HOSTS, TREE_TRUSTED, ORIGIN_DETECTED,
                                     install);
    list_each (part, &parts)
        if ((*part)->install.run)
            project_plan_add_install(plan, STEP_INSTALL_HOSTS, TREE_TRUSTED, ORIGIN_DETECTED,
                                     &(*part)->install);
}

/* Adds a part's script, if it has one, in a form that starts at the repository's root. */
static void add_script(struct strings *scripts, const char *dir, const char *script)
{
    if (!script)
        return;
    cleanup_buf struct buf quoted = {.max = 64 * KIB};
    for (const char *at = text_or(dir, ""); *at; at++)
        buf_add_text(&quoted, *at == '\'' ? "'\\''" : (char[]){*at, 0});
    *list_add(scripts) = dir ? xasprintf("(cd './%s'\n%s\n)", buf_text(&quoted), script)
                             : xasprintf("( %s\n)", script);
}

static void add_for_both_sides(struct project_plan *plan, enum step_kind kind,
                               const struct settings *settings, const struct strings *detected)
{
    bool by_model = recipe_gives(plan, settings, step_kind_names[kind]);
    const struct settings *from = by_model ? &plan->added : settings;
    const char *given = kind == STEP_SETUP ? from->setup : from->build;
    if (!settings_written(from, step_kind_names[kind]))
        given = SCRIPT_DETECTED;
    if (!given || (script_is_detected(given) && !detected->count))
        return;
    cleanup_free char *joined = script_join(detected);
    cleanup_free char *script = script_expand(given, joined);
    enum step_origin origin = script_is_detected(given) ? ORIGIN_DETECTED
                              : by_model                ? ORIGIN_MODEL
                                                        : ORIGIN_WRITTEN;
    for (enum side side = 0; side < SIDE_COUNT; side++)
        project_plan_add(plan, kind, tree_of(side), origin, script);
}

/* Takes over `run`. */
static struct check_setting *add_check(struct project_plan *plan, const struct check_setting *check,
                                       char *run)
{
    struct check_setting *copy = list_add(&plan->checks);
    copy->name = xstrdup(check->name);
    copy->run = run;
    copy->dir = xstrdup(check->dir);
    copy->timeout_minutes = check->timeout_minutes;
    strings_add_all(&copy->paths, &check->paths);
    strings_add_all(&copy->results, &check->results);
    strings_add_all(&copy->coverage, &check->coverage);
    return copy;
}

static void add_parts(struct project_plan *plan, struct strings *setups, struct strings *builds,
                      const struct settings *settings, const struct detection sides[SIDE_COUNT])
{
    const struct detection *trusted = &plan->detection;
    const struct project_part *order[DETECTED_PARTS_MAX];
    size_t count = detection_build_order(order, trusted);
    for (size_t i = 0; i < count; i++) {
        cleanup_free char *build = part_build_script(trusted, order[i], sides);
        add_script(builds, order[i]->dir, build);
    }
    list_each (part, &trusted->parts) {
        if (!part->selected)
            continue;
        add_script(setups, part->dir, part->setup);
        list_each (variable, &part->env)
            variables_set(&plan->env, *variable);
        strings_add_all(&plan->path, &part->path);
        list_each (check, &part->checks)
            if (part->runs_checks && uses_detected_checks(plan, settings))
                add_check(plan, check, part_check_script(trusted, part, check, sides))->detected =
                    true;
    }
}

static void find_untested(struct project_plan *plan, const struct detection *head)
{
    cleanup_buf struct buf names = {.max = 4 * KIB};
    size_t count = 0;
    list_each (part, &plan->detection.parts) {
        plan->checks_detected |= part->checks.count > 0;
        if (part->is_left_out && count++ < LEFT_OUT_NAMED_MAX)
            buf_printf(&names, "%s%s", names.length ? ", " : "", text_or(part->dir, "the root"));
    }
    if (count > LEFT_OUT_NAMED_MAX)
        buf_printf(&names, " and %zu more", count - LEFT_OUT_NAMED_MAX);
    if (count)
        *list_add(&plan->caveats) =
            xasprintf("More than %d parts depend on the change, so these were not tested: %s. "
                      "Write a check that tests them all.",
                      DEPENDENTS_TESTED_MAX, buf_text(&names));
    if (plan->detection.is_partial || head->is_partial)
        strings_add(&plan->caveats, "The repository is past the limits of detection, so tests "
                                    "may have been missed. Write its `checks`.");
}

static void add_recipe(struct project_plan *plan, const struct settings *settings)
{
    strings_add_all(&plan->public_env, &plan->env);
    list_each (variable, &plan->added.sandbox.env)
        variables_set(&plan->env, *variable);
    list_each (check, &plan->added.checks) {
        if (script_is_detected(check->run) || !recipe_gives(plan, settings, "checks"))
            continue;
        struct check_setting *copy = add_check(plan, check, xstrdup(check->run));
        plan->checks_detected = copy->detected = copy->from_recipe = true;
    }
}

void project_plan_merge(struct project_plan *plan, const struct settings *settings,
                        const struct detection sides[SIDE_COUNT])
{
    cleanup_strings struct strings setups = {0};
    cleanup_strings struct strings builds = {0};
    plan->automatic = settings->automatic;
    list_each (check, &settings->checks)
        if (!script_is_detected(check->run))
            add_check(plan, check, xstrdup(check->run));
    if (settings->automatic) {
        if (!settings_written(settings, "sandbox.image"))
            plan->image = xstrdup(plan->detection.image);
        add_learning(plan, settings);
        add_parts(plan, &setups, &builds, settings, sides);
        if (uses_detected_checks(plan, settings))
            find_untested(plan, &sides[SIDE_HEAD]);
        detection_find_added(&plan->added_parts, &plan->detection, &sides[SIDE_HEAD]);
        add_recipe(plan, settings);
    }
    for (enum side side = 0; side < SIDE_COUNT; side++)
        add_side(plan, side, settings, &sides[side]);
    add_for_both_sides(plan, STEP_SETUP, settings, &setups);
    add_for_both_sides(plan, STEP_BUILD, settings, &builds);
}

struct tree_reader {
    const struct repository *repository;
    enum tree tree;
};

static int read_file(void *context, const char *path, struct buf *out, struct error *err)
{
    const struct tree_reader *reader = context;
    return repository_read_file(reader->repository, reader->tree, path, out, err);
}

static int detect_in(struct detection *out, const struct repository *repository, enum tree tree,
                     struct error *err)
{
    cleanup_strings struct strings paths = {0};
    struct detect_tree files = {&paths, read_file, &(struct tree_reader){repository, tree}};
    if (repository_list_files(repository, tree, LISTED_FILES_MAX, &paths, err) < 0 ||
        detect(out, &files, err) < 0)
        return error_wrap(err, "detect the project on the %s", tree_names[tree]);
    return 0;
}

static void select_touched(struct detection *detection, const struct change *change,
                           const struct strings *touched)
{
    cleanup_strings struct strings paths = {0};
    if (touched)
        strings_add_all(&paths, touched);
    list_each (file, change) {
        for (enum side side = 0; side < SIDE_COUNT; side++)
            if (file->version[side].path)
                strings_add(&paths, file->version[side].path);
        if (file->merged_path)
            strings_add(&paths, file->merged_path);
    }
    detection_select(detection, &paths);
}

/* Nothing says which parts a recipe's own commands need, and they were tried with all. Those that
 * a change leaves alone are prepared too, but not tested. */
static void select_parts(struct project_plan *plan, const struct settings *settings,
                         const struct change *change, const struct strings *touched)
{
    struct detection *detection = &plan->detection;
    plan->prepares_all = install_lists_detected(settings);
    for (enum step_kind kind = STEP_INSTALL; kind <= STEP_BUILD; kind++)
        plan->prepares_all |= recipe_gives(plan, settings, step_kind_names[kind]);
    plan->prepares_all |= recipe_gives(plan, settings, "checks");
    bool in_whole[DETECTED_PARTS_MAX] = {0};
    detection_select(detection, NULL);
    for (size_t i = 0; i < detection->parts.count; i++)
        in_whole[i] = detection->parts.items[i].selected;
    if (change)
        select_touched(detection, change, touched);
    else
        detection_select(detection, touched);
    for (size_t i = 0; i < detection->parts.count; i++)
        detection->parts.items[i].selected |= plan->prepares_all && in_whole[i];
}

/* A fault that several trees share is reported for the first of them only. */
static void report_unreadable(struct project_plan *plan, const struct detection sides[SIDE_COUNT])
{
    static const enum tree order[] = {TREE_TRUSTED, TREE_BASE, TREE_HEAD};
    cleanup_strings struct strings reported = {0};
    for (size_t i = 0; i < COUNT_OF(order); i++) {
        enum tree tree = order[i];
        const struct detection *found = tree == TREE_TRUSTED ? &plan->detection : &sides[tree];
        list_each (entry, &found->unreadable) {
            if (strings_contain(&reported, *entry))
                continue;
            strings_add(&reported, *entry);
            char *note = xasprintf("Detection skipped a file on the %s, so it may have missed "
                                   "tools, dependencies or tests. %s.",
                                   tree_names[tree], *entry);
            *list_add(&plan->notes) = note;
            log_warning("%s", note);
        }
    }
}

int project_plan_make(struct project_plan *out, const struct settings *settings,
                      const struct repository *repository, const struct change *change,
                      const struct strings *touched, struct error *err)
{
    if (out->recipe.text && recipe_read(&out->added, out->recipe.text, err) < 0)
        return -1;
    if (detect_in(&out->detection, repository, TREE_TRUSTED, err) < 0) {
        /* Without `auto`, the result is only advice. */
        if (settings->automatic || err->code == ECANCELED)
            return -1;
        log_warning("%s", err->message);
    }
    struct detection sides[SIDE_COUNT] = {0};
    int result = 0;
    for (enum side side = 0; settings->automatic && side < SIDE_COUNT && result == 0; side++)
        result = detect_in(&sides[side], repository, tree_of(side), err);
    if (result == 0) {
        for (enum side side = 0; side < SIDE_COUNT; side++)
            detection_add_needs(&out->detection, &sides[side]);
        select_parts(out, settings, change, touched);
        report_unreadable(out, sides);
        project_plan_merge(out, settings, sides);
    }
    for (enum side side = 0; side < SIDE_COUNT; side++)
        detection_free(&sides[side]);
    return result;
}
