#include "runner/results/names.h"

#include "base/text.h"
#include "runner/common/pattern.h"

#include <ctype.h>
#include <string.h>

enum { RANDOM_WORD_MIN = 8 };

/* Stack frames, listings of source, paths and times say where a test is, and not how it failed. */
#define PLACES                                                                                     \
    "(?m)^ *(?:at |File \"|>? *\\d* +\\||❯ |duration_ms|location:|# +at "                        \
    ").*\\n?|[\\w./:@-]*\\w\\.\\w+(?::\\d+)+|"                                                     \
    "/tmp/\\S+|0x[0-9a-f]{6,}|[\\d.]+ ?m?s\\b|line \\d+"
/* What Rust and Meson print differently in each run: a thread's number, advice that only the first
 * failure gets, and variables in a random order. */
#define RUN_DETAILS                                                                                \
    " \\(\\d+\\)(?= panicked at )|^note: run with `RUST_BACKTRACE.*|"                              \
    "\\b(?:[A-Z]+SAN_OPTIONS|MALLOC_PERTURB_|MESON_TEST_ITERATION)=\\S+ "
/* pytest lists the test's source, and marks the lines of the message. */
#define UNMARKED_LINES "(?m)^(?!E ).*\\n?"

/* Drops what pytest, unittest or we add to a name: "[a-b]", " (n=1)" and " (2)". */
static char *without_parameters(const char *name)
{
    size_t length = strlen(name);
    for (const char *opening; length > 0; length = (size_t)(opening - name)) {
        opening = name[length - 1] == ']'   ? memchr(name, '[', length)
                  : name[length - 1] == ')' ? memrchr(name, '(', length)
                                            : NULL;
        if (!opening || opening == name)
            break;
        opening -= opening[-1] == ' ';
    }
    return xstrndup(name, length);
}

char *test_family(const char *name)
{
    cleanup_free char *bare = without_parameters(name);
    struct buf family = {.max = TEST_NAME_MAX};
    for (const char *at = bare, *end; *at; at = end) {
        bool has_digit = false;
        for (end = at; isalnum((unsigned char)*end); end++)
            has_digit |= isdigit((unsigned char)*end) != 0;
        end += end == at;
        for (; at < end && !(has_digit && end - at >= RANDOM_WORD_MIN &&
                             isxdigit((unsigned char)*at) && isxdigit((unsigned char)end[-1]));
             at++)
            if (!isdigit((unsigned char)*at))
                buf_add_char(&family, *at);
    }
    return buf_take(&family);
}

char *test_title(const char *name, size_t parts)
{
    /* In a sentence, the last three are only punctuation. */
    static const char *const separators[] = {"::", " > ", " › ", "#", ".", "/"};
    cleanup_free char *bare = without_parameters(name);
    bool is_sentence = false;
    for (size_t end = strlen(bare); end > 0; end--) {
        for (size_t i = 0; i < COUNT_OF(separators); i++) {
            size_t length = strlen(separators[i]);
            if (end >= length && bare[end] &&
                memcmp(bare + end - length, separators[i], length) == 0 &&
                (length > 1 || (!is_sentence && !memchr(bare, ' ', end))) && --parts == 0)
                return xstrdup(bare + end);
        }
        is_sentence |= bare[end - 1] == ' ';
    }
    return TAKE(bare);
}

/* A new string: the path without its ending, and with `separator` between its folders. */
static char *module_of(const char *path, char separator)
{
    const char *ending = strrchr(path, '.');
    char *module =
        xstrndup(path, ending && !strchr(ending, '/') ? (size_t)(ending - path) : strlen(path));
    for (char *at = module; (at = strchr(at, '/')); at++)
        *at = separator;
    return module;
}

char *test_name_after_rename(const char *name, const char *old_path, const char *new_path)
{
    /* The tool may run in a folder, and then leaves that out of its names. */
    for (;;) {
        for (int form = 0; form < 2; form++) {
            cleanup_free char *before = form ? module_of(old_path, '.') : xstrdup(old_path);
            cleanup_free char *after = form ? module_of(new_path, '.') : xstrdup(new_path);
            if (text_starts_with(name, before) && strchr(".: #", name[strlen(before)]))
                return xasprintf("%s%s", after, name + strlen(before));
        }
        size_t folder = strcspn(old_path, "/") + 1;
        if (!old_path[folder - 1] || strncmp(old_path, new_path, folder) != 0)
            return NULL;
        old_path += folder;
        new_path += folder;
    }
}

static char *message_of(const struct test_result *test)
{
    const char *output = text_or(test->output, "");
    cleanup_pattern struct pattern *unmarked = pattern_compile(UNMARKED_LINES);
    cleanup_pattern struct pattern *places = pattern_compile(PLACES "|" RUN_DETAILS);
    cleanup_free char *marked = pattern_replace(unmarked, output, "");
    cleanup_free char *text = pattern_replace(places, *marked ? marked : output, "");
    cleanup_free char *title = test_title(test->name, 1);
    struct buf message = {.max = TEST_OUTPUT_MAX};
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
        if (!text_is_blank(line) && (*marked || strlen(title) < 4 || !strstr(line, title)))
            buf_printf(&message, "%s\n", line + strspn(line, " "));
    return buf_take(&message);
}

bool failures_alike(const struct test_result *one, const struct test_result *other,
                    bool may_be_silent)
{
    cleanup_free char *ours = message_of(one);
    cleanup_free char *theirs = message_of(other);
    return strcmp(ours, theirs) == 0 && (*ours || may_be_silent);
}
