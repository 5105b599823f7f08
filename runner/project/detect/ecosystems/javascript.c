/* npm, pnpm, Yarn and Bun. */
#include "runner/project/detect/jailed/ecosystem.h"

#include <ctype.h>
#include <string.h>

EMBED_TEXT(javascript_functions, "runner/project/detect/ecosystems/javascript.sh");

#define LOCK_FILES "package-lock.json pnpm-lock.yaml yarn.lock bun.lock bun.lockb"
#define DEPENDENCY_TABLES "dependencies devDependencies optionalDependencies peerDependencies"
#define TEST_SOURCES "test.*[jt]s test/**/*.*[jt]s tests/**/*.*[jt]s **/*.test.*[jt]s"
#define LONG_TERM_RELEASES "22|24|26"
#define INSTALL_GLOBALLY "npm install --global --prefix /usr/local --no-audit --no-fund"

/* A command that lints, which would fail the check, or stop it, for no test's fault. */
#define LINT_COMMAND                                                                               \
    "(?:^|&&) *(?:(?:npm|pnpm|yarn|bun|npx) (?:run(?:-script)? |exec )?(?:-s |--silent )?)?"       \
    "(?:[\\w:-]*lint[\\w:-]*|xo|standard|semistandard|prettier[\\w:-]*|biome|jshint|jscs|tsd|"     \
    "knip|(?:test:|check:)?(?:format|fmt|style|size)[\\w:-]*|audit|echo|exit)(?= |$|&)"            \
    "[^&;|]*+(?=&&|$)"

struct manager {
    const char *name;
    const char *program;
    const char *run_tool;   /* runs a dependency's program */
    const char *in_members; /* runs a script in each member that has it */
    const char *files;      /* what its install reads */
};

static const struct manager npm = {"npm", "npm", "npx", "npm run --workspaces --if-present",
                                   "package-lock.json npm-shrinkwrap.json"};
static const struct manager pnpm = {"pnpm", "pnpm", "npx", "pnpm --recursive --if-present run",
                                    "pnpm-lock.yaml pnpm-workspace.yaml .pnpmfile.*"};
static const struct manager classic_yarn = {"Yarn", "yarn", "yarn",
                                            "npm run --workspaces --if-present",
                                            "yarn.lock .yarnrc .yarnrc.yml .yarn"};
static const struct manager modern_yarn = {"Yarn", "yarn", "yarn",
                                           "yarn workspaces foreach --all --topological run",
                                           "yarn.lock .yarnrc .yarnrc.yml .yarn"};
static const struct manager bun = {"Bun", "bun", "bunx", "bun run --if-present --filter '*'",
                                   "bun.lock bun.lockb bunfig.toml"};

static const json_t *package_of(struct folder folder)
{
    return folder_parse(folder, "package.json", FORMAT_JSON);
}

static const char *manager_field(struct folder folder)
{
    return doc_text(package_of(folder), "packageManager");
}

/* The lock file of Yarn 2 and later, which is YAML; or NULL. */
static const json_t *modern_yarn_lock(struct folder folder)
{
    return folder_match(folder, "yarn.lock", "(?m)^__metadata:")
               ? folder_parse(folder, "yarn.lock", FORMAT_YAML)
               : NULL;
}

static const struct manager *manager_of(struct folder folder)
{
    const char *field = text_or(manager_field(folder), "");
    if (text_starts_with(field, "bun@"))
        return &bun;
    if (text_starts_with(field, "pnpm@") ||
        folder_has(folder, "pnpm-lock.yaml pnpm-workspace.yaml"))
        return &pnpm;
    if (text_starts_with(field, "yarn@") || folder_has(folder, "yarn.lock"))
        return match_first(field, "^yarn@[2-9]") || modern_yarn_lock(folder) ? &modern_yarn
                                                                             : &classic_yarn;
    bool has_bun_lock = folder_has(folder, "bun.lock bun.lockb");
    return has_bun_lock && !folder_has(folder, "package-lock.json") ? &bun : &npm;
}

/* Versions */

