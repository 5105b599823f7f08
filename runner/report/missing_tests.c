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
#include "runner/report/wording.h"
#include "runner/results/names.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Past these limits a test gets no successor, so only its old version can clear it. */
enum { RENAMES_MAX = 500, PAIRED_MAX = 2000, PATCH_SEARCHES_MAX = 5000 };

/* Names have a task's label only if several tasks ran tests, which may hold for one side alone. */
static const struct test_result *find_by_any_label(const struct compared *compared,
                                                   const char *name)
{
    const struct test_results *head = &compared->head->tests;
    const struct test_results *base = &compared->base->tests;
    const struct test_result *test = results_find(head, name);
    list_each (label, &head->labels) {
        cleanup_free char *labelled =
            test || base->labels.count ? NULL : xasprintf("%s %s", *label, name);
        test = labelled ? results_find(head, labelled) : test;
    }
    list_each (label, &base->labels)
        if (!test && !head->labels.count && text_starts_with(name, *label) &&
            name[strlen(*label)] == ' ')
            test = results_find(head, name + strlen(*label) + 1);
    return test;
}

const struct test_result *compared_counterpart(const struct compared *compared, const char *name)
{
    const struct test_result *test = find_by_any_label(compared, name);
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

bool compared_lacks_tests(const struct compared *compared)
{
    const struct test_edits *edits = compared->edits;
    const struct check_attempt *head = compared->head;
    const struct check_attempt *base = compared->base;
    if (!head->tests.has_totals || (head->tests.names_passes && base->tests.names_passes))
        return false;
    int64_t expected = attempt_test_count(base) + (int64_t)edits->added_tests.count -
                       (int64_t)edits->removed_tests.count;
    return attempt_test_count(head) < expected ||
           results_total(&head->tests, TEST_SKIPPED) > results_total(&base->tests, TEST_SKIPPED);
}

/* From the strongest sign that a new test takes a missing one's place, to the weakest. */
enum likeness { SAME_FAMILY, SAME_SUITE_AND_TITLE, SAME_TITLE, SAME_PLACE, LIKENESS_COUNT };

struct candidate {
    const char *name;
    char *keys[SAME_PLACE];
    bool is_paired;
    bool is_doubtful; /* the pairing stands only if the old version does not fail */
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

static bool is_successor(struct candidate *gone, const struct candidate *added,
                         enum likeness likeness, const struct test_edits *edits, size_t *searches)
{
    const char *title = gone->keys[SAME_TITLE];
    if (likeness < SAME_PLACE && !text_equal(gone->keys[likeness], added->keys[likeness]))
        return false;
    if (likeness < SAME_PLACE && text_equal(title, added->keys[SAME_TITLE]))
        return true;
    if ((*searches)++ >= PATCH_SEARCHES_MAX)
        return false;
    enum renaming renaming = test_edits_renaming(edits, title, added->keys[SAME_TITLE]);
    /* Titles that differ in a number may be siblings, such as those for errors 404 and 500. */
    if (likeness < SAME_PLACE)
        return renaming != NOT_IN_PLACE;
    gone->is_doubtful = renaming == SAME_NUMBERS;
    return renaming >= SAME_NUMBERS;
}

static void pair(struct candidates *gone, struct candidates *added, const struct compared *compared)
{
    cleanup_json json_t *titles = gone->count && added->count ? count_titles(compared->base) : NULL;
    size_t searches = 0;
    for (enum likeness likeness = 0; titles && likeness < LIKENESS_COUNT; likeness++) {
        list_each (test, gone) {
            const char *title = test->keys[SAME_TITLE];
            if (!title ||
                (likeness == SAME_TITLE && json_object_size(json_object_get(titles, title)) > 1))
                continue;
            for (size_t i = 0; i < SMALLER(added->count, PAIRED_MAX) && !test->is_paired; i++)
                if (!added->items[i].is_paired &&
                    is_successor(test, &added->items[i], likeness, compared->edits, &searches))
                    test->is_paired = added->items[i].is_paired = true;
        }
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

static void find_gone_and_new(struct candidates *gone, struct strings *new,
                              const struct compared *compared)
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
        if (test->status != TEST_SKIPPED && !is_old[test - head->tests.items])
            add_candidate(&added, test->name, gone->count > 0);
    pair(gone, &added, compared);
    const struct check_attempt *base = compared->base;
    if (head->names_passes && base->tests.names_passes && attempt_is_fully_known(base))
        list_each (test, &added)
            if (!test->is_paired && !results_find(head, test->name)->stands_for_others)
                check_add_name(new, test->name);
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

/* Whether a test that the patch defines takes the place of one that it deletes. */
static bool has_successor(const struct test_edits *edits, const char *title, enum renaming least,
                          size_t *searches)
{
    cleanup_free char *family = test_family(title);
    list_each (added, &edits->added_tests) {
        if ((*searches)++ >= PATCH_SEARCHES_MAX)
            return false;
        cleanup_free char *its_family = test_family(*added);
        if (test_edits_renaming(edits, title, *added) >=
            (text_equal(family, its_family) ? REWRITTEN : least))
            return true;
    }
    return false;
}

/* Without the names of the head's passes, only the counts and the patch can tell. */
static bool is_gone_unnamed(const struct compared *compared, const char *name, size_t *searches)
{
    const struct test_edits *edits = compared->edits;
    cleanup_free char *title = test_title(name, 1);
    if (test_edits_delete(edits, title))
        return !has_successor(edits, title, RENAMED, searches);
    if (is_in_removed_file(edits, name) && !strings_contain(&edits->added_tests, title))
        return true;
    return compared->head->tests.has_totals ? compared_lacks_tests(compared) : edits->may_disable;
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
    size_t searches;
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
static bool is_lost(struct account *account, const char *name)
{
    const struct compared *compared = account->compared;
    list_each (test, &account->gone)
        if (strcmp(test->name, name) == 0)
            return !test->is_paired || test->is_doubtful;
    if (compared_counterpart(compared, name))
        return lost_a_row(&account->gone, name);
    if (!compared->head->tests.names_passes)
        return is_gone_unnamed(compared, name, &account->searches);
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
    list_each (title, &edits->removed_tests)
        if (test_edits_delete(edits, *title) &&
            !has_successor(edits, *title, SAME_NUMBERS, &account->searches))
            check_add_name(&account->unknown, *title);
}

static void judge_dropped_targets(struct account *account)
{
    const struct strings *targets = &account->compared->runs->dropped_targets;
    const struct check_attempt *suite = old_suite(account->compared);
    list_each (target, targets)
        add_once(&account->out->tests.missing, *target);
    if (!is_whole(suite, account->compared->base))
        strings_add_all(attempt_failed(suite) ? &account->failing : &account->unknown, targets);
}

/* For tests that no tool counts, which may also stand beside those of a tool. */
static void judge_files(struct account *account)
{
    const struct check_runs *runs = account->compared->runs;
    const struct test_edits *edits = account->compared->edits;
    const struct check_attempt *base = account->compared->base;
    const struct check_attempt *old = &runs->old[OLD_TESTS];
    bool is_counted = base->tests.names_passes || base->tests.has_totals;
    bool fails_outside_tool = attempt_failed(old) &&
                              attempt_test_count(old) >= attempt_test_count(base) &&
                              results_total(&old->tests, TEST_FAILED) == 0;
    if ((is_counted && !fails_outside_tool) || !attempt_passed(base) ||
        results_account_for_failure(&old->tests) || is_whole(old, base) ||
        is_whole(old_suite(account->compared), base))
        return;
    list_each (file, &edits->files) {
        if (strings_contain(&runs->edited_scripts, file->old_path) && !file->only_values)
            continue;
        if (edits->may_disable || (attempt_failed(old) && file->only_grows && !edits->rewrites))
            check_add_name(&account->weakened, file->old_path);
        else if (attempt_failed(old))
            add_once(&account->out->tests.changed, file->old_path);
    }
}

/* A script that holds the tests themselves may have its expected values changed, as any test file
 * may. */
static bool scripts_hide_nothing(const struct compared *compared)
{
    const struct check_attempt *suite = old_suite(compared);
    size_t harmless = 0;
    list_each (file, &compared->edits->files)
        harmless += file->only_values && !compared->edits->may_disable &&
                    strings_contain(&compared->runs->edited_scripts, file->old_path);
    return harmless == compared->runs->edited_scripts.count ||
           (is_whole(suite, compared->base) &&
            (attempt_passed(suite) || compared->head->tests.names_passes ||
             compared->head->tests.has_totals));
}

char *missing_tests_account(struct check_result *out, const struct compared *compared)
{
    const struct check_attempt *head = compared->head;
    const struct check_attempt *base = compared->base;
    const struct check_attempt *old = compared->runs->old;
    CLEANUP(account_free) struct account account = {.out = out, .compared = compared};
    find_gone_and_new(&account.gone, &out->tests.new, compared);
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
    if (!compared->runs->is_analysis) {
        judge_dropped_targets(&account);
        judge_files(&account);
    }
    out->edits_verified = out->edited_scripts.count && scripts_hide_nothing(compared);

    const struct strings *lost = account.failing.count ? &account.failing : &account.unknown;
    cleanup_free char *names = wording_names(lost);
    if (account.failing.count && !head->tests.names_passes && head->tests.formats.count)
        return xasprintf("%s passed on the base and may no longer run, and the old version fails "
                         "on the new code; "
                         "to be sure, make the tool name its passes, as with -v",
                         names);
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
