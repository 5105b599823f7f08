#include "runner/results/junit/reply.h"

#include "base/json.h"
#include "base/text.h"
#include "runner/results/collect.h"

#include <string.h>

enum { REASON_MAX = TEST_NAME_MAX + 100 };

char *junit_reply_write(const struct test_results *results)
{
    cleanup_json json_t *reply =
        json_pack("{s:[],s:o}", "tests", "incomplete", json_text(results->incomplete));
    list_each (test, &results->tests)
        json_array_append_new(json_at(reply, "tests"),
                              json_pack("[o,i,b,o]", json_text(test->name), (int)test->status,
                                        test->stands_for_others, json_text(test->output)));
    return json_print(reply, 0);
}

int junit_reply_read(struct test_results *out, const char *bytes, size_t length, struct error *err)
{
    cleanup_json json_t *reply = NULL;
    cleanup_results struct test_results results = {.names_passes = true, .has_totals = true};
    if (json_parse(&reply, bytes, length, err) < 0)
        return -1;
    const json_t *tests = json_at(reply, "tests");
    if (!json_is_array(tests))
        return error_set(err, 0, "its reply has no tests");
    for (size_t i = 0; i < json_array_size(tests); i++) {
        const char *name = NULL;
        int status = 0;
        int stands_for_others = 0;
        json_t *output = NULL;
        if (json_unpack(json_array_get(tests, i), "[s,i,b,o]", &name, &status, &stands_for_others,
                        &output) < 0 ||
            status < TEST_PASSED || status > TEST_SKIPPED)
            return error_set(err, 0, "its reply is malformed");
        results_add(&results, name, (enum test_status)status, stands_for_others,
                    json_string_value(output));
    }
    const char *reason = json_text_at(reply, "incomplete");
    if (reason)
        results_mark_unfinished(&results, "%.*s",
                                (int)utf8_prefix(reason, strlen(reason), REASON_MAX), reason);
    if (results.tests.count)
        strings_add(&results.formats, "JUnit");
    results.totals = (struct test_totals){(int64_t)results_count(&results, TEST_PASSED),
                                          (int64_t)results_count(&results, TEST_FAILED),
                                          (int64_t)results_count(&results, TEST_SKIPPED)};
    results_finish(&results);
    *out = results;
    results = (struct test_results){0};
    return 0;
}
