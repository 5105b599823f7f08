/* What a change does to the tests, as far as its patches show. No I/O. */
#pragma once

#include "base/memory.h"

struct test_file_edit {
    const char *old_path;
    const char *new_path; /* NULL if it was deleted, or is no test file any more */
    bool only_grows;      /* it is code, and lines were only added to it */
    bool only_values;     /* only numbers and quoted text differ */
};

/* Adjacent lines of a patch, without their signs. Either text may be empty. */
struct replacement {
    char *removed;
    char *added;
};

/* All zeros is nothing. The paths are borrowed. */
struct test_edits {
    LIST_OF(struct test_file_edit) files; /* the base's test files that it alters */
    bool rewrites;                        /* it removes or replaces a line of a test file */
    /* It deletes, moves or shortens a test file, or adds a line that looks like a way to skip. */
    bool may_disable;
    bool suite_is_tests; /* OLD_SUITE would put back the same files as OLD_TESTS, which stands for
                            both */

    LIST_OF(struct replacement) replacements;
    size_t bytes;
    bool is_cut; /* the patches of test files were past the limit, so anything may have been deleted
                  */
    /* The titles in the lines that define a test, such as `def test_x(`, `func TestX(` and
     * `it('x'`. */
    struct strings removed_tests;
    struct strings added_tests;
};

/* Give it the test files first. Other files come too, as tests may be among the source. Returns
 * whether only numbers and quoted text differ. */
bool test_edits_add_patch(struct test_edits *edits, const char *patch, bool is_test_file);
/* Whether the definition of this test is removed, and not added again anywhere. */
bool test_edits_delete(const struct test_edits *edits, const char *title);

enum renaming {
    NOT_IN_PATCH, /* no removed line has the old title, so the tests make their names up as they run
                   */
    NOT_IN_PLACE,
    REWRITTEN,    /* the new title is in the lines that replace the old one's */
    SAME_NUMBERS, /* and those have the same numbers, as when a function is renamed along with its
                     test */
    RENAMED,      /* and nothing else differs there */
};

enum renaming test_edits_renaming(const struct test_edits *edits, const char *old_title,
                                  const char *new_title);
void test_edits_free(struct test_edits *edits);
