/* A missing test is harmless if its old version passes on the new code, or if a new test has taken
 * its place, as after a rename. A test whose old version fails is a changed expectation if the test
 * or its successor still runs, and otherwise it hides a failure.
 *
 * Tools tell more or less. With the names of the passes, all this is decided test by test. With
 * only their number, fewer passes than on the base mean that some are missing, and the old
 * version's failures supply the names. With neither, the whole check is one test, and the patch
 * shows whether it lost something. */
#include "runner/report/missing_tests.h"

#include "base/text.h"
#include "runner/common/pattern.h"
#include "runner/report/wording.h"
#include "runner/results/names.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define DELETED_DEFINITION                                                                         \
    "(?m)^-\\h*(?|(?:async )?(?:def|func|fn) ((?i:test)\\w+)|(?:it|test)[( "                       \
    "]['\"]([^'\"\\n]{1,200})['\"])"

/* Past these limits a test gets no successor, so only its old version can clear it. */
enum { RENAMES_MAX = 500, PAIRED_MAX = 2000, PAIRED_LOOSELY_MAX = 200 };

const struct test_result *compared_counterpart(const struct compared *compared, const char *name)
{
    const struct test_result *test = results_find(&compared->head->tests, name);
    size_t renames = 0;
    list_each (file, &compared->edits->files) {
        if (test || renames == RENAMES_MAX)
            break;
        if (!file->new_path || text_equal(file->old_path, file->new_path))
            continue;
        renames++;
        cleanup_free char *renamed = test_name_after_rename(name, file->old_path, file->new_path);
        test = renamed ? results_find(&compared->head->tests, renamed) : NULL;
    }
    return test;
}

bool attempt_falls_short(const struct check_attempt *run, const struct check_attempt *base)
{
    /* A package that fails has no entry of its own, so without totals only passes are compared. */
    if (!base->tests.names_passes && !base->tests.has_totals && !attempt_passed(run))
        return false;
    return attempt_test_count(run) < attempt_test_count(base) ||
           (!run->tests.names_passes && results_total(&base->tests, TEST_PASSED) > 0 &&
            results_total(&run->tests, TEST_SKIPPED) > results_total(&base->tests, TEST_SKIPPED));
}

/* From the strongest sign that a new test takes a missing one's place, to the weakest. */
enum likeness { SAME_FAMILY, SAME_SUITE_AND_TITLE, SAME_TITLE, SIMILAR_TITLE, LIKENESS_COUNT };

struct candidate {
    const char *name;
    char *keys[SIMILAR_TITLE];
    bool is_paired;
};

struct candidates {
    struct candidate *items;
    size_t count;
};

static void add_candidate(struct candidates *list, const char *name, bool can_pair)
{
    struct candidate *candidate = list_add(list);
    candidate->name = name;
    if (!can_pair || list->count > PAIRED_MAX)
        return;
    candidate->keys[SAME_FAMILY] = test_family(name);
    candidate->keys[SAME_SUITE_AND_TITLE] = test_title(name, 2);
    candidate->keys[SAME_TITLE] = test_title(name, 1);
}

static void candidates_free(struct candidates *list)
{
    list_each (candidate, list)
        for (size_t i = 0; i < COUNT_OF(candidate->keys); i++)
            free(candidate->keys[i]);
    free(list->items);
}

static bool is_word_character(char letter)
{
    return isalnum((unsigned char)letter) || letter == '_';
}

static const char *find_word(const char *line, const char *word)
{
    size_t length = strlen(word);
    const char *end = line + strcspn(line, "\n");
    for (const char *at = line; length && (at = memmem(at, (size_t)(end - at), word, length)); at++)
        if (!is_word_character(at[-1]) && !is_word_character(at[length]))
            return at;
    return NULL;
}

/* Whether a line that starts with `sign`, which is + or -, has the title. */
static bool patch_has(const struct test_edits *edits, char sign, const char *title)
{
    list_each (patch, &edits->patches)
        for (const char *line = *patch; *line; line = text_next_line(line))
            if (*line == sign && find_word(line + 1, title))
                return true;
    return false;
}

/* A new string: what replaces the title in a patch that changes nothing else on or next to its
 * line. This is the only evidence for a test inside a source file, whose old version cannot be run.
 */
