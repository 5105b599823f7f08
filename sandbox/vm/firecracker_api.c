#include "sandbox/vm/firecracker_api.h"

#include "base/io.h"
#include "base/task.h"
#include "base/text.h"
#include "sandbox/vm/firecracker_sockets.h"

#include <curl/curl.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>

/* Saving writes all the memory that the guest has used. */
#define CALL_WAIT_MS (5 * MINUTE_MS)
#define ANSWER_MAX (4 * KIB)

enum { HTTP_OK = 200, HTTP_NO_CONTENT = 204 };
/* By default libcurl drops a connection after two idle minutes, and `setup` takes longer. */
enum { IDLE_SECONDS_MAX = 7 * 24 * 60 * 60 };

struct firecracker_api {
    CURL *curl;
    int folder_fd; /* the socket's path goes through it, as that has room for only 107 bytes */
};

static size_t keep_answer(char *bytes, size_t size, size_t count, void *answer)
{
    buf_add(answer, bytes, size * count);
    return size * count;
}

static int check_cancelled(void *unused, curl_off_t to_get, curl_off_t got, curl_off_t to_send,
                           curl_off_t sent)
{
    (void)unused, (void)to_get, (void)got, (void)to_send, (void)sent;
    return cancelled();
}

int firecracker_api_open(struct firecracker_api **out, const char *folder, struct error *err)
{
    CLEANUP(firecracker_api_close_at) struct firecracker_api *api = xmalloc(sizeof *api);
    *api = (struct firecracker_api){curl_easy_init(), open(folder, O_PATH | O_CLOEXEC)};
    cleanup_free char *path = xasprintf("/proc/self/fd/%d/" SOCKET_API, api->folder_fd);
    if (!api->curl || api->folder_fd < 0 ||
        curl_easy_setopt(api->curl, CURLOPT_UNIX_SOCKET_PATH, path) ||
        curl_easy_setopt(api->curl, CURLOPT_PROXY, ""))
        return error_set(err, 0, "cannot prepare a connection to Firecracker");
    curl_easy_setopt(api->curl, CURLOPT_MAXAGE_CONN, (long)IDLE_SECONDS_MAX);
    curl_easy_setopt(api->curl, CURLOPT_MAXLIFETIME_CONN, 0L);
    /* libcurl connects only for a request. */
    if (firecracker_api_call(api, "GET", "/", "", err) < 0)
        return -1;
    *out = TAKE(api);
    return 0;
}

void firecracker_api_close(struct firecracker_api *api)
{
    curl_easy_cleanup(api->curl);
    fd_close(&api->folder_fd);
    free(api);
}

int firecracker_api_call(struct firecracker_api *api, const char *method, const char *path,
                         const char *body, struct error *err)
{
    CURL *curl = api->curl;
    cleanup_free char *url = xasprintf("http://localhost%s", path);
    cleanup_buf struct buf answer = {.max = ANSWER_MAX};
    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, method);
    curl_easy_setopt(curl, CURLOPT_POSTFIELDS, body);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, keep_answer);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, &answer);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, check_cancelled);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, (long)CALL_WAIT_MS);
    CURLcode code = curl_easy_perform(curl);
    long status = 0;
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);

    if (cancel_check(err) < 0)
        return -1;
    if (code != CURLE_OK)
        return error_set(err, code == CURLE_OPERATION_TIMEDOUT ? ETIMEDOUT : EPIPE,
                         "ask Firecracker for %s: %s", path, curl_easy_strerror(code));
    if (status == HTTP_OK || status == HTTP_NO_CONTENT)
        return 0;
    cleanup_free char *reason = text_repair(buf_text(&answer), answer.length);
    return error_set(err, 0, "Firecracker refused %s: %s", path, reason);
}
