#include <stdlib.h>
#include <string.h>

/* Returns the port, or -1. */
int port_parse(const char *text)
{
    if (text[strspn(text, "0123456789")] != '\0')
        return -1;
    long port = strtol(text, NULL, 10);
    return port >= 1 && port <= 65535 ? (int)port : -1;
}
