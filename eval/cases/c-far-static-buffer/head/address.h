#pragma once

#include <stdint.h>

const char *address_text(uint32_t address);
