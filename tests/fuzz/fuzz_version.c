/* The input is a constraint, a form feed, and what a program in a guest printed for --version. */
#include "base/text.h"
#include "runner/config/tools.h"
#include "runner/project/version.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    cleanup_free char *text = text_repair((const char *)data, size);
    char *printed = text;
    const char *constraint = strsep(&printed, "\f");
    cleanup_free char *version = version_in_text(text_or(printed, ""));
    struct error err;
    if (!version || tool_version_check(constraint, &err) < 0)
        return 0;
    fuzz_require(version_satisfies(version, version));
    cleanup_free char *exact = version_for_conda(constraint, 0);
    cleanup_free char *series = version_for_conda(constraint, 1);
    bool holds = version_satisfies(version, constraint);
    fuzz_require(version_satisfies(version, exact) == holds);
    fuzz_require(!holds || version_satisfies(version, series));
    return 0;
}
