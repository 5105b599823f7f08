/* Lays the settings over what was detected. The default branch decides which parts there are and
 * how they are tested. A side only says which versions and dependencies it wants for those parts,
 * so nothing that a pull request writes can reach a step that learns hosts, the environment or the
 * checks. */
#include "base/log.h"
#include "base/text.h"
#include "runner/config/script.h"
#include "runner/project/detect/select.h"
#include "runner/project/plan.h"
#include "runner/project/step.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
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
            if (is_default_image && !strings_contain(&packages, *name))
                strings_add(&packages, *name);
        list_each (tool, &(*part)->tools)
            merge_tool_version(&tools, tool);
    }
    project_plan_add_packages(plan, tree, settings, &packages);
    project_plan_add_tools(plan, tree, settings, &tools);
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
    list_each (install, &settings->install)
        project_plan_add_install(plan, STEP_INSTALL, tree_of(side), origin, install);
    list_each (part, &parts)
        if (origin == ORIGIN_DETECTED && (*part)->install.run)
            project_plan_add_install(plan, STEP_INSTALL, tree_of(side), origin, &(*part)->install);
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
    return network->private.count == 0 && !settings_written(settings, "install");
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
        project_plan_add_install(plan, STEP_INSTALL_HOSTS, TREE_TRUSTED, ORIGIN_DETECTED, install);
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
                               const struct settings *settings, const char *written,
                               const struct strings *detected)
{
    bool is_detected = detected->count && !settings_written(settings, step_kind_names[kind]);
    cleanup_free char *script = is_detected ? script_join(detected) : xstrdup(written);
    for (enum side side = 0; script && side < SIDE_COUNT; side++)
        project_plan_add(plan, kind, tree_of(side), is_detected ? ORIGIN_DETECTED : ORIGIN_WRITTEN,
                         script);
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
            if (part->runs_checks && !settings_written(settings, "checks"))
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
    detection_find_added(&plan->added_parts, &plan->detection, head);
}

void project_plan_merge(struct project_plan *plan, const struct settings *settings,
                        const struct detection sides[SIDE_COUNT])
{
    cleanup_strings struct strings setups = {0};
    cleanup_strings struct strings builds = {0};
    plan->automatic = settings->automatic;
    list_each (check, &settings->checks)
        add_check(plan, check, xstrdup(check->run));
    if (settings->automatic) {
        if (!settings_written(settings, "sandbox.image"))
            plan->image = xstrdup(plan->detection.image);
        add_learning(plan, settings);
        add_parts(plan, &setups, &builds, settings, sides);
        if (!settings_written(settings, "checks"))
            find_untested(plan, &sides[SIDE_HEAD]);
    }
    for (enum side side = 0; side < SIDE_COUNT; side++)
        add_side(plan, side, settings, &sides[side]);
    add_for_both_sides(plan, STEP_SETUP, settings, settings->setup, &setups);
    add_for_both_sides(plan, STEP_BUILD, settings, settings->build, &builds);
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

static void select_touched(struct detection *detection, const struct change *change)
{
    cleanup_strings struct strings paths = {0};
    list_each (file, change) {
        for (enum side side = 0; side < SIDE_COUNT; side++)
            if (file->version[side].path)
                strings_add(&paths, file->version[side].path);
        if (file->merged_path)
            strings_add(&paths, file->merged_path);
    }
    detection_select(detection, &paths);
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
        if (change)
            select_touched(&out->detection, change);
        else
            detection_select(&out->detection, touched);
        report_unreadable(out, sides);
        project_plan_merge(out, settings, sides);
    }
    for (enum side side = 0; side < SIDE_COUNT; side++)
        detection_free(&sides[side]);
    return result;
}
