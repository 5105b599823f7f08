/* Which changed lines ran, and which new tests pass on the base: the parts that need no VM. */
#include "base/text.h"
#include "runner/report/lines_run.h"
#include "runner/report/outcome.h"
#include "runner/report/shards.h"
#include "runner/results/junit/coverage.h"
#include "runner/workbench/new_tests.h"
#include "tests/unit/unit.h"

/* Single quotes stand for double ones. */
static json_t *parsed(const char *text)
{
    cleanup_free char *proper = text_replace(text, "'", "\"");
    json_t *json = NULL;
    struct error err;
    assert_int_equal(json_parse(&json, proper, strlen(proper), &err), 0);
    return json;
}

static void assert_json(const json_t *json, const char *expected)
{
    cleanup_json json_t *wanted = parsed(expected);
    cleanup_free char *text = json_print(json, 0);
    if (!json_equal(json, wanted))
        fail_msg("%s is not %s", text, expected);
}

#define COBERTURA(sources, name)                                                                   \
    "<?xml version='1.0'?><!DOCTYPE coverage SYSTEM 'coverage-04.dtd'><coverage><sources>" sources \
    "</sources>\n<package name='x'><class filename='" name "'><line number='2' hits='0'/></class>" \
    "</package></coverage>"
#define JACOCO                                                                                     \
    "<report><package name='p'><class name='p/A' sourcefilename='A'/><sourcefile name='A'>"        \
    "<line nr='1' mi='2' ci='1'/><line nr='2' mi='1' ci='0'/></sourcefile></package></report>"

static void reports_name_the_right_files(void **state)
{
    (void)state;
    static const struct {
        const char *dir, *path, *text;
        const char *marks; /* NULL for an error */
    } rows[] = {
        {"", "out", "TN:\r\nSF:/r/a\r\nDA:1,5\r\nDA:3,0,sum\r\n", "{'a':'1.0'}"},
        {"", "out", "SF:a\nDA:1,1\nSF:./a\nDA:1,0\nDA:2,0\n", "{'a':'10'}"},
        {"", "out", "SF:/usr/include/a\nDA:1,0\nSF:build/a\nDA:1,0\nSF:/r/aa\nDA:1,0\n", "{}"},
        {"", "web/coverage/out", "SF:a\nDA:1,0\n", "{'web/a':'0'}"},
        {"", "old/coverage/out", "SF:a\nDA:1,0\n", "{}"},
        {"", "out", "SF:a\nDA:0,1\nDA:-1,1\n", "{}"},
        {"", "out", "", "{}"},
        {"", "out", "SF:a\nDA:99999999999,1\n", NULL},
        {"", "out", "{}", NULL},
        {"", "out", "mode: set\nx.test/m/web/a:1.5,3.2 2 0\nx.test/m/web/a:3.2,3.9 1 1\n",
         "{'web/a':'001'}"},
        {"", "out", "mode: set\nx.test/m/old/a:1.5,1.9 1 0\nx.test/m/a:1.1,1.1 0 0\n", "{}"},
        {"web/", "web/out", "mode: set\nx.test/other/a:1.5,1.9 1 1\n", "{'web/a':'1'}"},
        {"", "out", COBERTURA("<source>/r/web</source>", "a"), "{'web/a':'.0'}"},
        {"", "out", COBERTURA("<source>/r/x</source><source>/r/y</source>", "p/A"), "{}"},
        {"", "one/target/out", JACOCO, "{'one/src/p/A':'10'}"},
        {"", "two/target/out", JACOCO, "{}"},
        {"", "out", "<!DOCTYPE report [<!ENTITY a 'b'>]><report/>", NULL},
        {"", "out", "<report><package>", NULL},
        {"", "out", "<html/>", NULL},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        cleanup_json json_t *request =
            parsed("{'root':'/r/','files':{'a':true,'web/a':true,'old/a':false,"
                   "'one/src/p/A':true,'two/src/p/A':false}}");
        json_set_text(request, "dir", rows[i].dir);
        cleanup_buf struct buf reports = {.max = MIB};
        buf_add(&reports, rows[i].path, strlen(rows[i].path) + 1);
        buf_add(&reports, rows[i].text, strlen(rows[i].text) + 1);
        cleanup_json json_t *files = NULL;
        struct error err;
        assert_int_equal(coverage_parse(&files, request, reports.data, reports.length, &err),
                         rows[i].marks ? 0 : -1);
        if (files)
            assert_json(files, rows[i].marks);
    }
}

static void comments_and_brackets_are_not_code(void **state)
{
    (void)state;
    static const char *const code[] = {"x++", "*p = 1;", "} else if (x) {", "  [a, b] = c",
                                       "end()"};
    static const char *const others[] = {"", "\t\r", "  });", "} else {", "  // x", " * x", "# x"};
    for (size_t i = 0; i < COUNT_OF(code); i++)
        assert_true(line_may_be_code(code[i], strlen(code[i])));
    for (size_t i = 0; i < COUNT_OF(others); i++)
        assert_false(line_may_be_code(others[i], strlen(others[i])));
}

