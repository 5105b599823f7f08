/* Names and paths come from a guest or a pull request. Each reaches the tool inside single quotes,
 * escaped if the tool takes a regular expression, and either behind text of ours or starting with a
 * character that the table allows, so that it is never an option.
 *
 * Where it can, a row filters rather than lists: a path that is appended to `pytest tests` adds to
 * the run, and can change the names. It also selects coarsely, such as all rows of a table and all
 * tests of one title, so that the numbers that tell duplicates apart stay the same. */
#include "runner/results/narrowing.h"

#include "base/text.h"
#include "runner/common/pattern.h"

#include <stdlib.h>
#include <string.h>

#define NARROWED_SCRIPT_MAX (64 * KIB)

/* How names or paths become arguments. */
struct selector {
    const char *pattern; /* group 1 of each match is a word; NULL if the tool has no such way */
    const char *before;
    const char *between; /* joins all words into one argument; if NULL, each is its own */
    const char *after;
    bool is_regex;
};

struct test_tool {
    const char *command;
    const char *refused; /* options with which the command already chooses its tests */
    const char *naming;  /* makes it name its passes; added unless it is there */
    const char *options; /* the last of these keeps an earlier option from taking a word */
    struct selector tests;
    struct selector files;
    const char *all_files;  /* an argument that `files` must replace, or NULL */
    const char *after_file; /* what follows a file's word in the names of its tests */
};

#define PYTHON "(?:\\S*/)?(?:python[\\d.]*|coverage run)(?: -[A-Za-z]+)*? "
#define SCRIPT_FILE "(\\w[^\\s:]*\\.[cm]?[jt]sx?)"
#define SCRIPT_TEST_FILE "^(?=.*(?:[.-](?:test|spec)\\.\\w+\\z|__tests__/))" SCRIPT_FILE "\\z"
/* A title up to what results_finish may have changed: a varying part, or a duplicate's number. */
#define TITLE "((?:(?! > | \\(\\d+\\)\\z)[^*])+)"
#define JAVA_CLASS "^(?:[a-z_]\\w*\\.)*([A-Z]\\w*)[.$]"
#define JAVA_TEST_FILE "(?:^|/)src/test/.*/(Test\\w*|[A-Z]\\w*Tests?)\\.(?:java|kt)\\z"

static const struct test_tool tools[] = {
    {.command = "(?:" PYTHON "-m |\\S*/)?py\\.?test",
     .refused = " -k",
     .options = "--verbosity=1 -rfE -k",
     .tests = {"^[^\\s\\[]*[:.](\\w+)(?:[\\[ ]|\\z)", .between = " or "},
     .files = {"(?:^|/)((?:test_\\w+|\\w+_test)\\.)py\\z", .between = " or "}},
    {.command = PYTHON "-m unittest",
     .refused = " -k",
     .options = "-v",
     .tests = {"^(\\w[\\w.]*)(?: |\\z)", "-k"},
     .files = {"(?:^|/)(test\\w*\\.)py\\z", "-k"}},
    {.command = "(?:" PYTHON ")?(?:\\S*/)?manage\\.py test",
     .refused = " -k",
     .options = "-v 2",
     .tests = {"^(\\w[\\w.]*)(?: |\\z)", "-k"},
     .files = {"(?:^|/)(test\\w*\\.)py\\z", "-k"}},
    {.command = "(?:\\S*/)?jest",
     .refused = " --(?:testPathPattern|runTestsByPath|findRelatedTests|shard)",
     .naming = "--verbose",
     .options = "--watchAll=false",
     .tests = {SCRIPT_FILE " › ", .after = "$", .is_regex = true},
     .files = {SCRIPT_TEST_FILE, .after = "$", .is_regex = true}},
    {.command = "(?:\\S*/)?vitest",
     .refused = " (?:related|bench|--shard)\\b",
     .naming = "--reporter=verbose",
     .options = "--watch=false",
     .tests = {"^(?:\\S+ +)??" SCRIPT_FILE " > "},
     .files = {SCRIPT_TEST_FILE}},
    {.command = "(?:\\S*/)?_?mocha",
     .refused = " (?:-[gfi]|--f?grep|--invert)\\b",
     .tests = {"^(?:.* > )?" TITLE, "--grep=(?:", "|", ")", true}},
    /* Node takes no option after a path. A subtest runs only if its parents do. */
    {.command = "node(?: --\\S+)* --test(?=(?: --\\S+)*\\z)",
     .refused = " --test-(?:name-pattern|only|shard)",
     .tests = {"(?:^| > )" TITLE, "--test-name-pattern=(?:", "|", ")", true}},
    /* Without -count, Go may answer from its cache. A test's package is not passed on, as Go might
     * download one that a guest made up. */
    {.command = "go test",
     .refused = " --?(?:run|skip|args)\\b",
     .options = "-v -count=1",
     .tests = {"^\\S+?\\.((?:Test|Example|Fuzz)\\w*)(?:/|\\z)", "-run=^(", "|", ")$"},
     .all_files = " ./...",
     .files = {"^(?!.*testdata/)(\\w[\\w./-]*)/[^/]+_test\\.go\\z", "./"},
     .after_file = "."},
    {.command = "cargo(?: \\+\\S+)? test",
     .refused = " (?:-q|--quiet)\\b",
     .naming = "--no-fail-fast",
     .options = "--",
     .tests = {"^[\\w-]+::(\\w[\\w:]*)(?: \\(\\d+\\))?\\z"}},
    {.command = "(?:\\S*/)?mvnw?(?=.* test(?: |\\z))",
     .refused = " -Dtest=",
     .options = "-Dsurefire.failIfNoSpecifiedTests=false -DfailIfNoTests=false",
     .tests = {JAVA_CLASS, "-Dtest=", ","},
     .files = {JAVA_TEST_FILE, "-Dtest=", ","},
     .after_file = "."},
    /* An option belongs to the task before it. */
    {.command = "(?:\\S*/)?gradlew?(?=(?: \\S+)* (?:\\S*:)?test(?: --\\S+)*\\z)",
     .refused = " --tests",
     .tests = {JAVA_CLASS, "--tests=", .after = "*"},
     .files = {JAVA_TEST_FILE, "--tests=", .after = "*"},
     .after_file = "."},
    {.command = "ctest",
     .refused = " (?:-[RI]|--tests-regex|--rerun-failed|--build-and-test)",
     .options = "-R",
     .tests = {"^" TITLE, "^(", "|", ")", true}},
    {.command = "meson test", .tests = {"^(?:.*(?: / |:))?(\\w[^:*?\\[]*?)(?: \\(\\d+\\))?\\z"}},
};

