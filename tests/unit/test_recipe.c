/* Recipes: what is read, what is refused by its look, how one joins the plan, and which tests it is
 * found to leave out. */
#include "base/text.h"
#include "runner/config/operator.h"
#include "runner/config/script.h"
#include "runner/recipe/objections.h"
#include "runner/recipe/reach.h"
#include "runner/recipe/suite.h"
#include "runner/recipe/tally.h"
#include "tests/unit/unit.h"

static void split(struct strings *out, const char *words)
{
    cleanup_free char *copy = xstrdup(words);
    for (char *rest = copy, *word; (word = strsep(&rest, " "));)
        strings_add(out, word);
}

static void apply(struct settings *settings, const char *text)
{
    struct error err;
    settings_init(settings);
    assert_int_equal(settings_apply(settings, "f", text, strlen(text), SETTINGS_REPOSITORY, &err),
                     0);
}

static void detect_npm(struct detection *out)
{
    struct project_part *part = list_add(&out->parts);
    *part = (struct project_part){.ecosystem = xstrdup("npm"),
                                  .workspace = NO_VALUE,
                                  .download.run = xstrdup("fetch"),
                                  .install.run = xstrdup("npm ci"),
                                  .setup = xstrdup("hooks"),
                                  .selected = true,
                                  .runs_checks = true};
    strings_add(&part->install.files, "package.json");
    strings_add(&part->env, "CI=true");
    *list_add(&part->checks) = (struct check_setting){xstrdup("Test"), .run = xstrdup("npm test")};
}

static void a_recipe_is_refused_by_its_look(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"packages: [libpq-dev]", NULL},
        {"{}", NULL},
        {"setup: ['mkdir data || true', 'echo A=1 >.env']", NULL},
        {"checks: ['echo y | make test']", NULL},
        {"install: [detected, {run: a}]", NULL},
        {"install: {run: a, files: ['requirements/*', '*.lock']}", NULL},
        {"", "a YAML mapping"},
        {"- packages", "a YAML mapping"},
        {"network: {allow: [a.example.com]}", "cannot set `network`"},
        {"<<: {user: root}", "cannot set `user`"},
        {"x-more: 1", "cannot set `x-more`"},
        {"packages: ['a; b']", "recipe:1: packages"},
        {"tools: {node: '1 && b'}", "expected a version"},
        {"env: {https_proxy: a}", "cannot set https_proxy"},
        {"env: {NODE_EXTRA_CA_CERTS: a}", "cannot set NODE_EXTRA_CA_CERTS"},
        {"env: {BASH_ENV: a}", "cannot set BASH_ENV"},
        {"checks: ['pytest || true']", "hides a failure"},
        {"checks: ['pytest || :']", "hides a failure"},
        {"checks: [{run: [pytest, exit 0]}]", "hides a failure"},
        {"build: make || echo no", "hides a failure"},
        {"checks: ['cd a && echo 5 passed']", "words of its own"},
        {"setup: git -C . checkout HEAD~ -- src", "with git"},
        {"install: {run: a, files: ['**']}", "match src/a.js"},
        {"install: {run: npm install left-pad}", "would not get a dependency"},
        {"install: []", "would not get a dependency"},
        {"{install: [], checks: [make test]}", "would not get a dependency"},
        {"{install: [], checks: [{run: a, dir: core}, detected]}", "would not get a dependency"},
        {"{install: [], checks: [{run: a, paths: 'src/*.js'}]}", "would not get a dependency"},
        {"{install: [], checks: [{run: a, paths: 'core/**'}, {run: b, dir: core}]}", NULL},
    };
    cleanup_strings struct strings paths = {0};
    cleanup_detection struct detection detection = {0};
    split(&paths, "package.json requirements/ci.txt uv.lock src/a.js core/a.c");
    detect_npm(&detection);
    detection.parts.items[0].dir = xstrdup("src");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cleanup_settings struct settings read = {0};
        struct error err;
        bool is_refused = recipe_read(&read, cases[i][0], &err) < 0 ||
                          recipe_inspect(&read, &detection, &paths, &err) < 0;
        if (is_refused != (cases[i][1] != NULL))
            fail_msg("%s: %s", cases[i][0], is_refused ? err.message : "not refused");
        if (cases[i][1])
            assert_contains(err.message, cases[i][1]);
    }
}

