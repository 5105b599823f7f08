/* Maven and Gradle. Both build their modules from the top. */
#include "runner/project/detect/jailed/ecosystem.h"
#include "runner/project/detect/paths.h"

EMBED_TEXT(java_functions, "runner/project/detect/ecosystems/java.sh");

#define MAVEN "quick_jvm mvn -B -ntp"
#define GRADLE "quick_jvm gradle --no-daemon --build-cache --console=plain"
#define GRADLE_SCRIPTS "build.gradle* settings.gradle* */build.gradle* gradle/libs.versions.toml"
#define TOOLCHAIN "(?:JavaLanguageVersion\\.of|jvmToolchain)\\("
/* A block with those inside it. */
#define BRACES "(\\{(?:[^{}]++|(?-1))*+\\})"

/* A larger build is tested whole, which leaves room for the repository's other parts. */
enum { MODULES_MAX = DETECTED_PARTS_MAX / 2 };

/* From names such as 1.8, temurin-21.0.2+13, graalvm-22.3.1+java17 and 22.3.r17-grl. */
static const char *major_of(const char *name)
{
    return text_or(match_first(name, "(?:java|\\.r)(\\d+)"),
                   match_first(name, "^(?:[a-z][a-z\\d]*-)*(?:1\\.)?(\\d+)"));
}

static void want_pinned_java(struct draft *draft)
{
    struct folder folder = draft->folder;
    draft_want_tool(draft, "java", major_of(nearest_match(folder, ".java-version", "^\\S+")));
    draft_want_tool(draft, "java", major_of(pinned_version(folder, "java")));
    draft_want_tool(draft, "java",
                    major_of(nearest_match(folder, ".sdkmanrc", "(?m)^java *= *(\\S+)")));
}

/* A release with long-term support that can compile for the language level, which may be NULL. */
static void want_java_for(struct draft *draft, const char *language_level)
{
    int64_t level = 0;
    if (!language_level || !text_to_integer(&level, language_level, 1, 99))
        level = 17;
    draft_want_tool(draft, "java",
                    level <= 7    ? "8"
                    : level <= 17 ? "17"
                    : level <= 21 ? "21"
                                  : formatted(">=%d", (int)level));
}

static const json_t *pom_of(struct folder folder)
{
    return folder_parse(folder, "pom.xml", FORMAT_XML);
}

/* The folders of the modules, from the repository's root. There are none if a profile or a property
 * hides which need which, or one could not be a part, and then the whole build is tested. */
static struct strings *list_modules(struct folder root)
{
    struct strings *modules = texts_new();
    strings_add(modules, root.dir);
    for (size_t i = 0; i < modules->count; i++) {
        struct folder folder = {root.files, modules->items[i]};
        const json_t *pom = pom_of(folder);
        const struct strings *names =
            doc_texts(pom, "project/artifactId project/dependencies/*/artifactId");
        if (!json_is_object(pom) || doc_has(pom, "project/profiles/profile/modules") ||
            texts_matching(names, "\\$")->count || !path_is_in(folder.dir, root.dir) ||
            (i > 0 && !path_may_hold_part(folder.dir)))
            return texts_new();
        each_text (module, doc_texts(pom, "project/modules/module"))
            texts_add(modules, folder_path(folder, module));
    }
    return modules;
}

static void detect_maven_module(struct draft *draft)
{
    if (!draft->workspace->part.members_option ||
        !strings_contain(draft->workspace->notes, draft->folder.dir))
        return;
    const json_t *pom = pom_of(draft->folder);
    draft->part.ecosystem = xstrdup("Maven");
    draft->package = doc_text(pom, "project/artifactId");
    texts_merge(draft->dependencies,
                doc_texts(pom,
                          "project/parent/artifactId project/dependencies/*/artifactId "
                          "project/dependencyManagement/**/artifactId project/build/**/artifactId "
                          "project/profiles/**/artifactId"));
}

static struct strings *plugins_with_dependencies(struct folder root)
{
    struct strings *plugins = texts_new();
    each_text (file, folder_find(root, "**/pom.xml"))
        each_node (plugin, pom_of(folder_of(root, file)), "project/**/plugins/plugin")
            if (doc_has(plugin, "dependencies"))
                texts_add(plugins, formatted("%s:%s",
                                             text_or(doc_text(plugin, "groupId"),
                                                     "org.apache.maven.plugins"),
                                             text_or(doc_text(plugin, "artifactId"), "")));
    return texts_matching(plugins, "^\\w[\\w.-]*:[\\w.-]+\\z");
}

