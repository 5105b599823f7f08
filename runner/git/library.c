#include "runner/git/library.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>

#define OBJECT_CACHE_MAX (16 * MIB)
#define PACK_WINDOW (8 * MIB)
#define PACK_MAPPED_MAX (128 * MIB)

void library_use_users_settings(bool use)
{
    for (int level = GIT_CONFIG_LEVEL_PROGRAMDATA; level <= GIT_CONFIG_LEVEL_GLOBAL; level++)
        git_libgit2_opts(GIT_OPT_SET_SEARCH_PATH, level, use ? NULL : "");
}

static void start_once(void)
{
    static const char *harmless_extensions[] = {"worktreeconfig", "partialclone",
                                                "preciousobjects"};
    git_libgit2_init();
    library_use_users_settings(false);
    /* The check guards against hooks and commands in a stranger's repository, and we run none. */
    git_libgit2_opts(GIT_OPT_SET_OWNER_VALIDATION, 0);
    git_libgit2_opts(GIT_OPT_SET_EXTENSIONS, harmless_extensions, COUNT_OF(harmless_extensions));
    /* A fetch hashes each object as it arrives; hashing it on each read too doubles the time. */
    git_libgit2_opts(GIT_OPT_ENABLE_STRICT_HASH_VERIFICATION, 0);
    git_libgit2_opts(GIT_OPT_SET_CACHE_MAX_SIZE, (ssize_t)OBJECT_CACHE_MAX);
    /* Otherwise a wide folder is parsed again for each file in it. */
    git_libgit2_opts(GIT_OPT_SET_CACHE_OBJECT_LIMIT, GIT_OBJECT_TREE, OBJECT_CACHE_MAX / 2);
    git_libgit2_opts(GIT_OPT_SET_MWINDOW_SIZE, PACK_WINDOW);
    git_libgit2_opts(GIT_OPT_SET_MWINDOW_MAPPED_LIMIT, PACK_MAPPED_MAX);
}

void library_start(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_once);
}

void library_describe(struct error *err)
{
    const git_error *last = git_error_last();
    error_format(err, 0, "%s", last && last->message ? last->message : "libgit2 gave no reason");
    if (!last || last->klass != GIT_ERROR_NOMEMORY)
        error_recode(err, EIO);
}

struct object_id oid_text(const git_oid *oid)
{
    struct object_id text;
    git_oid_tostr(text.hex, sizeof text.hex, oid);
    return text;
}

bool oid_parse(git_oid *out, const char *text)
{
    return text && strlen(text) == OBJECT_ID_LENGTH && git_oid_fromstr(out, text) == 0;
}
