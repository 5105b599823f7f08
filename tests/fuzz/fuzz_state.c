/* A comment's marker, and the state inside one: what can be read can be stored and read again. */
#include "runner/github/marker.h"
#include "runner/github/state.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>

static void store_again(const json_t *data, size_t max)
{
    struct error err;
    CLEANUP(state_free) struct comment_state state = {0};
    if (state_from_json(&state, data, &err) < 0)
        return;
    cleanup_free char *line = state_marker(&state, NULL, "default", "run", max);
    cleanup_marker struct marker marker = {0};
    fuzz_require(strlen(line) <= max && marker_read(&marker, line));
    CLEANUP(state_free) struct comment_state again = {0};
    fuzz_require(!marker.data || state_from_json(&again, marker.data, &err) == 0);
    list_each (finding, &state.last_report.findings) {
        cleanup_free char *own = finding_marker(finding, "default", "run", max);
        fuzz_require(strlen(own) <= max);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    cleanup_free char *text = xstrndup((const char *)data, size);
    cleanup_marker struct marker marker = {0};
    if (marker_read(&marker, text))
        store_again(marker.data, KIB);
    /* Mutations rarely get past zlib's checksum, so the JSON is tried bare as well. */
    struct error err;
    cleanup_json json_t *json = NULL;
    if (json_parse(&json, text, strlen(text), &err) == 0)
        store_again(json, KIB + size % 64);
    return 0;
}
