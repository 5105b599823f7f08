#include "runner/review/exemptions.h"

#include "base/text.h"
#include "runner/config/glob.h"
#include "runner/git/attributes.h"
#include "runner/report/report.h"

#include <string.h>

enum { MARKER_SEARCH_BYTES = 400 };

/* docs/large-changes.md states this rule. */
static const char *const generated_patterns[] = {
    "package-lock.json",
    "npm-shrinkwrap.json",
    "yarn.lock",
    "pnpm-lock.yaml",
    "bun.lock",
    "Cargo.lock",
    "go.sum",
    "poetry.lock",
    "uv.lock",
    "pdm.lock",
    "Pipfile.lock",
    "Gemfile.lock",
    "composer.lock",
    "flake.lock",
    "mix.lock",
    "pubspec.lock",
    "Podfile.lock",
    "Package.resolved",
    "packages.lock.json",
    "gradle.lockfile",
    "vendor/",
    "third_party/",
    "node_modules/",
    "*.min.js",
    "*.min.css",
    "*.js.map",
    "*.css.map",
    "*.pb.go",
    "*.pb.cc",
    "*.pb.h",
    "*_pb2.py",
    "*_pb2_grpc.py",
};

/* A built-in pattern holds only for a file or folder that the default branch has. Otherwise a
 * change could exempt its own code by the name that it gives it. */
static bool has_generated_name(const char *path, size_t existing_length)
{
    cleanup_free char *existing = xstrndup(path, existing_length + (path[existing_length] == '/'));
    for (size_t i = 0; i < COUNT_OF(generated_patterns); i++) {
        const char *pattern = generated_patterns[i];
        bool is_folder = text_ends_with(pattern, "/");
        /* A pattern for files would also match a folder of that name, and all below it. */
        const char *name = strrchr(existing, '/');
        if (glob_matches(pattern, is_folder || !name ? existing : name + 1))
            return true;
    }
    return false;
}

/* The settings come first, then `.gitattributes`, and then the built-in patterns. */
static bool is_listed_as_generated(const struct settings *settings,
                                   const struct repository *repository, const char *path)
{
    const struct strings *patterns = &settings->paths.generated;
    for (size_t i = patterns->count; i-- > 0;) {
        bool is_negated = *patterns->items[i] == '!';
        if (glob_matches(patterns->items[i] + is_negated, path))
            return !is_negated;
    }
    /* If they cannot be read, more files are reviewed, which is the safe side. */
    struct path_attributes attributes;
    struct error ignored;
    if (attributes_read(&attributes, repository, path, &ignored) < 0)
        return false;
    return attributes.generated ? attributes.generated == ATTRIBUTE_SET
                                : has_generated_name(path, attributes.existing_length);
}

/* Both the old and the new path must match, so that moving a file does not hide its edits. */
bool exemption_is_ignored(const struct settings *settings, const struct changed_file *file)
{
    for (enum side side = 0; side < SIDE_COUNT; side++)
        if (file->version[side].path &&
            !glob_list_matches(&settings->paths.ignore, file->version[side].path))
            return false;
    return true;
}

/* Appends nothing if the file cannot be read. `path` may be NULL. */
static void read_start(struct buf *out, const struct repository *repository, enum tree tree,
                       const char *path)
{
    struct error ignored;
    if (path && repository_read_start(repository, tree, path, out, &ignored) < 0)
        buf_truncate(out, 0);
}

static bool starts_with_marker(const struct repository *repository, enum tree tree,
                               const char *path)
{
    cleanup_buf struct buf content = {.max = MARKER_SEARCH_BYTES};
    read_start(&content, repository, tree, path);
    const char *start = buf_text(&content);
    return strstr(start, "@generated") ||
           (strcasestr(start, "generated") && strstr(start, "DO NOT EDIT"));
}

static bool is_generated(const struct settings *settings, const struct repository *repository,
                         const struct changed_file *file)
{
    if (glob_list_matches(&settings->paths.include, file->path))
        return false;
    const char *head = file->version[SIDE_HEAD].path;
    const char *base = file->version[SIDE_BASE].path;
    bool is_renamed = head && base && !text_equal(head, base);
    if (is_listed_as_generated(settings, repository, text_or(head, base)) &&
        (!is_renamed || is_listed_as_generated(settings, repository, base)))
        return true;
    return starts_with_marker(repository, TREE_TRUSTED, base) &&
           starts_with_marker(repository, TREE_DIFF_HEAD, head);
}

const char *exemption_of(const struct settings *settings, const struct repository *repository,
                         const struct changed_file *file)
{
    if (exemption_is_ignored(settings, file))
        return LEFT_OUT_IGNORED;
    return is_generated(settings, repository, file) ? LEFT_OUT_GENERATED : NULL;
}
