/* Which changed files the detected checks vouch for, and which are left untested. */
#include "base/json.h"
#include "base/text.h"
#include "runner/project/detect/jailed/rules.h"
#include "runner/project/detect/select.h"
#include "runner/project/plan.h"
#include "tests/unit/unit.h"

#include <string.h>

#define TESTED_NPM "{\"scripts\": {\"test\": \"t\"}}"

/* `context` is an object of the files whose text is not the usual one. */
static int read_manifest(void *context, const char *path, struct buf *out, struct error *err)
{
    (void)err;
    const char *usual = text_ends_with(path, "package.json") ? TESTED_NPM
                        : text_equal(path, "Makefile")       ? "test:\n"
                                                             : "";
    buf_add_text(out, text_or(json_string_value(json_object_get(context, path)), usual));
    return 0;
}

static void split(struct strings *out, const char *words)
{
    cleanup_free char *copy = xstrdup(words);
    for (char *rest = copy, *word; (word = strsep(&rest, " "));)
        strings_add(out, word);
}

struct review {
    struct settings settings;
    struct project_plan plan;
};

static void review_free(struct review *review)
{
    project_plan_free(&review->plan);
    settings_free(&review->settings);
}

static void open_review(struct review *out, json_t *texts, json_t *head_texts, const char *files,
                        const char *changes)
{
    cleanup_strings struct strings paths = {0};
    cleanup_strings struct strings changed = {0};
    struct detection sides[SIDE_COUNT] = {0};
    struct detect_tree tree = {&paths, read_manifest, texts};
    split(&paths, files);
    split(&changed, changes);
    rules_apply(&out->plan.detection, &tree);
    detection_select(&out->plan.detection, &changed);
    rules_apply(&sides[SIDE_BASE], &tree);
    split(&paths, changes);
    tree.context = head_texts ? head_texts : texts;
    rules_apply(&sides[SIDE_HEAD], &tree);
    settings_init(&out->settings);
    out->settings.automatic = true;
    project_plan_merge(&out->plan, &out->settings, sides);
    for (enum side side = 0; side < SIDE_COUNT; side++)
        detection_free(&sides[side]);
}

