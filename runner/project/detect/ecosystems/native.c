/* CMake, Meson, Autotools and Make. They have no package manager, and their files are programs, of
 * which only a few words are looked for. The build files of subfolders belong to the one above. */
#include "runner/project/detect/jailed/ecosystem.h"

#define JOBS "-j\"$(nproc)\""
#define MAKEFILES "GNUmakefile makefile Makefile"
#define SOURCES "**/*.c **/*.cc **/*.cpp"

/* The Makefile's text, or that of the one to which it forwards every target. */
static const char *read_makefile(struct folder folder)
{
    const char *text = folder_read(folder, texts_first(folder_find(folder, MAKEFILES)));
    const char *inner =
        match_first(text, "(?m)^(?:\\.DEFAULT|%) *:.*\\n\\t.*?(?:\\bcd|MAKE.* -C) +([\\w./-]+)");
    const char *more = inner ? folder_read(folder, formatted("%s/Makefile", inner)) : NULL;
    return more ? formatted("%s\n%s", text, more) : text;
}

static const char *make_target(const char *makefile)
{
    return text_or(match_first(makefile, "(?m)^(test) *:(?!=)"),
                   match_first(makefile, "(?m)^(check|tests) *:(?!=)"));
}

static void detect_cmake(struct draft *draft, bool has_tests)
{
    struct project_part *part = &draft->part;
    const char *lists = folder_read(draft->folder, "CMakeLists.txt");
    const char *least = match_first(lists, "(?i)cmake_minimum_required *\\( *VERSION "
                                           "+(3\\.3[2-9][\\d.]*?|[4-9][\\d.]*?)(?:\\.\\.\\.|[ )])");
    part->ecosystem = xstrdup("CMake");
    draft_want_tool(draft, "cmake", least ? formatted(">=%s", least) : NULL);
    draft_want_tool(draft, "cmake", TOOL_ANY_VERSION);
    struct strings *options = texts_new();
    each_text (
        name,
        match_all(lists,
                  "(?i)\\b(?:option *\\(|if *\\((?:[^()]* AND)?(?!\\s*TEST\\s))\\s*((?:[a-z0-9]+_)?"
                  "(?:(?:BUILD|ENABLE|WITH)_(?:[a-z0-9]+_)?)?(?:UNIT_?)?TEST(?:S|ING)?)[\\s)]"))
        if (!match_first(name, "(?i)FUZZ|PERF|BENCH|CUDA|SLOW|INTEGRATION|DISABLE|SKIP|(?:^|_)NO_"))
            texts_add(options, formatted("-D%s=ON", name));
    script_add(&part->setup,
               "cmake -S . -B _build -DCMAKE_POLICY_VERSION_MINIMUM=3.5 --no-warn-unused-cli%s%s",
               options->count ? " " : "", texts_join(options, " "));
    script_add(&part->build, "cmake --build _build " JOBS);
    /* It builds again, so that code which does not compile fails the check. */
    if (has_tests)
        draft_add_check(draft, "ctest",
                        "cmake --build _build " JOBS "\n"
                        "ctest --test-dir _build --output-on-failure --no-tests=error",
                        NULL);
    script_add(&part->one_test,
               "cmake --build _build && ctest --test-dir _build --output-on-failure -R NAME");
}

static const char *meson_options(struct folder folder, const char *type, const char *value)
{
    const struct strings *names = folder_search(
        folder, "meson.options meson_options.txt",
        formatted("option\\s*\\(\\s*'((?:build[_-]|enable[_-])?tests?)'\\s*,\\s*type\\s*:\\s*'%s'",
                  type));
    return match_replace(texts_join(names, "\n"), "(.+)\\n?", formatted(" -D$1=%s", value));
}

static void detect_meson(struct draft *draft, bool has_tests)
{
    struct project_part *part = &draft->part;
    part->ecosystem = xstrdup("Meson");
    draft_want_tool(draft, "meson", TOOL_ANY_VERSION);
    draft_want_tool(draft, "ninja", TOOL_ANY_VERSION);
    script_add(&part->setup, "meson setup _build%s%s",
               meson_options(draft->folder, "boolean", "true"),
               meson_options(draft->folder, "feature", "enabled"));
    script_add(&part->build, "meson compile -C _build");
    if (has_tests)
        draft_add_check(draft, "meson test",
                        "meson test -C _build --print-errorlogs --timeout-multiplier 10", NULL);
    script_add(&part->one_test, "meson test -C _build --print-errorlogs NAME");
}

