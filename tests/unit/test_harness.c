/* The files that reproducers share, and the script that carries them. */
#include "base/io.h"
#include "base/process.h"
#include "base/text.h"
#include "runner/review/tools/harness.h"
#include "tests/unit/unit.h"

#include <stdlib.h>

static void a_script_writes_each_file_exactly(void **state)
{
    (void)state;
    static const char *const contents[] = {
        "",
        "\n\n",
        "no line feed",
        "'\"$(exit 9)` \\\n\\\\ $HOME\r\n\t\xc3\xa9",
        "HARNESS\nexit 9\nHARNESS_2\nexit 9\n",
        "#!/bin/sh\n",
    };
    for (size_t i = 0; i < COUNT_OF(contents); i++) {
        cleanup_json json_t *harness = NULL;
        struct error err;
        assert_int_equal(harness_put(&harness, HARNESS_FOLDER "/a/b.txt", "replaced", &err), 0);
        assert_int_equal(harness_put(&harness, HARNESS_FOLDER "/a/b.txt", contents[i], &err), 0);
        cleanup_free char *whole = harness_include(
            harness, "printf %s \"$1\" | cmp - " HARNESS_FOLDER "/a/b.txt; status=$?\n"
                     "case $1 in '#!'*) " HARNESS_FOLDER "/a/b.txt || status=2;; esac\n"
                     "rm -r " HARNESS_FOLDER "; exit $status");
        char folder[] = "/tmp/glovebox-harness-XXXXXX";
        assert_non_null(mkdtemp(folder));
        cleanup_free char *script = text_replace(whole, HARNESS_FOLDER, folder);
        const char *const argv[] = {"/bin/sh", "-c", script, "sh", contents[i], NULL};
        cleanup_process struct process shell = {0};
        struct process_spec spec = {argv, .fds = (int[]){PROCESS_NULL, PROCESS_LOG, PROCESS_LOG},
                                    3};
        if (process_spawn(&shell, &spec, &err) < 0 ||
            process_succeed(&shell, "sh", deadline_in(MINUTE_MS), &err) < 0)
            fail_msg("%s: %s", script, err.message);
    }
}

static void only_a_reproducer_that_names_the_folder_gets_it(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"./pages", "./pages"},
        {". /tmp/harness/a",
         "mkdir -p /tmp/harness\ncat >/tmp/harness/a <<'HARNESS'\nx\nHARNESS\n\n. /tmp/harness/a"},
        {"#!/bin/bash\ncd /tmp/harness", "#!/bin/bash\nmkdir -p /tmp/harness\n"
                                         "cat >/tmp/harness/a <<'HARNESS'\nx\nHARNESS\n\n"
                                         "cd /tmp/harness"},
    };
    cleanup_json json_t *harness = NULL;
    struct error err;
    assert_int_equal(harness_put(&harness, "/tmp/harness/a", "x\n", &err), 0);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cleanup_free char *script = harness_include(harness, cases[i][0]);
        assert_string_equal(script, cases[i][1]);
    }
}

static void a_file_that_is_refused_changes_nothing(void **state)
{
    (void)state;
    cleanup_free char *half = xasprintf("%*s", (int)(HARNESS_MAX / 2), "");
    static const char *const cases[][2] = {
        {"/tmp/harness/../../work/repo/a", "only letters"},
        {"/tmp/harness/a b", "only letters"},
        {"/tmp/harness/$(x)", "only letters"},
        {"/tmp/harness/a\n", "only letters"},
        {"/tmp/harness/", "only letters"},
        {"/tmp/harness/lib", "in the way"},
        {"/tmp/harness/lib/a/b", "in the way"},
        {"/tmp/harness/second", "would pass 12288 bytes"},
    };
    cleanup_json json_t *harness = NULL;
    struct error err;
    assert_int_equal(harness_put(&harness, "/tmp/harness/lib/a", half, &err), 0);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(harness_put(&harness, cases[i][0], half, &err), -1);
        assert_contains(err.message, cases[i][1]);
        assert_int_equal(json_object_size(harness), 1);
    }
}

int main(void)
{
    json_setup();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_script_writes_each_file_exactly),
        cmocka_unit_test(only_a_reproducer_that_names_the_folder_gets_it),
        cmocka_unit_test(a_file_that_is_refused_changes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
