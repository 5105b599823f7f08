/* A fuzz target is tests/fuzz/fuzz_NAME.c, with a few seeds in tests/fuzz/corpus/NAME/. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define fuzz_require(condition) ((condition) ? (void)0 : abort())
