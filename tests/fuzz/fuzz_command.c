/* A guest's output, and a check's command with the scripts that it leads to. */
#include "base/text.h"
#include "runner/finding/command_output.h"
#include "runner/finding/words.h"
#include "runner/workbench/check_scripts.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>

/* Every file is the input, on both sides, so no edit may be found. */
static bool read_input(void *context, const char *path, enum side side, struct buf *out)
{
    (void)path, (void)side;
    buf_add_text(out, context);
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    cleanup_free char *text = xstrndup((const char *)data, size);
    cleanup_free char *missing = output_find_missing(text).name;
    fuzz_require(!missing || utf8_is_valid(missing, strlen(missing)));
    fuzz_require(outputs_alike(text, text) && !output_lacks_code(text, text));
    fuzz_require(outputs_alike(text, text + (*text != 0)) ==
                 outputs_alike(text + (*text != 0), text));
    cleanup_strings struct strings found = {0};
    check_scripts_edited(&found, &found, text, NULL, &(struct script_reader){read_input, text});
    fuzz_require(found.count == 0);
    words_add(&found, text);
    fuzz_require(found.count <= WORDS_MAX);
    return 0;
}
