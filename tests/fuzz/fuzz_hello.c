/* A tunnel's first bytes. The verdict must not depend on how they were split. */
#include "sandbox/gate/jailed/hello.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>

static enum hello_verdict judge(const uint8_t *data, size_t size, size_t step)
{
    struct host host = host_parse("a.example.com", strlen("a.example.com"));
    CLEANUP(hello_free_at) struct hello *hello = hello_new(&host);
    enum hello_verdict verdict = HELLO_INCOMPLETE;
    for (size_t at = 0; at < size; at += step)
        verdict = hello_feed(hello, data + at, SMALLER(step, size - at));
    return verdict;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_require(judge(data, size, size) == judge(data, size, 7));
    return 0;
}
