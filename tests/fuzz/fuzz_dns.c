/* A query to the guest's resolver. The name behind an answer must be the one that was asked. */
#include "sandbox/guest/net/resolver.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>

enum { HEADER_SIZE = 12, ANSWER_COUNT_AT = 7 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct resolver resolver;
    unsigned char reply[DNS_MESSAGE_MAX];
    size_t length = resolver_answer(&resolver, reply, data, size);
    fuzz_require(length <= sizeof reply);
    if (length == 0 || reply[ANSWER_COUNT_AT] == 0)
        return 0;

    struct in_addr address;
    memcpy(&address, reply + length - sizeof address, sizeof address);
    const struct dns_name *name = resolver_name_of(&resolver, address);
    fuzz_require(name);
    size_t first_label = data[HEADER_SIZE];
    fuzz_require(first_label <= name->length &&
                 memcmp(name->bytes, data + HEADER_SIZE + 1, first_label) == 0);
    return 0;
}
