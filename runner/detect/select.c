/* Which parts a change touches. Each path selects parts by itself and the change selects their
 * union, so touching more never tests less. */
#include "base/text.h"
#include "runner/detect/detect.h"
#include "runner/detect/paths.h"

#include <string.h>

struct part_set {
    bool has[DETECTED_PARTS_MAX];
};

static size_t index_of(const struct detection *detection, const struct project_part *part)
{
    return (size_t)(part - detection->parts.items);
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

static bool has_members(const struct detection *detection, const struct project_part *root)
{
    list_each (part, &detection->parts)
        if (part->workspace == (int64_t)index_of(detection, root))
            return true;
    return false;
}

/* Adds the parts in the innermost folder around `path`, and the innermost whose checks can run it.
 * Any part may depend on a file that is in none. */
static void add_owners(struct part_set *set, const struct detection *detection, const char *path)
{
    const char *language = path_language(path);
    size_t innermost = 0;
    size_t tested = 0;
    list_each (part, &detection->parts) {
        innermost = LARGER(innermost, depth_around(part, path));
        if (part->checks.count && can_run(part, language))
            tested = LARGER(tested, depth_around(part, path));
    }
    bool is_shared = !innermost && !path_is_auxiliary(path);
    list_each (part, &detection->parts) {
        size_t depth = depth_around(part, path);
        bool owns = depth && (depth == innermost || (depth == tested && part->checks.count));
        /* The members of a workspace with no tests of its own stand in for it. */
        const struct project_part *root =
            part->workspace == NO_VALUE ? NULL : &detection->parts.items[part->workspace];
        bool stands_in =
            root && !root->checks.count && innermost && depth_around(root, path) == innermost;
        set->has[index_of(detection, part)] |=
            owns || ((is_shared || stands_in) && can_run(part, language));
    }
}

/* Whether the part has no checks and shares its folder with one that has, like a package.json that
 * only installs a formatter. */
static bool is_tooling_only(const struct detection *detection, const struct project_part *part)
{
    if (part->checks.count || part->workspace != NO_VALUE || has_members(detection, part))
        return false;
    list_each (other, &detection->parts)
        if (other->checks.count && text_equal(other->dir, part->dir))
            return true;
    return false;
}

void detection_select(struct detection *detection, const struct strings *changed)
{
    struct part_set touched = {0};
    if (changed)
        list_each (path, changed)
            if (!path_is_for_people(*path))
                add_owners(&touched, detection, *path);
    list_each (part, &detection->parts) {
        struct project_part *root =
            part->workspace == NO_VALUE ? NULL : &detection->parts.items[part->workspace];
        bool wanted =
            changed ? touched.has[index_of(detection, part)] : !root || !root->checks.count;
        if (root && root->runs_checks && root->tests_members)
            wanted = false;
        part->selected = wanted && !is_tooling_only(detection, part);
        part->runs_checks = wanted && part->checks.count;
        if (root && part->selected)
            root->selected = true;
    }
}

bool detection_covers(const struct detection *detection, const struct project_part *part,
                      const char *path)
{
    if (path_is_for_people(path) || !can_run(part, path_language(path)))
        return false;
    struct part_set touched = {0};
    add_owners(&touched, detection, path);
    list_each (other, &detection->parts)
        if (touched.has[index_of(detection, other)] &&
            (other == part ||
             (part->tests_members && other->workspace == (int64_t)index_of(detection, part))))
            return true;
    return false;
}

void detection_find_added(struct strings *out, const struct detection *trusted,
                          const struct detection *head)
{
    list_each (part, &head->parts) {
        bool is_known = !part->dir;
        bool is_enclosed = false;
        list_each (other, &trusted->parts) {
            is_known |= text_equal(other->dir, part->dir);
            is_enclosed |= other->checks.count && path_is_in(text_or(part->dir, ""), other->dir);
        }
        bool is_tested_from_above =
            is_enclosed &&
            (!part->checks.count ||
             (part->workspace != NO_VALUE && head->parts.items[part->workspace].tests_members));
        if (!is_known && !is_tested_from_above)
            strings_add(out, part->dir);
    }
}
