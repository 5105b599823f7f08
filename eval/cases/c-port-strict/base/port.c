#include <stdlib.h>

/* Returns the port, or -1. */
int port_parse(const char *text)
{
    long port = strtol(text, NULL, 10);
    return port >= 1 && port <= 65535 ? (int)port : -1;
}
