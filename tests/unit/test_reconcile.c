/* What becomes of an earlier finding, and which new ones repeat it. */
#include "base/text.h"
#include "runner/finding/reconcile.h"
#include "tests/unit/unit.h"

static struct finding *add_finding(struct finding_list *list, const char *id, const char *title,
                                   enum standing standing)
{
    struct finding *finding = list_add(list);
    *finding = (struct finding){.id = xstrdup(id),
                                .path = xstrdup("a.c"),
                                .start_line = 3,
                                .line = 3,
                                .quote = xstrdup("copy(a, b);"),
                                .severity = SEVERITY_MEDIUM,
                                .title = xstrdup(title),
                                .body = xstrdup(title),
                                .evidence = EVIDENCE_UNVERIFIED,
                                .standing = standing};
    return finding;
}

static void an_earlier_finding_is_judged_again(void **state)
{
    (void)state;
    static const struct {
        struct recheck recheck;
        enum standing was, is;
        bool needs_confirmation;
    } cases[] = {
        {{.code = CODE_SAME}, STANDING_POSTED, STANDING_POSTED, false},
        {{.code = CODE_EDITED}, STANDING_POSTED, STANDING_OUTDATED, false},
        {{.code = CODE_GONE}, STANDING_POSTED, STANDING_OUTDATED, false},
        {{.left_change = true}, STANDING_POSTED, STANDING_OUTDATED, false},
        {{.head = REPLAY_OTHER_FAILURE}, STANDING_POSTED, STANDING_POSTED, false},
        {{.head = REPLAY_PASSES}, STANDING_POSTED, STANDING_POSTED, true},
        {{.code = CODE_EDITED, .head = REPLAY_PASSES}, STANDING_POSTED, STANDING_FIXED, false},
        {{.code = CODE_EDITED, .head = REPLAY_OTHER_FAILURE},
         STANDING_POSTED,
         STANDING_OUTDATED,
         false},
        {{.code = CODE_GONE, .head = REPLAY_SHOWS_FAULT}, STANDING_POSTED, STANDING_POSTED, false},
        {{.left_change = true, .head = REPLAY_SHOWS_FAULT, .base = REPLAY_SHOWS_FAULT},
         STANDING_POSTED,
         STANDING_OUTDATED,
         false},
        {{.left_change = true, .head = REPLAY_SHOWS_FAULT, .base = REPLAY_PASSES},
         STANDING_POSTED,
         STANDING_POSTED,
         false},
        {{.head = REPLAY_PASSES}, STANDING_FIXED, STANDING_FIXED, false},
        {{.code = CODE_EDITED}, STANDING_FIXED, STANDING_FIXED, false},
        {{.code = CODE_EDITED, .head = REPLAY_SHOWS_FAULT}, STANDING_FIXED, STANDING_POSTED, false},
        {{.code = CODE_SAME}, STANDING_OUTDATED, STANDING_OUTDATED, false},
        {{.head = REPLAY_SHOWS_FAULT}, STANDING_OUTDATED, STANDING_POSTED, false},
        {{.code = CODE_EDITED, .head = REPLAY_SHOWS_FAULT},
         STANDING_DISMISSED,
         STANDING_DISMISSED,
         false},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        CLEANUP(finding_list_free) struct finding_list list = {0};
        struct finding *finding = add_finding(&list, "old", "t", cases[i].was);
        finding_rejudge(finding, &cases[i].recheck);
        if (finding->standing != cases[i].is ||
            finding->needs_confirmation != cases[i].needs_confirmation)
            fail_msg("row %zu is %s", i, standing_names[finding->standing]);
        finding_confirm_fixed(finding, "seen");
        assert_int_equal(finding->standing,
                         cases[i].needs_confirmation ? STANDING_FIXED : cases[i].is);
    }
}

#define OVERFLOW "Long names overflow the buffer"
#define REWORDED "The buffer overflows when names are long"

