#include "runner/workbench/junit_files.h"

#include "base/text.h"
#include "runner/config/glob.h"
#include "runner/git/checkout.h"

#include <stdlib.h>
#include <string.h>

#define STAMP "/tmp/.glovebox-check-started"
#define LISTING_MAX (4 * MIB)
#define SEARCH_MS (2 * MINUTE_MS)
#define PARSE_MS MINUTE_MS

void junit_files_mark_start(struct box *box, const struct check_setting *check)
{
    struct error ignored;
    /* File times advance in ticks of up to 10 ms, and the check's files must be newer. */
    if ((check->results.count || check->coverage.count) &&
        box_write_file(box, STAMP, "", 0, &ignored) == 0)
        (void)!sleep_ms(20, &ignored);
}

/* A new string: the folder above a pattern's first wildcard, which spares a search of the whole
 * tree. */
static char *search_root(const char *pattern)
{
    pattern += strspn(pattern, "/!");
    const char *slash = memrchr(pattern, '/', strcspn(pattern, "*?[\\"));
    return xasprintf("./%.*s", slash && slash[1] ? (int)(slash - pattern) : 0, pattern);
}

int written_files_list(struct strings *out, struct box *box, const struct check_setting *check,
                       const struct strings *patterns, struct error *err)
{
    cleanup_free char *folder = xasprintf(CHECKOUT_FOLDER "/%s", text_or(check->dir, "."));
    static const char script[] = "find \"$@\" \\( -name .git -o -name node_modules \\) -prune -o "
                                 "-type f -newer " STAMP " -print 2>/dev/null | sort -u";
    cleanup_strings struct strings argv = {0};
    for (const char *const *word = (const char *const[]){"/bin/sh", "-c", script, "sh", NULL};
         *word; word++)
        strings_add(&argv, *word);
    list_each (pattern, patterns)
        *list_add(&argv) = search_root(*pattern);
    *list_add(&argv) = NULL;
    struct box_command command = {.argv = (const char *const *)argv.items,
                                  .folder = folder,
                                  .timeout_ms = SEARCH_MS,
                                  .output_max = LISTING_MAX};
    cleanup_box_result struct box_result result = {0};
    if (box_run(box, &command, &result, err) < 0)
        return -1;
    for (char *rest = result.output, *line; (line = strsep(&rest, "\n"));)
        if (text_starts_with(line, "./") && glob_list_matches(patterns, line + 2))
            strings_add(out, line + 2);
    return 0;
}

int junit_files_read(struct test_results *out, struct box *box, const struct check_setting *check,
                     struct error *err)
{
    if (!check->results.count || box_is_lost(box))
        return 0;
    cleanup_strings struct strings paths = {0};
    if (written_files_list(&paths, box, check, &check->results, err) < 0)
        return -1;

    cleanup_strings struct strings contents = {0};
    cleanup_free struct junit_document *documents = xcalloc(paths.count, sizeof *documents);
    size_t room = RESULTS_INPUT_MAX;
    while (contents.count < SMALLER(paths.count, JUNIT_DOCUMENTS_MAX)) {
        cleanup_free char *path = xasprintf(CHECKOUT_FOLDER "/%s/%s", text_or(check->dir, "."),
                                            paths.items[contents.count]);
        cleanup_buf struct buf content = {.max = room};
        struct error unreadable;
        if (box_read_file(box, path, &content, &unreadable) < 0 || content.overflowed)
            break;
        room -= content.length;
        struct junit_document *document = &documents[contents.count];
        document->length = content.length;
        document->bytes = *list_add(&contents) = buf_take(&content);
    }
    if (contents.count &&
        results_from_junit(out, documents, contents.count, deadline_in(PARSE_MS), err) < 0)
        return -1;
    if (contents.count < paths.count)
        results_mark_unfinished(out, "some JUnit files were too large or unreadable");
    return 0;
}
