#pragma once

#include <stdint.h>

const char *address_text(uint32_t address);
/* Frees all that address_text has returned. The main loop calls it. */
void address_release(void);
