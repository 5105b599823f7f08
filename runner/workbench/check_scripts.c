#include "runner/workbench/check_scripts.h"

#include "base/json.h"
#include "base/text.h"
#include "runner/common/pattern.h"

#include <ctype.h>
#include <string.h>

#define SCRIPT_FILE_MAX MIB

enum { DEPTH_MAX = 4, FILES_READ_MAX = 100, PREREQUISITES_MAX = 500 };

struct search {
    struct strings *edited;
    struct strings *dropped;
    const struct script_reader *reader;
    int files_read;
};

struct versions {
    struct buf text[SIDE_COUNT];
};

static void search_commands(struct search *search, const char *text, const char *dir, int depth);

static void versions_free(struct versions *versions)
{
    for (enum side side = 0; side < SIDE_COUNT; side++)
        buf_free(&versions->text[side]);
}

/* False unless both sides have the file: a script that the change adds weakens nothing. */
static bool read_versions(struct versions *out, struct search *search, const char *path)
{
    bool found = search->files_read++ < FILES_READ_MAX;
    for (enum side side = 0; found && side < SIDE_COUNT; side++) {
        out->text[side].max = SCRIPT_FILE_MAX;
        found = search->reader->read(search->reader->context, path, side, &out->text[side]);
    }
    return found;
}

/* `head` and `base` are the commands that the check runs from `path`. If they differ, the file is
 * recorded as edited. Otherwise the scripts that they call are searched in turn. */
static void compare(struct search *search, const char *path, const char *head, const char *base,
                    const char *dir, int depth)
{
    if (text_equal(head, base))
        search_commands(search, text_or(head, ""), dir, depth + 1);
    else if (base)
        strings_add_once(search->edited, path);
}

static char *path_in(const char *dir, const char *name)
{
    while (text_starts_with(name, "./"))
        name += 2;
    return *dir && strcmp(dir, ".") != 0 ? xasprintf("%s/%s", dir, name) : xstrdup(name);
}

static void search_package_script(struct search *search, const char *name, const char *dir,
                                  int depth)
{
    cleanup_free char *path = path_in(dir, "package.json");
    CLEANUP(versions_free) struct versions versions = {0};
    cleanup_json json_t *head = NULL;
    cleanup_json json_t *base = NULL;
    struct error ignored;
    if (read_versions(&versions, search, path) &&
        json_parse(&head, buf_text(&versions.text[SIDE_HEAD]), versions.text[SIDE_HEAD].length,
                   &ignored) == 0 &&
        json_parse(&base, buf_text(&versions.text[SIDE_BASE]), versions.text[SIDE_BASE].length,
                   &ignored) == 0)
        compare(search, path, json_string_value(json_object_get(json_at(head, "scripts"), name)),
                json_string_value(json_object_get(json_at(base, "scripts"), name)), dir, depth);
}

/* What follows the colon or the equals sign, if the line is a rule or an assignment for this name.
 * Otherwise NULL. */
static const char *definition_of(const char *line, const char *name)
{
    const char *end = line + strcspn(line, ":=+?#\n");
    for (const char *word = line; word < end && *end && strchr(":=+?", *end);
         word += strspn(word, " \t")) {
        size_t length = strcspn(word, " \t:=+?");
        if (length == strlen(name) && strncmp(word, name, length) == 0)
            return end;
        word += length;
    }
    return NULL;
}

/* A new string: the first target, which `make` alone builds. */
static char *default_goal(const char *makefile)
{
    cleanup_pattern struct pattern *rule =
        pattern_compile("(?m)^(\\w[\\w./-]*+)[^:=\\n]*+:(?!:?=)");
    return xstrdup(pattern_find(rule, makefile, strlen(makefile), 0) ? pattern_group(rule, 1) : "");
}

/* A new string: the target's recipe, or NULL if it has no rule. */
static char *recipe_of(const char *makefile, const char *target)
{
    struct buf recipe = {.max = SCRIPT_FILE_MAX};
    bool found = false;
    bool in_rule = false;
    for (const char *line = makefile; *line; line = text_next_line(line)) {
        size_t length = strcspn(line, "\n");
        if (*line == '\t' && in_rule)
            buf_printf(&recipe, "%.*s\n", (int)length, line);
        else if (length > 0 && *line != '#' && *line != '\t')
            in_rule = strspn(text_or(definition_of(line, target), ""), ":") > 0 &&
                      !memchr(line, '=', length);
        found |= in_rule;
    }
    return found ? buf_take(&recipe) : NULL;
}