static char *renamed_in_patch(const struct test_edits *edits, const char *title)
{
    list_each (patch, &edits->patches) {
        for (const char *line = *patch, *next; *line; line = next) {
            next = text_next_line(line);
            const char *at = *line == '-' && *next == '+' ? find_word(line + 1, title) : NULL;
            if (!at || *text_next_line(next) == '+')
                continue;
            size_t before = (size_t)(at - line);
            size_t after = strcspn(at + strlen(title), "\n");
            size_t length = strcspn(next, "\n");
            if (length > before + after && memcmp(line + 1, next + 1, before - 1) == 0 &&
                memcmp(at + strlen(title), next + length - after, after) == 0)
                return xstrndup(next + before, length - before - after);
        }
    }
    return NULL;
}

/* Many suites may have a test called "works", and then the title alone says nothing. */
static json_t *count_titles(const struct check_attempt *attempt)
{
    json_t *families = json_object();
    list_each (test, &attempt->tests.tests) {
        cleanup_free char *title = test_title(test->name, 1);
        cleanup_free char *family = test_family(test->name);
        if (!json_object_get(families, title))
            json_object_set_new_nocheck(families, title, json_object());
        json_object_set_new_nocheck(json_object_get(families, title), family, json_true());
    }
    return families;
}

static void pair_one(struct candidate *gone, struct candidates *added, enum likeness likeness,
                     const struct test_edits *edits)
{
    const char *title = gone->keys[SAME_TITLE];
    cleanup_free char *renamed = likeness == SIMILAR_TITLE ? renamed_in_patch(edits, title) : NULL;
    list_each (successor, added) {
        const char *its_title = successor->keys[SAME_TITLE];
        if (gone->is_paired || !its_title)
            return;
        if (!successor->is_paired &&
            (likeness == SIMILAR_TITLE
                 ? text_equal(renamed, its_title) || titles_alike(title, its_title)
                 : text_equal(gone->keys[likeness], successor->keys[likeness])))
            gone->is_paired = successor->is_paired = true;
    }
}

static void pair(struct candidates *gone, struct candidates *added, const struct compared *compared)
{
    cleanup_json json_t *titles = gone->count && added->count ? count_titles(compared->base) : NULL;
    size_t loose = 0;
    for (enum likeness likeness = 0; titles && likeness < LIKENESS_COUNT; likeness++)
        list_each (test, gone) {
            const char *title = test->keys[SAME_TITLE];
            if (title && !test->is_paired &&
                (likeness < SAME_TITLE || json_object_size(json_object_get(titles, title)) == 1) &&
                (likeness < SIMILAR_TITLE || loose++ < PAIRED_LOOSELY_MAX))
                pair_one(test, added, likeness, compared->edits);
        }
}

/* A test that has subtests, or a package, has no entry of its own when one of those fails. */
static bool has_failure_within(const struct check_attempt *attempt, const char *name)
{
    if (attempt_passed(attempt))
        return false;
    list_each (test, &attempt->tests.tests)
        if (test->status == TEST_FAILED && text_starts_with(test->name, name) &&
            test->name[strlen(name)] && strchr("/.", test->name[strlen(name)]))
            return true;
    return false;
}

static void find_gone(struct candidates *gone, const struct compared *compared)
{
    const struct test_results *head = &compared->head->tests;
    cleanup_free bool *is_old = xcalloc(head->tests.count, sizeof *is_old);
    list_each (test, &compared->base->tests.tests) {
        const struct test_result *now = compared_counterpart(compared, test->name);
        if (now)
            is_old[now - head->tests.items] = true;
        bool is_absent =
            !now &&
            (head->names_passes || !head->formats.count ||
             (test->stands_for_others && !head->has_totals)) &&
            (gone->count > PAIRED_MAX || !has_failure_within(compared->head, test->name));
        /* A test that is still there, but skipped, was not renamed. */
        if (test->status == TEST_PASSED && (is_absent || (now && now->status == TEST_SKIPPED)))
            add_candidate(gone, test->name, is_absent);
    }
    CLEANUP(candidates_free) struct candidates added = {0};
    list_each (test, &head->tests)
        if (gone->count && test->status != TEST_SKIPPED && !is_old[test - head->tests.items])
            add_candidate(&added, test->name, true);
    pair(gone, &added, compared);
}

