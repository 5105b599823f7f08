/* Tries the rules of each family (one file of ecosystems/) on each folder, from the top down. A
 * family gives a folder at most one part: a member of a workspace above it, or else the first
 * ecosystem whose `when` holds. */
#include "base/text.h"
#include "runner/common/pattern.h"
#include "runner/config/glob.h"
#include "runner/detect/expression.h"
#include "runner/detect/rules.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { FOLDER_DEPTH_MAX = 4, FOLDERS_MAX = 5000, FOLDER_LENGTH_MAX = 200, MEMBER_GLOBS_MAX = 200 };

struct workspace {
    size_t part;
    const json_t *family;
    const json_t *ecosystem;
    struct strings members; /* patterns, from its folder */
};

struct detector {
    struct detection *out;
    struct tree_files files;
    const json_t *common;
    LIST_OF(struct workspace) workspaces;
};

/* The sorted folders that may be parts. Their names are safe in a glob. */
static void list_folders(struct strings *out, const struct detector *detector)
{
    cleanup_pattern struct pattern *skipped =
        pattern_compile(json_text_at(detector->common, "skipped_folder"));
    cleanup_pattern struct pattern *plain =
        pattern_compile("^[\\w@\\x80-\\xff][\\w@.+ \\x80-\\xff-]*+\\z");
    const char *previous = "";
    strings_add(out, "");
    list_each (each, &detector->files.paths) {
        const char *path = *each;
        const char *name = path;
        for (int depth = 0; depth < FOLDER_DEPTH_MAX && out->count < FOLDERS_MAX; depth++) {
            size_t length = strcspn(name, "/");
            size_t end = (size_t)(name - path) + length;
            if (!name[length] || end > FOLDER_LENGTH_MAX || !utf8_is_valid(name, length) ||
                !pattern_find(plain, name, length, 0) || pattern_find(skipped, name, length, 0))
                break;
            if (strncmp(previous, path, end + 1) != 0)
                *list_add(out) = xstrndup(path, end);
            name += length + 1;
        }
        previous = path;
    }
    list_sort(out, text_compare_at);
}

/* Sets the variable `slug`: the folder as a suffix for paths outside the checkout, such as a
 * virtual environment's. */
static void set_slug(struct scope *scope, const char *dir)
{
    cleanup_free char *slug = xasprintf("%s%s", *dir ? "-" : "", dir);
    for (char *at = slug; *at; at++)
        if (!isalnum((unsigned char)*at) && *at != '-')
            *at = '_';
    scope_set(scope, "slug", slug);
}

static struct scope open_scope(struct detector *detector, const char *dir, const json_t *family,
                               const json_t *ecosystem)
{
    struct scope scope = {
        &detector->files,
        dir,
        {json_at(ecosystem, "vars"), json_at(family, "vars"), json_at(detector->common, "vars")},
        NULL};
    cleanup_buf struct buf root = {.max = KIB};
    buf_add_text(&root, *dir ? ".." : ".");
    for (const char *at = dir; *at; at++)
        buf_add_text(&root, *at == '/' ? "/.." : "");
    scope_set(&scope, "root", buf_text(&root));
    set_slug(&scope, dir);
    if (*dir)
        scope_set(&scope, "folder", dir);
    return scope;
}

static const json_t *rule(const json_t *family, const json_t *ecosystem, const char *key)
{
    return json_at(ecosystem, key) ? json_at(ecosystem, key) : json_at(family, key);
}

static void fill_step(struct install_setting *step, struct scope *scope, const json_t *rules)
{
    step->run = expression_lines(scope, json_at(rules, "run"));
    if (!step->run)
        return;
    step->dir = *scope->dir ? xstrdup(scope->dir) : NULL;
    cleanup_strings struct strings files = {0};
    expression_evaluate_all(&files, scope, json_at(rules, "files"));
    list_each (file, &files) {
        struct error ignored;
        cleanup_free char *glob =
            text_starts_with(*file, "./")
                ? xasprintf("%s%s%s", *scope->dir ? "/" : "", scope->dir, *file + 1)
                : xstrdup(*file);
        if (glob_check(glob, &ignored) == 0 && step->files.count < MEMBER_GLOBS_MAX)
            strings_add(&step->files, glob);
    }
}

/* The first version that is well-formed counts, as a file may say anything. */
static void fill_tools(struct tool_versions *tools, struct scope *scope, json_t *rules)
{
    const char *name = NULL;
    json_t *sources = NULL;
    json_object_foreach (rules, name, sources) {
        cleanup_strings struct strings versions = {0};
        struct error ignored;
        expression_evaluate_all(&versions, scope, sources);
        list_each (version, &versions)
            if (!tool_versions_get(tools, name) && tool_version_check(*version, &ignored) == 0)
                tool_versions_set(tools, name, *version);
    }
}

static void fill_check(struct project_part *part, struct scope *scope, const json_t *rules)
{
    char *run = expression_lines(scope, json_at(rules, "run"));
    if (!run)
        return;
    struct check_setting *check = list_add(&part->checks);
    cleanup_free char *name = expression_lines(scope, json_at(rules, "name"));
    check->name = xasprintf("%s%s%s", text_or(name, "tests"), part->dir ? " in " : "", scope->dir);
    check->run = run;
    check->dir = xstrdup(part->dir);
    expression_evaluate_all(&check->results, scope, json_at(rules, "results"));
}