static void load(struct report *out, const char *file, const char *tests, const char *more)
{
    cleanup_free char *text = xasprintf(
        "{'schema':1,'status':'complete','files':[{'path':'a','reviewed':true,%s}],'checks':[{"
        "'name':'t','result':'passed','head_exit':0,'tests':{%s}}]%s}",
        file, tests, more);
    cleanup_free char *proper = text_replace(text, "'", "\"");
    struct error err;
    assert_int_equal(report_parse(out, proper, strlen(proper), &err), 0);
}

#define WEAK "'new':['n'],'new_passing_on_base':['n']"
#define FIX ",'claims_fix':true"

static void the_verdict_and_the_remarks(void **state)
{
    (void)state;
    static const struct {
        const char *file, *tests, *more;
        bool is_clean;
        const char *remark;
    } rows[] = {
        {"'coverage':null", "", "", true, NULL},
        {"'coverage':{'run':[],'not_run':[]}", "", "", true, NULL},
        {"'coverage':{'run':7,'not_run':'x'}", "", "", true, NULL},
        {"'coverage':{'run':[1],'not_run':[2,3,5]}", "", "", true, "1 of 4"},
        {"'coverage':{'run':[],'not_run':[2,3,5]}", "", "", false, "`a:2-3, 5`"},
        {"'coverage':{'run':[],'not_run':[2]},'tested_by':['t']", "", "", true, "0 of 1"},
        {"'coverage':null", WEAK, FIX, true, "`n` passes without this fix"},
        {"'coverage':null", WEAK, "", true, NULL},
        {"'coverage':null", WEAK ",'changed':['o']", FIX, true, NULL},
        {"'coverage':null", "'new':['m','n'],'new_passing_on_base':['n']", FIX, true, NULL},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        cleanup_report struct report report = {0};
        cleanup_strings struct strings remarks = {0};
        load(&report, rows[i].file, rows[i].tests, rows[i].more);
        CLEANUP(outcome_free) struct outcome outcome = outcome_of(&report);
        assert_int_equal(outcome.verdict == VERDICT_CLEAN, rows[i].is_clean);
        assert_int_equal(outcome.caveats.count, !rows[i].is_clean);
        report_test_remarks(&remarks, &report);
        assert_int_equal(remarks.count, rows[i].remark != NULL);
        if (rows[i].remark)
            assert_contains(remarks.items[0], rows[i].remark);
    }
}

static void a_line_has_run_if_it_did_in_any_shard(void **state)
{
    (void)state;
    struct report shards[3] = {0};
    load(&shards[0], "'coverage':{'run':[1],'not_run':[2,4]}", "", ",'shard':'1/3'");
    load(&shards[1], "'coverage':{'run':[2],'not_run':[1,3,4]}", WEAK, FIX ",'shard':'2/3'");
    load(&shards[2], "'coverage':null", "", ",'shard':'3/3'");
    cleanup_report struct report merged = {0};
    struct error err;
    assert_int_equal(report_merge(&merged, shards, COUNT_OF(shards), &err), 0);
    assert_json(merged.files.items[0].coverage, "{'run':[1,2],'not_run':[3,4]}");
    assert_true(merged.claims_fix && merged.checks.items[0].tests.new_passing_on_base.count == 1);
    for (size_t i = 0; i < COUNT_OF(shards); i++)
        report_free(&shards[i]);
}

static void the_author_claims_a_fix(void **state)
{
    (void)state;
    static const char *const claims[] = {"Fix the last page", "fix(api): round up",
                                         "Round up\n\nFixes #12"};
    static const char *const others[] = {"Add a prefix", "refactor: fix the names",
                                         "Tests for a bug",
                                         "Move the parser\n\nThis makes it easier to fix."};
    for (size_t i = 0; i < COUNT_OF(claims); i++)
        assert_true(intent_claims_fix(claims[i]));
    for (size_t i = 0; i < COUNT_OF(others); i++)
        assert_false(intent_claims_fix(others[i]));
}

#define MODULE(test)                                                                               \
    "#[cfg(test)]\n#[allow(unused)]\nmod tests {\n    #[test]\n    fn " test "() {\n    }\n}\n"

static void rust_keeps_its_code_and_gets_the_new_tests(void **state)
{
    (void)state;
    static const char *const rows[][3] = {
        {"fn a() {}\n" MODULE("x"), "fn b() {}\n" MODULE("y"), "fn a() {}\n" MODULE("y")},
        {"fn a() {}\n", MODULE("y") "fn b() {\n}\n", "fn a() {}\n" MODULE("y")},
        {MODULE("x") "fn a() {\n}\n", "fn b() {}\n", "fn a() {\n}\n"},
        {"fn a() {}\n", "#[cfg(test)]\nmod t;\nfn b() {}\n", "fn a() {}\n#[cfg(test)]\nmod t;\n"},
        {"fn a() {}\n", "#[cfg(test)]\nfn b() {\n}\n", "fn a() {}\n"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        cleanup_free char *text = rust_with_tests_of(rows[i][0], rows[i][1]);
        assert_string_equal(text, rows[i][2]);
    }
}

int main(void)
{
    json_setup();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reports_name_the_right_files),
        cmocka_unit_test(comments_and_brackets_are_not_code),
        cmocka_unit_test(the_verdict_and_the_remarks),
        cmocka_unit_test(a_line_has_run_if_it_did_in_any_shard),
        cmocka_unit_test(the_author_claims_a_fix),
        cmocka_unit_test(rust_keeps_its_code_and_gets_the_new_tests),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