static bool old_version_passes(const struct check_runs *runs, const char *name)
{
    for (enum old_version version = 0; version < OLD_VERSION_COUNT; version++) {
        const struct test_result *test = results_find(&runs->old[version].tests, name);
        if (test && test->status == TEST_PASSED)
            return true;
    }
    return false;
}

static bool is_in_removed_file(const struct test_edits *edits, const char *name)
{
    list_each (file, &edits->files) {
        cleanup_free char *same =
            file->new_path ? NULL : test_name_after_rename(name, file->old_path, file->old_path);
        if (same)
            return true;
    }
    return false;
}

/* Without the names of the head's passes, only the counts and the patch can tell. */
static bool is_gone_unnamed(const struct compared *compared, const char *name)
{
    cleanup_free char *title = test_title(name, 1);
    if (attempt_falls_short(compared->head, compared->base))
        return true;
    if (patch_has(compared->edits, '-', title) || is_in_removed_file(compared->edits, name)) {
        cleanup_free char *renamed = renamed_in_patch(compared->edits, title);
        return !patch_has(compared->edits, '+', title) &&
               !(renamed && titles_alike(title, renamed) && compared->head->tests.has_totals);
    }
    return !compared->head->tests.has_totals && compared->edits->may_disable;
}

/* If a row is removed from a table, a later row takes over its name. */
static bool lost_a_row(const struct candidates *gone, const char *name)
{
    cleanup_free char *family = test_family(name);
    bool is_numbered = strpbrk(name, "0123456789") != NULL;
    list_each (test, gone)
        if (is_numbered && !test->is_paired && text_equal(test->keys[SAME_FAMILY], family))
            return true;
    return false;
}

struct account {
    struct check_result *out;
    const struct compared *compared;
    struct candidates gone;
    struct strings failing; /* they are gone, and their old version fails */
    struct strings unknown; /* they are gone, and their old version did not run */
    /* Files that may have lost a test, and whose old version does not pass. */
    struct strings weakened;
};

static void account_free(struct account *account)
{
    candidates_free(&account->gone);
    strings_free(&account->failing);
    strings_free(&account->unknown);
    strings_free(&account->weakened);
}

static void add_once(struct strings *names, const char *name)
{
    if (!strings_contain(names, name))
        check_add_name(names, name);
}

/* Whether a test whose old version fails is gone from the head, with no successor. */
static bool is_lost(const struct account *account, const char *name)
{
    const struct compared *compared = account->compared;
    list_each (test, &account->gone)
        if (strcmp(test->name, name) == 0)
            return !test->is_paired;
    if (compared_counterpart(compared, name))
        return lost_a_row(&account->gone, name);
    if (!compared->head->tests.names_passes)
        return is_gone_unnamed(compared, name);
    /* If the base names its passes too, this is no test of its own there, but a case within one. */
    return !compared->base->tests.names_passes && !has_failure_within(compared->head, name);
}

static void judge_old_failure(struct account *account, const char *name)
{
    if (!is_lost(account, name)) {
        add_once(&account->out->tests.changed, name);
        return;
    }
    add_once(&account->failing, name);
    add_once(&account->out->tests.missing, name);
}

static void judge_old_failures(struct account *account, const struct check_attempt *old)
{
    const struct compared *compared = account->compared;
    size_t judged = 0;
    list_each (test, &old->tests.tests) {
        if (test->status != TEST_FAILED || test->stands_for_others ||
            !attempt_clears(compared->base, test->name) ||
            old_version_passes(compared->runs, test->name))
            continue;
        const struct test_result *now = compared_counterpart(compared, test->name);
        if (now && now->status == TEST_FAILED)
            continue;
        if (judged++ < PAIRED_MAX)
            judge_old_failure(account, test->name);
        else if (!now)
            check_add_name(&account->failing, test->name);
    }
}

/* Whether the old version ran all that the base did, and any failure in it has a name. */
static bool is_whole(const struct check_attempt *old, const struct check_attempt *base)
{
    return attempt_is_fully_known(old) && !attempt_falls_short(old, base);
}

static const struct check_attempt *old_suite(const struct compared *compared)
{
    return &compared->runs->old[compared->edits->suite_is_tests ? OLD_TESTS : OLD_SUITE];
}

/* If passes have no names and the old version cannot run, a new test may make up the count of one
 * that was deleted. Then only the patch shows that. */