/* Words with no redirection, pipe, comment or subshell among them. */
#define PLAIN_WORDS                                                                                \
    "(?:[\\w@%+=:,./*~ -]|\\\\\\n|\\$(?:\\w+|\\{\\w+\\}|\\(nproc\\))|'[^'\\n]*'|"                  \
    "\"[^\"`\\\\\\n]*\")++"
#define LAST_COMMAND "(?:\\A|(?<!\\\\)\\n)(?:" PLAIN_WORDS "(?:&&|;))*+(" PLAIN_WORDS ")\\z"
/* Variables, and programs that hand their other arguments on. */
#define LAUNCHERS                                                                                  \
    "^(?:(?:\\w+=(?:[^\\s'\"]|'[^']*'|\"[^\"]*\")*|env|cross-env|quick_jvm|c8|nyc|npx|bunx|"       \
    "(?:uv|poetry|pdm|pipenv) run|(?:pnpm|yarn) exec)(?: --\\w\\S*)* )*"
#define PACKAGE_SCRIPT LAUNCHERS "(npm|pnpm|yarn) (?:run |(?=test))([\\w:-]+)( --(?= |\\z))?(.*)"
/* How detection runs the tests of a package's script without its linters. */
#define INNER_SHELL LAUNCHERS "sh -c '([^']*)'\\z"

static char *trimmed(const char *text)
{
    size_t length = strlen(text);
    while (length && strchr(" \n", text[length - 1]))
        length--;
    return xstrndup(text, length);
}

/* A new string with single spaces, which is empty unless the last command is plain. */
static char *last_command(const char *script)
{
    cleanup_free char *text = trimmed(script);
    cleanup_pattern struct pattern *last = pattern_compile(LAST_COMMAND);
    cleanup_pattern struct pattern *spaces = pattern_compile("(?: |\\\\\\n)+");
    if (!pattern_find(last, text, strlen(text), 0))
        return xstrdup("");
    cleanup_free char *command = pattern_replace(spaces, pattern_group(last, 1), " ");
    return xstrdup(command + strspn(command, " "));
}

static const struct test_tool *tool_of(const char *command)
{
    for (const struct test_tool *tool = tools; tool < tools + COUNT_OF(tools); tool++) {
        cleanup_free char *start = xasprintf(LAUNCHERS "%s(?: |\\z)", tool->command);
        if (pattern_occurs(start, command))
            return pattern_occurs(" --(?: |\\z)", command) ||
                           (tool->refused && pattern_occurs(tool->refused, command))
                       ? NULL
                       : tool;
    }
    return NULL;
}

/* Removes the argument from the script's last line, and says whether it was there. */
static bool drop_argument(struct buf *script, const char *argument)
{
    char *found = strstr(text_or(strrchr(script->data, '\n'), script->data), argument);
    if (!found || !strchr(" ", found[strlen(argument)]) || strpbrk(found, ";&'\""))
        return false;
    cleanup_free char *rest = xstrdup(found + strlen(argument));
    buf_truncate(script, (size_t)(found - script->data));
    buf_add_text(script, rest);
    return true;
}

