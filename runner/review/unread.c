#include "runner/review/unread.h"

#include "base/text.h"
#include "runner/common/paths.h"
#include "runner/common/pattern.h"

#include <git2/types.h>
#include <string.h>

/* How far before a placeholder for encoded data its `data:` URL may start. */
enum { DATA_URL_START_MAX = 100 };

static bool has_inert_name(const char *path)
{
    static const char media[] = "(?i)\\.(?:png|apng|jpe?g|gif|webp|avif|heic|bmp|tiff?|ico|icns|"
                                "psd|xcf|woff2?|ttf|otf|eot|mp3|ogg|wav|flac|m4a|mp4|mov|webm|"
                                "pdf|docx|xlsx|pptx|od[tsp]|mo|(?:js|css)\\.map)$";
    /* Go takes the versions of its vendored modules from this file. */
    return pattern_occurs(media, path) ||
           (path_is_prose(path) && !text_ends_with(path, "vendor/modules.txt"));
}

/* Whether the file starts as something that a kernel or a runtime loads, or cannot be read. */
static bool may_be_program(const struct repository *repository, const char *path)
{
    static const char *const signatures[] = {"\177ELF", "MZ", "#!", "\xcf\xfa\xed\xfe",
                                             "\xca\xfe\xba\xbe"};
    cleanup_buf struct buf start = {.max = 4};
    struct error ignored;
    if (repository_read_start(repository, TREE_DIFF_HEAD, path, &start, &ignored) < 0)
        return true;
    for (size_t i = 0; i < COUNT_OF(signatures); i++)
        if (text_starts_with(buf_text(&start), signatures[i]))
            return true;
    return false;
}

bool unread_is_inert(const struct repository *repository, const struct changed_file *file)
{
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        const struct file_version *version = &file->version[side];
        /* Pictures that were committed from Windows are often executable already. */
        bool is_plain =
            version->mode == GIT_FILEMODE_BLOB || (version->mode == GIT_FILEMODE_BLOB_EXECUTABLE &&
                                                   version->mode == file->version[SIDE_BASE].mode);
        if (version->path && !(is_plain && has_inert_name(version->path)))
            return false;
    }
    const char *path = file->version[SIDE_HEAD].path;
    return !path || !may_be_program(repository, path);
}

/* Whether an added line has a placeholder for anything but an embedded picture or font. */
static bool adds_encoded_code(const char *patch)
{
    text_each_line (line, patch) {
        if (*line.start != '+')
            continue;
        cleanup_free char *added = xstrndup(line.start, line.length);
        for (const char *at = added; (at = strstr(at, SHORTENED_MARK)); at++) {
            size_t length = SMALLER((size_t)(at - added), DATA_URL_START_MAX);
            cleanup_free char *before = xstrndup(at - length, length);
            if (!strstr(before, "data:image/") && !strstr(before, "data:font/"))
                return true;
        }
    }
    return false;
}

/* Whether the patch stands for content that it does not show. */
static bool patch_leaves_out_content(const struct changed_file *file)
{
    const struct file_version *head = &file->version[SIDE_HEAD];
    if (text_equal(head->blob.hex, file->version[SIDE_BASE].blob.hex))
        return false;
    return (head->mode == GIT_FILEMODE_COMMIT && !file->is_inside_listed) ||
           head->facts.flags & CONTENT_LFS_POINTER ||
           (head->facts.flags & CONTENT_SHORTENED && adds_encoded_code(file->patch));
}

enum unread unread_of(const struct repository *repository, const struct changed_file *file,
                      const char *reason)
{
    if (text_equal(reason, LEFT_OUT_IGNORED))
        return UNREAD_INERT;
    bool is_shown = !reason || text_equal(reason, LEFT_OUT_UNCHANGED);
    if (is_shown && !patch_leaves_out_content(file))
        return UNREAD_NOTHING;
    /* The other reasons make the review partial, and their files are not looked at further. */
    if (!is_shown && !text_equal(reason, LEFT_OUT_GENERATED) &&
        !text_equal(reason, LEFT_OUT_BINARY))
        return UNREAD_UNKNOWN;
    return unread_is_inert(repository, file) ? UNREAD_INERT : UNREAD_CODE;
}
