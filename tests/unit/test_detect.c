/* Detection, on the small trees in tests/detect/. A case there is a mapping of `files`, optionally
 * the `changed` paths, and texts that its description (see describe) `has` and `lacks`. */
#include "base/io.h"
#include "base/process.h"
#include "base/text.h"
#include "runner/config/document.h"
#include "runner/config/glob.h"
#include "runner/project/detect/jailed/rules.h"
#include "runner/project/detect/select.h"
#include "tests/unit/unit.h"

#include <errno.h>
#include <stdlib.h>

static int read_from_object(void *files, const char *path, struct buf *out, struct error *err)
{
    const char *text = json_string_value(json_object_get(files, path));
    buf_add_text(out, text_or(text, ""));
    return text ? 0 : error_set(err, ENOENT, "%s", path);
}

/* As `detect`, with the rules in this process. Their result must pass the runner's validation. */
static void detect_files(struct detection *out, struct strings *paths, json_t *files)
{
    for (void *at = json_object_iter(files); at; at = json_object_iter_next(files, at))
        strings_add(paths, json_object_iter_key(at));
    cleanup_detection struct detection found;
    rules_apply(&found, &(struct detect_tree){paths, read_from_object, files});
    cleanup_free char *reply = detection_print(&found);
    struct error err;
    if (detection_parse(out, reply, strlen(reply), &err) < 0)
        fail_msg("%s: %s", err.message, reply);
    detection_select(out, NULL);
}

static void add_texts(struct strings *out, const json_t *array)
{
    for (size_t i = 0; i < json_array_size(array); i++)
        strings_add(out, json_string_value(json_array_get(array, i)));
}

/* Each line of a script gets the label, and all scripts are gathered for the shell to check. */
static void describe_script(struct buf *out, struct buf *scripts, const char *label,
                            const char *script)
{
    if (script && scripts)
        buf_printf(scripts, "(\n%s\n)\n", script);
    for (const char *line = script; line && *line;) {
        size_t length = strcspn(line, "\n");
        buf_printf(out, "%s: %.*s\n", label, (int)length, line);
        line += length + (line[length] == '\n');
    }
}

static void describe_files(struct buf *out, const char *label, const struct strings *globs,
                           const struct strings *paths)
{
    list_each (path, paths)
        if (glob_list_matches(globs, *path))
            buf_printf(out, "%s sees %s\n", label, *path);
}

static char *describe(const struct detection *detection, const struct strings *paths,
                      struct buf *scripts)
{
    struct buf out = {.max = MIB};
    cleanup_free char *summary = detection_describe(detection);
    buf_printf(&out, "parts: %s.\nimage: %s\n", text_or(summary, "none"),
               text_or(detection->image, "none"));
    const struct detection sides[SIDE_COUNT] = {*detection, *detection};
    const struct project_part *order[DETECTED_PARTS_MAX];
    size_t count = detection_build_order(order, detection);
    buf_add_text(&out, "built:");
    for (size_t i = 0; i < count; i++)
        if (order[i]->build)
            buf_printf(&out, " %s", text_or(order[i]->dir, "."));
    buf_add_text(&out, "\nprojects:");
    cleanup_strings struct strings projects = {0};
    detection_list_projects(&projects, detection);
    list_each (folder, &projects)
        buf_printf(&out, " /%s", *folder);
    buf_add_char(&out, '\n');
    list_each (part, &detection->parts) {
        if (!part->selected)
            continue;
        cleanup_free char *build = part_build_script(detection, part, sides);
        describe_script(&out, scripts, "download", part->download.run);
        describe_files(&out, "download", &part->download.files, paths);
        describe_script(&out, scripts, "install", part->install.run);
        describe_files(&out, "install", &part->install.files, paths);
        describe_script(&out, scripts, "setup", part->setup);
        describe_script(&out, scripts, "build", build);
        describe_script(&out, NULL, "one test", part->one_test);
        list_each (name, &part->packages)
            buf_printf(&out, "package: %s\n", *name);
        list_each (folder, &part->path)
            buf_printf(&out, "path: %s\n", *folder);
        list_each (check, &part->checks) {
            if (!part->runs_checks)
                continue;
            buf_printf(&out, "check named %s.\n", check->name);
            cleanup_free char *run = part_check_script(detection, part, check, sides);
            describe_script(&out, scripts, "check", run);
        }
    }
    return buf_take(&out);
}

