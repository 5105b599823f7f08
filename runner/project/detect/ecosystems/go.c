/* Go. Each module is a part. */
#include "runner/project/detect/jailed/ecosystem.h"

#define VERSION "(1\\.\\d+(?:\\.\\d+)?)"

/* All modules' files, because a `replace` may point to any of them. */
static void add_module_files(struct install_setting *step)
{
    texts_merge(&step->files, texts_split("go.mod go.sum go.work go.work.sum"));
}

/* A module uses another's folder through a `replace`, or by its name if go.work lists both. */
static void add_dependencies(struct draft *draft, const char *module)
{
    draft_add_needs(draft, match_all(module, "=>[ \\t]*\"?(\\.[^\\s\"]*)"));
    struct folder work = folder_nearest(draft->folder, "go.work");
    each_text (used, match_all(folder_read(work, "go.work"),
                               "(?m)^(?:use)?[ \\t(]*\"?([.\\w][^\\s\")]*)\"?[ \\t)]*(?://.*)?$"))
        if (text_equal(folder_path(work, used), draft->folder.dir))
            draft->scope = formatted("%s/go.work", work.dir);
    if (!draft->scope)
        return;
    draft->package = match_first(module, "(?m)^module[ \\t]+\"?([^\\s\"]+)");
    /* Within a workspace, go.mod need not list the other modules that are imported. */
    texts_merge(draft->dependencies, match_all(module, "([^\\s\"]+)\"?[ \\t]+v\\d"));
    each_text (path, folder_search(draft->folder, "**/*.go",
                                   "(?m)^(?:import)?[ \\t]+(?:[\\w.]+ )?\"([^\\s\"]+)\""))
        for (; path; path = match_first(path, "^(.+)/"))
            texts_add(draft->dependencies, path);
}

static void detect_go(struct draft *draft)
{
    struct folder folder = draft->folder;
    struct project_part *part = &draft->part;
    const char *module = folder_read(folder, "go.mod");
    const char *least = match_first(module, "(?m)^go[ \\t]+" VERSION);
    part->ecosystem = xstrdup("Go");
    part->skips_nested = true;
    add_dependencies(draft, module);
    draft_want_tool(draft, "go", nearest_match(folder, ".go-version", "^(?:go)?" VERSION));
    draft_want_tool(draft, "go", match_first(pinned_version(folder, "go golang"), "^" VERSION));
    draft_want_tool(draft, "go", least ? formatted(">=%s", least) : TOOL_ANY_VERSION);
    strings_add(&part->env, "GOTOOLCHAIN=local");

    /* Go runs no code to download. The fixed module is for a change that adds the first
     * dependency, or one that the checksum database must confirm. */
    script_add(&part->download.run, "export GOTOOLCHAIN=local");
    script_add(
        &part->download.run,
        "(cd \"$(mktemp -d)\" && timeout 300 go mod download golang.org/x/sync@v0.1.0) || true");
    add_module_files(&part->download);
    if (match_first(module, "(?m)^require\\b") && !folder_has(folder, "vendor/modules.txt")) {
        script_add(&part->download.run, "go mod download");
        script_add(&part->install.run, "go mod download");
        add_module_files(&part->install);
    }
    /* Compiling these is most of the time that a small module's first test takes. */
    script_add(&part->install.run, "(cd / && go build testing/...)");

    if (folder_has(folder, "**/*_test.go"))
        draft_add_check(draft, "go test", "go test -v -vet=off ./...", NULL);
    script_add(&part->one_test, "go test ./PACKAGE -run '^NAME$'");
}

const struct ecosystem go_ecosystem = {
    .manifests = "go.mod", .languages = "go c h", .detect = detect_go};
