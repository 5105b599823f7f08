/* The company proxy and private CA: one setting that serves git, REST, the model and the gate. */
#pragma once

#include "base/memory.h"

/* The proxy URL for a scheme ("http" or "https") and host, or NULL to go direct. It comes from
 * `https_proxy` or `http_proxy` and `no_proxy`, lower case first, as the Actions runner has it. */
const char *proxy_env_url(const char *scheme, const char *host, int port);
/* Whether a `no_proxy` value exempts the host: `*`, a domain with its subdomains and an optional
 * port, an address, or a CIDR range. */
bool proxy_env_exempts(const char *no_proxy, const char *host, int port);
/* A PEM file of CAs to trust beside the system's, or NULL: GLOVEBOX_CA_FILE, else SSL_CERT_FILE,
 * else NODE_EXTRA_CA_CERTS, which is what the Actions runner itself is given. */
const char *proxy_env_ca_file(void);
