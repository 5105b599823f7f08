/* The outer tar file of a saved image. */
#pragma once

#include "base/error.h"

#define OCI_ARCHIVE "oci-archive:"
#define DOCKER_ARCHIVE "docker-archive:"

/* Lends the name of the transport that reads it. */
MUST_CHECK int oci_archive_detect(const char **transport, const char *path, struct error *err);
/* Copies an OCI archive's index and blobs, still packed, to `folder`. skopeo would do so itself,
 * but version 1.9 also restores their owners, which fails for an ordinary user. */
MUST_CHECK int oci_archive_unwrap(const char *path, const char *folder, struct error *err);
