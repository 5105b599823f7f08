/* .NET. A solution is built from the top, so its projects are no parts of their own. */
#include "runner/project/detect/jailed/ecosystem.h"

EMBED_TEXT(dotnet_functions, "runner/project/detect/ecosystems/dotnet.sh");

#define PROJECTS "**/*.csproj **/*.fsproj **/*.vbproj"
#define NUGET_SETTINGS "NuGet.Config NuGet.config nuget.config"
#define TEST_PACKAGE "(?i)^(?:Microsoft\\.NET\\.Test\\.Sdk|xunit|NUnit|MSTest)\\b"
/* Leave no server behind, and ask for no advisories. */
#define OPTIONS "--disable-build-servers -p:NuGetAudit=false"

struct projects {
    int64_t newest; /* the highest major version of .NET that one targets */
    bool have_tests;
    bool have_several_targets;
};

static struct projects read_projects(struct folder folder)
{
    struct projects projects = {0};
    each_text (file, folder_find(folder, PROJECTS " **/Directory.Build.*")) {
        const json_t *project = folder_parse(folder, file, FORMAT_XML);
        const struct strings *targets =
            doc_texts(project, "**/TargetFramework **/TargetFrameworks");
        int64_t major = 0;
        each_text (version, match_all(texts_join(targets, ";"), "\\bnet(\\d+)\\.\\d"))
            if (text_to_integer(&major, version, 5, 99))
                projects.newest = LARGER(projects.newest, major);
        bool is_test =
            texts_matching(doc_texts(project, "**/PackageReference/@Include Project/@Sdk"),
                           TEST_PACKAGE)
                ->count;
        projects.have_tests |= is_test;
        projects.have_several_targets |= is_test && match_first(texts_join(targets, " "), ";");
    }
    return projects;
}

static void detect_dotnet(struct draft *draft)
{
    struct folder folder = draft->folder;
    struct project_part *part = &draft->part;
    /* A solution may be one of C++ projects. */
    if (draft->workspace || !folder_has(folder, PROJECTS) ||
        (folder_has(folder, "**/*.vcxproj") && !read_projects(folder).have_tests))
        return;
    part->ecosystem = xstrdup(".NET");
    draft_add_members(draft, "", texts_split("*"));
    const char *file = texts_first(folder_find(folder, draft->ecosystem->manifests));
    const char *target = shell_word(formatted("./%s", file));
    struct projects projects = read_projects(folder);
    each_text (
        reference,
        doc_texts(text_ends_with(file, "proj") ? folder_parse(folder, file, FORMAT_XML) : NULL,
                  "**/ProjectReference/@Include"))
        texts_add(&part->needs, folder_of(folder, match_replace(reference, "\\\\", "/")).dir);

    /* A newer SDK builds for older versions, whose tests then run on its own runtime. */
    struct folder global = folder_nearest(folder, "global.json");
    const char *sdk = doc_text(folder_parse(global, "global.json", FORMAT_JSONC), "sdk/version");
    draft_want_tool(draft, "dotnet", match_first(sdk, "^([89]|[1-9]\\d)\\."));
    draft_want_tool(draft, "dotnet", formatted("%d", (int)LARGER(projects.newest, 8)));
    texts_merge(&part->env,
                texts_split("DOTNET_ROLL_FORWARD=Major DOTNET_NOLOGO=1 "
                            "DOTNET_CLI_TELEMETRY_OPTOUT=1 NUGET_CERT_REVOCATION_MODE=offline"));

    struct folder nuget = folder_nearest(folder, NUGET_SETTINGS);
    const json_t *sources =
        folder_parse(nuget, texts_first(folder_find(nuget, NUGET_SETTINGS)), FORMAT_XML);
    draft_start_download(draft, doc_texts(sources, "configuration/packageSources/add/@value"));
    script_add(&part->download.run, "probe_nuget");

    const char *allow =
        formatted("allow_installed_sdk %s",
                  shell_word(formatted("%s/%s/global.json", folder_up(folder), global.dir)));
    /* What a restore without the sources cannot do is left to `build`. */
    script_add(&part->install.run, "enter_copy %s\n%s\ndotnet restore %s " OPTIONS " || true",
               folder_up(folder), allow, target);
    texts_merge(&part->install.files,
                texts_split("*.sln *.slnx *.csproj *.fsproj *.vbproj *.props *.targets global.json "
                            "packages.lock.json " NUGET_SETTINGS));
    if (sdk)
        script_add(&part->setup, "%s", allow);
    script_add(&part->build, "dotnet build %s " OPTIONS, target);

    /* Of several targets, those of .NET Framework cannot run here, and the rest repeat the names.
     */
    const char *framework = projects.have_several_targets && projects.newest
                                ? formatted(" --framework net%d.0", (int)projects.newest)
                                : "";
    if (projects.have_tests)
        draft_add_check(draft, "dotnet test",
                        formatted("trx=$(mktemp -d) && trap 'trx_to_junit \"$trx\"' EXIT\n"
                                  "dotnet test %s%s --no-restore --disable-build-servers "
                                  "--logger trx --results-directory \"$trx\"",
                                  target, framework),
                        JUNIT_FILE);
    script_add(&part->one_test, "dotnet test PROJECT --no-restore --filter NAME");
}

const struct ecosystem dotnet_ecosystem = {.manifests = "*.sln *.slnx *.csproj *.fsproj *.vbproj",
                                           .languages = "cs fs vb razor cshtml",
                                           .functions = dotnet_functions,
                                           .detect = detect_dotnet};
