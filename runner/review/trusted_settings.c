#include "runner/review/trusted_settings.h"

#include <errno.h>

int trusted_settings_apply(struct settings *settings, const struct repository *repository, struct error *err)
{
    static const char *const names[] = {".github/glovebox.yml", ".github/glovebox.yaml"};
    const char *applied = NULL;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        cleanup_buf struct buf text = {.max = SETTINGS_FILE_MAX};
        if (repository_read_file(repository, TREE_TRUSTED, names[i], &text, err) < 0) {
            if (err->code == ENOENT)
                continue;
            return -1;
        }
        if (applied)
            return error_set(err, 0, "both %s and %s exist; keep one", applied, names[i]);
        applied = names[i];
        if (settings_apply(settings, applied, buf_text(&text), text.length,
                           SETTINGS_REPOSITORY, err) < 0)
            return -1;
    }
    return 0;
}
