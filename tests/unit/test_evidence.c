/* What replays prove, and what a command's output says about why it failed. */
#include "base/text.h"
#include "runner/finding/command_output.h"
#include "runner/finding/evidence.h"
#include "tests/unit/unit.h"

static void runs_are_judged_at_each_boundary(void **state)
{
    (void)state;
    static const struct {
        int64_t exit;
        enum replay_result result;
    } cases[] = {{NO_VALUE, REPLAY_UNKNOWN},  {0, REPLAY_PASSES},
                 {1, REPLAY_SHOWS_FAULT},     {124, REPLAY_SHOWS_FAULT},
                 {125, REPLAY_OTHER_FAILURE}, {128, REPLAY_OTHER_FAILURE},
                 {129, REPLAY_SHOWS_FAULT}};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_int_equal(replay_judge(cases[i].exit, "got 3", "got"), cases[i].result);
    assert_int_equal(replay_judge(1, "ImportError", "got"), REPLAY_OTHER_FAILURE);
}

static void could_not_run_proves_nothing(void **state)
{
    (void)state;
    static const struct {
        struct side_replay head, base;
        enum evidence evidence;
    } cases[] = {
        {{REPLAY_SHOWS_FAULT, NULL, false}, {REPLAY_PASSES, NULL, false}, EVIDENCE_REGRESSION},
        {{REPLAY_SHOWS_FAULT, NULL, false},
         {REPLAY_SHOWS_FAULT, NULL, false},
         EVIDENCE_PREEXISTING},
        /* The script gave up on a base that has the code. */
        {{REPLAY_SHOWS_FAULT, NULL, false},
         {REPLAY_OTHER_FAILURE, NULL, false},
         EVIDENCE_UNCOMPARED},
        {{REPLAY_PASSES, NULL, false}, {0}, EVIDENCE_REFUTED},
        {{REPLAY_OTHER_FAILURE, NULL, false}, {0}, EVIDENCE_UNVERIFIED},
        {{REPLAY_UNKNOWN, NULL, false}, {REPLAY_PASSES, NULL, false}, EVIDENCE_UNVERIFIED},
        /* The base timed out. */
        {{REPLAY_SHOWS_FAULT, NULL, false}, {REPLAY_UNKNOWN, NULL, false}, EVIDENCE_UNVERIFIED},
        /* The base lacks the code. */
        {{REPLAY_SHOWS_FAULT, NULL, false},
         {REPLAY_OTHER_FAILURE, NULL, true},
         EVIDENCE_DEMONSTRATED},
        {{REPLAY_SHOWS_FAULT, NULL, false},
         {REPLAY_SHOWS_FAULT, NULL, true},
         EVIDENCE_DEMONSTRATED},
        {{REPLAY_SHOWS_FAULT, NULL, false},
         {REPLAY_SHOWS_FAULT, "new.py", false},
         EVIDENCE_DEMONSTRATED},
        {{REPLAY_SHOWS_FAULT, NULL, false}, {REPLAY_PASSES, "./new", false}, EVIDENCE_DEMONSTRATED},
        /* The machine lacks a program. */
        {{REPLAY_SHOWS_FAULT, "ruby", false},
         {REPLAY_SHOWS_FAULT, "ruby", false},
         EVIDENCE_UNVERIFIED},
        {{REPLAY_SHOWS_FAULT, "ruby", false},
         {REPLAY_OTHER_FAILURE, NULL, true},
         EVIDENCE_UNVERIFIED},
        {{REPLAY_PASSES, "ruby", false}, {0}, EVIDENCE_UNVERIFIED},
        /* The change calls something that does not exist. */
        {{REPLAY_SHOWS_FAULT, "gerp", false}, {REPLAY_PASSES, NULL, false}, EVIDENCE_REGRESSION},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        if (evidence_of(&cases[i].head, &cases[i].base) != cases[i].evidence)
            fail_msg("row %zu", i);
}

static void stand_ins_weaken_the_evidence(void **state)
{
    (void)state;
    static const struct {
        const char *script;
        bool has_stubs;
    } cases[] = {
        {"sys.modules['yaml'] = types.ModuleType('yaml')", true},
        {"sys.modules.setdefault(name, Mock())", true},
        {"from unittest.mock import Mock, patch", true},
        {"with mock.patch('app.db.connect'):", true},
        {"jest.mock('./db')", true},
        {"require.cache[require.resolve('pg')] = {exports: {}}", true},
        {"Module._load = () => ({})", true},
        {"echo 'exports.x = 1' >node_modules/pg/index.js", true},
        {"cc t.c -Wl,--wrap=malloc", true},
        {"assert sys.modules['app'] == app; del sys.modules['app']", false},
        {"from unittest.mock import Mock; emitter.on('x', Mock())", false},
        {"delete require.cache[require.resolve('./app')]", false},
        {"node_modules/.bin/tsc >/dev/null; requests.patch(url)", false},
        {"LD_PRELOAD=libasan.so ./app", false},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cleanup_free char *stub = script_stub(cases[i].script);
        if ((stub != NULL) != cases[i].has_stubs)
            fail_msg("%s", cases[i].script);
    }
    cleanup_free char *words = script_stub("set -e\nnode -e \"jest.mock('./db')\"");
    assert_string_equal(words, "jest.mock(");
    assert_int_equal(evidence_with_stubs(EVIDENCE_REGRESSION), EVIDENCE_STUBBED);
    assert_int_equal(evidence_with_stubs(EVIDENCE_UNVERIFIED), EVIDENCE_UNVERIFIED);
    assert_true(evidence_bears_out(EVIDENCE_REGRESSION, EVIDENCE_STUBBED));
    assert_true(evidence_bears_out(EVIDENCE_UNCOMPARED, EVIDENCE_DEMONSTRATED));
    assert_false(evidence_bears_out(EVIDENCE_UNCOMPARED, EVIDENCE_REGRESSION));
    assert_false(evidence_bears_out(EVIDENCE_PREEXISTING, EVIDENCE_STUBBED));
}

static void what_is_missing_is_read_from_real_messages(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"bash: line 2: cargo: command not found\n", "cargo"},
        {"./test.sh: 3: ruby: not found\n", "ruby"},
        {"\n> app@1.0.0 test\n> jest\n\nsh: 1: jest: not found\n", "jest"},
        {"/bin/sh: 1: exec: node: not found\n", "node"},
        {"sh: ruby: not found\r\n", "ruby"},
        {"bash: line 1: ./test.sh: No such file or directory\n", "./test.sh"},
        {"bash: test.sh: No such file or directory\n", "test.sh"},
        {"/usr/bin/env: 'ruby': No such file or directory\n", "ruby"},
        {"/usr/bin/env: ‘ruby’: No such file or directory\n", "ruby"},
        {"make[1]: go: No such file or directory\n", "go"},
        {"timeout: failed to run command 'mvn': No such file or directory\n", "mvn"},
        {"sh: 0: cannot open test.sh: No such file\n", "test.sh"},
        {"python3: can't open file '/work/repo/new.py': [Errno 2] No such file or directory\n",
         "/work/repo/new.py"},
        {"/usr/bin/python3: No module named pytest\n", "pytest"},
        {"ModuleNotFoundError: No module named 'yaml'\n", "yaml"},
        {"Error: Cannot find module 'left-pad'\n", "left-pad"},
        {"npm error Missing script: \"test\"\n", "test"},
        {"make: *** No rule to make target 'check'.  Stop.\n", "check"},
        {"error: no such command: `nextest`\n", "nextest"},
        {"a.c:1:10: fatal error: zlib.h: No such file or directory\n", "zlib.h"},
        /* These are the code's own failures. */
        {"cat: out.txt: No such file or directory\n", NULL},
        {"Error: user: not found\n", NULL},
        {"lookup failed: key: not found\n", NULL},
        {"AssertionError: 404 not found\n", NULL},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cleanup_free char *name = output_find_missing(cases[i][0]).name;
        if (!text_equal(name, cases[i][1]))
            fail_msg("%s gave %s", cases[i][0], text_or(name, "nothing"));
    }
    assert_true(
        output_lacks_code("ImportError: cannot import name 'f'\ngave , not 4", "gave 5, not 4"));
    assert_false(output_lacks_code("x has no attribute y", "x has no attribute y"));
}

static void one_failure_looks_the_same_each_time(void **state)
{
    (void)state;
    static const struct {
        const char *one, *other;
        bool alike;
    } cases[] = {
        {"failed in 0.52s", "failed in 12.1s", true},
        {"a.py:12: boom, line 7", "a.py:140: boom, line 9", true},
        {"/tmp/tmpab12/x at 0x7f12345678", "/tmp/tmp_z/x at 0x5500aa11bb", true},
        {"[09:59:58] no", "[10:00:03] no", true},
        {"got 3", "got 4", false},
        {"3 steps failed", "4 steps failed", false},
        {"FAIL a\n", "FAIL a\nFAIL b\n", false},
        {"", "", true},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        if (outputs_alike(cases[i].one, cases[i].other) != cases[i].alike)
            fail_msg("%s", cases[i].one);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(runs_are_judged_at_each_boundary),
        cmocka_unit_test(could_not_run_proves_nothing),
        cmocka_unit_test(stand_ins_weaken_the_evidence),
        cmocka_unit_test(what_is_missing_is_read_from_real_messages),
        cmocka_unit_test(one_failure_looks_the_same_each_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
