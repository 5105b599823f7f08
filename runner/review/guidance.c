#include "runner/review/guidance.h"

#include "base/log.h"
#include "base/task.h"
#include "base/text.h"
#include "runner/config/glob.h"
#include "runner/git/attributes.h"

#include <errno.h>
#include <string.h>

#define GUIDE_FILE_MAX MIB

bool instruction_applies(const struct instruction *instruction, const struct strings *paths)
{
    if (!instruction->path)
        return true;
    list_each (path, paths)
        if (glob_matches(instruction->path, *path))
            return true;
    return false;
}

static void add_guide(struct buf *out, const struct repository *repository, const char *path,
                      size_t text_max, struct strings *seen)
{
    cleanup_buf struct buf raw = {.max = GUIDE_FILE_MAX};
    struct error err;
    if (repository_read_file(repository, TREE_TRUSTED, path, &raw, &err) < 0) {
        if (err.code != ENOENT && !cancelled())
            log_warning("the guidance in %s could not be read: %s", path, err.message);
        return;
    }
    cleanup_buf struct buf text = {.max = DECODED_GROWTH * GUIDE_FILE_MAX};
    attributes_decode(&text, repository, path, &raw);
    /* One of the two names is often a link to the other. */
    if (text_is_blank(buf_text(&text)) || strings_contain(seen, buf_text(&text)))
        return;
    strings_add(seen, buf_text(&text));
    cleanup_free char *excerpt = text_excerpt(buf_text(&text), text.length, text_max);
    buf_printf(out, "From %s:\n%s\n\n", path, excerpt);
}

void guidance_collect(struct buf *out, const struct repository *repository,
                      const struct settings *settings, const struct strings *paths, size_t text_max)
{
    static const char *const guide_names[] = {"AGENTS.md", "CLAUDE.md", "REVIEW.md"};
    list_each (instruction, &settings->instructions)
        if (instruction_applies(instruction, paths))
            buf_printf(out, "For %s:\n%s\n\n", text_or(instruction->path, "all files"),
                       instruction->text);

    cleanup_strings struct strings folders = {0};
    strings_add(&folders, "");
    list_each (path, paths) {
        for (const char *slash = *path; (slash = strchr(slash, '/')); slash++) {
            cleanup_free char *folder = xstrndup(*path, (size_t)(slash - *path) + 1);
            /* A model's path may be `any words/../docs/a`, and guidance is shown as trusted. */
            if (text_ends_with(folder, "/../"))
                break;
            strings_add_once(&folders, folder);
        }
    }
    cleanup_strings struct strings seen = {0};
    add_guide(out, repository, ".github/copilot-instructions.md", text_max, &seen);
    list_each (folder, &folders) {
        for (size_t i = 0; i < COUNT_OF(guide_names) && !out->overflowed; i++) {
            cleanup_free char *path = xasprintf("%s%s", *folder, guide_names[i]);
            add_guide(out, repository, path, text_max, &seen);
        }
    }
}
