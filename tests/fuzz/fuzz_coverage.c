/* The input as a report of coverage, or as several with their paths between NULs. */
#include "runner/results/junit/coverage.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    cleanup_json json_t *request = json_pack("{s:s,s:s,s:{s:b,s:b,s:b}}", "root", "/r/", "dir", "",
                                             "files", "a", true, "src/a", true, "lib/a", false);
    cleanup_buf struct buf reports = {.max = COVERAGE_REPORTS_BYTES_MAX};
    buf_add(&reports, "src/out", sizeof "src/out");
    buf_add(&reports, data, size);
    cleanup_json json_t *files = NULL;
    struct error err;
    if (coverage_parse(&files, request, reports.data, reports.length, &err) < 0)
        return 0;
    size_t total = 0;
    const char *path;
    json_t *marks;
    json_object_foreach (files, path, marks) {
        fuzz_require(strcmp(path, "lib/a") != 0);
        fuzz_require(strspn(json_string_value(marks), ".01") == json_string_length(marks));
        total += json_string_length(marks);
    }
    fuzz_require(total <= COVERAGE_MARKS_MAX);
    return 0;
}