static void add_part(struct detector *detector, struct scope *scope, const json_t *family,
                     const json_t *ecosystem, int64_t workspace)
{
    struct project_part *part = list_add(&detector->out->parts);
    part->dir = *scope->dir ? xstrdup(scope->dir) : NULL;
    part->ecosystem = xstrdup(json_text_at(ecosystem, "name"));
    part->workspace = workspace;
    part->setup = expression_lines(scope, rule(family, ecosystem, "setup"));
    part->build = expression_lines(scope, rule(family, ecosystem, "build"));
    part->one_test = expression_lines(scope, rule(family, ecosystem, "one_test"));
    part->languages = expression_lines(scope, rule(family, ecosystem, "languages"));
    part->tests_members = json_true_at(family, "tests_members");
    fill_check(part, scope, rule(family, ecosystem, "check"));
    if (workspace != NO_VALUE)
        return;
    fill_tools(&part->tools, scope, (json_t *)rule(family, ecosystem, "tools"));
    fill_step(&part->download, scope, rule(family, ecosystem, "download"));
    fill_step(&part->install, scope, rule(family, ecosystem, "install"));
    expression_evaluate_all(&part->env, scope, rule(family, ecosystem, "env"));
    expression_evaluate_all(&part->path, scope, rule(family, ecosystem, "path"));

    struct workspace found = {detector->out->parts.count - 1, family, ecosystem, {0}};
    expression_evaluate_all(&found.members, scope, rule(family, ecosystem, "members"));
    while (found.members.count > MEMBER_GLOBS_MAX)
        free(found.members.items[--found.members.count]);
    if (found.members.count)
        *list_add(&detector->workspaces) = found;
}

/* The nearest workspace of this family that lists `dir` as a member, or NULL. */
static const struct workspace *workspace_of(const struct detector *detector, const json_t *family,
                                            const char *dir)
{
    for (size_t i = detector->workspaces.count; i-- > 0;) {
        const struct workspace *workspace = &detector->workspaces.items[i];
        const char *root = text_or(detector->out->parts.items[workspace->part].dir, "");
        size_t length = strlen(root);
        if (workspace->family != family || strncmp(dir, root, length) != 0 ||
            (length && dir[length] != '/'))
            continue;
        cleanup_free char *inside = xasprintf("%s/-", dir + length + (length > 0));
        if (glob_list_matches(&workspace->members, inside))
            return workspace;
    }
    return NULL;
}

static bool has_checks_in(const struct detection *detection, const char *dir)
{
    list_each (part, &detection->parts)
        if (part->checks.count && text_equal(text_or(part->dir, ""), dir))
            return true;
    return false;
}

static void detect_family(struct detector *detector, const char *dir, const json_t *family)
{
    cleanup_scope struct scope shared = open_scope(detector, dir, family, NULL);
    if (!expression_holds(&shared, json_at(family, "manifest")))
        return;
    const struct workspace *workspace = workspace_of(detector, family, dir);
    if (workspace && !expression_holds(&shared, json_at(family, "stands_alone"))) {
        cleanup_scope struct scope scope = open_scope(detector, dir, family, workspace->ecosystem);
        scope_set(&scope, "member", "yes");
        set_slug(&scope, text_or(detector->out->parts.items[workspace->part].dir, ""));
        if (json_true_at(family, "members_are_parts"))
            add_part(detector, &scope, family, workspace->ecosystem, (int64_t)workspace->part);
        return;
    }
    size_t i = 0;
    const json_t *ecosystem = NULL;
    json_array_foreach (json_at(family, "ecosystems"), i, ecosystem) {
        cleanup_scope struct scope scope = open_scope(detector, dir, family, ecosystem);
        if (has_checks_in(detector->out, dir))
            scope_set(&scope, "tested_otherwise", "yes");
        if (!json_at(ecosystem, "when") || expression_holds(&scope, json_at(ecosystem, "when"))) {
            add_part(detector, &scope, family, ecosystem, NO_VALUE);
            return;
        }
    }
}

void detect(struct detection *out, const struct detect_tree *tree)
{
    *out = (struct detection){0};
    cleanup_json json_t *rules = rules_load();
    struct detector detector = {.out = out, .common = json_at(rules, "common")};
    tree_files_open(&detector.files, tree, &out->unreadable);
    cleanup_scope struct scope top = open_scope(&detector, "", NULL, NULL);
    out->image = expression_lines(&top, json_at(detector.common, "image"));

    cleanup_strings struct strings folders = {0};
    list_folders(&folders, &detector);
    const json_t *families = json_at(rules, "families");
    list_each (dir, &folders)
        for (size_t i = 0; i < json_array_size(families) && out->parts.count < DETECTED_PARTS_MAX;
             i++)
            detect_family(&detector, *dir, json_array_get(families, i));

    list_each (workspace, &detector.workspaces)
        strings_free(&workspace->members);
    free(detector.workspaces.items);
    tree_files_close(&detector.files);
    detection_select(out, NULL);
}
