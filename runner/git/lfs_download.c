#include "runner/git/lfs_download.h"

#include "base/io.h"
#include "base/json.h"
#include "base/progress.h"
#include "base/text.h"
#include "runner/git/transport.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#define MEDIA_TYPE "application/vnd.git-lfs+json"
#define BATCH_REPLY_MAX (4 * MIB)
#define IDLE_MS (2 * MINUTE_MS)

enum { REDIRECTS_MAX = 3 };

struct downloader {
    const struct repository *repository;
    struct http_client *client;
    int fd; /* of the content under way */
};

/* The address is always the repository's own: a `.lfsconfig` is not read. */
static int ask_for_addresses(json_t **out, const struct downloader *downloader,
                             const struct lfs_pointer *pointers, size_t count, struct error *err)
{
    const struct repository *repository = downloader->repository;
    cleanup_json json_t *batch = json_pack("{s:s,s:[]}", "operation", "download", "objects");
    for (size_t i = 0; i < count; i++)
        json_array_append_new(json_at(batch, "objects"),
                              json_pack("{s:s,s:I}", "oid", pointers[i].oid.hex, "size",
                                        (json_int_t)pointers[i].size));
    cleanup_free char *body = json_print(batch, 0);
    cleanup_free char *url = xasprintf("%s%s/info/lfs/objects/batch", repository->url,
                                       text_ends_with(repository->url, ".git") ? "" : ".git");
    cleanup_strings struct strings headers = {0};
    strings_add(&headers, "Accept: " MEDIA_TYPE);
    strings_add(&headers, "Content-Type: " MEDIA_TYPE);
    if (repository->token)
        transport_authorize(&headers, repository->token);
    struct http_request request = {.method = "POST",
                                   .url = url,
                                   .headers = headers,
                                   .body = body,
                                   .body_length = strlen(body),
                                   .response_max = BATCH_REPLY_MAX,
                                   .deadline = repository->deadline,
                                   .idle_ms = IDLE_MS};
    cleanup_http_response struct http_response response = {0};
    if (http_send(downloader->client, &request, &response, err) < 0)
        return -1;
    if (response.status != 200)
        return error_set(err, 0, "the LFS server answered %ld", response.status);
    return json_parse(out, buf_text(&response.body), response.body.length, err);
}

static int write_content(void *context, const char *bytes, size_t length, struct error *err)
{
    const struct downloader *downloader = context;
    return fd_write_all(downloader->fd, bytes, length, downloader->repository->deadline, err);
}

/* The download carries only the headers that the LFS server named for it, never our token. */
static int get_content(struct downloader *downloader, json_t *action, size_t size,
                       struct error *err)
{
    cleanup_strings struct strings headers = {0};
    json_t *named = json_at(action, "header");
    for (void *at = json_object_iter(named); at; at = json_object_iter_next(named, at))
        *list_add(&headers) = xasprintf("%s: %s", json_object_iter_key(at),
                                        text_or(json_string_value(json_object_iter_value(at)), ""));
    cleanup_free char *url = xstrdup(json_text_at(action, "href"));
    for (int redirects = 0;; redirects++) {
        if (!text_starts_with(url, "https://") &&
            !http_same_origin(url, downloader->repository->url))
            return error_set(err, 0, "the LFS server names an address that is not https://");
        struct http_request request = {.method = "GET",
                                       .url = url,
                                       .headers = headers,
                                       .response_max = size + 64 * KIB,
                                       .deadline = downloader->repository->deadline,
                                       .idle_ms = IDLE_MS,
                                       .private_hosts =
                                           transport_private_hosts(downloader->repository, url),
                                       .on_body = write_content,
                                       .context = downloader};
        cleanup_http_response struct http_response response = {0};
        /* The address may hold a signature, so libcurl's message is not passed on. */
        if (http_send(downloader->client, &request, &response, err) < 0)
            return err->code == EACCES ? -1 : error_set(err, err->code, "the download failed");
        if (response.status == 200)
            return 0;
        if (!response.redirect_url || redirects == REDIRECTS_MAX)
            return error_set(err, 0, "the download was answered with %ld", response.status);
        if (!http_same_origin(url, response.redirect_url))
            strings_free(&headers);
        replace_text(&url, xstrdup(response.redirect_url));
    }
}

static int download_one(struct downloader *downloader, const json_t *objects,
                        const struct lfs_pointer *pointer, struct error *err)
{
    const json_t *object = NULL;
    for (size_t i = 0; i < json_array_size(objects); i++)
        if (text_equal(json_text_at(json_array_get(objects, i), "oid"), pointer->oid.hex))
            object = json_array_get(objects, i);
    if (!json_text_at(object, "actions.download.href"))
        return error_set(err, 0, "the LFS server says: %.200s",
                         text_or(json_text_at(object, "error.message"), "nothing of it"));

    cleanup_free char *draft = xasprintf("%s/lfs-download", downloader->repository->folder);
    cleanup_free char *path = lfs_content_path(downloader->repository->lfs_folder, pointer);
    cleanup_fd int fd = downloader->fd =
        open(draft, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    struct digest digest;
    if (fd < 0)
        return error_set(err, errno, "create %s", draft);
    if (get_content(downloader, json_at(object, "actions.download"), pointer->size, err) < 0 ||
        digest_of_file(&digest, draft, err) < 0)
        return -1;
    if (lseek(fd, 0, SEEK_CUR) != (off_t)pointer->size || !text_equal(digest.hex, pointer->oid.hex))
        return error_set(err, 0, "the content does not have its pointer's size and hash");
    return rename(draft, path) < 0 ? error_set(err, errno, "rename to %s", path) : 0;
}

int lfs_download(const struct repository *repository, const struct lfs_pointer *pointers,
                 size_t count, struct error *err)
{
    CLEANUP(http_client_free_at) struct http_client *client = http_client_new();
    struct downloader downloader = {repository, client, -1};
    int result = 0;
    PROGRESS_SCOPE("downloading %zu file%s from Git LFS", count, text_plural(count));
    for (size_t first = 0; first < count; first += LFS_BATCH_MAX) {
        size_t end = SMALLER(count, first + LFS_BATCH_MAX);
        cleanup_json json_t *reply = NULL;
        if (ask_for_addresses(&reply, &downloader, pointers + first, end - first, err) < 0)
            return -1;
        for (size_t i = first; i < end; i++) {
            struct error later;
            if (download_one(&downloader, json_at(reply, "objects"), &pointers[i],
                             result < 0 ? &later : err) < 0)
                result = -1;
        }
    }
    return result;
}
