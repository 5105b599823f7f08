/* The payload of an Actions event, under each event's name.
 *
 * The client's own URL is not an HTTP one, so every request fails before a socket is opened. */
#include "base/text.h"
#include "runner/github/target.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const names[] = {
        "pull_request", "issue_comment",     "pull_request_review_comment",
        "push",         "workflow_dispatch", "merge_group"};
    struct error err;
    cleanup_json json_t *payload = NULL;
    if (json_parse(&payload, (const char *)data, size, &err) < 0)
        return 0;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        CLEANUP(github_close)
        struct github github = {.api_url = xstrdup(""),
                                .token = "token",
                                .writers = json_pack("{sb}", "maintainer", true)};
        CLEANUP(target_free) struct target target = {0};
        if (target_from_event(&target, &github, names[i], payload, NULL, &err) < 0)
            continue;
        /* With no reply from GitHub, the only review that can start is that of a ref. */
        fuzz_require(is_repository_name(target.repository));
        fuzz_require(target.skip || (target.head_ref && target.base_ref && !target.pr));
        fuzz_require(!target.head_id || is_commit_id(target.head_id));
    }
    return 0;
}