static void add_deleted_definitions(struct account *account)
{
    const struct test_edits *edits = account->compared->edits;
    cleanup_pattern struct pattern *definition = pattern_compile(DELETED_DEFINITION);
    size_t tried = 0;
    list_each (patch, &edits->patches) {
        size_t length = strlen(*patch);
        for (size_t at = 0; pattern_find(definition, *patch, length, at);
             at = pattern_next_offset(definition)) {
            const char *title = pattern_group(definition, 1);
            cleanup_free char *renamed =
                tried++ < PAIRED_LOOSELY_MAX ? renamed_in_patch(edits, title) : NULL;
            if (!renamed && (tried > PAIRED_MAX || !patch_has(edits, '+', title)))
                check_add_name(&account->unknown, title);
        }
    }
}

/* For a check that does not count its tests. */
static void judge_as_one_test(struct account *account)
{
    const struct check_runs *runs = account->compared->runs;
    const struct test_edits *edits = account->compared->edits;
    const struct check_attempt *base = account->compared->base;
    const struct check_attempt *old = &runs->old[OLD_TESTS];
    const struct check_attempt *suite = old_suite(account->compared);
    if (runs->dropped_targets.count && !is_whole(suite, base))
        strings_add_all(attempt_failed(suite) ? &account->failing : &account->unknown,
                        &runs->dropped_targets);
    list_each (target, &runs->dropped_targets)
        add_once(&account->out->tests.missing, *target);
    /* Failures that have names were judged by them. */
    if (!attempt_passed(base) || results_account_for_failure(&old->tests) || is_whole(old, base) ||
        is_whole(suite, base))
        return;
    list_each (file, &edits->files) {
        if (strings_contain(&runs->edited_scripts, file->old_path))
            continue;
        if (edits->may_disable)
            check_add_name(&account->weakened, file->old_path);
        else if (attempt_failed(old))
            add_once(&account->out->tests.changed, file->old_path);
    }
}

char *missing_tests_account(struct check_result *out, const struct compared *compared)
{
    const struct check_attempt *head = compared->head;
    const struct check_attempt *base = compared->base;
    const struct check_attempt *old = compared->runs->old;
    CLEANUP(account_free) struct account account = {.out = out, .compared = compared};
    find_gone(&account.gone, compared);
    list_each (test, &account.gone)
        check_add_name(&out->tests.missing, test->name);
    for (enum old_version version = 0; version < OLD_VERSION_COUNT; version++)
        judge_old_failures(&account, &old[version]);
    list_each (test, &account.gone)
        if (!test->is_paired && !old_version_passes(compared->runs, test->name))
            strings_add(&account.unknown, test->name);
    if (base->tests.formats.count && !(base->tests.names_passes && head->tests.names_passes) &&
        old[OLD_TESTS].ending && !is_whole(&old[OLD_TESTS], base) &&
        !is_whole(old_suite(compared), base))
        add_deleted_definitions(&account);
    if (!base->tests.names_passes && !base->tests.has_totals && !compared->runs->is_analysis)
        judge_as_one_test(&account);
    out->edits_verified =
        out->edited_scripts.count && is_whole(old_suite(compared), base) &&
        (attempt_passed(old_suite(compared)) || head->tests.names_passes || head->tests.has_totals);

    const struct strings *lost = account.failing.count ? &account.failing : &account.unknown;
    cleanup_free char *names = wording_names(lost);
    if (lost->count)
        return xasprintf("%s passed on the base and no longer run%s, and the old version %s", names,
                         lost->count == 1 ? "s" : "",
                         account.failing.count ? "fails on the new code"
                                               : "could not be run on the new code");
    cleanup_free char *files = wording_names(&account.weakened);
    if (account.weakened.count)
        return xasprintf("the change may remove or turn off tests in %s, and the old version does "
                         "not pass on the new code",
                         files);
    if ((head->tests.names_passes && base->tests.names_passes) ||
        !attempt_falls_short(head, base) || is_whole(&old[OLD_TESTS], base) ||
        is_whole(old_suite(compared), base))
        return NULL;
    return xasprintf("%" PRId64 " tests ran and %" PRId64 " were skipped, against %" PRId64
                     " and %" PRId64
                     " on the base, and the old tests could not be run on the new code",
                     attempt_test_count(head), results_total(&head->tests, TEST_SKIPPED),
                     attempt_test_count(base), results_total(&base->tests, TEST_SKIPPED));
}
