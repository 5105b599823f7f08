/* Which changed files the detected checks vouch for, and which are left untested. */
#include "base/json.h"
#include "base/text.h"
#include "runner/environment/recipe.h"
#include "tests/unit/unit.h"

#include <string.h>

#define TESTED_NPM "{\"scripts\": {\"test\": \"t\"}}"

static int read_manifest(void *context, const char *path, struct buf *out, struct error *err)
{
    (void)err;
    if (text_ends_with(path, "package.json"))
        buf_add_text(out, text_equal(path, "package.json") && context ? context : TESTED_NPM);
    else if (text_equal(path, "Makefile"))
        buf_add_text(out, "test:\n");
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
    struct recipe recipe;
};

static void review_free(struct review *review)
{
    recipe_free(&review->recipe);
    settings_free(&review->settings);
}

static void open_review(struct review *out, const char *root_package, const char *files,
                        const char *changes)
{
    cleanup_strings struct strings paths = {0};
    cleanup_strings struct strings changed = {0};
    struct detection sides[SIDE_COUNT] = {0};
    struct detect_tree tree = {&paths, read_manifest, (void *)root_package};
    split(&paths, files);
    split(&changed, changes);
    detect(&out->recipe.detection, &tree);
    detection_select(&out->recipe.detection, &changed);
    split(&paths, changes);
    detect(&sides[SIDE_HEAD], &tree);
    settings_init(&out->settings);
    out->settings.automatic = true;
    recipe_merge(&out->recipe, &out->settings, sides);
    detection_free(&sides[SIDE_HEAD]);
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
        {"web/package.json api/go.mod", "api/a.go web/a.js", "untested"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        CLEANUP(review_free) struct review review = {0};
        open_review(&review, NULL, cases[i][0], cases[i][1]);
        cleanup_free char *path = xstrndup(cases[i][1], strcspn(cases[i][1], " "));
        cleanup_buf struct buf result = {.max = KIB};
        list_each (check, &review.settings.checks)
            if (recipe_check_covers(&review.recipe, check, path))
                buf_add_text(&result, check->name);
        if (!result.length)
            buf_add_text(&result,
                         recipe_needs_tests(&review.recipe, path) ? "untested" : "needs none");
        if (!text_equal(result.data, cases[i][2]))
            fail_msg("%s in %s: %s", cases[i][1], cases[i][0], result.data);
        assert_int_equal(review.recipe.caveats.count, 0);
    }
}

static void siblings_that_are_not_tested_are_named(void **state)
{
    (void)state;
    CLEANUP(review_free) struct review review = {0};
    open_review(&review, "{\"workspaces\": [\"*\"]}", "package.json a/package.json b/package.json",
                "a/x.js");
    assert_int_equal(review.recipe.caveats.count, 1);
    assert_contains(review.recipe.caveats.items[0], "not tested: b.");
}

int main(void)
{
    json_setup();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(source_code_is_covered_or_named),
        cmocka_unit_test(siblings_that_are_not_tested_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