/* From npm's ranges to conda's, in which a bare number means all that start with it. */
static const char *conda_range(const char *range)
{
    static const char *const steps[][2] = {
        {"\\bv(?=\\d)|\\.[xX*]\\b|\\.\\*", ""},
        {"([\\d.]+) +- +([\\d.]+)", ">=$1 <=$2"},
        {"(?<=[<>=^~]) +|^ +| +$", ""},
        {"(?<![<>])=", ""},
        {"\\^(\\d+)([\\d.]*)", "$1 >=$1$2"},
        {"~(\\d+(?:\\.\\d+)?)([\\d.]*)", "$1 >=$1$2"},
        {"<=(\\d+)(?![\\d.])", "<=$1.999"},
        {" *\\|\\| *", "|"},
        {" +", ","},
    };
    return match_rewrite(range, steps, COUNT_OF(steps));
}

/* A version as nvm takes it. The names of the releases with long-term support go by the alphabet,
 * from Argon for 4. */
static const char *nvm_version(const char *text)
{
    const char *name = match_first(text, "(?i)^lts[/-]([a-z])");
    if (name)
        return formatted("%d", 4 + 2 * (tolower(*name) - 'a'));
    return match_first(text, "(?i)^(?:lts(?:/.*)?|node|stable|latest)$") ? LONG_TERM_RELEASES
                                                                         : conda_range(text);
}

/* The versions that a job of a workflow sets up, which may be those of its matrix. */
static const char *node_of_job(const json_t *job)
{
    const char *version = doc_text(job, "steps/with/node-version");
    const char *key = match_first(version, "^\\$\\{\\{ *matrix\\.([\\w-]+) *\\}\\}$");
    const char *all =
        key ? texts_join(doc_texts(job, formatted("strategy/matrix/%s", key)), " ") : version;
    return texts_join(texts_merge(texts_new(), match_all(all, "(?<!\\S)(1[89]|[2-9]\\d)\\b")), "|");
}

/* `engines` is about the project's users. Its development tools often need more. */
static void want_node_of_workflows(struct draft *draft)
{
    struct folder root = {draft->folder.files, ""};
    const char *fallback = NULL;
    each_text (file, folder_find(root, ".github/workflows/*.yml .github/workflows/*.yaml")) {
        if (!folder_match(root, file, "node-version") ||
            match_first(file, "release|publish|deploy"))
            continue;
        each_node (job, folder_parse(root, file, FORMAT_YAML), "jobs/*") {
            const char *versions = node_of_job(job);
            if (texts_matching(doc_texts(job, "steps/run"), "\\b(?:test|jest|vitest|mocha)")->count)
                draft_want_tool(draft, "node", versions);
            fallback = text_or(fallback, match_first(versions, "^(?:2[2-9]|[3-9]\\d)$"));
        }
    }
    draft_want_tool(draft, "node", fallback);
}

static const char *engine_range(const json_t *package, const char *name)
{
    each_node (runtime, package, "devEngines/runtime")
        if (text_equal(doc_text(runtime, "name"), name) && doc_text(runtime, "version"))
            return conda_range(doc_text(runtime, "version"));
    return conda_range(doc_text(package, formatted("engines/%s", name)));
}

static void want_tools(struct draft *draft, const struct manager *manager)
{
    struct folder folder = draft->folder;
    const json_t *package = package_of(folder);
    const char *field = manager_field(folder);
    draft_want_tool(
        draft, "node",
        nvm_version(nearest_match(folder, ".nvmrc .node-version", "(?m)^[ \\t]*([^\\s#]+)")));
    draft_want_tool(draft, "node", nvm_version(pinned_version(folder, "node nodejs")));
    draft_want_tool(draft, "node", doc_text(package, "volta/node"));
    want_node_of_workflows(draft);
    if (match_first(field, "^pnpm@(?:1[1-9]|[2-9]\\d)\\."))
        draft_want_tool(draft, "node", LONG_TERM_RELEASES);
    draft_want_tool(draft, "node", engine_range(package, "node"));
    draft_want_tool(draft, "node", TOOL_ANY_VERSION);
    if (manager != &bun && !match_first(doc_text(package, "scripts/test"), "^bun "))
        return;
    draft_want_tool(draft, "bun", nearest_match(folder, ".bun-version", "^v?(\\d[\\d.]*)"));
    draft_want_tool(draft, "bun", pinned_version(folder, "bun"));
    draft_want_tool(draft, "bun", match_first(field, "^bun@(\\d[\\d.]*)"));
    draft_want_tool(draft, "bun", TOOL_ANY_VERSION);
}

