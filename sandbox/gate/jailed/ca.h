/* The run's certificate authority. Its key is made in the gate and never leaves it. */
#pragma once

#include "sandbox/policy/name.h"

#include <openssl/ssl.h>

struct ca {
    EVP_PKEY *key;
    X509 *certificate;
    EVP_PKEY *server_key; /* shared by all that it issues */
};

MUST_CHECK int ca_create(struct ca *out, struct error *err);
void ca_free(struct ca *ca);
NEVER_NULL char *ca_pem(const struct ca *ca);
/* A new server certificate for those of `hosts` that are valid, or NULL. */
X509 *ca_issue(const struct ca *ca, const struct host *hosts, size_t count);