/* A new string: the head's steps and the checks. */
static char *merge(const char *written, const char *recipe)
{
    cleanup_settings struct settings settings;
    CLEANUP(project_plan_free) struct project_plan plan = {0};
    struct error err;
    apply(&settings, written);
    settings.automatic = true;
    assert_int_equal(recipe_read(&plan.added, recipe, &err), 0);
    detect_npm(&plan.detection);
    project_plan_merge(&plan, &settings, (struct detection[]){plan.detection, plan.detection});
    assert_int_equal(plan.public_env.count, 1);
    struct buf out = {.max = KIB};
    list_each (step, &plan.steps) {
        cleanup_free char *shown = script_display(text_or(step->title, step->script));
        if (step->network == NETWORK_PUBLIC)
            assert_null(strstr(step->script, "mine"));
        if (step->tree == TREE_HEAD)
            buf_printf(&out, "%s; ", shown);
    }
    list_each (check, &plan.checks)
        buf_printf(&out, "[%s]", check->run);
    return buf_take(&out);
}

static void a_recipe_lies_between_detection_and_the_settings(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"", "packages: [redis]", "redis; npm ci; ( hooks\n); [npm test]"},
        {"packages: [jq]", "packages: [redis]", "jq, redis; npm ci; ( hooks\n); [npm test]"},
        {"", "{env: {A: b}, checks: [mine]}", "npm ci; ( hooks\n); [mine]"},
        {"", "setup: [mine, detected]", "npm ci; mine\n( hooks\n); [npm test]"},
        {"", "{setup: [], build: [detected, mine]}", "npm ci; :\nmine; [npm test]"},
        {"", "install: [{run: mine}, detected]", "mine; npm ci; ( hooks\n); [npm test]"},
        {"{setup: ours, checks: [ours]}", "{setup: mine, checks: [mine]}", "npm ci; ours; [ours]"},
        {"install: []", "install: [detected, {run: mine}]", "( hooks\n); [npm test]"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cleanup_free char *plan = merge(cases[i][0], cases[i][1]);
        assert_string_equal(plan, cases[i][2]);
    }
}

static void what_is_offered_to_commit_means_the_same(void **state)
{
    (void)state;
    const char *recipe = "---\n{packages: [redis], env: {A: 'no', B: }, build: ,\n"
                         " setup: [\"a: b\\n  c\\n\", detected], checks: [{run: 'x # y'}]}";
    cleanup_settings struct settings none;
    cleanup_settings struct settings committed;
    settings_init(&none);
    cleanup_free char *offered = recipe_as_settings(recipe, &none, true);
    cleanup_free char *file = xasprintf("auto: true\n%sreview: {}\n", offered);
    cleanup_free char *as_recipe = merge("", recipe);
    cleanup_free char *as_settings = merge(file, "{}");
    assert_string_equal(as_recipe, as_settings);
    apply(&committed, file);
    assert_null(recipe_as_settings(recipe, &committed, true));
}

static void a_recipes_cap_is_inside_the_operators(void **state)
{
    (void)state;
    static const struct {
        const char *operators;
        double cap;
    } cases[] = {{"{}", 50},
                 {"limits: {usd: 4}", 4},
                 {"budget: {usd: 1}", 1},
                 {"budget: {usd: 1, prepare_usd: 5}", 5},
                 {"budget: {prepare_usd: 0}", 0}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cleanup_settings struct settings settings;
        cleanup_operator_files struct operator_files files = {0};
        struct error err;
        *list_add(&files) = (struct operator_file){xstrdup("f"), {.max = KIB}};
        buf_add_text(&files.items[0].content, cases[i].operators);
        apply(&settings, "budget: {prepare_usd: 50}");
        assert_int_equal(settings_apply_operators(&settings, &files, &err), 0);
        assert_true(settings.budget.prepare_usd == cases[i].cap);
    }
}