static void in_doubt_the_new_finding_is_posted(void **state)
{
    (void)state;
    static const struct {
        const char *name;
        const char *old_title, *title;
        enum standing old, standing;
        enum code_status code;
        int graver;
        int64_t line;
        bool proved;
    } cases[] = {
        {"the same title", OVERFLOW, OVERFLOW, STANDING_POSTED, .standing = STANDING_POSTED},
        {"reworded, which only a second opinion can tell", OVERFLOW, REWORDED, STANDING_POSTED,
         .standing = STANDING_INLINE},
        {"graver than an open one", OVERFLOW, OVERFLOW, STANDING_POSTED, STANDING_POSTED,
         .graver = 1},
        {"dismissed", OVERFLOW, OVERFLOW, STANDING_DISMISSED, .standing = STANDING_DISMISSED},
        {"dismissed and edited", OVERFLOW, OVERFLOW, STANDING_DISMISSED, STANDING_DISMISSED,
         .code = CODE_EDITED},
        {"graver than a dismissed one", OVERFLOW, OVERFLOW, STANDING_DISMISSED, STANDING_INLINE,
         .graver = 1},
        {"better proved than a dismissed one", OVERFLOW, OVERFLOW, STANDING_DISMISSED,
         STANDING_INLINE, .proved = true},
        {"a twin line", OVERFLOW, OVERFLOW, STANDING_DISMISSED, STANDING_INLINE, .line = 90},
        {"outdated, and back elsewhere", OVERFLOW, OVERFLOW, STANDING_OUTDATED, STANDING_POSTED,
         CODE_GONE, .line = 90},
        {"dismissed, and a twin of its deleted line", OVERFLOW, OVERFLOW, STANDING_DISMISSED,
         STANDING_INLINE, CODE_GONE, .line = 90},
        {"its script passes", OVERFLOW, OVERFLOW, STANDING_FIXED, STANDING_INLINE,
         .code = CODE_EDITED},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        CLEANUP(finding_list_free) struct finding_list findings = {0};
        CLEANUP(finding_list_free) struct finding_list earlier = {0};
        add_finding(&earlier, "old", cases[i].old_title, cases[i].old)->code = cases[i].code;
        struct finding *fresh = add_finding(&findings, "new", cases[i].title, STANDING_INLINE);
        fresh->severity = cases[i].graver ? SEVERITY_CRITICAL : SEVERITY_MEDIUM;
        fresh->evidence = cases[i].proved ? EVIDENCE_REGRESSION : EVIDENCE_UNVERIFIED;
        fresh->start_line = fresh->line = cases[i].line ? cases[i].line : 3;
        for (int again = 0; again <= 1; again++) {
            findings_reconcile(&findings, &earlier);
            bool is_new = cases[i].standing == STANDING_INLINE;
            if (findings.items[0].standing != cases[i].standing ||
                findings.count != (is_new ? 2 : 1))
                fail_msg("%s: %s", cases[i].name, standing_names[findings.items[0].standing]);
            assert_string_equal(findings.items[0].id, is_new ? "new" : "old");
            assert_int_equal(findings.items[0].severity,
                             cases[i].graver ? SEVERITY_CRITICAL : SEVERITY_MEDIUM);
        }
    }
}

static void a_second_fault_on_a_reported_line_survives(void **state)
{
    (void)state;
    CLEANUP(finding_list_free) struct finding_list findings = {0};
    CLEANUP(finding_list_free) struct finding_list earlier = {0};
    add_finding(&earlier, "old", OVERFLOW, STANDING_DISMISSED);
    /* A report that was made without the history gives the line's first id to any fault there. */
    add_finding(&findings, "old", "A null source crashes", STANDING_INLINE);
    add_finding(&findings, "two", OVERFLOW, STANDING_INLINE);
    findings_reconcile(&findings, &earlier);
    assert_int_equal(findings.count, 2);
    assert_int_equal(findings.items[0].standing, STANDING_INLINE);
    assert_string_not_equal(findings.items[0].id, "old");
    assert_string_equal(findings.items[1].id, "old");
    assert_int_equal(findings.items[1].standing, STANDING_DISMISSED);
}

static void every_standing_survives_being_stored(void **state)
{
    (void)state;
    for (enum standing standing = 0; standing_names[standing]; standing++) {
        CLEANUP(finding_list_free) struct finding_list list = {0};
        add_finding(&list, "a", "t", standing)->duplicate_of =
            xstrdup(standing == STANDING_MERGED ? "b" : NULL);
        cleanup_json json_t *json = record_to_json(&finding_type, list.items);
        struct error err;
        assert_int_equal(record_from_json(&finding_type, list_add(&list), json, &err), 0);
        assert_int_equal(list.items[1].standing, standing);
    }
}

int main(void)
{
    json_setup();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_earlier_finding_is_judged_again),
        cmocka_unit_test(in_doubt_the_new_finding_is_posted),
        cmocka_unit_test(a_second_fault_on_a_reported_line_survives),
        cmocka_unit_test(every_standing_survives_being_stored),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
