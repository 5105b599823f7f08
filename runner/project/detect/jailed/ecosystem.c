#include "runner/project/detect/jailed/ecosystem.h"

#include "runner/config/glob.h"

#include <string.h>

EMBED_TEXT(common_functions, "runner/project/detect/ecosystems/common.sh");

#define WORDS_MAX (32 * KIB)
#define MISE_FILES                                                                                 \
    "mise.toml .mise.toml mise/config.toml .mise/config.toml .config/mise.toml "                   \
    ".config/mise/config.toml"

enum { GLOBS_MAX = 300, HOSTS_MAX = 20 };

void script_add(char **script, const char *format, ...)
{
    cleanup_free char *line = FORMAT_ARGUMENTS(format);
    replace_text(script, xasprintf("%s%s%s", text_or(*script, ""), *script ? "\n" : "", line));
}

const char *shell_word(const char *text)
{
    return match_first(text, "^[\\w@%+:,./-][\\w@%+=:,./-]*\\z")
               ? text
               : formatted("'%s'", match_replace(text, "'", "'\\''"));
}

const char *shell_words(const char *before, const struct strings *list)
{
    struct buf words = {.max = 2 * WORDS_MAX};
    list_each (item, list) {
        const char *word = shell_word(*item);
        if (words.length + strlen(word) < WORDS_MAX)
            buf_printf(&words, " %s%s", before, word);
    }
    return keep_text(buf_take(&words));
}

void script_add_functions(char **script, const struct ecosystem *ecosystem)
{
    if (!*script)
        return;
    const char *all = formatted("%s%s", common_functions, text_or(ecosystem->functions, ""));
    const struct strings *functions = match_all(all, "(?ms)^\\w+\\(\\) \\{$.*?^\\}$");
    for (size_t i = functions->count; i-- > 0;) {
        const char *function = functions->items[i];
        if (match_first(*script, formatted("\\b%.*s\\b", (int)strcspn(function, "("), function)))
            replace_text(
                script, xasprintf("%s\n%s", match_replace(function, "(?m)^ *#.*\\n", ""), *script));
    }
}

void draft_want_tool(struct draft *draft, const char *tool, const char *version)
{
    struct error ignored;
    if (version && !tool_versions_get(&draft->part.tools, tool) &&
        tool_version_check(version, &ignored) == 0)
        tool_versions_set(&draft->part.tools, tool, version);
}

const char *nearest_match(struct folder folder, const char *globs, const char *pattern)
{
    return folder_match(folder_nearest(folder, globs), globs, pattern);
}

const char *pinned_version(struct folder folder, const char *names)
{
    struct folder mise = folder_nearest(folder, MISE_FILES);
    struct strings *found = texts_new();
    each_text (name, texts_split(names)) {
        texts_add(found,
                  nearest_match(folder, ".tool-versions", formatted("(?m)^%s[ \\t]+(\\S+)", name)));
        each_text (file, folder_find(mise, MISE_FILES))
            texts_add(found, doc_text(folder_parse(mise, file, FORMAT_TOML),
                                      formatted("tools/%s tools/%s/version", name, name)));
    }
    return texts_first(found);
}

void step_add_file(struct install_setting *step, struct folder folder, const char *glob)
{
    struct error ignored;
    const char *path = folder_path(folder, glob);
    if (!path || !*path || step->files.count >= GLOBS_MAX)
        return;
    const char *anchored = formatted("/%s", path);
    if (glob_check(anchored, &ignored) == 0)
        texts_add(&step->files, anchored);
}

void step_add_files(struct install_setting *step, struct folder folder, const char *globs)
{
    each_text (glob, texts_split(globs))
        step_add_file(step, folder, glob);
}

bool draft_start_download(struct draft *draft, const struct strings *urls)
{
    struct strings *origins = texts_new();
    struct strings *chosen = texts_new();
    list_each (item, urls) {
        /* Most of a lock file's thousands of URLs are on the same host as the one before. */
        if (origins->count && strstr(*item, formatted("%s/", origins->items[origins->count - 1])))
            continue;
        const char *url = match_first(
            *item,
            "^(?:git\\+|sparse\\+)?(https?://[\\w.-]++(?::\\d+)?(?:/[^\\s#\"'<>$]*+)?)(?:#|$)");
        const char *origin = match_first(url, "^\\w+://[^/]+");
        if (url && chosen->count < HOSTS_MAX && !strings_contain(origins, origin)) {
            strings_add(origins, origin);
            strings_add(chosen, url);
        }
    }
    script_add(&draft->part.download.run, "cd \"$(mktemp -d)\"");
    if (chosen->count)
        script_add(&draft->part.download.run, "visit_urls%s", shell_words("", chosen));
    return chosen->count > 0;
}

void draft_add_check(struct draft *draft, const char *name, const char *run, const char *results)
{
    const char *dir = draft->folder.dir;
    struct check_setting *check = list_add(&draft->part.checks);
    check->name = xasprintf("%s%s%s", name, *dir ? " in " : "", dir);
    check->run = xstrdup(run);
    texts_add(&check->results, results);
}

void draft_add_members(struct draft *draft, const char *before, const struct strings *globs)
{
    struct error ignored;
    list_each (glob, globs) {
        const char *path = folder_path(draft->folder, *glob + (**glob == '!'));
        if (path && !text_equal(path, draft->folder.dir) && glob_check(path, &ignored) == 0)
            texts_add(draft->members, formatted("%s/%s", **glob == '!' ? "!" : before, path));
    }
}

bool draft_has_member(const struct draft *draft, const char *dir, bool exactly)
{
    /* A glob also matches all that is below a match, unless it ends with a file's name. */
    cleanup_free char *file = xasprintf("%s/-", dir);
    bool is_member = false;
    list_each (glob, draft->members) {
        bool excludes = **glob == '!';
        cleanup_free char *pattern =
            xasprintf("%s%s", *glob + excludes, exactly && !excludes ? "/-" : "");
        if (glob_matches(pattern, file))
            is_member = !excludes;
    }
    return is_member;
}

struct strings *draft_member_files(const struct draft *draft, const char *name)
{
    struct strings *files = texts_new();
    if (draft->members->count)
        each_text (file, folder_find(draft->folder, formatted("**/%s", name)))
            if (strchr(file, '/') &&
                !match_first(file, "(?:^|/)(?:node_modules|\\w*fixtures?_*)/") &&
                draft_has_member(draft, folder_of(draft->folder, file).dir, true))
                strings_add(files, file);
    return files;
}

void draft_add_needs(struct draft *draft, const struct strings *paths)
{
    list_each (path, paths)
        texts_add(&draft->part.needs, folder_path(draft->folder, *path));
}
