/* Tries each ecosystem on each folder, from the top down. */
#include "runner/project/detect/jailed/rules.h"

#include "runner/project/detect/jailed/ecosystem.h"
#include "runner/project/detect/paths.h"
#include "runner/project/detect/protocol.h"

#include <stdlib.h>
#include <string.h>

enum { FOLDERS_MAX = 50000 };

/* A manifest in or below a folder of such a name is a part only if a workspace lists it. */
#define MEMBERS_ONLY_FOLDER                                                                        \
    "(?i)(?:^|/)(?:external|extern|deps|subprojects|templates?|tests?|testing|test[_-][^/]*|"      \
    "specs?|build)(?:/|$)"

/* The Makefile defines ECOSYSTEMS from the names of the files in ecosystems/. */
#define ECOSYSTEM(name) extern const struct ecosystem name##_ecosystem;
ECOSYSTEMS
#undef ECOSYSTEM
#define ECOSYSTEM(name) &name##_ecosystem,
static const struct ecosystem *const ecosystems[] = {ECOSYSTEMS};

struct detector {
    struct detection *out;
    struct tree_files files;
    struct draft *drafts; /* one for each of the parts in `out`, which own what they hold */
};

/* The sorted folders that may be parts. */
static struct strings *list_folders(const struct tree_files *files)
{
    struct strings *folders = texts_split("");
    const char *previous = "";
    list_each (path, &files->paths) {
        for (const char *slash = *path; (slash = strchr(slash, '/')); slash++) {
            size_t length = (size_t)(slash - *path);
            if (strncmp(previous, *path, length + 1) == 0)
                continue;
            cleanup_free char *dir = xstrndup(*path, length);
            if (!path_may_hold_part(dir))
                break;
            strings_add(folders, dir);
        }
        previous = *path;
    }
    list_sort(folders, text_compare_at);
    return folders;
}

/* The nearest workspace of this ecosystem that lists `dir` as a member, or NULL. */
static const struct draft *workspace_of(const struct detector *detector,
                                        const struct ecosystem *ecosystem, const char *dir,
                                        bool exactly)
{
    for (size_t i = detector->out->parts.count; i-- > 0;) {
        const struct draft *draft = &detector->drafts[i];
        if (draft->ecosystem == ecosystem && !draft->workspace &&
            path_is_in(dir, draft->folder.dir) && draft_has_member(draft, dir, exactly))
            return draft;
    }
    return NULL;
}

static void finish_step(struct install_setting *step, const struct draft *draft)
{
    script_add_functions(&step->run, draft->ecosystem);
    step->dir = step->run ? xstrdup(draft->part.dir) : NULL;
}

static void finish_part(struct draft *draft)
{
    struct project_part *part = &draft->part;
    part->dir = *draft->folder.dir ? xstrdup(draft->folder.dir) : NULL;
    finish_step(&part->download, draft);
    finish_step(&part->install, draft);
    script_add_functions(&part->setup, draft->ecosystem);
    script_add_functions(&part->build, draft->ecosystem);
    list_each (check, &part->checks) {
        check->dir = xstrdup(part->dir);
        script_add_functions(&check->run, draft->ecosystem);
    }
    if (!draft->scope)
        draft->scope = (draft->workspace ? draft->workspace : draft)->folder.dir;
}

static void try_ecosystem(struct detector *detector, const struct ecosystem *ecosystem,
                          struct folder folder)
{
    if (!folder_has(folder, ecosystem->manifests))
        return;
    bool members_only = match_first(folder.dir, MEMBERS_ONLY_FOLDER);
    struct draft draft = {.folder = folder,
                          .workspace = workspace_of(detector, ecosystem, folder.dir, members_only),
                          .members = texts_new(),
                          .dependencies = texts_new(),
                          .ecosystem = ecosystem,
                          .earlier = detector->out};
    if (members_only && !draft.workspace)
        return;
    draft.part.languages = xstrdup(ecosystem->languages);
    ecosystem->detect(&draft);
    bool is_part = draft.part.ecosystem && (draft.workspace || !members_only);
    bool fits = detector->out->parts.count < DETECTED_PARTS_MAX;
    detector->out->is_partial |= is_part && !fits;
    if (!is_part || !fits) {
        project_part_free(&draft.part);
        return;
    }
    finish_part(&draft);
    draft.part.workspace = draft.workspace ? draft.workspace - detector->drafts : NO_VALUE;
    detector->drafts[detector->out->parts.count] = draft;
    *list_add(&detector->out->parts) = draft.part;
}

static void resolve_names(const struct detector *detector)
{
    size_t count = detector->out->parts.count;
    for (size_t i = 0; i < count; i++) {
        const struct draft *user = &detector->drafts[i];
        for (const struct draft *used = detector->drafts; used < detector->drafts + count; used++)
            if (used != user && used->ecosystem == user->ecosystem && used->package &&
                text_equal(used->scope, user->scope) &&
                strings_contain(user->dependencies, used->package))
                texts_add(&detector->out->parts.items[i].needs, used->folder.dir);
    }
}

/* Features install tools on top of the image, which may have none without them. */
static const char *devcontainer_image(struct folder root)
{
    const char *file =
        texts_first(folder_find(root, ".devcontainer/devcontainer.json .devcontainer.json"));
    const json_t *container = folder_parse(root, file, FORMAT_JSONC);
    return doc_has(container, "features/*")
               ? NULL
               : match_first(doc_text(container, "image"), IMAGE_PATTERN);
}

void rules_apply(struct detection *out, const struct detect_tree *tree)
{
    *out = (struct detection){0};
    struct deadline deadline = deadline_in(DETECT_MS);
    cleanup_free struct draft *drafts = xcalloc(DETECTED_PARTS_MAX, sizeof *drafts);
    struct detector detector = {.out = out, .drafts = drafts};
    tree_files_open(&detector.files, tree, &out->unreadable);
    out->image = xstrdup(devcontainer_image((struct folder){&detector.files, ""}));

    const struct strings *folders = list_folders(&detector.files);
    for (size_t i = 0; i < folders->count && !out->is_partial; i++) {
        for (int last = 0; last < 2; last++)
            for (size_t j = 0; j < COUNT_OF(ecosystems); j++)
                if (ecosystems[j]->is_last == last)
                    try_ecosystem(&detector, ecosystems[j],
                                  (struct folder){&detector.files, folders->items[i]});
        out->is_partial |= i == FOLDERS_MAX || deadline_passed(deadline);
    }
    resolve_names(&detector);
    free(detector.files.paths.items);
    values_free();
}
