/* Cargo. */
#include "runner/project/detect/jailed/ecosystem.h"

EMBED_TEXT(rust_functions, "runner/project/detect/ecosystems/rust.sh");

#define VERSION "(1\\.\\d+(?:\\.\\d+)?)"
#define DEPENDENCY_TABLES                                                                          \
    "dependencies dev-dependencies build-dependencies target/*/dependencies "                      \
    "target/*/dev-dependencies target/*/build-dependencies"

static const json_t *manifest_of(const struct draft *draft)
{
    return folder_parse(draft->folder, "Cargo.toml", FORMAT_TOML);
}

static void add_dependencies(struct draft *draft, const json_t *manifest)
{
    const json_t *inherited = json_at(draft->workspace ? manifest_of(draft->workspace) : manifest,
                                      "workspace.dependencies");
    draft->package = doc_text(manifest, "package/name");
    each_node (table, manifest, DEPENDENCY_TABLES) {
        draft_add_needs(draft, doc_texts(table, "*/path"));
        texts_merge(draft->dependencies, doc_texts(table, "*/package"));
        each_text (name, doc_keys(table, ""))
            texts_add(draft->dependencies,
                      text_or(doc_text(json_object_get(inherited, name), "package"), name));
    }
}

static void want_rust(struct draft *draft, const json_t *manifest)
{
    struct folder folder = folder_nearest(draft->folder, "rust-toolchain.toml rust-toolchain");
    const char *file = texts_first(folder_find(folder, "rust-toolchain.toml rust-toolchain"));
    /* The file's older form is a bare channel. */
    const char *channel = folder_read(folder, file);
    if (match_first(channel, "\\[toolchain"))
        channel = doc_text(folder_parse(folder, file, FORMAT_TOML), "toolchain/channel");
    const char *least = doc_text(manifest, "package/rust-version workspace/package/rust-version");
    draft_want_tool(draft, "rust", match_first(channel, "^" VERSION));
    draft_want_tool(draft, "rust", match_first(pinned_version(draft->folder, "rust"), "^" VERSION));
    draft_want_tool(draft, "rust", least ? formatted(">=%s", least) : NULL);
    draft_want_tool(draft, "rust", TOOL_ANY_VERSION);
}

static void add_fetch(struct install_setting *step, struct folder folder, const char *command)
{
    script_add(&step->run, "enter_copy %s\nstub_targets\n%s", folder_up(folder), command);
    texts_merge(&step->files,
                texts_split("Cargo.toml Cargo.lock **/.cargo/config **/.cargo/config.toml"));
}

/* A run with no test vouches for nothing, so a member that has none is only built. */
static bool may_have_tests(struct folder folder)
{
    return folder_has(folder, "tests/**/*.rs") ||
           folder_find(folder, "**/*.rs")->count > SEARCHED_MAX ||
           folder_match(folder, "**/*.rs", "#!?\\[[^\\]]*(?:test|include_str)|```");
}

static void detect_rust(struct draft *draft)
{
    struct project_part *part = &draft->part;
    const json_t *manifest = manifest_of(draft);
    bool is_workspace = doc_has(manifest, "workspace");
    if (is_workspace)
        draft->workspace = NULL;
    part->ecosystem = xstrdup("Cargo");
    part->skips_nested = true;
    part->tests_members = is_workspace;
    add_dependencies(draft, manifest);
    if (!is_workspace)
        script_add(&part->build, "cargo test --no-run");
    if (!draft->workspace || may_have_tests(draft->folder))
        draft_add_check(
            draft, "cargo test",
            formatted("cargo test %s--no-fail-fast", is_workspace ? "--workspace " : ""), NULL);
    script_add(&part->one_test, "cargo test NAME");
    if (draft->workspace)
        return;

    /* Cargo refuses a package below a workspace that is neither a member nor excluded. */
    if (is_workspace) {
        draft_add_members(draft, "", texts_split("*"));
        draft_add_members(draft, "!", doc_texts(manifest, "workspace/exclude"));
        draft_add_members(draft, "", doc_texts(manifest, "workspace/members"));
    }
    want_rust(draft, manifest);
    add_fetch(&part->download, draft->folder, "fetch_crates_safely");
    add_fetch(&part->install, draft->folder,
              "cargo fetch --target \"$(rustc -vV | sed -n 's/^host. //p')\"");
    /* With a stale lock file or none, the build would ask the index, which may be refused. */
    script_add(&part->setup, "cargo tree --offline >/dev/null 2>&1 || true");
    /* Debug information is a good part of the time to compile. */
    texts_merge(&part->env, texts_split("CARGO_PROFILE_DEV_DEBUG=0 CARGO_PROFILE_TEST_DEBUG=0"));
}

const struct ecosystem rust_ecosystem = {.manifests = "Cargo.toml",
                                         .languages = "rs c h",
                                         .functions = rust_functions,
                                         .detect = detect_rust};
