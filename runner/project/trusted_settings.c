#include "runner/project/trusted_settings.h"

struct place {
    const struct repository *repository;
    enum tree tree;
};

static int read_from_tree(const void *context, const char *path, struct buf *out, struct error *err)
{
    const struct place *place = context;
    return repository_read_file(place->repository, place->tree, path, out, err);
}

int tree_settings_apply(struct settings_file *out, struct settings *settings,
                        const struct repository *repository, enum tree tree, struct error *err)
{
    return settings_file_apply(out, settings, read_from_tree, &(struct place){repository, tree},
                               err);
}

int trusted_settings_apply(struct settings *settings, const struct repository *repository,
                           struct error *err)
{
    cleanup_settings_file struct settings_file file;
    return tree_settings_apply(&file, settings, repository, TREE_TRUSTED, err);
}
