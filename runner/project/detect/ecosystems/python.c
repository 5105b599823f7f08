/* uv, Poetry and pip. Each part has a virtual environment outside the checkout. */
#include "runner/project/detect/jailed/ecosystem.h"

#include <ctype.h>

EMBED_TEXT(python_functions, "runner/project/detect/ecosystems/python.sh");

#define VERSION "(3\\.\\d+(?:\\.\\d+)?)"
#define TESTS "^(?:tests?|testing)\\z"
/* One that names no URL or path. */
#define REQUIREMENT "^[A-Za-z0-9][\\w.-]*+(?:\\[[\\w, -]*\\])? *(?:[<>=!~(;].*)?\\z"
#define URL_REQUIREMENT "^[A-Za-z0-9][\\w.-]*+(?:\\[[\\w, -]*\\])? *@ *(?:git\\+)?https://.*\\z"
#define TEST_FILES "**/test_*.py **/*_test.py **/tests.py test.py tests/*.py"
#define DEPENDENCY_LISTS                                                                           \
    "project/dependencies project/optional-dependencies/* dependency-groups/* "                    \
    "tool/uv/dev-dependencies"
#define PYTHON_LIST "(\\[(?:\"[^\"\\n]*+\"|'[^'\\n]*+'|[^\\]])*+\\])"

struct python {
    struct draft *draft;
    struct folder folder;
    const json_t *project; /* pyproject.toml */
    const char *setup_py;  /* NULL if the file of that name is an ordinary module */
    const char *venv;
    const char *activate;
    bool uses_pytest;
    /* The tests' own dependencies if they are stated apart, and else all for development. */
    struct strings *extras;
    struct strings *groups;
    struct strings *files;
    struct strings *tox_requirements;
};

static const json_t *project_of(struct folder folder)
{
    return folder_parse(folder, "pyproject.toml", FORMAT_TOML);
}

static struct python python_in(struct folder folder)
{
    struct python python = {.folder = folder, .project = project_of(folder)};
    if (folder_match(folder, "setup.py", "\\b(?:setuptools|distutils|skbuild)\\b|(?m)^setup\\("))
        python.setup_py = folder_read(folder, "setup.py");
    return python;
}

/* The lines of a section of an INI file; and those of a value there, without comments. */
static const char *ini_section(struct folder folder, const char *file, const char *section)
{
    return folder_match(folder, file,
                        formatted("(?m)^\\[\\Q%s\\E\\].*+((?:\\n(?!\\[).*+)*+)", section));
}

static struct strings *ini_lines(struct folder folder, const char *file, const char *section,
                                 const char *key)
{
    const char *value = match_first(ini_section(folder, file, section),
                                    formatted("(?m)^%s *=(.*+(?:\\n(?:[ \\t].*+)?$)*+)", key));
    return match_all(value, "(?m)^[ \\t]*([^\\s#].*?)(?: +#.*)?$");
}

/* The strings of the list that setup.py gives after `before`, or in the variable named there. */
static struct strings *setup_py_list(const struct python *python, const char *before)
{
    const char *list = match_first(python->setup_py, formatted("%s *" PYTHON_LIST, before));
    const char *variable = match_first(python->setup_py, formatted("%s *(\\w+)", before));
    if (!list && variable)
        list = match_first(python->setup_py, formatted("(?m)^ *%s *= *" PYTHON_LIST, variable));
    return match_all(list, "(?|\"([^\"\\n]++)\"|'([^'\\n]++)')|#.*");
}

