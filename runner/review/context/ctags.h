/* Universal Ctags in a jail. It gets the sources on its standard input, so none becomes a file. */
#pragma once

#include "base/process.h"
#include "runner/review/context/definitions.h"

struct parsed_files {
    struct parsed_file **items;
    size_t count;
};

/* Adds each file's tags to it. Only a path's ending is passed on, to choose the language. A file on
 * which ctags fails is an error, but the others are still parsed. */
MUST_CHECK int ctags_parse(const struct parsed_files *files, struct error *err);
