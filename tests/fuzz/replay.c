/* Runs a fuzz target once on each file named, with no need of libFuzzer. */
#include "base/io.h"
#include "tests/fuzz/fuzz.h"

#include <stdio.h>

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        struct error err;
        cleanup_buf struct buf input = {.max = 16 * MIB};
        if (file_read(&input, argv[i], &err) < 0) {
            fprintf(stderr, "%s\n", err.message);
            return 1;
        }
        LLVMFuzzerTestOneInput((const uint8_t *)buf_text(&input), input.length);
    }
    printf("%s: replayed %d inputs\n", argv[0], argc - 1);
    return argc > 1 ? 0 : 1;
}