static const char *normal_name(const char *requirement)
{
    char *name = xstrdup(match_replace(match_first(requirement, "^[\\w.-]+"), "[_.-]+", "-"));
    for (char *at = name; at && *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return keep_text(name);
}

static const char *name_of(const struct python *python)
{
    const char *in_setup =
        text_or(texts_first(ini_lines(python->folder, "setup.cfg", "metadata", "name")),
                match_first(python->setup_py, "\\bname *= *[\"']([\\w.-]+)"));
    return normal_name(text_or(doc_text(python->project, "project/name"), in_setup));
}

static struct strings *all_extras(const struct python *python)
{
    struct strings *extras =
        doc_keys(python->project,
                 "project/optional-dependencies tool/setuptools/dynamic/optional-dependencies");
    texts_merge(extras,
                match_all(match_first(python->setup_py, "extras_require *= *(?:dict)?[{(]([^}]*)"),
                          "([\\w-]+)[\"']? *[:=]"));
    return texts_merge(extras,
                       match_all(ini_section(python->folder, "setup.cfg", "options.extras_require"),
                                 "(?m)^([\\w-]+) *="));
}

static void choose_files(struct python *python, const char *for_tests, bool states_tests,
                         const struct strings *from_tox)
{
    struct folder folder = python->folder;
    struct strings *files = texts_new();
    /* Beside a complete pyproject.toml, requirements.txt tends to hold the developers' tools. */
    if (!states_tests || !doc_has(python->project, "project") ||
        strings_contain(doc_texts(python->project, "project/dynamic"), "dependencies"))
        texts_merge(files, folder_find(folder, "requirements.txt requirements/base.txt"));
    texts_add(files, for_tests);
    list_each (file, from_tox)
        if (!for_tests && folder_read(folder, *file))
            texts_add(files, *file);
    if (!states_tests)
        texts_add(files, texts_first(folder_find(
                             folder, "requirements[-_.]dev*.txt dev[-_]requirements.txt "
                                     "requirements/dev*.txt requirements/local.txt")));
    python->files = texts_matching(files, "^\\w[\\w./-]*\\z");
}

/* `with_files` is false for uv, which installs neither requirement files nor tox's `deps`. */
static void choose_dependencies(struct python *python, bool with_files)
{
    struct folder folder = python->folder;
    const struct strings *extras = all_extras(python);
    const struct strings *groups = doc_keys(python->project, "dependency-groups");
    /* Lines for only some of tox's environments have a colon, and are left out. */
    const struct strings *tox =
        texts_matching(ini_lines(folder, "tox.ini", "testenv", "deps"), "^[^:]*$");
    const struct strings *tox_files =
        texts_matching(tox, "^-r *(?:\\{toxinidir\\}/)?(\\w[\\w./-]*)$");
    const char *tox_extras = texts_join(ini_lines(folder, "tox.ini", "testenv", "extras"), ",");
    const char *for_tests = texts_first(texts_matching(
        folder_find(folder,
                    "requirements[-_.]test*.txt test*[-_]requirements.txt requirements/test*.txt "
                    "tests/requirements.txt test/requirements.txt"),
        "(?i)^(?!.*(?:min|old|lint|doc|typ)).*"));
    python->extras = texts_merge(texts_matching(extras, TESTS),
                                 match_all(tox_extras, "(?:^|,) *(\\w[\\w-]{0,99})(?=,|$)"));
    python->groups = texts_matching(groups, TESTS);
    bool names_tests = python->extras->count || python->groups->count;
    python->tox_requirements = texts_matching(names_tests ? texts_new() : tox, REQUIREMENT);
    bool states_tests =
        names_tests ||
        (with_files && (for_tests || tox_files->count || python->tox_requirements->count));
    if (!states_tests) {
        python->extras = texts_matching(extras, "^(?:dev|develop|development)\\z");
        python->groups = texts_matching(groups, "^dev\\z");
    }
    choose_files(python, for_tests, states_tests, tox_files);
}

/* The chosen requirement files and those that they include, as paths from the root. */
static struct strings *included_files(const struct python *python)
{
    struct folder root = {python->folder.files, ""};
    struct strings *paths = texts_new();
    list_each (file, python->files)
        texts_add(paths, folder_path(python->folder, *file));
    for (size_t i = 0; i < paths->count; i++)
        each_text (other, match_all(folder_read(root, paths->items[i]),
                                    "(?m)^(?:-[rc] *|--(?:requirement|constraint)[ =]+)([^\\s#]+)"))
            texts_add(paths, folder_path(folder_of(root, paths->items[i]), other));
    return paths;
}

static struct strings *in_requirement_files(const struct python *python, const char *pattern)
{
    struct strings *found = texts_new();
    each_text (path, included_files(python))
        texts_merge(found, match_all(folder_read((struct folder){python->folder.files, ""}, path),
                                     pattern));
    return found;
}

static const char *index_options(const struct python *python)
{
    struct strings *options = texts_new();
    each_text (
        option,
        in_requirement_files(
            python, "(?m)^((?:-i|--index-url|--extra-index-url|--trusted-host)[ =][^\\s$]++)"))
        texts_add(options,
                  match_replace(match_replace(option, "^-i[ =]", "--index-url="), " ", "="));
    return shell_words("", options);
}

/* The requirements in these files, which are given from the project's folder. */
static struct strings *lines_of(const struct python *python, const struct strings *files)
{
    struct strings *lines = texts_new();
    list_each (file, files)
        texts_merge(lines, match_all(folder_read(python->folder, *file),
                                     "(?m)^([A-Za-z0-9].*?)(?: +(?:#|--).*| *\\\\)?$"));
    return lines;
}

/* A list of setup.cfg, which may instead name files. */
static struct strings *setup_cfg_list(const struct python *python, const char *section,
                                      const char *key)
{
    struct strings *lines = ini_lines(python->folder, "setup.cfg", section, key);
    const char *files = texts_first(texts_matching(lines, "^file:(.*)"));
    return files ? lines_of(python, match_all(files, "[^\\s,]+")) : lines;
}

static struct strings *extra_requirements(const struct python *python, const char *extra)
{
    const json_t *project = python->project;
    struct strings *all = doc_texts(project, formatted("project/optional-dependencies/%s", extra));
    if (!match_first(extra, "^[\\w-]+\\z"))
        return all;
    texts_merge(
        all, setup_py_list(python, formatted("(?si)extras?_requires?.*?\\b%s[\"']? *[:=]", extra)));
    texts_merge(all, setup_cfg_list(python, "options.extras_require", extra));
    return texts_merge(
        all, lines_of(python,
                      doc_texts(project,
                                formatted("tool/setuptools/dynamic/optional-dependencies/%s/file",
                                          extra))));
}

static struct strings *own_requirements(const struct python *python)
{
    struct strings *all = doc_texts(python->project, "project/dependencies");
    struct strings *files =
        doc_texts(python->project, "tool/setuptools/dynamic/dependencies/file "
                                   "tool/hatch/metadata/hooks/requirements_txt/files");
    const struct strings *listed = setup_py_list(python, "install_requires *=");
    /* A setup.py that computes the list has most likely read it from a file that it names. */
    const char *named = match_first(
        python->setup_py,
        "[\"'](?![\\w./-]*(?:dev|test|doc|lint))([\\w./-]*req[\\w./-]*\\.(?:txt|in))[\"']");
    bool is_installed =
        python->files && texts_matching(python->files, "^requirements(?:/base)?\\.txt")->count;
    if (!listed->count && !is_installed && match_first(python->setup_py, "install_requires"))
        texts_add(files, named);
    texts_merge(all, lines_of(python, files));
    texts_merge(all, listed);
    return texts_merge(all, setup_cfg_list(python, "options", "install_requires"));
}

/* All that the project and its tests state. `setup` has the installer read the real files, but in a
 * private repository's change it cannot download one that is missed here. */
static struct strings *stated_requirements(const struct python *python)
{
    struct strings *all = own_requirements(python);
    list_each (extra, python->extras)
        texts_merge(all, extra_requirements(python, *extra));
    struct strings *groups = texts_merge(texts_new(), python->groups);
    for (size_t i = 0; i < groups->count; i++) {
        const json_t *group =
            json_object_get(json_at(python->project, "dependency-groups"), groups->items[i]);
        texts_merge(all, doc_texts(group, ""));
        texts_merge(groups, doc_texts(group, "include-group"));
    }
    texts_merge(all, setup_py_list(python, "tests_require *="));
    texts_merge(all, python->tox_requirements);
    texts_add(all, python->uses_pytest ? "pytest" : NULL);
    struct strings *others = texts_new();
    for (size_t i = 0; i < all->count; i++) {
        const char *requirement = all->items[i];
        if (!text_equal(normal_name(requirement), name_of(python)))
            texts_add(others, requirement);
        else
            each_text (extra, match_all(match_first(requirement, "\\[(.*?)\\]"), "[\\w-]+"))
                texts_merge(all, extra_requirements(python, extra));
    }
    return others;
}

static struct strings *requirements(const struct python *python)
{
    return texts_matching(stated_requirements(python), REQUIREMENT);
}

/* Adds a line with `command` for what the project's backend needs to build it. */
static void add_build_fetch(struct strings *lines, const struct python *python, const char *command)
{
    /* What backends ask for only once they run. */
    static const char *const implied[][2] = {
        {"^setuptools", "wheel"},
        {"^(?:hatchling|pdm.backend)", "editables"},
        {"^scikit.build", "cmake ninja"},
        {"^meson.python", "ninja patchelf"},
    };
    struct strings *all = doc_has(python->project, "build-system/requires")
                              ? doc_texts(python->project, "build-system/requires")
                              : texts_split("setuptools");
    texts_merge(all, setup_py_list(python, "setup_requires *="));
    texts_merge(all, setup_cfg_list(python, "options", "setup_requires"));
    texts_merge(all, doc_texts(python->project, "tool/hatch/build/**/dependencies"));
    for (size_t i = 0; i < COUNT_OF(implied); i++)
        if (texts_matching(all, implied[i][0])->count)
            texts_merge(all, texts_split(implied[i][1]));
    const char *words = shell_words("", texts_matching(all, REQUIREMENT));
    texts_add(lines, *words ? formatted("%s%s", command, words) : NULL);
}

static void want_python(const struct python *python)
{
    static const char *const steps[][2] = {
        {"\\s", ""},     {"\\^([\\d.]+)", ">=$1"},        {"~(\\d+\\.\\d+)", "$1"},
        {"\\|\\|", "|"}, {"([<>]=?[\\d.]+)\\.\\*", "$1"},
    };
    struct draft *draft = python->draft;
    draft_want_tool(draft, "python",
                    nearest_match(python->folder, ".python-version",
                                  "(?m)^[ \\t]*(?:cpython-|python)?" VERSION));
    draft_want_tool(draft, "python",
                    match_first(pinned_version(python->folder, "python"), "^" VERSION));
    struct strings *ranges =
        doc_texts(python->project, "project/requires-python tool/poetry/dependencies/python");
    texts_merge(ranges, folder_search(python->folder, "setup.py setup.cfg",
                                      "python_requires *= *[\"']?([^\"'\\n]+)"));
    each_text (range, ranges)
        draft_want_tool(draft, "python", match_rewrite(range, steps, COUNT_OF(steps)));
    draft_want_tool(draft, "python", TOOL_ANY_VERSION);
}

/* No file of the project is present. */
static void add_download(const struct python *python)
{
    struct strings *urls = texts_new();
    each_text (lock, folder_find(python->folder, "uv.lock poetry.lock"))
        strings_add_all(
            urls, doc_texts(folder_parse(python->folder, lock, FORMAT_TOML), "**/registry **/url"));
    strings_add_all(
        urls,
        texts_matching(doc_texts(folder_parse(python->folder, "uv.lock", FORMAT_TOML), "**/git"),
                       "^[^?]+"));
    strings_add_all(urls, doc_texts(python->project, "tool/uv/index/url tool/poetry/source/url"));
    strings_add_all(urls,
                    in_requirement_files(python, "(?m)^[^#\\n]*?((?:git\\+)?https?://[^\\s@$]++)"));
    draft_start_download(python->draft, urls);
    struct strings *names =
        texts_merge(requirements(python), in_requirement_files(python, "(?m)^[A-Za-z0-9].*"));
    const char *name =
        texts_first(texts_matching(texts_matching(names, REQUIREMENT),
                                   "^[\\w.-]++(?<!\\.whl|\\.zip|\\.gz|\\.tar|\\.tgz|\\.bz2)"));
    const char *options = index_options(python);
    script_add(&python->draft->part.download.run, "%sfetch_wheel%s wheel",
               name ? formatted("fetch_wheel%s %s || ", options, name) : "", options);
}

static bool uses_pytest(struct folder folder)
{
    const json_t *project = project_of(folder);
    struct strings *words =
        doc_texts(project, DEPENDENCY_LISTS " tool/hatch/** tool/pdm/** tool/tox/**");
    texts_merge(words, doc_keys(project, "tool tool/poetry/**"));
    if (!folder_has(folder, TEST_FILES))
        return false;
    return folder_has(folder, "pytest.ini pytest.toml **/conftest.py") ||
           texts_matching(words, "\\bpytest\\b")->count ||
           folder_match(folder, "setup.cfg setup.py tox.ini *requirements*.txt requirements/*.txt",
                        "(?m)^[^#\\n]*\\bpytest\\b") ||
           folder_match(folder, TEST_FILES, "import pytest") ||
           /* unittest would not find a test that is a plain function. */
           folder_match(folder, TEST_FILES,
                        "(?ms)\\A(?!.*?(?:\\bunittest\\b|django\\.test)).*?^(?:async )?def test");
}

static const char *test_command(const struct python *python)
{
    struct folder folder = python->folder;
    const char *manage =
        texts_first(texts_matching(folder_find(folder, "manage.py */manage.py"),
                                   "^(?!tests?/|examples?/|demo/)(?:\\w[\\w.-]*/)?manage\\.py"));
    const char *tests =
        texts_first(texts_matching(folder_find(folder, "tests/test*.py test/test*.py"), "^\\w+"));
    bool has_tests = folder_has(folder, TEST_FILES);
    if (python->uses_pytest)
        return "python -m pytest -v -rfE --continue-on-collection-errors";
    if (has_tests && manage)
        return formatted("%spython manage.py test -v 2",
                         match_replace(match_first(manage, "^(?:.*/)?"), "(.+)/", "cd $1\n"));
    if (tests && !folder_has(folder, "test*.py test*/__init__.py"))
        return formatted("python -m unittest discover -v -s %s", tests);
    return has_tests || folder_has(folder, "test*.py test*/__init__.py")
               ? "python -m unittest discover -v"
               : NULL;
}

/* Whether a workspace has tests outside its members. */
static bool has_own_tests(const struct draft *draft)
{
    each_text (file, texts_matching(folder_find(draft->folder, TEST_FILES),
                                    "^(?!docs?/|examples?/).*(?:\\btest[^/]*|_test\\.py)$"))
        if (text_equal(folder_nearest(folder_of(draft->folder, file), "pyproject.toml").dir,
                       draft->folder.dir))
            return true;
    return !draft->members->count;
}

static void add_check(const struct python *python)
{
    struct draft *draft = python->draft;
    const char *command = has_own_tests(draft) ? test_command(python) : NULL;
    if (command)
        draft_add_check(draft, python->uses_pytest ? "pytest" : "unittest",
                        formatted("%s\n%s", python->activate, command), NULL);
    script_add(&draft->part.one_test, "python -m %s",
               python->uses_pytest ? "pytest FILE::NAME" : "unittest MODULE.CLASS.NAME");
}

/* With --all-packages, a group or an extra is that of every member that has it. */
static const char *uv_options(const struct python *python)
{
    struct strings *groups = texts_new();
    struct strings *extras = texts_new();
    bool needs_defaults = false;
    each_text (file, texts_merge(texts_split("pyproject.toml"),
                                 draft_member_files(python->draft, "pyproject.toml"))) {
        struct python member = python_in(folder_of(python->folder, file));
        choose_dependencies(&member, false);
        const char *group = texts_first(texts_matching(member.groups, TESTS));
        texts_add(groups, group);
        texts_merge(extras, member.extras);
        needs_defaults |=
            !group &&
            doc_has(member.project,
                    "dependency-groups/dev tool/uv/dev-dependencies tool/uv/default-groups");
    }
    return formatted("%s%s%s%s", python->venv,
                     groups->count && !needs_defaults ? " --no-default-groups" : "",
                     shell_words("--group ", groups), shell_words("--extra ", extras));
}

/* Those of the paths that stay in the repository, as paths from its root. */
static struct strings *from_root(const struct python *python, const struct strings *paths)
{
    struct strings *dirs = texts_new();
    list_each (path, paths)
        texts_add(dirs, folder_path(python->folder, *path));
    return dirs;
}

static void add_lines(char **script, const struct strings *lines)
{
    list_each (line, lines)
        script_add(script, "%s", *line);
}

static void add_uv_build_fetches(const struct python *python)
{
    const char *command = formatted("uv_fetch_for_build %s", python->venv);
    struct strings *lines = texts_new();
    struct strings *folders = doc_texts(python->project, "tool/uv/sources/*/path");
    texts_merge(folders,
                texts_matching(draft_member_files(python->draft, "pyproject.toml"), "^(.*)/"));
    if (doc_has(python->project, "build-system tool/uv/package"))
        add_build_fetch(lines, python, command);
    each_text (dir, from_root(python, folders)) {
        struct python other = python_in((struct folder){python->folder.files, dir});
        add_build_fetch(lines, &other, command);
    }
    add_lines(&python->draft->part.install.run, lines);
}

static void add_uv_steps(const struct python *python)
{
    struct project_part *part = &python->draft->part;
    const char *options = uv_options(python);
    draft_want_tool(python->draft, "uv", TOOL_ANY_VERSION);
    bool is_locked = folder_has(python->folder, "uv.lock");
    bool lists_dependencies =
        !strings_contain(doc_texts(python->project, "project/dynamic"), "dependencies");
    const char *dynamic =
        shell_words("", lists_dependencies ? texts_new()
                                           : texts_matching(own_requirements(python), REQUIREMENT));
    script_add(&part->install.run, "uv venv --allow-existing --python python3 %s", python->venv);
    add_uv_build_fetches(python);
    script_add(&part->install.run,
               "set -- %s --compile-bytecode --no-install-workspace --no-install-local\n"
               "uv_sync \"$@\" || {\nenter_copy %s\ndrop_dynamic_fields\n%s"
               "uv_sync \"$@\" || %s\n}",
               options, folder_up(python->folder),
               *dynamic ? formatted("uv add --frozen%s || true\n", dynamic) : "",
               is_locked ? "uv_sync \"$@\" --frozen" : "true");
    step_add_files(&part->install, python->folder, "**/pyproject.toml uv.lock uv.toml");
    if (python->uses_pytest)
        script_add(&part->install.run, "[ -e %s/bin/pytest ] || uv pip install --python %s pytest",
                   python->venv, python->venv);
    script_add(&part->setup, "uv_sync_fetched %s%s", options,
               is_locked ? formatted(" || uv_sync_stale %s", options) : "");
    /* Else `uv run` would make an environment of its own, for which a model has no network. */
    if (!*python->folder.dir)
        texts_merge(&part->env,
                    texts_split(formatted("UV_NO_SYNC=1 UV_PROJECT_ENVIRONMENT=%s", python->venv)));
}

static void add_poetry_steps(const struct python *python)
{
    struct project_part *part = &python->draft->part;
    struct strings *groups = doc_keys(python->project, "tool/poetry/group dependency-groups");
    texts_add(groups, doc_has(python->project, "tool/poetry/dev-dependencies") ? "dev" : NULL);
    /* Not `--only main`, which is an error in a project that has no dependencies of its own. */
    const char *install = formatted(
        "POETRY_KEYRING_ENABLED=false poetry install --no-interaction%s%s%s",
        shell_words("--with ", texts_matching(groups, "^(?:dev|tests?|testing)\\z")),
        shell_words("--without ",
                    texts_matching(groups, "^(?!(?:main|dev|tests?|testing)\\z)\\w[\\w.-]*\\z")),
        shell_words("--extras ", texts_matching(python->extras, "^(?!dev).*")));
    draft_want_tool(python->draft, "poetry", TOOL_ANY_VERSION);
    script_add(&part->install.run, "python3 -m venv %s\n%s\n%s --no-root --no-directory",
               python->venv, python->activate, install);
    if (python->uses_pytest)
        script_add(&part->install.run,
                   "python -c 'import pytest' 2>/dev/null || python -m pip install pytest");
    step_add_files(&part->install, python->folder, "pyproject.toml poetry.lock poetry.toml");
    script_add(&part->setup, "%s\n%s", python->activate, install);
}

static bool is_package(const struct python *python)
{
    const json_t *project = python->project;
    return python->setup_py ||
           (doc_has(project, "build-system") &&
            !json_is_false(json_at(project, "tool.poetry.package-mode")) &&
            !json_is_false(json_at(project, "tool.uv.package"))) ||
           (doc_has(project, "project") &&
            folder_has(python->folder, "src/*/__init__.py src/*.py"));
}

/* What `setup` needs to install the project and the `local` ones that it requires. If one of these
 * cannot be had, it is for `setup` to say so. */
static void add_pip_fetches(const struct python *python, const struct strings *local)
{
    const char *options = index_options(python);
    const char *command = formatted("fetch_for_build%s", options);
    struct strings *lines = texts_new();
    struct strings *local_names = texts_new();
    struct strings *needed = texts_new();
    if (is_package(python))
        add_build_fetch(lines, python, command);
    texts_add(local_names, name_of(python));
    each_text (dir, from_root(python, local)) {
        struct python other = python_in((struct folder){python->folder.files, dir});
        add_build_fetch(lines, &other, command);
        texts_add(local_names, name_of(&other));
        if (!text_equal(other.folder.dir, python->folder.dir))
            texts_merge(needed, texts_matching(own_requirements(&other), REQUIREMENT));
    }
    struct strings *remote = texts_matching(stated_requirements(python), URL_REQUIREMENT);
    list_each (requirement, needed)
        if (!strings_contain(local_names, normal_name(*requirement)))
            texts_add(remote, *requirement);
    if (remote->count)
        texts_add(lines, formatted("pip_install%s%s || true", options, shell_words("", remote)));
    add_lines(&python->draft->part.install.run, lines);
}

static void add_pip_steps(const struct python *python)
{
    struct project_part *part = &python->draft->part;
    const struct strings *named = requirements(python);
    const char *files = shell_words("-r ", python->files);
    if (!named->count && !*files && !is_package(python))
        return;
    script_add(&part->install.run, "make_venv %s\n%s", python->venv, python->activate);
    /* Apart from the others, because a file with hashes allows no requirement without one. */
    if (*files)
        script_add(&part->install.run, "enter_copy %s\ndrop_local_requirements\npip_install%s",
                   folder_up(python->folder), files);
    if (named->count)
        script_add(&part->install.run, "pip_install%s%s", index_options(python),
                   shell_words("", named));
    each_text (path, included_files(python)) {
        step_add_file(&part->install, (struct folder){python->folder.files, ""}, path);
        texts_add(&part->needs, path);
    }

    const struct strings *local =
        in_requirement_files(python, "(?m)^(?:-e +)?(?:file:|(?=\\.))([^\\s\\[#]*)");
    draft_add_needs(python->draft, local);
    add_pip_fetches(python, local);
    if (local->count || is_package(python))
        script_add(&part->setup, "%s", python->activate);
    if (local->count)
        script_add(&part->setup, "pip_install_fetched%s", files);
    if (is_package(python))
        script_add(&part->setup, "pip_install_fetched%s --editable '.%s'", index_options(python),
                   python->extras->count ? formatted("[%s]", texts_join(python->extras, ",")) : "");
}

/* A file named setup.py may be an ordinary module, and only the root's tests need no manifest. */
static bool has_manifest(const struct python *python)
{
    return python->setup_py ||
           (!*python->folder.dir && folder_has(python->folder, "test_*.py test*/test_*.py")) ||
           folder_has(python->folder,
                      "pyproject.toml setup.cfg requirements*.txt requirements/*.txt tox.ini");
}

static void add_dependencies(const struct python *python)
{
    struct draft *draft = python->draft;
    draft->package = normal_name(doc_text(python->project, "project/name"));
    each_text (requirement, doc_texts(python->project, DEPENDENCY_LISTS))
        texts_add(draft->dependencies, normal_name(requirement));
    draft_add_needs(draft,
                    doc_texts(python->project, "tool/uv/sources/*/path tool/poetry/**/path"));
    /* Its tests run what it compiles. */
    if (match_first(python->setup_py, "Extension|ext_modules|cffi") ||
        texts_matching(doc_texts(python->project, "build-system/requires"),
                       "(?i)scikit|meson|cython|bind|maturin|rust")
            ->count)
        replace_text(&draft->part.languages, xstrdup("py pyx rs " C_LANGUAGES));
}

static void detect_python(struct draft *draft)
{
    struct folder folder = draft->folder;
    struct python python = python_in(folder);
    python.draft = draft;
    if (!has_manifest(&python))
        return;
    if (folder_has(folder, "uv.lock"))
        draft->workspace = NULL;
    bool is_uv =
        draft->workspace || folder_has(folder, "uv.lock") || doc_has(python.project, "tool/uv");
    bool is_poetry =
        !is_uv && (folder_has(folder, "poetry.lock") || doc_has(python.project, "tool/poetry"));
    const char *dir = (draft->workspace ? draft->workspace : draft)->folder.dir;
    draft->part.ecosystem = xstrdup(is_uv ? "uv" : is_poetry ? "Poetry" : "pip");
    python.venv = formatted("/usr/local/lib/venv%s%s", *dir ? "-" : "",
                            match_replace(dir, "[^A-Za-z0-9-]", "_"));
    python.activate = formatted("[ ! -d %s ] || . %s/bin/activate", python.venv, python.venv);
    python.uses_pytest =
        uses_pytest(folder) || (draft->workspace && folder_has(folder, TEST_FILES) &&
                                uses_pytest(draft->workspace->folder));
    add_dependencies(&python);
    if (!draft->workspace) {
        draft_add_members(draft, "", doc_texts(python.project, "tool/uv/workspace/members"));
        if (draft->members->count)
            draft_add_members(draft, "!", doc_texts(python.project, "tool/uv/workspace/exclude"));
        choose_dependencies(&python, !is_uv);
        want_python(&python);
        add_download(&python);
        (is_uv ? add_uv_steps : is_poetry ? add_poetry_steps : add_pip_steps)(&python);
        texts_add(&draft->part.path, formatted("%s/bin", python.venv));
    }
    add_check(&python);
}

const struct ecosystem python_ecosystem = {
    .manifests = "pyproject.toml setup.py setup.cfg requirements*.txt requirements/*.txt tox.ini "
                 "test_*.py tests/test_*.py test/test_*.py",
    .languages = "py",
    .functions = python_functions,
    .detect = detect_python};
