/* Each path selects parts by itself and the change selects their union, so touching more never
 * tests less. */
#include "runner/project/detect/select.h"

#include "base/text.h"
#include "runner/project/detect/locks.h"
#include "runner/project/detect/paths.h"

#include <string.h>

/* The parts are in the order in which they were added, so the nearest dependents come first. */
struct part_set {
    const struct detection *detection;
    bool has[DETECTED_PARTS_MAX];
    const struct project_part *items[DETECTED_PARTS_MAX];
    size_t count;
};

static bool set_has(const struct part_set *set, const struct project_part *part)
{
    return set->has[part - set->detection->parts.items];
}

static void set_add(struct part_set *set, const struct project_part *part)
{
    if (!set_has(set, part))
        set->items[set->count++] = part;
    set->has[part - set->detection->parts.items] = true;
}

/* The length of the part's folder plus one, or 0 if the path is outside it. So the innermost folder
 * scores highest. */
static size_t depth_around(const struct project_part *part, const char *path)
{
    return path_is_in(path, part->dir) ? strlen(text_or(part->dir, "")) + 1 : 0;
}

/* `language` is NULL for a file that is no source code, which any part may read. */
static bool can_run(const struct project_part *part, const char *language)
{
    return !language || !part->languages || words_contain(part->languages, language);
}

static bool names_folder_of(const struct project_part *part, const struct project_part *other)
{
    return !text_equal(part->dir, other->dir) &&
           strings_contain(&part->needs, text_or(other->dir, ""));
}

/* The graph is walked for each changed file and check, so its names are looked up once. */
static void index_needs(struct detection *detection)
{
    list_each (part, &detection->parts)
        for (size_t i = 0; i < detection->parts.count; i++)
            if (names_folder_of(part, &detection->parts.items[i]))
                part->needed_parts[i / 8] |= (uint8_t)(1U << i % 8);
}

static bool needs(const struct detection *detection, const struct project_part *part,
                  const struct project_part *other)
{
    size_t i = (size_t)(other - detection->parts.items);
    return part->needed_parts[i / 8] & 1U << i % 8;
}

static size_t count_members(const struct detection *detection, const struct project_part *root)
{
    size_t count = 0;
    list_each (part, &detection->parts)
        count += detection_workspace(detection, part) == root;
    return count;
}

/* Whether the part is around `path`, and has checks that go there. */
static bool tests_reach(const struct detection *detection, const struct project_part *part,
                        const char *path)
{
    size_t depth = depth_around(part, path);
    if (!depth || !part->checks.count)
        return false;
    list_each (inner, &detection->parts)
        if (part->skips_nested && inner->workspace == NO_VALUE &&
            depth_around(inner, path) > depth && text_equal(inner->ecosystem, part->ecosystem))
            return false;
    return can_run(part, path_language(path));
}

/* Whether a file of a workspace's root, in none of its members, calls for the members' tests: they
 * stand in for a root that has none, and they share the settings and lock files at its top. */
static bool concerns_members(const struct project_part *root, const char *path)
{
    if (root->members_option)
        return true;
    if (root->tests_members || path_is_in(path, ".github"))
        return false;
    /* The path is the root's own if a change puts a link or a file in that folder's place. */
    const char *inside = path + strlen(text_or(root->dir, ""));
    bool is_at_top = !strchr(inside + (*inside == '/'), '/');
    return !root->checks.count || (is_at_top && !path_language(path) && !path_is_auxiliary(path));
}

/* Whether the part needs `path` itself, or a folder around it that lies in the innermost part. */
static bool needs_path(const struct project_part *part, const char *path, size_t innermost)
{
    list_each (need, &part->needs)
        if (path_is_in(path, *need) && strlen(*need) >= innermost)
            return true;
    return false;
}

/* Adds the parts in the innermost folder around `path`, and the innermost whose checks reach it.
 * Any part may depend on a file that is in none. */
static void add_owners(struct part_set *set, const char *path)
{
    const struct detection *detection = set->detection;
    if (path_is_for_people(path))
        return;
    size_t innermost = 0;
    size_t tested = 0;
    list_each (part, &detection->parts) {
        innermost = LARGER(innermost, depth_around(part, path));
        if (tests_reach(detection, part, path))
            tested = LARGER(tested, depth_around(part, path));
    }
    bool is_shared = !innermost && !path_is_auxiliary(path);
    const char *language = path_language(path);
    list_each (part, &detection->parts) {
        const struct project_part *root = detection_workspace(detection, part);
        size_t depth = depth_around(part, path);
        bool owns = depth && (depth == innermost || (depth == tested && part->checks.count));
        bool is_concerned = root && innermost && depth_around(root, path) == innermost &&
                            concerns_members(root, path);
        if (owns || needs_path(part, path, innermost) ||
            ((is_shared || is_concerned) &&
             (can_run(part, language) || (root && root->members_option))))
            set_add(set, part);
    }
}