static bool is_tested(const struct detection *detection, const struct project_part *part)
{
    const struct project_part *root = detection_workspace(detection, part);
    return part->runs_checks || (root && root->runs_checks && root->tests_members);
}

static void assert_more_never_tests_less(struct detection *detection, const struct strings *paths)
{
    list_each (first, paths)
        list_each (second, paths) {
            char *both[] = {*first, *second};
            bool tested[DETECTED_PARTS_MAX] = {0};
            detection_select(detection, &(struct strings){both, 1});
            for (size_t i = 0; i < detection->parts.count; i++)
                tested[i] = detection->parts.items[i].runs_checks;
            detection_select(detection, &(struct strings){both, 2});
            for (size_t i = 0; i < detection->parts.count; i++)
                if (tested[i] && !is_tested(detection, &detection->parts.items[i]))
                    fail_msg("%s takes tests away from %s", *second, *first);
        }
}

static void run_case(const char *name, const json_t *test, struct buf *scripts)
{
    json_t *files = json_at(test, "files");
    cleanup_strings struct strings paths = {0};
    cleanup_detection struct detection detection;
    detect_files(&detection, &paths, files);
    cleanup_strings struct strings changed = {0};
    add_texts(&changed, json_at(test, "changed"));
    if (changed.count)
        detection_select(&detection, &changed);

    cleanup_free char *description = describe(&detection, &paths, scripts);
    cleanup_strings struct strings has = {0};
    cleanup_strings struct strings lacks = {0};
    add_texts(&has, json_at(test, "has"));
    add_texts(&lacks, json_at(test, "lacks"));
    assert_true(has.count > 0);
    strings_add(&lacks, "(null)");
    list_each (text, &has)
        if (!strstr(description, *text))
            fail_msg("%s: \"%s\" is not in\n%s", name, *text, description);
    list_each (text, &lacks)
        if (strstr(description, *text))
            fail_msg("%s: \"%s\" is in\n%s", name, *text, description);
    assert_more_never_tests_less(&detection, &paths);
}

static void run_cases(void **family)
{
    cleanup_free char *path = xasprintf("tests/detect/%s.yml", (const char *)*family);
    cleanup_buf struct buf text = {.max = MIB};
    cleanup_document struct document document = {0};
    struct error err;
    size_t line = 0;
    if (file_read(&text, path, &err) < 0 ||
        document_parse(&document, &line, text.data, text.length, &err) < 0)
        fail_msg("%s:%zu: %s", path, line, err.message);
    cleanup_json json_t *cases = node_to_json(document.root);
    cleanup_buf struct buf scripts = {.max = 120 * KIB};
    for (void *at = json_object_iter(cases); at; at = json_object_iter_next(cases, at))
        run_case(json_object_iter_key(at), json_object_iter_value(at), &scripts);

    struct process_spec spec = {.argv =
                                    (const char *const[]){"/bin/bash", "-nc", scripts.data, NULL},
                                .fds = (int[]){PROCESS_NULL, PROCESS_LOG, PROCESS_LOG},
                                .fd_count = 3};
    cleanup_process struct process shell = {0};
    if (process_spawn(&shell, &spec, &err) < 0 ||
        process_succeed(&shell, "bash -n", deadline_in(MINUTE_MS), &err) < 0)
        fail_msg("%s", err.message);
}