static void test_files_that_did_not_run_are_found(void **state)
{
    (void)state;
    /* The names of the tests that passed, the files that are left out, and the check's folder. */
    static const char *const cases[][3] = {
        {"test_v.py::test_one", "a/test_v.py t/base.py p/sum_test.go web/x.test.ts CartTests.java ",
         "b"},
        {"a/test_v.py::test_one a/test_v.py::test_two b.test_v.C.test_one p/TestSum "
         "web/x.test.ts>adds com.x.CartTests.empties",
         ""},
        {"a/test_v.py::test_one a/test_v.py::test_two p/TestSum CartTests.empties",
         "b/test_v.py web/x.test.ts "},
        {"a/test_v.py::test_one b/test_v.py::test_one adds",
         "a/test_v.py t/base.py p/sum_test.go CartTests.java "},
    };
    cleanup_suite struct suite suite = {0};
    suite_add(&suite, "a/test_v.py", "import cart\ndef test_one():\n  async def test_two(self):\n");
    suite_add(&suite, "b/test_v.py", "import mail\nimport cart\ndef test_one():\n");
    suite_add(&suite, "t/base.py", "class Base:\n  def test_two(self):\n");
    suite_add(&suite, "b/conftest.py", "def client():\n");
    suite_add(&suite, "p/sum_test.go", "func TestMain(m) {}\nfunc TestSum(t) {}\n");
    suite_add(&suite, "web/x.test.ts", "describe('x', () => {\n  it('adds', () => {})\n");
    suite_add(&suite, "CartTests.java", "  @Test\n  void empties() {}\n");
    assert_int_equal(suite_test_count(&suite), 7);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cleanup_strings struct strings names = {0};
        cleanup_strings struct strings left_out = {0};
        cleanup_buf struct buf found = {.max = KIB};
        CLEANUP(checks_free) struct checks checks = {0};
        struct check_setting check = {.dir = (char *)cases[i][2]};
        list_add(&checks)->setting = &check;
        struct test_results *results = &checks.items[0].runs.head.tests;
        results->names_passes = true;
        split(&names, cases[i][0]);
        list_each (name, &names)
            list_add(&results->tests)->name = xstrdup(*name);
        assert_int_equal(suite_find_left_out(&left_out, &suite, &checks, ""), names.count);
        list_each (path, &left_out)
            buf_printf(&found, "%s ", *path);
        assert_string_equal(buf_text(&found), cases[i][1]);
    }
    cleanup_strings struct strings left_out = {0};
    strings_add(&left_out, "b/test_v.py");
    assert_true(suite_reaches(&suite, &left_out, "src/cart.py"));
    assert_false(suite_reaches(&suite, &left_out, "src/mail.py"));
    assert_false(suite_reaches(&suite, &left_out, "a/beside.py"));
}

static void an_unknown_tools_output_shows_which_files_ran(void **state)
{
    (void)state;
    cleanup_suite struct suite suite = {0};
    suite_add(&suite, "tests/set.tcl", "test \"It $verb\" {\ntest \"Members of $set\" {\n");
    suite_add(&suite, "tests/text.tcl", "test {A set value is kept} {\ntest {It grows} {\n");
    suite_add(&suite, "tests/quiet.tcl", "test {Is never printed} {\n");
    CLEANUP(checks_free) struct checks checks = {0};
    struct check_setting check = {0};
    *list_add(&checks) = (struct planned_check){
        .setting = &check,
        .runs.head = {.output = xstrdup("[...]"),
                      .whole_output =
                          xstrdup("fine: A set value is kept\nfine: It grows\ndone: tests/quiet")}};
    cleanup_strings struct strings left_out = {0};
    assert_int_equal(suite_test_count(&suite), 4);
    assert_int_equal(suite_find_left_out(&left_out, &suite, &checks, ""), 3);
    assert_int_equal(left_out.count, 1);
    assert_string_equal(left_out.items[0], "tests/set.tcl");
}