/* A member with no tests may have some at its workspace's root. */
static void add_dependents(struct part_set *set)
{
    for (size_t i = 0; i < set->count; i++) {
        const struct project_part *root = detection_workspace(set->detection, set->items[i]);
        list_each (part, &set->detection->parts)
            if (needs(set->detection, part, set->items[i]) ||
                (part == root && !set->items[i]->checks.count && root->checks.count &&
                 !root->tests_members))
                set_add(set, part);
    }
}

/* Whether the part has nothing to build or test and shares its folder with one that has tests, like
 * a package.json that only installs a formatter. */
static bool is_tooling_only(const struct detection *detection, const struct project_part *part)
{
    if (part->checks.count || part->build || part->workspace != NO_VALUE ||
        count_members(detection, part))
        return false;
    list_each (other, &detection->parts)
        if (other->checks.count && text_equal(other->dir, part->dir))
            return true;
    return false;
}

/* A workspace's own checks may use any of its members. A folder that is needed may also hold a part
 * in another language, which is not. */
static void select_prerequisites(struct detection *detection)
{
    struct part_set used = {.detection = detection};
    list_each (part, &detection->parts) {
        const struct project_part *root = detection_workspace(detection, part);
        if (part->selected || (root && root->runs_checks))
            set_add(&used, part);
    }
    for (size_t i = 0; i < used.count; i++)
        list_each (part, &detection->parts)
            if (needs(detection, used.items[i], part) &&
                text_equal(used.items[i]->languages, part->languages))
                set_add(&used, part);
    list_each (part, &detection->parts) {
        struct project_part *root = detection_workspace(detection, part);
        part->selected |= part->is_prerequisite && set_has(&used, part);
        if (root && part->selected)
            root->selected = true;
    }
}

void detection_select(struct detection *detection, const struct strings *changed)
{
    struct part_set touched = {.detection = detection};
    index_needs(detection);
    list_each (part, &detection->parts) {
        const struct project_part *root = detection_workspace(detection, part);
        part->is_left_out = false;
        if (!changed && (!root || !root->checks.count))
            set_add(&touched, part);
    }
    if (changed)
        list_each (path, changed)
            add_owners(&touched, *path);
    size_t owners = touched.count;
    if (changed)
        add_dependents(&touched);
    for (size_t i = owners, tested = 0; i < touched.count; i++)
        if (touched.items[i]->checks.count && ++tested > DEPENDENTS_TESTED_MAX)
            detection->parts.items[touched.items[i] - detection->parts.items].is_left_out = true;

    list_each (part, &detection->parts) {
        const struct project_part *root = detection_workspace(detection, part);
        bool is_run_by_root = root && root->runs_checks && root->tests_members;
        part->is_left_out &= !is_run_by_root;
        bool wanted = set_has(&touched, part) && !part->is_left_out &&
                      !(is_run_by_root && part->checks.count);
        part->selected = wanted && !is_tooling_only(detection, part);
        part->runs_checks = wanted && part->checks.count;
    }
    select_prerequisites(detection);
}

bool detection_covers(const struct detection *detection, const struct project_part *part,
                      const char *path)
{
    struct part_set touched = {.detection = detection};
    add_owners(&touched, path);
    add_dependents(&touched);
    bool is_reached = set_has(&touched, part);
    for (size_t i = 0; i < touched.count; i++)
        is_reached |=
            part->tests_members && detection_workspace(detection, touched.items[i]) == part;
    return is_reached && can_run(part, text_or(path_language(path), lock_language(path)));
}

void detection_find_added(struct strings *out, const struct detection *trusted,
                          const struct detection *head)
{
    list_each (part, &head->parts) {
        const struct project_part *root = detection_workspace(head, part);
        bool is_known = !part->dir;
        list_each (other, &trusted->parts) {
            /* A part with no tests of its own is only more code of the one around it. */
            bool is_included = root ? !part->checks.count || other->tests_members
                                    : !part->checks.count && !other->skips_nested;
            is_known |= text_equal(other->dir, part->dir) ||
                        (is_included && other->checks.count && part->dir &&
                         path_is_in(part->dir, other->dir));
        }
        if (!is_known)
            strings_add(out, part->dir);
    }
}

void detection_add_needs(struct detection *trusted, const struct detection *side)
{
    list_each (part, &trusted->parts) {
        const struct project_part *own = detection_find(side, part->dir, part->ecosystem);
        list_each (other, &trusted->parts)
            if (own && names_folder_of(own, other) && !names_folder_of(part, other))
                strings_add(&part->needs, text_or(other->dir, ""));
    }
}