static void add_prerequisites(struct strings *out, const char *makefile, const char *name,
                              int depth);

static void add_words(struct strings *out, const char *makefile, char *words, bool is_recipe,
                      int depth)
{
    for (char *rest = words, *word;
         out->count < PREREQUISITES_MAX && (word = strsep(&rest, " \t\n\\:=+?|;,"));) {
        bool is_variable = *word == '$' && word[1] && strchr("({", word[1]);
        word += is_variable ? 2 : 0;
        word[strcspn(word, ")}")] = '\0';
        if (!*word || strings_contain(out, word) ||
            (is_recipe && !(is_variable && strcasestr(word, "test"))))
            continue;
        strings_add(out, word);
        add_prerequisites(out, makefile, word, depth + 1);
    }
}

/* Adds the words that a rule or a variable of this name lists, and those that they list in turn.
 * A recipe's variable counts if its name says that it holds tests. */
static void add_prerequisites(struct strings *out, const char *makefile, const char *name,
                              int depth)
{
    bool in_rule = false;
    for (const char *line = makefile, *end; *line && depth <= DEPTH_MAX;
         line = text_next_line(end)) {
        for (end = strchrnul(line, '\n'); *end && end > line && end[-1] == '\\';)
            end = strchrnul(end + 1, '\n');
        bool is_recipe = *line == '\t';
        if (!is_recipe && line < end && *line != '#')
            in_rule = definition_of(line, name) != NULL;
        if (!in_rule || *line == '#' || line == end)
            continue;
        const char *start = is_recipe ? line : definition_of(line, name);
        cleanup_free char *words = xstrndup(start, (size_t)(end - start));
        words[is_recipe ? strlen(words) : strcspn(words, "#")] = '\0';
        add_words(out, makefile, words, is_recipe, depth);
    }
}

/* Whether a recipe has only gained lines, or names of files, as it does with a new test or source
 * file. */
static bool only_gains(const char *head, const char *base)
{
    cleanup_pattern struct pattern *files = pattern_compile(" [\\w/-]+\\.(?:c|cc|cpp|h|o)\\b");
    cleanup_free char *now = pattern_replace(files, head, "");
    cleanup_free char *before = pattern_replace(files, base, "");
    const char *wanted = before;
    for (const char *line = now; *line && *wanted; line = text_next_line(line))
        if (strncmp(line, wanted, strcspn(wanted, "\n") + 1) == 0)
            wanted = text_next_line(wanted);
    return !*wanted && strlen(head) >= strlen(base) && !strstr(head, "\\\n");
}

static void compare_recipes(struct search *search, const struct versions *versions,
                            const char *path, const char *target, const char *dir, int depth)
{
    cleanup_free char *head = recipe_of(buf_text(&versions->text[SIDE_HEAD]), target);
    cleanup_free char *base = recipe_of(buf_text(&versions->text[SIDE_BASE]), target);
    compare(search, path, head && base && only_gains(head, base) ? base : head, base, dir, depth);
}

/* Without a `target`, it is the default one. */
static void search_make_target(struct search *search, const char *target, const char *dir,
                               int depth)
{
    static const char *const names[] = {"GNUmakefile", "makefile", "Makefile"};
    static const char *const inputs[] = {".c", ".cc", ".cpp", ".h", ".hpp",
                                         ".o", ".a",  ".so",  NULL};
    cleanup_free char *path = NULL;
    CLEANUP(versions_free) struct versions versions = {0};
    bool found = false;
    for (size_t i = 0; i < COUNT_OF(names) && !found; i++) {
        versions_free(&versions);
        replace_text(&path, path_in(dir, names[i]));
        found = read_versions(&versions, search, path);
    }
    if (!found)
        return;
    cleanup_free char *goal =
        target ? xstrdup(target) : default_goal(buf_text(&versions.text[SIDE_BASE]));
    compare_recipes(search, &versions, path, goal, dir, depth);
    if (text_equal(buf_text(&versions.text[SIDE_HEAD]), buf_text(&versions.text[SIDE_BASE])))
        return;
    cleanup_strings struct strings head = {0};
    cleanup_strings struct strings base = {0};
    add_prerequisites(&head, buf_text(&versions.text[SIDE_HEAD]), goal, 0);
    add_prerequisites(&base, buf_text(&versions.text[SIDE_BASE]), goal, 0);
    if (strings_contain(&head, "filter-out") && !strings_contain(&base, "filter-out"))
        compare(search, path, NULL, "", dir, depth);
    list_each (word, &base) {
        cleanup_free char *recipe = recipe_of(buf_text(&versions.text[SIDE_BASE]), *word);
        /* A rule that builds its target changes whenever the build does. */
        if (strings_contain(&head, *word) && recipe && !strstr(recipe, "$@") &&
            !strstr(recipe, " -o ") && !strchr(*word, '.'))
            compare_recipes(search, &versions, path, *word, dir, DEPTH_MAX);
        else if (!strings_contain(&head, *word) && **word != '-' &&
                 (text_index(inputs, strrchr(*word, '.')) < 0 || strcasestr(*word, "test")))
            strings_add_once(search->dropped, *word);
    }
}

