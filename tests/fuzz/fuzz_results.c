/* The input as a check's output, as a JUnit file, and as a reply of the program that parses those.
 */
#include "base/text.h"
#include "runner/results/junit/parse.h"
#include "runner/results/junit/reply.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>

static void require_sound(const struct test_results *results)
{
    list_each (test, &results->tests) {
        size_t length = strlen(test->name);
        fuzz_require(length > 0 && length <= TEST_NAME_MAX && utf8_is_valid(test->name, length));
        fuzz_require(!strpbrk(test->name, "\r\n\x1b"));
        fuzz_require(results_find(results, test->name) == test);
        fuzz_require(!test->output || strlen(test->output) <= TEST_OUTPUT_MAX);
        fuzz_require(!test->stands_for_others || test->status != TEST_FAILED ||
                     results->incomplete);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *bytes = (const char *)data;
    struct error err;
    cleanup_results struct test_results results;
    results_from_output(&results, bytes, size);
    require_sound(&results);

    cleanup_results struct test_results parsed = {0};
    cleanup_results struct test_results junit = {0};
    junit_parse(&parsed, bytes, size);
    cleanup_free char *reply = junit_reply_write(&parsed);
    fuzz_require(junit_reply_read(&junit, reply, strlen(reply), &err) == 0);
    results_prefer_junit(&results, &junit);
    require_sound(&results);

    if (junit_reply_read(&junit, bytes, size, &err) == 0)
        require_sound(&junit);
    return 0;
}
