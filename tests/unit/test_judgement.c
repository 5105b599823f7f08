/* What a second opinion can do to findings, and what a misled one cannot. */
#include "base/text.h"
#include "runner/finding/judgement.h"
#include "runner/finding/reconcile.h"
#include "tests/unit/unit.h"

#define LOW SEVERITY_LOW
#define MEDIUM SEVERITY_MEDIUM
#define HIGH SEVERITY_HIGH
#define CRITICAL SEVERITY_CRITICAL
#define NONE SEVERITY_NONE
#define PROVED EVIDENCE_REGRESSION
#define UNPROVED EVIDENCE_UNVERIFIED
#define cleanup_findings CLEANUP(finding_list_free)

struct shape {
    enum standing standing;
    enum severity severity;
    enum evidence evidence;
    int64_t line;
    enum code_status code;
};

/* Its id is also its title, quote and script. */
static struct finding *add_finding(struct finding_list *list, const char *id, struct shape shape)
{
    struct finding *finding = list_add(list);
    *finding = (struct finding){.id = xstrdup(id),
                                .path = xstrdup("a.c"),
                                .start_line = shape.line,
                                .line = shape.line,
                                .quote = xstrdup(id),
                                .severity = shape.severity,
                                .title = xstrdup(id),
                                .body = xstrdup(id),
                                .reproducer = xstrdup(shape.evidence > UNPROVED ? id : NULL),
                                .evidence = shape.evidence,
                                .standing = shape.standing,
                                .code = shape.code};
    return finding;
}

static struct finding *titled(const struct finding_list *list, const char *title)
{
    list_each (finding, list)
        if (text_equal(finding->title, title))
            return finding;
    fail_msg("%s is gone", title);
    return list->items;
}

static void severity_is_judged_within_limits(void **state)
{
    (void)state;
    static const struct {
        enum evidence evidence;
        enum severity reported, judged;
        bool is_minor;
        struct thresholds thresholds;
        enum severity severity;
        enum standing standing;
    } cases[] = {
        {UNPROVED, LOW, HIGH, false, {LOW, NONE}, HIGH, STANDING_INLINE},
        {PROVED, HIGH, NONE, false, {LOW, NONE}, HIGH, STANDING_INLINE},
        {PROVED, HIGH, LOW, false, {LOW, NONE}, LOW, STANDING_INLINE},
        {PROVED, HIGH, LOW, true, {LOW, NONE}, LOW, STANDING_SUMMARY},
        {UNPROVED, HIGH, LOW, false, {LOW, HIGH}, LOW, STANDING_SUMMARY},
        {UNPROVED, HIGH, LOW, false, {MEDIUM, HIGH}, LOW, STANDING_DROPPED},
        {EVIDENCE_STUBBED, LOW, NONE, false, {LOW, NONE}, LOW, STANDING_SUMMARY},
        /* What blocks a merge is not folded. */
        {UNPROVED, LOW, LOW, true, {LOW, LOW}, LOW, STANDING_INLINE},
        /* What is proved goes on blocking, and stays in sight. */
        {PROVED, CRITICAL, LOW, true, {LOW, HIGH}, HIGH, STANDING_INLINE},
        {EVIDENCE_UNCOMPARED, HIGH, MEDIUM, false, {LOW, HIGH}, HIGH, STANDING_INLINE},
        {PROVED, HIGH, LOW, true, {MEDIUM, NONE}, MEDIUM, STANDING_INLINE},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cleanup_findings struct finding_list list = {0};
        const struct finding *finding = add_finding(
            &list, "a", (struct shape){.severity = cases[i].reported, cases[i].evidence});
        struct judgement judgement = {"a", true, cases[i].is_minor, .severity = cases[i].judged};
        findings_judge(&list, &(struct judgements){&judgement, 1}, cases[i].thresholds);
        if (finding->severity != cases[i].severity || finding->standing != cases[i].standing ||
            finding_is_folded(finding) != (cases[i].standing == STANDING_SUMMARY))
            fail_msg("row %zu: %s, %s", i, severity_names[finding->severity],
                     standing_names[finding->standing]);
    }
}