/* "test" may occur anywhere, as in "unittest". The others must start a word. */
static bool name_says_it_tests(const char *path)
{
    static const char *const words[] = {"test", "check", "lint", "verify", "spec",
                                        "ci/",  "ci.",   "run",  NULL};
    for (const char *const *word = words; *word; word++)
        for (const char *at = path; (at = strcasestr(at, *word)); at++)
            if (at == path || !isalpha((unsigned char)at[-1]) || *word == words[0])
                return true;
    return false;
}

static void search_file(struct search *search, const char *name, bool is_whole_check,
                        const char *dir, int depth)
{
    cleanup_free char *path = path_in(dir, name);
    CLEANUP(versions_free) struct versions versions = {0};
    if (!(name_says_it_tests(name) || (is_whole_check && text_ends_with(name, ".sh"))) ||
        !read_versions(&versions, search, path))
        return;
    const char *head = buf_text(&versions.text[SIDE_HEAD]);
    const char *base = buf_text(&versions.text[SIDE_BASE]);
    bool is_shell = text_ends_with(name, "sh") ||
                    (text_starts_with(base, "#!") && memmem(base, strcspn(base, "\n"), "sh", 2));
    /* A script in another language usually holds the tests themselves. Adding tests is normal, so
     * such a script counts only if it got shorter. */
    if (is_shell || strlen(head) < strlen(base))
        compare(search, path, head, base, dir, is_shell ? depth : DEPTH_MAX);
}

static bool is_prefix_word(const char *word)
{
    static const char *const prefixes[] = {
        "env",  "sudo",   "time",   "timeout", "exec",   "xvfb-run", ".",    "sh",
        "bash", "source", "python", "python3", "node",   "ruby",     "perl", "then",
        "do",   "else",   "if",     "!",       "bundle", NULL};
    return text_index(prefixes, word) >= 0 || *word == '-' || strchr(word, '=') ||
           isdigit((unsigned char)*word);
}

/* The next word that is no option or assignment, or NULL. */
static const char *next_operand(char **rest, bool skips_prefixes)
{
    for (const char *word; (word = strsep(rest, " \t\"'@"));)
        if (*word && !(skips_prefixes ? is_prefix_word(word) : *word == '-' || strchr(word, '=')))
            return word;
    return NULL;
}

static void search_commands(struct search *search, const char *text, const char *dir, int depth)
{
    cleanup_free char *copy = xstrdup(text);
    cleanup_free char *folder = xstrdup(dir);
    for (char *rest = copy, *command; depth <= DEPTH_MAX && (command = strsep(&rest, "\n;&|()"));) {
        const char *program = next_operand(&command, true);
        const char *operand = next_operand(&command, false);
        if (!program || *program == '#')
            continue;
        if (text_index((const char *const[]){"npm", "pnpm", "yarn", "bun", NULL}, program) >= 0) {
            if (text_equal(operand, "run") || text_equal(operand, "run-script"))
                operand = next_operand(&command, false);
            search_package_script(search, text_or(operand, ""), folder, depth);
        } else if (text_equal(program, "make")) {
            if (!operand)
                search_make_target(search, NULL, folder, depth);
            for (; operand; operand = next_operand(&command, false))
                search_make_target(search, operand, folder, depth);
        } else if (text_equal(program, "cd") && operand) {
            replace_text(&folder, path_in(folder, operand));
        } else {
            search_file(search, program, depth == 0 && !operand, folder, depth);
        }
    }
}

void check_scripts_edited(struct strings *edited, struct strings *dropped, const char *command,
                          const char *dir, const struct script_reader *reader)
{
    search_commands(&(struct search){edited, dropped, reader, 0}, command, text_or(dir, ""), 0);
}
