/* A tree, as files that each start with a form feed and their path on one line. */
#include "base/text.h"
#include "runner/config/glob.h"
#include "runner/project/detect/jailed/rules.h"
#include "runner/project/detect/select.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>

struct files {
    struct strings paths;
    struct strings contents;
};

static int read_file(void *context, const char *path, struct buf *out, struct error *err)
{
    const struct files *files = context;
    for (size_t i = 0; i < files->paths.count; i++) {
        if (strcmp(files->paths.items[i], path) == 0) {
            buf_add_text(out, files->contents.items[i]);
            return 0;
        }
    }
    return error_set(err, 0, "%s is missing", path);
}

static void require_sound(const struct detection *detection, const struct project_part *part)
{
    struct error err;
    fuzz_require(part->workspace < part - detection->parts.items);
    fuzz_require(!part->dir || (*part->dir != '/' && !strstr(part->dir, "/../") &&
                                !strpbrk(part->dir, "\n'\"$*")));
    list_each (tool, &part->tools)
        fuzz_require(tool_version_check(tool->version, &err) == 0);
    list_each (glob, &part->install.files)
        fuzz_require(glob_check(*glob, &err) == 0);
    list_each (check, &part->checks)
        fuzz_require(utf8_is_valid(check->name, strlen(check->name)));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    cleanup_free char *text = xcalloc(size + 1, 1);
    memcpy(text, data, size);
    struct files files = {0};
    char *rest = text;
    for (char *file; (file = strsep(&rest, "\f"));) {
        strings_add(&files.paths, strsep(&file, "\n"));
        strings_add(&files.contents, text_or(file, ""));
    }
    cleanup_detection struct detection found;
    rules_apply(&found, &(struct detect_tree){&files.paths, read_file, &files});
    /* The runner accepts whatever the rules make. */
    cleanup_free char *reply = detection_print(&found);
    cleanup_detection struct detection detection;
    struct error err;
    fuzz_require(detection_parse(&detection, reply, strlen(reply), &err) == 0);
    detection_select(&detection, &files.paths);
    list_each (part, &detection.parts)
        require_sound(&detection, part);
    fuzz_require(detection.unreadable.count <= UNREADABLE_FILES_MAX);
    free(detection_describe(&detection));
    strings_free(&files.paths);
    strings_free(&files.contents);
    return 0;
}