static void same_as_hides_nothing_that_is_proved(void **state)
{
    (void)state;
    static const struct {
        const char *name;
        struct shape known;
        enum severity severity;
        enum evidence evidence;
        enum standing becomes;
    } cases[] = {
        {"a new one", {STANDING_INLINE, LOW, PROVED, .line = 0}, HIGH, PROVED, STANDING_MERGED},
        {"unproved", {STANDING_INLINE, LOW, PROVED, .line = 9}, HIGH, UNPROVED, STANDING_MERGED},
        {"elsewhere", {STANDING_INLINE, HIGH, PROVED, .line = 9}, HIGH, PROVED, STANDING_SUMMARY},
        {"and graver", {STANDING_INLINE, LOW, PROVED, .line = 9}, HIGH, PROVED, STANDING_INLINE},
        {"a dropped one", {STANDING_DROPPED, .severity = HIGH}, HIGH, UNPROVED, STANDING_INLINE},
        {"an old fault",
         {STANDING_SUMMARY, HIGH, .evidence = EVIDENCE_PREEXISTING},
         HIGH,
         UNPROVED,
         STANDING_INLINE},
        {"an open one", {STANDING_POSTED, HIGH, PROVED, .line = 0}, HIGH, PROVED, STANDING_MERGED},
        {"now proved", {STANDING_POSTED, HIGH, UNPROVED, .line = 0}, HIGH, PROVED, STANDING_POSTED},
        {"a milder one", {STANDING_POSTED, LOW, PROVED, .line = 0}, HIGH, PROVED, STANDING_INLINE},
        {"far off", {STANDING_POSTED, HIGH, PROVED, .line = 9}, HIGH, PROVED, STANDING_SUMMARY},
        {"outdated",
         {STANDING_OUTDATED, HIGH, UNPROVED, 9, CODE_GONE},
         HIGH,
         UNPROVED,
         STANDING_POSTED},
        {"fixed", {STANDING_FIXED, HIGH, PROVED, .line = 0}, HIGH, PROVED, STANDING_INLINE},
        {"dismissed",
         {STANDING_DISMISSED, HIGH, PROVED, .line = 0},
         MEDIUM,
         PROVED,
         STANDING_MERGED},
        {"but blocking",
         {STANDING_DISMISSED, HIGH, PROVED, .line = 0},
         HIGH,
         PROVED,
         STANDING_INLINE},
        {"but edited",
         {STANDING_DISMISSED, HIGH, PROVED, 0, CODE_EDITED},
         MEDIUM,
         PROVED,
         STANDING_INLINE},
        {"but elsewhere",
         {STANDING_DISMISSED, HIGH, PROVED, .line = 9},
         MEDIUM,
         UNPROVED,
         STANDING_INLINE},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        /* To refuse a finding as a repeat is not to refute it. */
        for (int keep = 0; keep <= 1; keep++) {
            cleanup_findings struct finding_list list = {0};
            add_finding(&list, "known", cases[i].known);
            add_finding(&list, "fresh",
                        (struct shape){.severity = cases[i].severity, cases[i].evidence});
            struct judgement judgement = {"fresh", keep, .severity = NONE, "why", "known"};
            findings_judge(&list, &(struct judgements){&judgement, 1},
                           (struct thresholds){LOW, HIGH});
            const struct finding *fresh = titled(&list, "fresh");
            if (fresh->standing != cases[i].becomes)
                fail_msg("%s: %s", cases[i].name, standing_names[fresh->standing]);
            assert_int_equal(list.count, fresh->standing == STANDING_POSTED ? 1 : 2);
            assert_true(fresh->standing != STANDING_MERGED ||
                        titled(&list, "known")->severity >= fresh->severity);
        }
    }
}

static void two_claims_that_name_each_other_leave_one(void **state)
{
    (void)state;
    cleanup_findings struct finding_list list = {0};
    add_finding(&list, "a", (struct shape){.severity = HIGH, UNPROVED});
    add_finding(&list, "b", (struct shape){.severity = HIGH, UNPROVED});
    struct judgement both[] = {{"a", false, .severity = NONE, "why", "b"},
                               {"b", false, .severity = NONE, "why", "a"}};
    findings_judge(&list, &(struct judgements){both, 2}, (struct thresholds){LOW, NONE});
    assert_int_equal(finding_is_open(&list.items[0]) + finding_is_open(&list.items[1]), 1);
}

static void an_earlier_finding_can_only_be_confirmed_as_fixed(void **state)
{
    (void)state;
    cleanup_findings struct finding_list list = {0};
    add_finding(&list, "new", (struct shape){.severity = LOW, PROVED});
    struct finding *old =
        add_finding(&list, "old", (struct shape){STANDING_POSTED, HIGH, .evidence = PROVED});
    old->needs_confirmation = true;
    struct judgement judgement = {"old", false, true, true, LOW, "why", "new"};
    findings_judge(&list, &(struct judgements){&judgement, 1}, (struct thresholds){LOW, NONE});
    assert_true(finding_is_open(old) && old->severity == HIGH && old->evidence == PROVED);
    judgement.same_as = NULL;
    findings_judge(&list, &(struct judgements){&judgement, 1}, (struct thresholds){LOW, NONE});
    assert_int_equal(old->standing, STANDING_FIXED);
}

