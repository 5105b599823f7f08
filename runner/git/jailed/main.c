/* glovebox-git REPOSITORY
 *
 * The only program that parses a stranger's git objects. It runs in the jail, with no key, token or
 * socket, and answers the runner's requests on its standard input and output (../protocol.h). */
#include "base/json.h"
#include "runner/git/jailed/requests.h"

#include <stdio.h>
#include <unistd.h>

/* libgit2 keeps up to 16 MiB of delta bases for each pack, and has no setting for that. Closing the
 * repository now and then frees them, and the next request opens it again. */
enum { REQUESTS_BETWEEN_CLOSES = 256 };

static request_handler *const handlers[REQUEST_RESUME] = {
    [REQUEST_FETCH_DEFAULT] = serve_fetch_default,
    [REQUEST_FETCH] = serve_fetch,
    [REQUEST_FETCH_COMMITS] = serve_fetch_commits,
    [REQUEST_RESOLVE] = serve_resolve,
    [REQUEST_MERGE] = serve_merge,
    [REQUEST_CHECK] = serve_check,
    [REQUEST_READ_FILE] = serve_read_file,
    [REQUEST_READ_FILES] = serve_read_files,
    [REQUEST_LIST_FILES] = serve_list_files,
    [REQUEST_LIST_ENTRIES] = serve_list_entries,
    [REQUEST_ATTRIBUTES] = serve_attributes,
    [REQUEST_MESSAGES] = serve_messages,
    [REQUEST_LIST_CHANGE] = serve_list_change,
    [REQUEST_PATCH] = serve_patch,
    [REQUEST_READ_TEXT] = serve_read_text,
    [REQUEST_LIST_SUBMODULES] = serve_list_submodules,
    [REQUEST_SUBMODULE_URLS] = serve_submodule_urls,
    [REQUEST_LIST_POINTERS] = serve_list_pointers,
    [REQUEST_PLAN_CHECKOUT] = serve_plan_checkout,
    [REQUEST_PACK_DEFAULT] = serve_pack_default,
    [REQUEST_PACK] = serve_pack,
};

static void serve(struct session *session, const struct message *received)
{
    /* A fetch receives more messages, which would overwrite this one. */
    cleanup_buf struct buf copy = fields_new();
    buf_add(&copy, received->rest.bytes, received->rest.length);
    struct message request = {.type = received->type, .rest = {copy.data, copy.length}};

    cleanup_buf struct buf fields = fields_new();
    struct error err;
    if ((session->objects || session_open(session, &err) == 0) &&
        handlers[request.type](session, &request, &err) == 0) {
        reply_send(REPLY_DONE, &fields);
        return;
    }
    put_number(&fields, (uint64_t)err.code);
    put_number(&fields, err.kind == ERROR_USAGE);
    put_text(&fields, err.message);
    reply_send(REPLY_FAILED, &fields);
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fputs("glovebox-git is started by glovebox, not by hand\n", stderr);
        return 2;
    }
    json_setup();
    library_start();
    reply_start(STDIN_FILENO, STDOUT_FILENO);
    struct session session = {.path = argv[1]};
    size_t served = 0;
    for (struct message request; request_await(&request) && request.type < COUNT_OF(handlers);) {
        serve(&session, &request);
        if (++served % REQUESTS_BETWEEN_CLOSES == 0)
            session_close(&session);
    }
    session_close(&session);
    return 0;
}
