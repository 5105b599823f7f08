#include "runner/review/exemptions.h"

#include "base/text.h"
#include "runner/config/glob.h"
#include "runner/report/report.h"

#include <string.h>

#define ATTRIBUTES_MAX (256 * KIB)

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

static void add_attribute_line(struct strings *patterns, char *line)
{
    line += strspn(line, " \t");
    const char *pattern = strsep(&line, " \t");
    for (const char *word; *pattern != '#' && (word = strsep(&line, " \t\r"));) {
        const char *name = word + (*word == '-');
        if (!text_starts_with(name, "linguist-generated") &&
            !text_starts_with(name, "linguist-vendored"))
            continue;
        bool unset = *word == '-' || text_ends_with(word, "=false");
        *list_add(patterns) = xasprintf("%s%s", unset ? "!" : "", pattern);
    }
}

void exemptions_load(struct exemptions *out, const struct repository *repository,
                     const struct settings *settings)
{
    *out = (struct exemptions){.settings = settings};
    for (size_t i = 0; i < COUNT_OF(generated_patterns); i++)
        strings_add(&out->generated, generated_patterns[i]);
    /* If it cannot be read, more files are reviewed, which is the safe side. */
    cleanup_buf struct buf attributes = {.max = ATTRIBUTES_MAX};
    struct error ignored;
    if (repository_read_file(repository, TREE_TRUSTED, ".gitattributes", &attributes, &ignored) ==
        0)
        for (char *rest = attributes.data, *line; (line = strsep(&rest, "\n"));)
            add_attribute_line(&out->generated, line);
    strings_add_all(&out->generated, &settings->paths.generated);
}

void exemptions_free(struct exemptions *exemptions)
{
    strings_free(&exemptions->generated);
}

/* Whether both the old and the new path match, so that moving a file does not hide its edits. */
static bool both_paths_match(const struct strings *patterns, const struct changed_file *file)
{
    for (enum side side = 0; side < SIDE_COUNT; side++)
        if (file->version[side].path && !glob_list_matches(patterns, file->version[side].path))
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

static bool is_generated(const struct exemptions *exemptions, const struct repository *repository,
                         const struct changed_file *file)
{
    if (glob_list_matches(&exemptions->settings->paths.include, file->path))
        return false;
    return both_paths_match(&exemptions->generated, file) ||
           (starts_with_marker(repository, TREE_TRUSTED, file->version[SIDE_BASE].path) &&
            starts_with_marker(repository, TREE_HEAD, file->version[SIDE_HEAD].path));
}

const char *exemption_of(const struct exemptions *exemptions, const struct repository *repository,
                         const struct changed_file *file)
{
    if (both_paths_match(&exemptions->settings->paths.ignore, file))
        return LEFT_OUT_IGNORED;
    return is_generated(exemptions, repository, file) ? LEFT_OUT_GENERATED : NULL;
}