static unsigned roll(uint64_t *seed, unsigned sides)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (unsigned)(*seed >> 33) % sides;
}

enum { COUNT = 5 };
static const char *const ids[COUNT + 1] = {"a", "b", "c", "d", "e", NULL};

static void add_random_findings(struct finding_list *fresh, struct finding_list *earlier,
                                uint64_t *seed)
{
    for (size_t i = 0; i < COUNT; i++) {
        bool is_earlier = roll(seed, 5) < 2;
        struct shape shape = {0};
        shape.severity = (enum severity)roll(seed, NONE);
        shape.evidence = (enum evidence)(UNPROVED + roll(seed, PROVED));
        shape.line = roll(seed, 2);
        if (is_earlier) {
            shape.standing = (enum standing)(STANDING_POSTED + roll(seed, 4));
            shape.code = (enum code_status)roll(seed, 3);
        }
        struct finding *finding = add_finding(is_earlier ? earlier : fresh, ids[i], shape);
        /* So that some of them plainly repeat an earlier one, once they have been lowered. */
        if (is_earlier && roll(seed, 2))
            replace_text(&finding->title, xstrdup(ids[roll(seed, COUNT)]));
    }
}

/* The finding that is shown for the one that had this body, or NULL. */
static const struct finding *shown_for(const struct finding_list *findings, const char *body)
{
    list_each (finding, findings)
        if (text_equal(finding->body, body))
            return finding->duplicate_of ? finding_with_id(findings, finding->duplicate_of)
                                         : finding;
    return NULL;
}

/* Whatever a model says short of dropping it, and after publishing has reconciled the report again.
 */
static void no_verdict_lifts_the_block_of_a_proved_finding(void **state)
{
    (void)state;
    size_t blocking = 0;
    for (uint64_t round = 0, seed = 1; round < 100000; round++) {
        cleanup_findings struct finding_list findings = {0};
        cleanup_findings struct finding_list earlier = {0};
        add_random_findings(&findings, &earlier, &seed);
        findings_reconcile(&findings, &earlier);
        struct thresholds thresholds = {LOW, (enum severity)roll(&seed, NONE)};
        cleanup_strings struct strings must_block = {0};
        list_each (finding, &findings)
            if (finding_is_open(finding) && finding->severity >= thresholds.fail_on &&
                (finding_is_proved(finding) || finding_is_earlier(finding)))
                strings_add(&must_block, finding->body);
        struct judgement verdicts[COUNT];
        for (size_t i = 0; i < COUNT; i++) {
            verdicts[i] = (struct judgement){ids[i], .keep = true};
            verdicts[i].severity = (enum severity)roll(&seed, NONE + 1);
            verdicts[i].is_minor = verdicts[i].severity == LOW && roll(&seed, 2);
            verdicts[i].has_stubs = roll(&seed, 2);
            verdicts[i].same_as = ids[roll(&seed, COUNT + 1)];
        }
        cleanup_findings struct finding_list before = {0};
        list_each (finding, &findings)
            record_copy(&finding_type, list_add(&before), finding);
        findings_judge(&findings, &(struct judgements){verdicts, COUNT}, thresholds);
        findings_reconcile(&findings, &earlier);
        list_each (body, &must_block) {
            const struct finding *shown = shown_for(&findings, *body);
            /* A finding that another has replaced, or that replaces one, goes by the older id. */
            if (!shown)
                shown = finding_with_id(&findings, shown_for(&before, *body)->id);
            bool blocks = false;
            list_each (finding, &findings)
                blocks |= (finding == shown || !shown) && finding_is_open(finding) &&
                          finding->severity >= thresholds.fail_on && !finding_is_folded(finding);
            if (!blocks)
                fail_msg("round %llu: %s no longer blocks", (unsigned long long)round, *body);
            blocking++;
        }
    }
    assert_true(blocking > 10000);
}

int main(void)
{
    json_setup();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(severity_is_judged_within_limits),
        cmocka_unit_test(same_as_hides_nothing_that_is_proved),
        cmocka_unit_test(two_claims_that_name_each_other_leave_one),
        cmocka_unit_test(an_earlier_finding_can_only_be_confirmed_as_fixed),
        cmocka_unit_test(no_verdict_lifts_the_block_of_a_proved_finding),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
