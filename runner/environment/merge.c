/* Lays the settings over what was detected. The default branch decides which parts there are and
 * how they are tested. A side only says which versions and dependencies it wants for those parts,
 * so nothing that a pull request writes can reach `downloads`, the environment or the checks. */
#include "base/log.h"
#include "base/text.h"
#include "runner/config/script.h"
#include "runner/environment/recipe.h"
#include "runner/environment/step.h"
#include "runner/project/detect/select.h"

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

static void add_parts(struct tree_recipe *tree, const struct detection *trusted,
                      const struct detection *side)
{
    list_each (part, &trusted->parts) {
        const struct project_part *own = part->selected ? counterpart(part, trusted, side) : NULL;
        if (!own)
            continue;
        list_each (tool, &own->tools)
            merge_tool_version(&tree->tools, tool);
        if (own->install.run)
            install_steps_add(&tree->install, &own->install);
    }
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

/* Returns whether the step is now a detected one. */
static bool choose_script(char **slot, const struct settings *settings, const char *key,
                          const struct strings *scripts)
{
    if (scripts->count == 0 || settings_written(settings, key))
        return false;
    replace_text(slot, script_join(scripts));
    return true;
}

/* Takes over `run`. */
static void add_check(struct settings *settings, const struct check_setting *check, char *run)
{
    struct check_setting *copy = list_add(&settings->checks);
    copy->detected = true;
    copy->name = xstrdup(check->name);
    copy->run = run;
    copy->dir = xstrdup(check->dir);
    copy->timeout_minutes = check->timeout_minutes;
    strings_add_all(&copy->paths, &check->paths);
    strings_add_all(&copy->results, &check->results);
}

static void add_shared_steps(struct recipe *recipe, struct settings *settings,
                             const struct detection sides[SIDE_COUNT])
{
    cleanup_strings struct strings setups = {0};
    cleanup_strings struct strings builds = {0};
    const struct detection *trusted = &recipe->detection;
    const struct project_part *order[DETECTED_PARTS_MAX];
    size_t count = detection_build_order(order, trusted);
    for (size_t i = 0; i < count; i++) {
        cleanup_free char *build = part_build_script(trusted, order[i], sides);
        add_script(&builds, order[i]->dir, build);
    }
    list_each (part, &trusted->parts) {
        if (!part->selected)
            continue;
        if (part->download.run)
            install_steps_add(&recipe->downloads, &part->download);
        add_script(&setups, part->dir, part->setup);
        list_each (variable, &part->env)
            variables_set(&recipe->env, *variable);
        strings_add_all(&recipe->path, &part->path);
        list_each (check, &part->checks)
            if (part->runs_checks && !settings_written(settings, "checks"))
                add_check(settings, check, part_check_script(trusted, part, check, sides));
    }
    recipe->setup_detected = choose_script(&settings->setup, settings, "setup", &setups);
    recipe->build_detected = choose_script(&settings->build, settings, "build", &builds);
}

static void find_untested(struct recipe *recipe, const struct detection *head)
{
    cleanup_buf struct buf names = {.max = 4 * KIB};
    size_t count = 0;
    list_each (part, &recipe->detection.parts) {
        recipe->checks_detected |= part->checks.count > 0;
        if (part->is_left_out && count++ < LEFT_OUT_NAMED_MAX)
            buf_printf(&names, "%s%s", names.length ? ", " : "", text_or(part->dir, "the root"));
    }
    if (count > LEFT_OUT_NAMED_MAX)
        buf_printf(&names, " and %zu more", count - LEFT_OUT_NAMED_MAX);
    if (count)
        *list_add(&recipe->caveats) =
            xasprintf("More than %d parts depend on the change, so these were not tested: %s. "
                      "Write a check that tests them all.",
                      DEPENDENTS_TESTED_MAX, buf_text(&names));
    if (recipe->detection.is_partial)
        strings_add(&recipe->caveats, "The repository is past the limits of detection, so tests "
                                      "may have been missed. Write its `checks`.");
    detection_find_added(&recipe->added_parts, &recipe->detection, head);
}

static void choose_machine(struct recipe *recipe, struct settings *settings)
{
    settings_apply_auto_defaults(settings);
    recipe->image_detected =
        recipe->detection.image && !settings_written(settings, "sandbox.image");
    if (recipe->image_detected) {
        replace_text(&settings->sandbox.image, xstrdup(recipe->detection.image));
        settings->sandbox.image_untrusted = true;
    }
}

void recipe_merge(struct recipe *recipe, struct settings *settings,
                  const struct detection sides[SIDE_COUNT])
{
    const struct detection *trusted = &recipe->detection;
    recipe->grants_tools = true;
    /* Unless `install` was written, the settings hold only the operator's default steps. Those run
     * before the detected ones. */
    for (enum tree tree = 0; tree < TREE_COUNT && !settings_written(settings, "install"); tree++)
        list_each (step, &settings->install)
            install_steps_add(&recipe->trees[tree].install, step);
    if (settings->automatic) {
        for (enum tree tree = 0; tree < TREE_COUNT; tree++)
            add_parts(&recipe->trees[tree], trusted, tree == TREE_TRUSTED ? trusted : &sides[tree]);
        recipe->install_detected = !settings_written(settings, "install");
        add_shared_steps(recipe, settings, sides);
        choose_machine(recipe, settings);
        if (!settings_written(settings, "checks"))
            find_untested(recipe, &sides[SIDE_HEAD]);
    }
    for (enum tree tree = 0; tree < TREE_COUNT; tree++)
        tree_recipe_override(&recipe->trees[tree], settings);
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
        return error_wrap(err, "detect the project on the %s", step_place(tree));
    return 0;
}

static void select_touched(struct detection *detection, const struct change *change)
{
    cleanup_strings struct strings paths = {0};
    list_each (file, change)
        for (enum side side = 0; side < SIDE_COUNT; side++)
            if (file->version[side].path)
                strings_add(&paths, file->version[side].path);
    detection_select(detection, &paths);
}

/* A fault that several trees share is reported for the first of them only. */
static void report_unreadable(struct recipe *recipe, const struct detection sides[SIDE_COUNT])
{
    static const enum tree order[] = {TREE_TRUSTED, TREE_BASE, TREE_HEAD};
    cleanup_strings struct strings reported = {0};
    for (size_t i = 0; i < COUNT_OF(order); i++) {
        enum tree tree = order[i];
        const struct detection *found = tree == TREE_TRUSTED ? &recipe->detection : &sides[tree];
        list_each (entry, &found->unreadable) {
            if (strings_contain(&reported, *entry))
                continue;
            strings_add(&reported, *entry);
            char *note = xasprintf("Detection skipped a file on the %s, so it may have missed "
                                   "tools, dependencies or tests. %s.",
                                   step_place(tree), *entry);
            *list_add(&recipe->notes) = note;
            log_warning("%s", note);
        }
    }
}

int recipe_make(struct recipe *out, struct settings *settings, const struct repository *repository,
                const struct change *change, struct error *err)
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
            detection_select(&out->detection, NULL);
        report_unreadable(out, sides);
        recipe_merge(out, settings, sides);
    }
    for (enum side side = 0; side < SIDE_COUNT; side++)
        detection_free(&sides[side]);
    return result;
}
