/* The input is a check's script, its package's `test` script and a name, separated by form feeds.
 */
#include "base/text.h"
#include "runner/common/pattern.h"
#include "runner/results/narrowing.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>

/* Quoted words, of which only those with a beginning of ours are options. */
#define ARGUMENTS                                                                                  \
    "^(?: "                                                                                        \
    "'(?:(?!-)|-k|--grep=|--test-name-pattern=|-run=|-Dtest=|--tests=)(?:'\\\\''|[^'])*+')++\\z"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    cleanup_free char *text = text_repair((const char *)data, size);
    char *name = text;
    const char *script = strsep(&name, "\f");
    const char *test = strsep(&name, "\f");
    if (!name || strlen(name) > TEST_NAME_MAX)
        return 0;
    cleanup_json json_t *scripts = json_pack("{s:s}", "test", test);
    cleanup_narrowing struct narrowing narrowing = {0};
    narrowing_find(&narrowing, script, scripts);
    for (int files = 0; files < 2; files++) {
        cleanup_free char *narrowed =
            (files ? narrow_to_files : narrow_to_tests)(&narrowing, &(struct strings){&name, 1});
        fuzz_require(!narrowed || pattern_occurs(ARGUMENTS, narrowed + strlen(narrowing.script)));
    }
    return 0;
}