static void source_code_is_covered_or_named(void **state)
{
    (void)state;
    /* The default branch's files; the change, of which the first path is judged; the result. */
    static const char *const cases[][3] = {
        {"package.json", "src/a.ts", "npm test"},
        {"package.json", "data/a.json", "npm test"},
        {"package.json", "index.php", "untested"},
        {"package.json", "src/tools/a.php", "untested"},
        {"package.json", "src/main/java/com/example/A.java", "untested"},
        {"package.json", "README.md", "needs none"},
        {"package.json", "prompts/a.md", "npm test"},
        {"package.json", "tests/README.md", "npm test"},
        {"package.json", "scripts/a.py", "needs none"},
        {"package.json", "release.py", "needs none"},
        {"package.json", "examples/a.php", "needs none"},
        {"go.mod a_test.go", "eslint.config.js", "needs none"},
        {"Makefile", "a.php", "make test"},
        {"README.md", "a.php", "needs none"},
        {"go.mod a_test.go web/package.json", "web/embed.go", "go test"},
        {"go.mod a_test.go web/package.json", "web/a.js a.go", "npm test in web"},
        {"web/package.json", "shared/schema.json", "npm test in web"},
        {"web/package.json", "shared/util.js", "npm test in web"},
        {"web/package.json", "shared/util.py web/a.js", "untested"},
        {"web/package.json", ".github/a.js", "needs none"},
        {"web/package.json", "new/a.js new/package.json", "untested"},
        {"package.json", "new/a.js new/package.json", "untested"},
        {"go.mod a_test.go inner/go.mod", "inner/a.go", "untested"},
        {"go.mod a_test.go", "inner/a.go inner/go.mod", "untested"},
        {"requirements.txt test_a.py", "a.c", "untested"},
        {"requirements.txt test_a.py configure.ac", "a.c", "unittest"},
        {"web/package.json api/go.mod", "api/a.go web/a.js", "untested"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        CLEANUP(review_free) struct review review = {0};
        open_review(&review, NULL, NULL, cases[i][0], cases[i][1]);
        cleanup_free char *path = xstrndup(cases[i][1], strcspn(cases[i][1], " "));
        cleanup_buf struct buf result = {.max = KIB};
        list_each (check, &review.plan.checks)
            if (project_plan_covers(&review.plan, check, path))
                buf_add_text(&result, check->name);
        if (!result.length)
            buf_add_text(&result,
                         project_plan_needs_tests(&review.plan, path) ? "untested" : "needs none");
        if (!text_equal(result.data, cases[i][2]))
            fail_msg("%s in %s: %s", cases[i][1], cases[i][0], result.data);
        assert_int_equal(review.plan.caveats.count, 0);
    }
}

static void dependents_vouch_and_those_past_the_limit_are_named(void **state)
{
    (void)state;
    cleanup_json json_t *texts = json_pack("{ss,ss}", "package.json", "{\"workspaces\": [\"*\"]}",
                                           "a/package.json", "{\"name\": \"a\"}");
    cleanup_buf struct buf files = {.max = 4 * KIB};
    buf_add_text(&files, "package.json a/package.json");
    for (int i = 0; i <= DEPENDENTS_TESTED_MAX; i++) {
        cleanup_free char *path = xasprintf("m%02d/package.json", i);
        json_set_text(texts, path,
                      "{\"scripts\": {\"test\": \"t\"}, \"dependencies\": {\"a\": \"*\"}}");
        buf_printf(&files, " %s", path);
    }
    CLEANUP(review_free) struct review review = {0};
    open_review(&review, texts, NULL, files.data, "a/x.js");
    assert_int_equal(review.plan.checks.count, DEPENDENTS_TESTED_MAX);
    assert_true(project_plan_covers(&review.plan, review.plan.checks.items, "a/x.js"));
    assert_false(project_plan_covers(&review.plan, review.plan.checks.items, "m01/x.js"));
    assert_int_equal(review.plan.caveats.count, 1);
    assert_contains(review.plan.caveats.items[0], "not tested: m30.");
}

static void a_command_suits_both_sides(void **state)
{
    (void)state;
#define JEST "{\"scripts\": {\"test\": \"jest\"}}"
#define MODULES(more)                                                                              \
    "<project><modules><module>a</module><module>b</module>" more "</modules></project>"
    static const struct {
        const char *files, *changes, *base, *head, *ending;
    } cases[] = {
        {"package.json", "a.js", JEST, JEST, "npm test -- --verbose"},
        {"package.json", "a.js", JEST, TESTED_NPM, "npm test"},
        {"pom.xml a/pom.xml b/pom.xml", "a/A.java", MODULES(""), MODULES(""), "--projects 'a'"},
        {"pom.xml a/pom.xml b/pom.xml", "a/A.java a/c/pom.xml", MODULES(""),
         MODULES("<module>a/c</module>"), "--fail-at-end test"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cleanup_json json_t *texts = json_pack("{ss,ss,ss}", "a/pom.xml", "<a/>", "b/pom.xml",
                                               "<a/>", "a/c/pom.xml", "<a/>");
        cleanup_json json_t *head = json_copy(texts);
        cleanup_free char *manifest = xstrndup(cases[i].files, strcspn(cases[i].files, " "));
        json_set_text(texts, manifest, cases[i].base);
        json_set_text(head, manifest, cases[i].head);
        CLEANUP(review_free) struct review review = {0};
        open_review(&review, texts, head, cases[i].files, cases[i].changes);
        assert_int_equal(review.plan.checks.count, 1);
        if (!text_ends_with(review.plan.checks.items[0].run, cases[i].ending))
            fail_msg("case %zu: %s", i, review.plan.checks.items[0].run);
    }
}

static void a_member_that_the_change_adds_is_built(void **state)
{
    (void)state;
    cleanup_json json_t *texts =
        json_pack("{ss,ss}", "package.json", "{\"workspaces\": [\"*\"]}", "new/package.json",
                  "{\"main\": \"dist/a.js\", \"scripts\": {\"build\": \"b\"}}");
    CLEANUP(review_free) struct review review = {0};
    open_review(&review, texts, NULL, "package.json a/package.json", "a/x.js new/package.json");
    assert_contains(project_plan_find(&review.plan, STEP_BUILD, TREE_HEAD)->script,
                    "npm run --workspaces --if-present build");
}

int main(void)
{
    json_setup();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(source_code_is_covered_or_named),
        cmocka_unit_test(dependents_vouch_and_those_past_the_limit_are_named),
        cmocka_unit_test(a_command_suits_both_sides),
        cmocka_unit_test(a_member_that_the_change_adds_is_built),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
