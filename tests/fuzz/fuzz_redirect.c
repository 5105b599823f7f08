/* A server's Location, and on a second line the path that the guest then asks for. The path that is
 * sent never depends on the guest's. */
#include "base/text.h"
#include "sandbox/gate/jailed/recorded.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static char method[] = "GET";
    cleanup_free char *location = xstrndup((const char *)data, size);
    char *path = location;
    strsep(&path, "\n");
    const struct guest_request request = {.method = method};
    struct download download = {&request, "a.example.com", 443, true, "/folder/file?query"};
    CLEANUP(recorded_free) struct recorded recorded = recorded_new();
    recorded_add_redirect(&recorded, &download, location);

    CLEANUP(repeat_free) struct repeat repeat = {0};
    download.path = text_or(path, "/");
    if (recorded_repeat(&repeat, &recorded, &download)) {
        const json_t *named = json_object_iter_value(json_object_iter(recorded.redirects));
        fuzz_require(text_equal(repeat.path, json_string_value(named)));
        fuzz_require(repeat.path[0] == '/' && !strpbrk(repeat.path, "\r\n"));
    }
    return 0;
}