static void detect_maven(struct draft *draft)
{
    struct project_part *part = &draft->part;
    const json_t *pom = pom_of(draft->folder);
    part->ecosystem = xstrdup("Maven");
    part->tests_members = true;
    const struct strings *levels = doc_texts(
        pom, "**/maven.compiler.release **/maven.compiler.source **/maven.compiler.target "
             "**/java.version **/jdk.version **/release **/source");
    want_pinned_java(draft);
    want_java_for(draft, texts_first(texts_matching(levels, "^(?:1\\.)?(\\d+)\\z")));
    draft_want_tool(draft, "maven", "3");

    /* A pom's plugins and extensions are code, so Maven gets no pom here. */
    draft_start_download(draft,
                         doc_texts(pom, "**/repositories/*/url **/pluginRepositories/*/url"));
    script_add(&part->download.run,
               MAVEN " -q org.apache.maven.plugins:maven-clean-plugin:3.2.0:help");
    script_add(&part->install.run, "enter_copy .\nfetch_for_maven%s",
               shell_words("", plugins_with_dependencies(draft->folder)));
    step_add_files(&part->install, draft->folder, "**/pom.xml .mvn");
    script_add(&part->build, "fetch_test_runner\n" MAVEN " -q test-compile");
    draft_add_check(draft, "mvn test", MAVEN " --fail-at-end test",
                    "**/target/surefire-reports/TEST-*.xml");
    script_add(&part->one_test, "mvn -o -B -q test -Dtest='CLASS#METHOD'");
}

/* The wrapper is not used: it would download Gradle itself, from hosts that no dependency is on. */
static void want_gradle(struct draft *draft)
{
    struct folder folder = draft->folder;
    const char *gradle = text_or(nearest_match(folder, "gradle/wrapper/gradle-wrapper.properties",
                                               "gradle-([5-9]|\\d\\d)\\.[\\w.-]+\\.zip"),
                                 "8");
    draft_want_tool(draft, "java",
                    folder_match(folder, GRADLE_SCRIPTS, TOOLCHAIN "(1[7-9]|[2-9]\\d)\\)"));
    /* A build needs its very toolchain, but Gradle 9 and later cannot run on these. */
    if (match_first(gradle, "^[5-8]$"))
        draft_want_tool(draft, "java", folder_match(folder, GRADLE_SCRIPTS, TOOLCHAIN "(8|11)\\)"));
    want_pinned_java(draft);
    draft_want_tool(draft, "java", match_first(gradle, "^[56]$") ? "11" : NULL);
    want_java_for(
        draft,
        folder_match(folder, GRADLE_SCRIPTS,
                     "(?:JavaVersion\\.VERSION_|Compatibility *= *[\"']?)(1[89]|[2-9]\\d)\\b"));
    draft_want_tool(draft, "gradle", gradle);
}

/* Not those under `publishing`, which is where a build uploads to. */
static struct strings *gradle_repositories(struct folder folder)
{
    struct strings *urls = texts_new();
    each_text (file, folder_find(folder, GRADLE_SCRIPTS)) {
        const char *script =
            match_replace(folder_read(folder, file), "\\bpublishing\\s*" BRACES, "");
        texts_merge(urls,
                    match_all(script, "\\bmaven *\\((?:url *= *)?(?:uri\\()?[\"']([^\"'$]+)"));
        texts_merge(urls,
                    texts_matching(match_all(script, "\\bmaven\\s*" BRACES),
                                   "\\b(?:url|setUrl)[ =(]*(?:(?:uri|URI)\\()?[\"']([^\"'$]+)"));
    }
    return urls;
}

static void detect_gradle(struct draft *draft)
{
    struct project_part *part = &draft->part;
    part->ecosystem = xstrdup("Gradle");
    want_gradle(draft);
    draft_start_download(draft, gradle_repositories(draft->folder));
    if (folder_match(
            draft->folder, GRADLE_SCRIPTS,
            "\\b(?:id|kotlin)\\b.*\\bversion\\b|\\balias\\(|gradlePluginPortal|kotlin-dsl"))
        script_add(&part->download.run, "add_plugin_probe");
    script_add(&part->download.run, "probe_maven_central");
    script_add(&part->install.run, "enter_copy .\nfetch_for_gradle");
    step_add_files(
        &part->install, draft->folder,
        "**/*.gradle **/*.gradle.kts **/gradle.properties gradle buildSrc build-logic "
        "**/*.lockfile versions.lock versions.props version.properties version.txt VERSION");
    /* Android's builds have no such task. */
    if (!folder_match(draft->folder, GRADLE_SCRIPTS, "(?i)android|multiplatform"))
        script_add(&part->build, GRADLE " -q testClasses");
    draft_add_check(draft, "gradle test", GRADLE " --continue test",
                    "**/build/test-results/*/TEST-*.xml");
    script_add(&part->one_test, "gradle --offline --no-daemon test --tests 'CLASS.METHOD'");
}

static void detect_java(struct draft *draft)
{
    if (draft->workspace) {
        detect_maven_module(draft);
        return;
    }
    draft_add_members(draft, "", texts_split("**"));
    if (!folder_has(draft->folder, "pom.xml")) {
        detect_gradle(draft);
        return;
    }
    detect_maven(draft);
    draft->notes = list_modules(draft->folder);
    if (draft->notes->count > 1 && draft->notes->count <= MODULES_MAX)
        draft->part.members_option = xstrdup("--also-make --projects");
}

const struct ecosystem java_ecosystem = {
    .manifests = "pom.xml build.gradle build.gradle.kts settings.gradle settings.gradle.kts",
    .languages = "java kt scala groovy clj",
    .functions = java_functions,
    .detect = detect_java};