/* Installing */

static struct strings *locked_urls(struct folder folder)
{
    struct strings *urls = texts_new();
    each_text (file, folder_find(folder, "package-lock.json npm-shrinkwrap.json"))
        strings_add_all(urls, doc_texts(folder_parse(folder, file, FORMAT_JSON), "**/resolved"));
    strings_add_all(urls, doc_texts(folder_parse(folder, "pnpm-lock.yaml", FORMAT_YAML),
                                    "packages/*/resolution/tarball packages/*/resolution/repo"));
    /* The lock file of Yarn 1 has a format of its own. */
    strings_add_all(urls,
                    match_all(folder_read(folder, "yarn.lock"), "(?m)^  resolved \"?([^\\s\"]++)"));
    struct strings *resolutions = doc_texts(modern_yarn_lock(folder), "*/resolution");
    strings_add_all(resolutions,
                    doc_texts(folder_parse(folder, "bun.lock", FORMAT_JSONC), "packages/*"));
    strings_add_all(urls, texts_matching(resolutions, "(?:^|@)((?:git\\+)?https?://.*)"));
    strings_add_all(
        urls, doc_texts(folder_parse(folder, ".yarnrc.yml", FORMAT_YAML), "**/npmRegistryServer"));
    strings_add_all(urls, doc_texts(folder_parse(folder, "bunfig.toml", FORMAT_TOML),
                                    "install/registry install/scopes/* install/**/url"));
    strings_add_all(urls, folder_search(folder, ".yarnrc",
                                        "(?m)^\"?(?:@[\\w.-]+:)?registry\"? +\"?([^\\s\"$]++)"));
    return urls;
}

/* Nothing is installed here, as even with --ignore-scripts a dependency from git gets built. Nor is
 * any file of the project present: .npmrc can name programs, so only its registries are copied. */
static void add_download(struct draft *draft, const struct manager *manager)
{
    char **script = &draft->part.download.run;
    draft_start_download(draft, locked_urls(draft->folder));
    if (manager != &npm && manager != &bun)
        script_add(script, "fetch_package --fetch-retries=0 ms || true");
    const struct strings *registries =
        folder_search(draft->folder, ".npmrc",
                      "(?m)^ *((?:@[\\w.-]+:)?registry *= *[\"']?https?://[^\\s$]++) *$");
    if (registries->count)
        script_add(script, "printf '%%s\\n'%s >.npmrc", shell_words("", registries));
    const struct strings *own_scopes = texts_matching(registries, "^@[\\w.-]+");
    struct strings *fetched = texts_new();
    const char *ordinary = NULL;
    each_text (name,
               texts_matching(doc_keys(package_of(draft->folder), "dependencies devDependencies"),
                              "^(?:@[\\w.-]+/)?\\w[\\w.-]{0,200}\\z")) {
        const char *scope = match_first(name, "^[^/]+");
        if (!strings_contain(own_scopes, scope))
            ordinary = text_or(ordinary, name);
        else if (!strings_contain(fetched, scope))
            script_add(script, "fetch_package --fetch-retries=0 %s@latest || true", name);
        texts_add(fetched, scope);
    }
    script_add(script, "%sfetch_package --fetch-retries=0 --loglevel=error ms",
               ordinary ? formatted("fetch_package %s@latest || ", ordinary) : "");
}

