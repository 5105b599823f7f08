#include "base/system_cas.h"

#include "base/bundle.h"

#include <pthread.h>
#include <unistd.h>

static const char *found;

static void find(void)
{
    static const char *const usual[] = {
        "/etc/ssl/certs/ca-certificates.crt",                /* Debian, Ubuntu, Alpine, Arch */
        "/etc/pki/tls/certs/ca-bundle.crt",                  /* RHEL, Amazon Linux */
        "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem", /* Fedora */
        "/etc/ssl/ca-bundle.pem",                            /* SUSE */
    };
    for (size_t i = 0; i < COUNT_OF(usual) && !found; i++)
        if (access(usual[i], R_OK) == 0)
            found = usual[i];
    if (!found)
        found = bundle_file(BUNDLE_DATA, "ca-certificates.crt");
}

const char *system_cas_for_bundle(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (bundle_root())
        pthread_once(&once, find);
    return found;
}
