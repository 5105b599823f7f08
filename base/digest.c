#include "base/digest.h"

#include "base/io.h"

#include <errno.h>
#include <fcntl.h>
#include <openssl/sha.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The EVP interface would read OpenSSL's configuration and load providers for each process. */
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

struct hasher {
    SHA256_CTX context;
};

struct hasher *hasher_new(void)
{
    struct hasher *hasher = xmalloc(sizeof *hasher);
    SHA256_Init(&hasher->context);
    return hasher;
}

void hasher_add(struct hasher *hasher, const void *bytes, size_t length)
{
    char frame[24];
    int frame_length = snprintf(frame, sizeof frame, "%zu:", length);
    SHA256_Update(&hasher->context, frame, (size_t)frame_length);
    SHA256_Update(&hasher->context, bytes, length);
}

void hasher_add_text(struct hasher *hasher, const char *text)
{
    hasher_add(hasher, text, text ? strlen(text) : 0);
}

struct digest hasher_finish(struct hasher *hasher)
{
    unsigned char raw[SHA256_DIGEST_LENGTH];
    SHA256_Final(raw, &hasher->context);
    free(hasher);
    struct digest digest = {0};
    for (size_t i = 0; i < sizeof raw; i++) {
        digest.hex[2 * i] = "0123456789abcdef"[raw[i] >> 4];
        digest.hex[2 * i + 1] = "0123456789abcdef"[raw[i] & 15];
    }
    return digest;
}

struct digest digest_of(const void *bytes, size_t length)
{
    struct hasher *hasher = hasher_new();
    SHA256_Update(&hasher->context, bytes, length);
    return hasher_finish(hasher);
}

int digest_of_file(struct digest *out, const char *path, struct error *err)
{
    cleanup_fd int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return error_set(err, errno, "open %s", path);
    cleanup_free struct hasher *hasher = hasher_new();
    char chunk[64 * KIB];
    ssize_t got;
    while ((got = read(fd, chunk, sizeof chunk)) > 0)
        SHA256_Update(&hasher->context, chunk, (size_t)got);
    if (got < 0)
        return error_set(err, errno, "read %s", path);
    *out = hasher_finish(TAKE(hasher));
    return 0;
}