/* npm installs pnpm and Yarn, because it has every version of them. */
static const char *manager_package(struct folder folder, const struct manager *manager)
{
    const char *named = match_first(manager_field(folder),
                                    "^(?:pnpm@|yarn@(?=[4-9]))(\\d+\\.\\d+\\.\\d+(?:-[\\w.]+)?)");
    if (manager == &pnpm) {
        const char *lock =
            doc_text(folder_parse(folder, "pnpm-lock.yaml", FORMAT_YAML), "lockfileVersion");
        const char *suitable = match_first(lock, "^5") ? "7" : match_first(lock, "^6") ? "8" : "10";
        return formatted("pnpm@%s", text_or(named, suitable));
    }
    /* Yarn 1 hands over to a release that the repository holds. */
    if (manager == &classic_yarn || folder_has(folder, ".yarn/releases/*"))
        return "yarn@1";
    bool is_older =
        match_first(doc_text(modern_yarn_lock(folder), "__metadata/version"), "^[4-6]$");
    return formatted("@yarnpkg/cli-dist@%s", text_or(named, is_older ? "3" : "4"));
}

/* Yarn's own default registry is another host than npm's, which is the one that was learned. */
static void add_install_command(char **script, struct folder folder, const struct manager *manager)
{
    if (manager != &npm && manager != &bun)
        script_add(script, INSTALL_GLOBALLY " %s", manager_package(folder, manager));
    script_add(script, "use_own_headers\nhide_scripts");
    if (manager == &pnpm) {
        script_add(script, "pnpm install --no-frozen-lockfile --reporter=append-only");
    } else if (manager == &modern_yarn) {
        if (!doc_has(folder_parse(folder, ".yarnrc.yml", FORMAT_YAML), "npmRegistryServer"))
            script_add(script,
                       "yarn config set --home npmRegistryServer \"$(npm config get registry)\"");
        script_add(script, "yarn install --no-immutable");
    } else if (manager == &classic_yarn) {
        if (!folder_match(folder, ".yarnrc", "(?m)^\"?registry"))
            script_add(script, "echo \"registry \\\"$(npm config get registry)\\\"\" >>~/.yarnrc");
        script_add(script, "yarn install --non-interactive --no-progress --ignore-engines "
                           "--pure-lockfile --network-timeout 600000");
    } else if (manager == &bun) {
        script_add(script, "bun install --no-save --no-progress");
    } else if (folder_has(folder, npm.files)) {
        script_add(script, "npm_ci_or_install");
    } else {
        script_add(script, "npm install --no-audit --no-fund --no-package-lock");
    }
}

static void add_install(struct draft *draft, const struct manager *manager)
{
    struct folder folder = draft->folder;
    struct project_part *part = &draft->part;
    const json_t *package = package_of(folder);
    if (manager != &npm || draft->members->count || doc_keys(package, DEPENDENCY_TABLES)->count)
        add_install_command(&part->install.run, folder, manager);
    step_add_files(&part->install, folder, "package.json .npmrc patches **/*.tgz");
    step_add_files(&part->install, folder, manager->files);
    struct folder root = {folder.files, ""};
    each_text (dir, texts_merge(texts_matching(draft->members, "^/(.*)"), &part->needs))
        step_add_file(&part->install, root, formatted("./%s/package.json", dir));

    /* The scripts that were hidden from the install. */
    each_text (hook, texts_split("install postinstall prepare"))
        if (doc_text(package, formatted("scripts/%s", hook)))
            script_add(&part->setup, "%s run %s", manager->program, hook);
    struct strings *hooks = texts_new();
    each_text (file, draft_member_files(draft, "package.json"))
        texts_merge(hooks, doc_keys(folder_parse(folder, file, FORMAT_JSON), "scripts"));
    each_text (hook, texts_split("postinstall prepare"))
        if (strings_contain(hooks, hook))
            script_add(&part->setup, "%s %s", manager->in_members, hook);
}

/* Building */

/* Whether the package's users would import a file that is not in the repository. */
static bool entry_is_built(struct folder folder)
{
    each_text (entry, doc_texts(package_of(folder), "main module bin bin/* exports/**")) {
        const char *file = match_first(entry, "^(?:\\./)?([\\w.@-]+/[\\w./@-]*)");
        if (file && !folder_has(folder, formatted("%s* %s*/*", file, file)))
            return true;
    }
    return false;
}

