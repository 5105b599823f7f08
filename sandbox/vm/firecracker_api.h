/* Firecracker's HTTP API, over one connection that outlives the socket's name. */
#pragma once

#include "base/error.h"
#include "base/memory.h"

struct firecracker_api;

/* Connects to SOCKET_API in `folder`, where Firecracker must be listening. */
MUST_CHECK int firecracker_api_open(struct firecracker_api **out, const char *folder,
                                    struct error *err);
/* `body` is JSON. A refusal is an error that quotes Firecracker; a lost connection is EPIPE. */
MUST_CHECK int firecracker_api_call(struct firecracker_api *api, const char *method,
                                    const char *path, const char *body, struct error *err);
void firecracker_api_close(struct firecracker_api *api);
DEFINE_CLEANUP(struct firecracker_api, firecracker_api_close)
