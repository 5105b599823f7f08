#include "address.h"

#include <stdio.h>

void log_clients(const uint32_t *clients, int count)
{
    for (int i = 0; i < count; i++)
        printf("client %s\n", address_text(clients[i]));
    address_release();
}