static bool tests_need_build(struct folder folder)
{
    const json_t *package = package_of(folder);
    const char *name = text_or(match_first(doc_text(package, "name"), "^[\\w@./-]{1,214}\\z"), ".");
    const char *import = formatted("(?:from |require\\()[\"'](?:\\.{1,2}/?|(?:\\.{1,2}/)+"
                                   "(?:dist|build|lib|out)\\b[^\"']*|\\Q%s\\E)[\"']",
                                   name);
    return folder_match(folder, TEST_SOURCES, import) ||
           texts_matching(doc_texts(package, "scripts/pretest scripts/test"),
                          "\\b(?:dist|build|out)/")
               ->count;
}

/* A production build is slow and may want secrets, so it runs only where something uses it. */
static void add_build(struct draft *draft, const struct manager *manager)
{
    struct folder folder = draft->folder;
    struct project_part *part = &draft->part;
    if (draft->members->count)
        part->members_build = xasprintf("%s build", manager->in_members);
    if (!doc_text(package_of(folder), "scripts/build"))
        return;
    bool is_used = draft->workspace && entry_is_built(folder);
    part->is_prerequisite |= is_used;
    each_text (file, draft_member_files(draft, "package.json")) {
        struct folder member = folder_of(folder, file);
        is_used |= !doc_text(package_of(member), "scripts/build") && entry_is_built(member);
    }
    if (is_used || tests_need_build(folder))
        script_add(&part->build, "%s run build", manager->program);
}

/* Testing */

static const char *without_linters(const char *script)
{
    static const char *const steps[][2] = {
        {LINT_COMMAND, ""},
        {"^ *&& *| +$", ""},
        {" *&& *", " && "},
        {"\\bvitest (?:dev|watch)\\b", "vitest run"},
        {" (?:--watch(?:All)?|--bail|--fail-fast)(?:[= ](?:true|\\d+))?(?= |$)", ""},
    };
    return match_rewrite(script, steps, COUNT_OF(steps));
}

/* The options that make the script's last command name the tests that pass, or NULL. */
static const char *naming_options(const char *script)
{
    static const char *const tools[][2] = {
        {"jest|jest\\.js|react-scripts test", "--verbose"},
        {"vitest", "--reporter=verbose"},
        {"_?mocha", "--reporter=spec"},
        {"ava", "--tap"},
        {"bun test", "--reporter=junit --reporter-outfile=" JUNIT_FILE},
    };
    for (size_t i = 0; i < COUNT_OF(tools); i++)
        if (match_first(script,
                        formatted("(?:^|[ /])(?:%s)(?: (?!.*(?:-- |--$|--verbose))[^&|;<>#]*)?$",
                                  tools[i][0])))
            return tools[i][1];
    return NULL;
}

static const char *test_tool(struct folder folder)
{
    return texts_first(texts_matching(doc_keys(package_of(folder), "dependencies devDependencies"),
                                      "^(?:jest|vitest|mocha|ava)\\z"));
}

/* The command for a `test` script that held more than these tests. */
static const char *run_tests_only(struct folder folder, const struct manager *manager,
                                  const char *tests)
{
    const char *options = naming_options(tests);
    const char *shell =
        manager == &modern_yarn
            ? "yarn exec"
            : formatted("PATH=\"$PWD/node_modules/.bin:$PWD/%s/node_modules/.bin:$PATH\" sh -c",
                        folder_up(folder));
    return formatted("%s %s", shell,
                     shell_word(options ? formatted("%s %s", tests, options) : tests));
}

/* Gives the command or NULL, and in `*script` what it ends up running, if options can follow. */
static const char *test_command(const char **script, const struct draft *draft,
                                const struct manager *manager)
{
    struct folder folder = draft->folder;
    const json_t *package = package_of(folder);
    const char *test = doc_text(package, "scripts/test");
    if (test && !strstr(test, "no test specified")) {
        const char *all = texts_join(doc_texts(package, "scripts/pretest scripts/test"), " && ");
        const char *tests = without_linters(all);
        *script = text_equal(tests, all) && !doc_has(package, "scripts/posttest") ? test : NULL;
        if (*script && *test)
            return manager == &npm ? "npm test" : formatted("%s run test", manager->program);
        if (*tests)
            return run_tests_only(folder, manager, tests);
    }
    const char *other =
        texts_first(texts_matching(doc_keys(package, "scripts"),
                                   "^(?:test[:-](?:unit|only|node|ci)|tests-only|unit|tests)\\z"));
    *script = other ? doc_text(package, formatted("scripts/%s", other)) : test_tool(folder);
    if (other)
        return formatted("%s run %s", manager->program, other);
    if (draft->members->count)
        return NULL;
    if (*script)
        return formatted("%s %s", manager->run_tool, *script);
    if (folder_match(folder, TEST_SOURCES, "node:test"))
        return "node --test";
    return *script =
               manager == &bun && folder_has(folder, "**/*.test.* **/*.spec.*") ? "bun test" : NULL;
}

