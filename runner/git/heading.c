#include "runner/git/heading.h"

#include "base/log.h"
#include "base/text.h"
#include "runner/git/internal.h"

#include <git2/types.h>

#define HEADING_MAX (32 * KIB)

static const struct {
    enum content_flag flag;
    const char *text;
} flag_notes[] = {
    {CONTENT_ESCAPED, "\\xNN stands for one byte: an invalid one, NUL, or as \\x5C a backslash"},
    {CONTENT_NOTEBOOK, "a notebook: only its cells' source is shown, and other lines are empty"},
    {CONTENT_SHORTENED, "long encoded data is shortened"},
};

static const char *mode_name(uint32_t mode, bool is_fetched)
{
    return mode == GIT_FILEMODE_LINK     ? "symbolic link"
           : mode == GIT_FILEMODE_COMMIT ? is_fetched ? "submodule" : "submodule, not fetched"
           : mode == GIT_FILEMODE_BLOB_EXECUTABLE ? "executable"
                                                  : "plain file";
}

static char *encoding_name(const struct content_facts *facts)
{
    if (facts->flags & CONTENT_BINARY)
        return xstrdup("binary");
    return xasprintf("%s%s", facts->flags & CONTENT_CONVERTED ? facts->encoding : "UTF-8",
                     facts->flags & CONTENT_BOM ? " with a byte order mark" : "");
}

bool heading_shows_recoding(const struct changed_file *file)
{
    cleanup_free char *now = encoding_name(&file->version[SIDE_HEAD].facts);
    cleanup_free char *before = encoding_name(&file->version[SIDE_BASE].facts);
    return file->version[SIDE_HEAD].path && file->version[SIDE_BASE].path &&
           !text_equal(now, before);
}

char *heading_make(const struct changed_file *file, const struct repository *repository)
{
    const struct file_version *now = &file->version[SIDE_HEAD];
    const struct file_version *before = &file->version[SIDE_BASE];
    bool on_both = now->path && before->path;
    struct buf line = {.max = HEADING_MAX};
    log_escape(&line, file->path, strlen(file->path));
    if (!on_both) {
        buf_add_text(&line, now->path ? " (new)" : " (deleted)");
    } else if (strcmp(now->path, before->path) != 0) {
        buf_add_text(&line, " (renamed from ");
        log_escape(&line, before->path, strlen(before->path));
        buf_add_char(&line, ')');
    }
    const struct submodule *submodule = repository_submodule(repository, now->path);
    bool is_fetched = submodule && *submodule->commit[TREE_DIFF_HEAD].hex;
    if (on_both && now->mode != before->mode)
        buf_printf(&line, " (was %s, now %s)", mode_name(before->mode, true),
                   mode_name(now->mode, is_fetched));
    else if (now->path && now->mode != GIT_FILEMODE_BLOB)
        buf_printf(&line, " (%s)", mode_name(now->mode, is_fetched));

    cleanup_free char *encoding = encoding_name(&now->facts);
    cleanup_free char *old_encoding = encoding_name(&before->facts);
    if (heading_shows_recoding(file))
        buf_printf(&line, " (was %s, now %s)", old_encoding, encoding);
    else if (!text_equal(encoding, "UTF-8"))
        buf_printf(&line, " (%s)", encoding);
    for (size_t i = 0; i < COUNT_OF(flag_notes); i++)
        if ((now->facts.flags | before->facts.flags) & flag_notes[i].flag)
            buf_printf(&line, " (%s)", flag_notes[i].text);
    if (now->facts.flags & CONTENT_LFS_POINTER)
        buf_add_text(&line, repository->lfs_folder
                                ? " (Git LFS pointer; the checkout has the content)"
                                : " (Git LFS pointer, content not fetched)");
    return buf_take(&line);
}