static void detect_autotools(struct draft *draft, bool has_tests)
{
    struct folder folder = draft->folder;
    struct project_part *part = &draft->part;
    const char *generator = texts_first(folder_find(folder, "autogen.sh bootstrap.sh bootstrap"));
    const char *target = folder_match(folder, "Makefile.in", "(?m)^(check|test) *:");
    part->ecosystem = xstrdup("Autotools");
    if (!folder_has(folder, "configure"))
        script_add(&part->setup, "%s",
                   generator ? formatted("NOCONFIGURE=1 bash ./%s", generator)
                             : "autoreconf --install");
    script_add(&part->setup, "[ -e config.status ] || ./configure");
    script_add(&part->build, "make " JOBS);
    if (has_tests) {
        draft_add_check(draft, "make check", "make -k check VERBOSE=1", NULL);
        script_add(&part->one_test, "make -C FOLDER check TESTS=NAME VERBOSE=1");
    } else if (target) {
        draft_add_check(draft, "make check", formatted("make -k %s", target), NULL);
    }
}

static void detect_make(struct draft *draft, const char *makefile)
{
    struct folder folder = draft->folder;
    const char *target = make_target(makefile);
    bool has_sources = folder_has(folder, SOURCES);
    /* Above other ecosystems, a Makefile mostly holds shortcuts for their commands. */
    if (!has_sources &&
        (!target || folder_has(folder, "*/go.mod */package.json */Cargo.toml */pyproject.toml")))
        return;
    draft->part.ecosystem = xstrdup("Make");
    if (folder_has(folder, "configure"))
        script_add(&draft->part.setup, "./configure");
    /* The first target may be the tests, which are the check's to run. If it is `all`, it is not
     * named, as a change may rename it. */
    const char *first = match_first(makefile, "(?m)^(\\w[^\\n:=]*:(?![:=]).*)");
    bool builds_all =
        match_first(first, "^all *:|: *all *$") && !match_first(first, "^(?:test|check|install)");
    if (has_sources && match_first(makefile, "(?m)^all *:(?!.*\\b(?:test|check))"))
        script_add(&draft->part.build, "make " JOBS "%s", builds_all ? "" : " all");
    if (target)
        draft_add_check(draft, formatted("make %s", target), formatted("make -k %s", target), NULL);
}

static struct project_part *other_tested_part(const struct draft *draft)
{
    list_each (part, &draft->earlier->parts)
        if (part->checks.count && text_equal(text_or(part->dir, ""), draft->folder.dir))
            return part;
    return NULL;
}

/* Where a project has several, the first of them that has tests is taken. */
static void detect_native(struct draft *draft)
{
    struct folder folder = draft->folder;
    if (draft->workspace)
        return;
    draft_add_members(draft, "", texts_split("*"));
    struct project_part *other = other_tested_part(draft);
    const char *makefile = read_makefile(folder);
    bool cmake_tests = folder_match(folder, "CMakeLists.txt */CMakeLists.txt cmake/*.cmake",
                                    "(?i)\\benable_testing *\\(|\\binclude *\\( *CTest");
    bool meson_tests =
        folder_match(folder, "meson.build */meson.build test*/*/meson.build", "\\btest\\s*\\(");
    bool automake_tests =
        folder_match(folder, "Makefile.am */Makefile.am", "(?m)^(?:TESTS\\b|check-local)");
    bool later_tests = automake_tests || make_target(makefile) || other;
    if (folder_match(folder, "CMakeLists.txt", "(?i)\\bproject *\\(") &&
        (cmake_tests || !(meson_tests || later_tests)))
        detect_cmake(draft, cmake_tests);
    else if (folder_match(folder, "meson.build", "\\bproject\\s*\\(") &&
             (meson_tests || !later_tests))
        detect_meson(draft, meson_tests);
    else if (folder_has(folder, "configure.ac"))
        detect_autotools(draft, automake_tests);
    else if (makefile && !other)
        detect_make(draft, makefile);
    /* Tests in another language are then those of the program that is built here. */
    if (other && other->languages && draft->part.build && !draft->part.checks.count)
        replace_text(&other->languages, xasprintf("%s " C_LANGUAGES, other->languages));
}

const struct ecosystem native_ecosystem = {.manifests =
                                               "CMakeLists.txt meson.build configure.ac " MAKEFILES,
                                           .is_last = true,
                                           .detect = detect_native};