void narrowing_find(struct narrowing *out, const char *script, const json_t *package_scripts)
{
    cleanup_free char *whole = trimmed(script);
    cleanup_free char *outer = last_command(whole);
    cleanup_free char *command = xstrdup(outer);
    cleanup_buf struct buf open = {.max = NARROWED_SCRIPT_MAX};
    cleanup_pattern struct pattern *package = pattern_compile(PACKAGE_SCRIPT);
    cleanup_pattern struct pattern *shell = pattern_compile(INNER_SHELL);
    buf_add_text(&open, whole);
    if (pattern_find(package, outer, strlen(outer), 0)) {
        const json_t *body = json_object_get(package_scripts, pattern_group(package, 2));
        cleanup_free char *inner = last_command(text_or(json_string_value(body), ""));
        replace_text(&command, xasprintf("%s%s", inner, pattern_group(package, 4)));
        if (text_equal(pattern_group(package, 1), "npm") && !*pattern_group(package, 3))
            buf_add_text(&open, " --");
    } else if (pattern_find(shell, outer, strlen(outer), 0)) {
        replace_text(&command, last_command(pattern_group(shell, 1)));
        buf_truncate(&open, open.length - 1);
        buf_add_text(&open, " \"$@\"' sh");
    }
    const struct test_tool *tool = tool_of(command);
    if (!tool || open.overflowed)
        return;
    if (tool->naming && !strstr(command, tool->naming))
        buf_printf(&open, " %s", tool->naming);
    if (tool->options)
        buf_printf(&open, " %s", tool->options);
    *out = (struct narrowing){tool, buf_take(&open)};
}

static bool find_words(struct strings *out, const struct selector *selector,
                       const struct strings *texts)
{
    if (!selector->pattern)
        return false;
    cleanup_pattern struct pattern *pattern = pattern_compile(selector->pattern);
    list_each (text, texts) {
        size_t offset = 0;
        for (; pattern_find(pattern, *text, strlen(*text), offset);
             offset = pattern_next_offset(pattern))
            strings_add_once(out, pattern_group(pattern, 1));
        if (offset == 0 || out->count > NARROWED_WORDS_MAX)
            return false;
    }
    return out->count > 0;
}

static bool add_arguments(struct buf *script, const struct selector *selector,
                          const struct strings *texts)
{
    cleanup_strings struct strings words = {0};
    if (!find_words(&words, selector, texts))
        return false;
    for (size_t i = 0; i < words.count; i++) {
        if (i == 0 || !selector->between)
            buf_printf(script, " '%s", text_or(selector->before, ""));
        else
            buf_add_text(script, selector->between);
        for (const char *at = words.items[i]; *at; at++) {
            if (*at == '\'')
                buf_add_text(script, "'\\'");
            else if (selector->is_regex && strchr("\\^$.|?*+()[]{}", *at))
                buf_add_char(script, '\\');
            buf_add_char(script, *at);
        }
        if (i + 1 == words.count || !selector->between)
            buf_printf(script, "%s'", text_or(selector->after, ""));
    }
    return !script->overflowed;
}

char *narrow_to_tests(const struct narrowing *narrowing, const struct strings *names)
{
    if (!narrowing->tool)
        return NULL;
    cleanup_buf struct buf script = {.max = NARROWED_SCRIPT_MAX};
    buf_add_text(&script, narrowing->script);
    return add_arguments(&script, &narrowing->tool->tests, names) ? buf_take(&script) : NULL;
}

char *narrow_to_files(const struct narrowing *narrowing, const struct strings *paths)
{
    if (!narrowing->tool)
        return NULL;
    cleanup_buf struct buf script = {.max = NARROWED_SCRIPT_MAX};
    buf_add_text(&script, narrowing->script);
    if (narrowing->tool->all_files && !drop_argument(&script, narrowing->tool->all_files))
        return NULL;
    return add_arguments(&script, &narrowing->tool->files, paths) ? buf_take(&script) : NULL;
}

void narrowing_test_files(struct strings *out, const struct narrowing *narrowing,
                          const struct strings *paths)
{
    if (!narrowing->tool || !narrowing->tool->files.pattern)
        return;
    cleanup_pattern struct pattern *test_file = pattern_compile(narrowing->tool->files.pattern);
    list_each (path, paths)
        if (pattern_find(test_file, *path, strlen(*path), 0))
            strings_add(out, *path);
}

bool narrowing_passes_in(struct strings *out, const struct narrowing *narrowing,
                         const struct strings *paths, const struct test_results *whole)
{
    cleanup_strings struct strings words = {0};
    if (!narrowing->tool || !find_words(&words, &narrowing->tool->files, paths))
        return false;
    list_each (word, &words) {
        cleanup_free char *part =
            xasprintf("%s%s", *word, text_or(narrowing->tool->after_file, ""));
        size_t before = out->count;
        list_each (test, &whole->tests) {
            const char *found = strstr(test->name, part);
            if (test->status == TEST_PASSED && found &&
                (found == test->name || strchr("/. ", found[-1])))
                strings_add(out, test->name);
        }
        if (out->count == before)
            return false;
    }
    return true;
}

void narrowing_free(struct narrowing *narrowing)
{
    free(narrowing->script);
    *narrowing = (struct narrowing){0};
}