static void versions_become_constraints(void **state)
{
    (void)state;
#define ENGINES(range)                                                                             \
    "package.json", "{\"scripts\":{\"test\":\"t\"},\"engines\":{\"node\":\"" range "\"}}", "node"
    static const char *const cases[][4] = {
        {ENGINES(">= 18"), ">=18"},
        {ENGINES("^18.17.0 || >=20.5.0"), "18,>=18.17.0|>=20.5.0"},
        {ENGINES("~20.1.3"), "20.1,>=20.1.3"},
        {ENGINES("22.x"), "22"},
        {ENGINES("16 - 20"), ">=16,<=20.999"},
        {ENGINES(">=v14.0.0 <17"), ">=14.0.0,<17"},
        {ENGINES("*"), "*"},
        {ENGINES("22; reboot"), "*"},
        {".nvmrc", "v22.3.0\n", "node", "22.3.0"},
        {".nvmrc", "\xef\xbb\xbf# ours\r\n 20 # now\r\n", "node", "20"},
        {".nvmrc", "lts/Iron", "node", "20"},
        {".nvmrc", "lts/*", "node", "22|24|26"},
        {".nvmrc", "$(id)", "node", "*"},
        {".tool-versions", "python 3.12.1\nnodejs   21.1.0 system\n", "node", "21.1.0"},
        {".tool-versions", "nodejs 21\npython 3.12.1 3.11.0\n", "python", "3.12.1"},
        {"mise.toml", "[env]\nnode = \"1\"\n[tools]\nnode = \"24\"\n", "node", "24"},
        {".github/workflows/ci.yml", "jobs: {a: {steps: [with: {node-version: 24}]}}", "node",
         "24"},
        {".github/workflows/ci.yml",
         "jobs: {a: {strategy: {matrix: {v: [20.x, 22]}},\n"
         "  steps: [with: {node-version: '${{ matrix.v }}'}, run: npm test]}}",
         "node", "20|22"},
        {".config/mise.toml", "[tools] # ours\nnode = {version = '21'}\n", "node", "21"},
        {"mise.toml", "tools.python = ['3.12', '3.11']\n", "python", "3.12"},
        {".tool-versions", "nodejs\t18.1.0\n", "node", "18.1.0"},
        {".nvmrc", "lts/fermium", "node", "14"},
        {".tool-versions", "java graalvm-22.3.1+java17\n", "java", "17"},
        {".sdkmanrc", "java=22.3.r19-grl\n", "java", "19"},
        {".java-version", "openjdk64-11.0.2\n", "java", "11"},
        {"package.json",
         "{\"scripts\":{\"test\":\"t\"},\"devEngines\":{\"runtime\":{\"name\":\"bun\",\"version\":"
         "\"^1.1\"}}}",
         "node", "*"},
        {"package.json",
         "{\"scripts\":{\"test\":\"t\"},\"devEngines\":{\"runtime\":[{\"name\":\"node\","
         "\"version\":\"24\"}]}}",
         "node", "24"},
        {".python-version", "3.10\n", "python", "3.10"},
        {"pyproject.toml", "[project]\nrequires-python = '>= 3.9, < 3.13'\n", "python",
         ">=3.9,<3.13"},
        {"pyproject.toml", "[tool.poetry.dependencies]\npython = \"^3.8\"\n", "python", ">=3.8"},
        {"setup.cfg", "[options]\npython_requires = >=3.7, !=3.9.*\n", "python", ">=3.7,!=3.9.*"},
        {"go.mod", "module m\n\ngo 1.22.1\n", "go", ">=1.22.1"},
        {"Cargo.toml", "[package]\nrust-version = \"1.70\"\n", "rust", ">=1.70"},
        {"rust-toolchain.toml", "[toolchain]\nchannel = \"1.81.0\"\n", "rust", "1.81.0"},
        {"rust-toolchain", "stable\n", "rust", "*"},
        {"pom.xml", "<source>1.6</source>", "java", "8"},
        {"pom.xml", "<maven.compiler.release>11</maven.compiler.release>", "java", "17"},
        {"pom.xml", "<java.version>21</java.version>", "java", "21"},
        {".java-version", "1.8\n", "java", "8"},
        {".tool-versions", "java temurin-21.0.2+13\n", "java", "21"},
        {".ruby-version", "ruby-3.3.4\n", "ruby", "3.3.4"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cleanup_json json_t *files = json_pack(
            "{ss,ss,ss,ss,ss,ss}", "package.json", "{\"scripts\":{\"test\":\"t\"}}",
            "requirements.txt", "", "go.mod", "", "Cargo.toml", "", "pom.xml", "", "Gemfile", "");
        json_set_text(files, cases[i][0], cases[i][1]);
        cleanup_strings struct strings paths = {0};
        cleanup_detection struct detection detection;
        detect_files(&detection, &paths, files);
        const char *version = "none";
        list_each (part, &detection.parts)
            version = text_or(tool_versions_get(&part->tools, cases[i][2]), version);
        assert_string_equal(version, cases[i][3]);
    }
}

static void unreadable_files_are_named_with_the_reason(void **state)
{
    (void)state;
    static const struct {
        const char *path;
        const char *text; /* NULL for a broken link */
        int padding;
        const char *reason; /* NULL if the file is fine */
    } cases[] = {
        {"package.json", "{\n\"scripts\": {},}", 0, "invalid JSON at line 2"},
        {"web/package.json", "", 0, "invalid JSON"},
        {"package.json", "[]", 0, "not a JSON object"},
        {"Cargo.toml", "[package]\nname =\n", 0, "invalid TOML at line 2"},
        {"Cargo.toml", "a = {\n b = 1,\n}\n", 0, NULL},
        {"pom.xml", "<project>\n</other>", 0, "invalid XML at line 2"},
        {"pom.xml", "<project>&oslash;</project>", 0, NULL},
        {"pnpm-workspace.yaml", "a: b\n- c", 0, "invalid YAML at line 2"},
        {"pnpm-workspace.yaml", "a: &a [*a, *a]", 0, "nests them too deeply"},
        {"go.mod", "module m", 16 * MIB, "limit of 16 MiB"},
        {"pyproject.toml", NULL, 0, "link to no file"},
        {"Cargo.toml", NULL, 0, "link to no file"},
        {"pom.xml", NULL, 0, "link to no file"},
        {"Gemfile", NULL, 0, "link to no file"},
        {"CMakeLists.txt", NULL, 0, "link to no file"},
        {"package.json", "\xef\xbb\xbf{}", 0, NULL},
        {"tests/fixtures/package.json", "{", 0, NULL},
        {".devcontainer.json", "// a comment\n{}", 0, NULL},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cleanup_free char *text =
            cases[i].text ? xasprintf("%s%*s", cases[i].text, cases[i].padding, "") : NULL;
        cleanup_json json_t *files = json_pack("{so}", cases[i].path, json_text(text));
        cleanup_strings struct strings paths = {0};
        cleanup_detection struct detection detection;
        detect_files(&detection, &paths, files);
        assert_int_equal(detection.unreadable.count, cases[i].reason != NULL);
        list_each (entry, &detection.unreadable)
            if (!text_starts_with(*entry, cases[i].path) ||
                !strstr(*entry, text_or(cases[i].reason, "")))
                fail_msg("case %zu: %s", i, *entry);
    }
}

static void a_reply_that_the_rules_could_not_make_is_refused(void **state)
{
    (void)state;
#define PART(members) "{\"parts\": [{\"ecosystem\": \"a\"}, {\"ecosystem\": \"b\", " members "}]}"
    static const char *const replies[] = {
        PART("\"dir\": \"a\", \"workspace\": 0"), /* only this one is sound */
        PART("\"dir\": \"a\", \"workspace\": 1"),
        PART("\"workspace\": 0"),
        PART("\"dir\": \"../a\""),
        PART("\"dir\": \"a'b\""),
        PART("\"tools\": [{\"name\": \"a\", \"version\": \"1; id\"}]"),
        PART("\"tools\": [{\"name\": \"a\"}]"),
        PART("\"packages\": [\"a; id\"]"),
        PART("\"env\": [\"A\"]"),
        PART("\"install\": {\"run\": \"a\", \"dir\": \"/etc\"}"),
        PART("\"checks\": [{\"name\": \"a\"}]"),
        "{\"image\": \"/a/file\"}",
        "{",
    };
    for (size_t i = 0; i < COUNT_OF(replies); i++) {
        cleanup_detection struct detection detection;
        struct error err;
        if ((detection_parse(&detection, replies[i], strlen(replies[i]), &err) == 0) != (i == 0))
            fail_msg("%s", replies[i]);
    }
}

#define FAMILY(name)                                                                               \
    {                                                                                              \
#name, run_cases, NULL, NULL, (char[])                                                     \
        {                                                                                          \
#name                                                                                  \
        }                                                                                          \
    }

int main(void)
{
    json_setup();
    const struct CMUnitTest tests[] = {
        FAMILY(javascript),
        FAMILY(python),
        FAMILY(compiled),
        FAMILY(layout),
        FAMILY(workspaces),
        cmocka_unit_test(a_reply_that_the_rules_could_not_make_is_refused),
        cmocka_unit_test(unreadable_files_are_named_with_the_reason),
        cmocka_unit_test(versions_become_constraints),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