static void add_check(struct draft *draft, const struct manager *manager)
{
    struct project_part *part = &draft->part;
    const char *script = NULL;
    const char *command = test_command(&script, draft, manager);
    const char *options = naming_options(script);
    bool uses_bun =
        strstr(formatted("%s %s", text_or(script, ""), text_or(command, "")), "bun test");
    if (command)
        draft_add_check(draft, formatted("%s test", manager->program), command,
                        uses_bun ? JUNIT_FILE : NULL);
    if (command && options)
        part->naming_options =
            xasprintf("%s%s", text_starts_with(command, "npm ") ? "-- " : "", options);
    part->tests_members =
        draft->members->count &&
        match_first(
            doc_text(package_of(draft->folder), "scripts/test"),
            "^(?!.*(?:--filter|--scope|--since|--include|--exclude|affected))(?=.*\\btest\\b)"
            ".*(?:\\b(?:turbo|lerna|run-many|workspaces)\\b|pnpm .*?(?:-r|--recursive)\\b)");

    const char *tool = text_or(test_tool(draft->folder), "");
    if (*tool)
        script_add(&part->one_test, "%s %s%s FILE %s NAME", manager->run_tool, tool,
                   text_equal(tool, "vitest") ? " run" : "",
                   text_equal(tool, "mocha") ? "-g"
                   : text_equal(tool, "ava") ? "-m"
                                             : "-t");
    else
        script_add(&part->one_test, "%s", uses_bun ? "bun test FILE -t NAME" : "node --test FILE");
}

static void detect_javascript(struct draft *draft)
{
    struct folder folder = draft->folder;
    struct project_part *part = &draft->part;
    const json_t *package = package_of(folder);
    if (folder_has(folder, LOCK_FILES))
        draft->workspace = NULL;
    /* Such a manifest only says how its folder's files are loaded, unless a workspace lists it. */
    if (!doc_has(package, "scripts/* dependencies/* devDependencies/* workspaces") &&
        !folder_has(folder, "pnpm-workspace.yaml") &&
        !(draft->workspace && draft_has_member(draft->workspace, folder.dir, true)))
        return;
    const struct manager *manager =
        manager_of(draft->workspace ? draft->workspace->folder : folder);
    part->ecosystem = xstrdup(manager->name);
    draft->package = doc_text(package, "name");
    texts_merge(draft->dependencies, doc_keys(package, DEPENDENCY_TABLES));
    each_node (table, package, DEPENDENCY_TABLES) {
        const struct strings *ranges = doc_texts(table, "*");
        texts_merge(draft->dependencies, texts_matching(ranges, "^(?:workspace|npm):(.+)@"));
        draft_add_needs(
            draft, texts_matching(ranges, "^(?:file:|link:|portal:|(?:workspace:)?(?=\\.))(.+)"));
    }
    if (!draft->workspace) {
        draft_add_members(draft, "", doc_texts(package, "workspaces workspaces/packages"));
        draft_add_members(
            draft, "",
            doc_texts(folder_parse(folder, "pnpm-workspace.yaml", FORMAT_YAML), "packages"));
        part->is_prerequisite = true;
        want_tools(draft, manager);
        add_download(draft, manager);
        add_install(draft, manager);
        texts_merge(&part->env, texts_split("CI=true HUSKY=0"));
    }
    add_build(draft, manager);
    add_check(draft, manager);
}

const struct ecosystem javascript_ecosystem = {
    .manifests = "package.json pnpm-workspace.yaml",
    .languages = "js jsx mjs cjs ts tsx mts cts vue svelte astro coffee",
    .functions = javascript_functions,
    .detect = detect_javascript};