static void a_few_failures_are_the_projects_own(void **state)
{
    (void)state;
    assert_false(tally_is_good(&(struct tally){0}));
    assert_true(tally_is_good(&(struct tally){1, .passed = 97, .failed = 3}));
    assert_false(tally_is_good(&(struct tally){1, .passed = 70, .failed = 30}));
    assert_false(tally_is_good(&(struct tally){2, .passed = 99, .check_shows_nothing = true}));
    assert_int_equal(tally_score(&(struct tally){1, .passed = 3, .failed = 70}), 0);
    struct tally partly = {9, .passed = 900, .net_comparable = 800, .check_shows_nothing = true};
    assert_int_equal(tally_score(&partly), 400);
}

static void every_check_is_described_however_many_fail(void **state)
{
    (void)state;
    enum { CHECKS = 30 };
    cleanup_tally struct tally tally = {0};
    for (int i = 0; i < CHECKS; i++) {
        cleanup_free char *name = xasprintf("part %d", i);
        cleanup_free char *output = xasprintf("%9000s\nthe cause in %d\n", "", i);
        tally_add_check(
            &tally, &(struct check_setting){name, .run = name, .detected = true},
            &(struct check_attempt){.ending = ATTEMPT_EXITED, .exit = 1, .output = output});
    }
    cleanup_buf struct buf text = {.max = MIB};
    tally_describe(&text, &tally);
    for (int i = 0; i < CHECKS; i++) {
        cleanup_free char *line = xasprintf("Check `part %d`: exit code 1", i);
        cleanup_free char *cause = xasprintf("the cause in %d\n", i);
        assert_contains(buf_text(&text), line);
        assert_contains(buf_text(&text), cause);
    }
    assert_true(text.length < 32 * KIB);
}

static void a_long_output_keeps_its_first_error_and_its_end(void **state)
{
    (void)state;
    cleanup_buf struct buf output = {.max = MIB};
    cleanup_buf struct buf shown = {.max = MIB};
    for (int i = 0; i < 9000; i++)
        buf_add_text(&output, i == 4000 ? "a.c:1: fatal error: event.h\n" : "cc -Werror -c a.c\n");
    buf_add_text(&output, "make: stopped");
    output_excerpt(&shown, buf_text(&output), KIB);
    assert_contains(buf_text(&shown), "first error:]\na.c:1: fatal error: event.h");
    assert_contains(buf_text(&shown), "make: stopped");
    assert_true(shown.length < 2 * KIB);
}

static void a_recipes_check_vouches_only_for_what_it_was_seen_to_run(void **state)
{
    (void)state;
    static const struct {
        const char *languages;
        const char *path;
        bool covers;
    } cases[] = {
        {"py", "app/views.py", true},
        {"py", "uv.lock", true},
        {"py", "web/package-lock.json", false},
        {"ts", "web/package-lock.json", true},
        {"py", "web/app.js", false},
        {"py", "added/main.py", false},
    };
    struct check_setting check = {.run = (char[]){"test"}};
    cleanup_free char *key = recipe_check_key(&check);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct project_plan plan = {.recipe.languages =
                                        json_pack("{s:s}", key, cases[i].languages)};
        strings_add(&plan.added_parts, "added");
        assert_int_equal(recipe_check_covers(&plan, &check, cases[i].path), cases[i].covers);
        project_plan_free(&plan);
    }
}

int main(void)
{
    json_setup();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_recipe_is_refused_by_its_look),
        cmocka_unit_test(a_recipe_lies_between_detection_and_the_settings),
        cmocka_unit_test(what_is_offered_to_commit_means_the_same),
        cmocka_unit_test(a_recipes_cap_is_inside_the_operators),
        cmocka_unit_test(test_files_that_did_not_run_are_found),
        cmocka_unit_test(a_recipes_check_vouches_only_for_what_it_was_seen_to_run),
        cmocka_unit_test(an_unknown_tools_output_shows_which_files_ran),
        cmocka_unit_test(a_few_failures_are_the_projects_own),
        cmocka_unit_test(every_check_is_described_however_many_fail),
        cmocka_unit_test(a_long_output_keeps_its_first_error_and_its_end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
