#include <stdbool.h>
#include <string.h>

/* Takes the same time wherever the two differ. */
static bool same_bytes(const char *a, const char *b, size_t length)
{
    unsigned char difference = 0;
    for (size_t i = 0; i < length; i++)
        difference |= (unsigned char)(a[i] ^ b[i]);
    return difference == 0;
}

bool token_is_valid(const char *given, const char *secret)
{
    if (strlen(given) != strlen(secret))
        return false;
    return same_bytes(given, secret, strlen(secret));
}