/* `seen` ends a circle of dependencies, so the recursion is no deeper than there are parts. */
static void add_after_its_needs(struct part_set *order, struct part_set *seen,
                                const struct project_part *part)
{
    if (set_has(seen, part))
        return;
    set_add(seen, part);
    list_each (other, &order->detection->parts)
        if (needs(order->detection, part, other))
            add_after_its_needs(order, seen, other);
    if (part->selected)
        set_add(order, part);
}

size_t detection_build_order(const struct project_part *order[DETECTED_PARTS_MAX],
                             const struct detection *trusted)
{
    struct part_set sorted = {.detection = trusted};
    struct part_set seen = {.detection = trusted};
    list_each (part, &trusted->parts)
        add_after_its_needs(&sorted, &seen, part);
    for (size_t i = 0; i < sorted.count; i++)
        order[i] = sorted.items[i];
    return sorted.count;
}

/* Whether the side's workspace has a member that the default branch's lacks. */
static bool adds_member(const struct detection *trusted, const struct project_part *root,
                        const struct detection *side, bool prerequisites_only)
{
    list_each (part, &side->parts) {
        const struct project_part *its_root = detection_workspace(side, part);
        if (its_root && text_equal(its_root->dir, root->dir) &&
            text_equal(its_root->ecosystem, root->ecosystem) &&
            (part->is_prerequisite || !prerequisites_only) &&
            !detection_find(trusted, part->dir, part->ecosystem))
            return true;
    }
    return false;
}

/* Limits a workspace's command to its selected members, if both sides have the same members. */
static void add_members_option(struct buf *script, const struct detection *trusted,
                               const struct project_part *root,
                               const struct detection sides[SIDE_COUNT])
{
    bool same = root->members_option != NULL;
    for (enum side side = 0; same && side < SIDE_COUNT; side++)
        same = !adds_member(trusted, root, &sides[side], false) &&
               !adds_member(&sides[side], root, trusted, false);
    cleanup_buf struct buf list = {.max = 16 * KIB};
    bool all = true;
    list_each (part, &trusted->parts) {
        if (!same || detection_workspace(trusted, part) != root)
            continue;
        all &= part->selected;
        if (part->selected)
            buf_printf(&list, "%s%s", list.length ? "," : "",
                       part->dir + (root->dir ? strlen(root->dir) + 1 : 0));
    }
    /* A part's folder holds no quote or comma. */
    if (list.length && !list.overflowed && !all)
        buf_printf(script, " %s '%s'", root->members_option, list.data);
}

char *part_build_script(const struct detection *trusted, const struct project_part *part,
                        const struct detection sides[SIDE_COUNT])
{
    struct buf script = {.max = MIB};
    if (part->build) {
        buf_add_text(&script, part->build);
        add_members_option(&script, trusted, part, sides);
    }
    /* The default branch has no script for a member that the change adds. */
    if (part->members_build && adds_member(trusted, part, &sides[SIDE_HEAD], true))
        buf_printf(&script, "%s%s", script.length ? "\n" : "", part->members_build);
    return script.length ? buf_take(&script) : NULL;
}

char *part_check_script(const struct detection *trusted, const struct project_part *part,
                        const struct check_setting *check, const struct detection sides[SIDE_COUNT])
{
    struct buf script = {.max = MIB};
    buf_add_text(&script, check->run);
    add_members_option(&script, trusted, part, sides);
    /* A side that has moved to another test tool would refuse this one's options. */
    bool suits = part->naming_options != NULL;
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        const struct project_part *own = detection_find(&sides[side], part->dir, part->ecosystem);
        suits &= own && text_equal(own->naming_options, part->naming_options);
    }
    if (suits)
        buf_printf(&script, " %s", part->naming_options);
    return buf_take(&script);
}

static const char *folder_of_project(const struct detection *detection,
                                     const struct project_part *part)
{
    const struct project_part *root = detection_workspace(detection, part);
    return text_or((root ? root : part)->dir, "");
}

void detection_list_projects(struct strings *folders, const struct detection *detection)
{
    list_each (part, &detection->parts)
        if (part->selected)
            strings_add_once(folders, folder_of_project(detection, part));
}

bool detection_project_paths(struct strings *paths, const struct detection *detection,
                             const char *folder)
{
    bool has_checks = false;
    list_each (part, &detection->parts) {
        if (!text_equal(folder_of_project(detection, part), folder))
            continue;
        const char *languages = text_or(part->languages, "c");
        *list_add(paths) = xasprintf("%s%sany.%.*s", text_or(part->dir, ""), part->dir ? "/" : "",
                                     (int)strcspn(languages, " "), languages);
        has_checks |= part->checks.count > 0;
    }
    return has_checks;
}
