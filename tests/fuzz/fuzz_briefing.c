/* A base and a head, apart by a NUL byte, with a definition on each line that starts with a word:
 * their diff is folded, widened and searched without a fault, and the references keep their limit.
 */
#include "runner/review/context/excerpt.h"
#include "runner/review/context/folds.h"
#include "runner/review/context/moves.h"
#include "runner/review/context/references.h"
#include "tests/fuzz/fuzz.h"

#include <git2.h>
#include <stdlib.h>
#include <string.h>

static void parse(struct parsed_file *file, const char *text)
{
    static const char *const kinds[] = {"function", "variable", "class", "struct"};
    *file = (struct parsed_file){"a.c", .text = xstrdup(text)};
    text_each_line (line, text) {
        struct word word = word_next(line.start, line.start + line.length);
        cleanup_free char *name = xstrndup(word.text, word.length);
        cleanup_json json_t *tag =
            json_pack("{so ss sI sI}", "name", json_text(name), "kind",
                      kinds[line.length % COUNT_OF(kinds)], "line", (json_int_t)line.number, "end",
                      (json_int_t)(word.hash % 2 ? 0 : word.hash % 300));
        if (word.text == line.start)
            parsed_file_add_tag(file, tag);
    }
    parsed_file_complete(file);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    cleanup_free char *base = xcalloc(size + 2, 1);
    memcpy(base, data, size);
    const char *head = base + strlen(base) + 1;
    git_libgit2_init();
    git_patch *patch = NULL;
    git_buf text = {0};
    fuzz_require(git_patch_from_buffers(&patch, base, strlen(base), "f", head, strlen(head), "f",
                                        NULL) == 0 &&
                 git_patch_to_buf(&text, patch) == 0);
    const char *hunks = text_or(strstr(text_or(text.ptr, ""), "\n@@"), "\n") + 1;
    struct indexed_file indexed = indexed_file_at("a.c");
    struct changed_file file = {.path = indexed.path, .patch = xstrdup(hunks)};
    struct rows rows = rows_of(&file, &(struct piece){.length = strlen(hunks)});
    struct parsed_file versions[SIDE_COUNT];
    parse(&versions[SIDE_BASE], base);
    parse(&versions[SIDE_HEAD], head);

    folds_make(&rows, &versions, 1);
    struct moves moves = moves_find(&rows, 1);
    moves_show(&rows, &moves);
    struct names names = {0};
    names_add(&names, &indexed, &rows, versions);
    names_complete(&names, &(struct word_index){0});
    excerpt_choose(&rows, versions, size % 2, &(size_t){size / 4});
    cleanup_buf struct buf out = {.max = PATCH_MAX};
    struct searched_file searched = {&indexed, &versions[SIDE_HEAD]};
    references_write(&out, &names, &(struct searched_files){&searched, 1}, size);
    fuzz_require(out.length <= size);
    excerpt_apply(&rows, &versions[SIDE_HEAD]);
    rows_write(&out, &rows);

    for (enum side side = 0; side < SIDE_COUNT; side++)
        parsed_file_free(&versions[side]);
    free(names.items);
    free(moves.items);
    rows_free(&rows);
    free(file.patch);
    indexed_file_free(&indexed);
    git_buf_dispose(&text);
    git_patch_free(patch);
    return 0;
}
