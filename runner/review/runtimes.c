#include "runner/review/runtimes.h"

#include "base/digest.h"
#include "base/io.h"
#include "base/text.h"

#include <string.h>

#define ANSWER_MAX (2 * KIB)
#define OTHERS "Other programs:"
#define ASKING_MAX_MS (2 * MINUTE_MS)

static const char script[] =
    "ask() { command -v \"$1\" >/dev/null && echo \"$1: $(\"$@\" 2>&1 | head -n 1)\"; }\n"
    "for name in python3 node cc rustc ruby php; do\n"
    "    ask $name --version\n"
    "done\n"
    "ask go version; ask java -version\n"
    "printf '" OTHERS "'\n"
    "for name in git sudo rg jq make cmake meson python npx bun bundle cargo mvn gradle dotnet; "
    "do\n"
    "    command -v $name >/dev/null && printf ' %s' $name\n"
    "done; echo";

static int ask(struct buf *out, struct sandbox *sandbox, struct error *err)
{
    CLEANUP(box_stop_at) struct box *box = NULL;
    struct box_command command = {.argv = (const char *const[]){"/bin/sh", "-c", script, NULL},
                                  .timeout_ms = ASKING_MAX_MS,
                                  .output_max = ANSWER_MAX};
    cleanup_box_result struct box_result result = {0};
    if (box_start_light(&box, sandbox, NULL, err) < 0 || box_run(box, &command, &result, err) < 0)
        return -1;
    buf_add_text(out, result.output);
    return result.ending == BOX_EXITED ? 0 : error_set(err, 0, "no answer");
}

bool runtimes_include(const char *description, const char *command)
{
    cleanup_free char *program = xstrndup(command, strcspn(command, " \n"));
    cleanup_free char *as_runtime = xasprintf("%s: ", program);
    cleanup_free char *as_other = xasprintf(" %s ", program);
    text_each_line (line, text_or(description, "")) {
        cleanup_free char *words = xasprintf("%.*s ", (int)line.length, line.start);
        if (text_starts_with(words, as_runtime) ||
            (text_starts_with(words, OTHERS) && strstr(words, as_other)))
            return true;
    }
    return false;
}

char *runtimes_describe(struct sandbox *sandbox, const char *key, const struct strings *env)
{
    cleanup_free char *folder = NULL;
    cleanup_buf struct buf answer = {.max = 2 * ANSWER_MAX};
    struct error ignored;
    if (cache_folder(&folder, "runtimes", &ignored) < 0)
        return NULL;
    struct hasher *hasher = hasher_new();
    hasher_add_text(hasher, key);
    hasher_add_text(hasher, script);
    list_each (variable, env)
        hasher_add_text(hasher, *variable);
    cleanup_free char *path = xasprintf("%s/%s", folder, hasher_finish(hasher).hex);
    if (file_read(&answer, path, &ignored) < 0) {
        buf_truncate(&answer, 0);
        if (ask(&answer, sandbox, &ignored) < 0)
            return NULL;
        (void)!file_write(path, buf_text(&answer), answer.length, &ignored);
    }
    return text_repair(buf_text(&answer), answer.length);
}
