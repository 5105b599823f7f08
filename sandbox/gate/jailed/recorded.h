/* The requests that trusted code made to learned hosts, which untrusted code may repeat. Any thread
 * may call these. */
#pragma once

#include "base/json.h"
#include "sandbox/gate/jailed/request.h"

#include <pthread.h>

struct recorded {
    pthread_mutex_t lock;
    json_t *digests;   /* a set: only the keys matter */
    json_t *redirects; /* the path that a server named, by the digest of the request for it */
};

/* A request that has passed rules_judge, and its destination. It borrows all. */
struct download {
    const struct guest_request *request;
    const char *host;
    int port;
    bool tls;
    const char *path;
};

enum { REPEATED_HEADERS_MAX = 5 };

/* What is sent in the place of the guest's path and headers. The headers are borrowed. */
struct repeat {
    char *path; /* owned */
    struct header headers[REPEATED_HEADERS_MAX];
    size_t header_count;
};

void repeat_free(struct repeat *repeat);

struct recorded recorded_new(void);
void recorded_free(struct recorded *recorded);

/* These two add nothing past GATE_DOWNLOADS_MAX. */
void recorded_add(struct recorded *recorded, const struct download *download);
void recorded_add_digests(struct recorded *recorded, const json_t *digests);
/* A new array. */
NEVER_NULL json_t *recorded_digests(struct recorded *recorded);

/* Fills a zeroed `out`, or returns false if the request is not on record. */
MUST_CHECK bool recorded_repeat(struct repeat *out, struct recorded *recorded,
                                const struct download *download);
/* Lets a client follow the redirect with which a server answered a repeated request. */
void recorded_add_redirect(struct recorded *recorded, const struct download *repeated,
                           const char *location);
