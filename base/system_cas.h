/* The CAs that this machine trusts. */
#pragma once

/* A bundle's libraries look for them only where Debian keeps them. So in a bundle this is the
 * host's PEM file of CAs, or else the bundle's own. Otherwise it is NULL, as the libraries know. */
const char *system_cas_for_bundle(void);
