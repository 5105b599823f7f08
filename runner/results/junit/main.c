/* glovebox-junit: reads JUnit files from standard input, and writes their tests (reply.h). */
#include "base/io.h"
#include "base/json.h"
#include "runner/results/junit/parse.h"
#include "runner/results/junit/reply.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* Both ends are the runner's, which has its own deadline. */
#define WAIT_MS (10 * MINUTE_MS)

static int answer(struct error *err)
{
    cleanup_buf struct buf input = {.max = 2 * RESULTS_INPUT_MAX};
    cleanup_results struct test_results results = {0};
    if (fd_read_all(&input, STDIN_FILENO, deadline_in(WAIT_MS), err) < 0)
        return -1;
    uint32_t length = 0;
    for (size_t at = 0; at + sizeof length <= input.length; at += length) {
        memcpy(&length, input.data + at, sizeof length);
        at += sizeof length;
        if (length > input.length - at)
            return error_set(err, 0, "the input ends inside a document");
        junit_parse(&results, input.data + at, length);
    }
    cleanup_free char *reply = junit_reply_write(&results);
    return fd_write_all(STDOUT_FILENO, reply, strlen(reply), deadline_in(WAIT_MS), err);
}

int main(void)
{
    struct error err;
    json_setup();
    int result = answer(&err);
    if (result < 0)
        fprintf(stderr, "%s\n", err.message);
    /* Not exit(3): a sanitizer's last check needs calls that the jail refuses. */
    _exit(result < 0);
}
