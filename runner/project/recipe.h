/* A recipe: settings that a model wrote because the detected plan did not get the tests to pass. It
 * is kept with the baseline, and laid between detection and the written settings (plan_make.c).
 * runner/recipe/ tries and judges new ones. */
#pragma once

#include "runner/config/settings.h"
#include "runner/git/repository.h"
#include "runner/report/environment.h"

#define RECIPE_MAX (16 * KIB)

/* What is kept for a repository. All zeros means that no model has been asked. */
struct recipe {
    char *text; /* YAML; NULL if none was found */
    struct recipe_trial trial;
    /* From recipe_check_key to the extensions of the source files in which that check noticed a
     * break. */
    json_t *languages;
    int64_t searches; /* how often a model has been asked */
    int64_t searched; /* when it last was, in seconds since 1970 */
    /* The rest is set only if that search did not get the tests to pass. */
    char *inputs;       /* the digests of what the last few searches were given, as words */
    bool was_cut_short; /* so a search with more time may do better */
    int64_t tolerated;  /* this many tests fail whatever the recipe */
};

extern const struct record_type recipe_type;

/* Fills a zeroed `out`, which stays so if nothing usable is kept. */
void recipe_load(struct recipe *out, const struct repository *repository,
                 const struct settings *settings);
void recipe_save(const struct recipe *recipe, const struct repository *repository,
                 const struct settings *settings);
/* Gives the caller the lock of whoever pays for this repository's recipe. */
MUST_CHECK int recipe_lock(int *out, const struct repository *repository,
                           const struct settings *settings, struct deadline deadline,
                           struct error *err);
void recipe_free(struct recipe *recipe);
#define cleanup_recipe CLEANUP(recipe_free)

/* Reads a recipe into a zeroed `out`, which the caller frees also after an error. Any key but the
 * seven of a recipe is an error. */
MUST_CHECK int recipe_read(struct settings *out, const char *text, struct error *err);
/* A new string: the keys of a valid recipe that `written` does not override, as lines to add to a
 * settings file. NULL if there are none. With `installs_all`, the lines prepare every part. */
char *recipe_as_settings(const char *text, const struct settings *written, bool installs_all);
/* A new string that names a check in `languages`. */
NEVER_NULL char *recipe_check_key(const struct check_setting *check);
/* Whether a model's `install` step may see this file. */
bool path_is_manifest(const char *path);
