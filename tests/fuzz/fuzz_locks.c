/* A letter for the format, from `a`, and then a lock file's two versions around a form feed. */
#include "base/text.h"
#include "runner/project/detect/jailed/locks.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const uint8_t *middle = size ? memchr(data + 1, '\f', size - 1) : NULL;
    if (!middle)
        return 0;
    enum lock_format format = LOCK_NPM + (uint8_t)(*data - 'a') % (LOCK_FORMAT_COUNT - LOCK_NPM);
    cleanup_buf struct buf base = {.max = LOCK_FILE_MAX};
    cleanup_buf struct buf head = {.max = LOCK_FILE_MAX};
    buf_add(&base, data + 1, (size_t)(middle - data) - 1);
    buf_add(&head, middle + 1, size - (size_t)(middle - data) - 1);

    CLEANUP(lock_change_free) struct lock_change change;
    locks_compare(&change, format, (struct buf[]){[SIDE_BASE] = base, [SIDE_HEAD] = head});
    list_each (dependency, &change.dependencies) {
        cleanup_free char *line = dependency_describe(dependency);
        fuzz_require(!strchr(line, '\n') && (dependency->from || dependency->to));
        fuzz_require(!dependency->source_changed || dependency->concerns.count);
    }
    CLEANUP(lock_change_free) struct lock_change none;
    locks_compare(&none, format, (struct buf[]){head, head});
    fuzz_require(none.dependencies.count == 0);
    return 0;
}
