/* The review's steps that do no I/O: quotes, labels, plans and earlier findings. */
#include "runner/finding/quote.h"
#include "runner/review/earlier.h"
#include "runner/workbench/proof.h"
#include "tests/unit/unit.h"

#include <stdlib.h>

static void a_whole_line_beats_part_of_one(void **state)
{
    (void)state;
    cleanup_quoted struct quoted quoted = {0};
    struct error err;
    assert_int_equal(quote_locate(&quoted, "max = 10;\r\n  x = 1\r\n", "x = 1", 0, &err), 0);
    assert_int_equal(quoted.first_line, 2);
    assert_string_equal(quoted.lines, "  x = 1");
}

static void suggestions_become_whole_lines(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"  if (a < b) go();", "  stop();\n", "  stop();"},
        {"if (a < b) go();", "stop();", "  stop();"},
        {"a < b", "a <= b", "  if (a <= b) go();"},
        {"a < b", "if (a <= b) go();", "  if (a <= b) go();"},
        {"if (a < b) go();", "", ""},
        {"a < b", "a < b", NULL},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cleanup_quoted struct quoted quoted = {0};
        struct error err;
        assert_int_equal(quote_locate(&quoted, "x\n  if (a < b) go();\n", cases[i][0], 0, &err), 0);
        cleanup_free char *lines = quote_suggestion(&quoted, cases[i][1]);
        assert_string_equal(lines ? lines : "(none)", cases[i][2] ? cases[i][2] : "(none)");
    }
}

static void replacing_lines_keeps_the_files_habits(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"a\r\nb\r\nc\r\n", "x\ny", "a\r\nx\r\ny\r\nc\r\n"},
        {"a\nb", "x", "a\nx"},
        {"a\nb\nc\n", "", "a\nc\n"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cleanup_buf struct buf out = {.max = KIB};
        quote_replace_lines(&out, cases[i][0], strlen(cases[i][0]), 2, 2, cases[i][1]);
        assert_string_equal(buf_text(&out), cases[i][2]);
    }
}

static void runs_are_judged_at_each_boundary(void **state)
{
    (void)state;
    static const struct {
        int64_t exit;
        enum run_outcome outcome;
    } cases[] = {{NO_VALUE, RUN_VOID}, {0, RUN_PASSES}, {1, RUN_SHOWS},  {124, RUN_SHOWS},
                 {125, RUN_VOID},      {128, RUN_VOID}, {129, RUN_SHOWS}};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_int_equal(proof_judge_run(cases[i].exit, "got 3", "got"), cases[i].outcome);
    assert_int_equal(proof_judge_run(1, "ImportError", "got"), RUN_VOID);
    assert_int_equal(proof_label(RUN_SHOWS, RUN_UNSTEADY), EVIDENCE_UNVERIFIED);
    assert_int_equal(proof_label(RUN_UNSTEADY, RUN_PASSES), EVIDENCE_UNVERIFIED);
}

static void add_random_file(struct change *change, uint64_t *seed)
{
    struct changed_file *file = list_add(change);
    file->path = xasprintf("src/%u/file%zu.c", (unsigned)(next_random(seed) % 3), change->count);
    file->heading = xstrdup(file->path);
    struct buf patch = {.max = MIB};
    for (uint64_t hunks = next_random(seed) % 4; hunks > 0; hunks--) {
        *list_add(&file->hunks) = (struct hunk){.start = {1, 1}, .offset = patch.length};
        buf_add_text(&patch, "@@ -1 +1 @@\n");
        for (uint64_t lines = 1 + next_random(seed) % 40; lines > 0; lines--, file->added++)
            buf_printf(&patch, "+%*s\n", (int)(next_random(seed) % 80), "");
    }
    file->patch_length = patch.length;
    file->patch = buf_take(&patch);
}

static void assert_plan_is_whole(const struct plan *plan, const struct change *change, size_t limit)
{
    size_t covered[32] = {0};
    int64_t shard_of[32] = {0};
    list_each (batch, plan) {
        size_t bytes = 0;
        list_each (piece, &batch->pieces) {
            assert_int_equal(piece->offset, covered[piece->file]);
            assert_true(shard_of[piece->file] == 0 || shard_of[piece->file] == batch->shard);
            shard_of[piece->file] = batch->shard;
            covered[piece->file] += piece->length;
            bytes += piece->length;
        }
        assert_in_range(bytes, 0, limit);
        assert_in_range(batch->shard, 1, 3);
    }
    for (size_t i = 0; i < change->count; i++) {
        assert_int_equal(covered[i], change->items[i].patch_length);
        assert_int_not_equal(shard_of[i], 0);
    }
}

static void a_plan_holds_every_byte_once(void **state)
{
    (void)state;
    uint64_t seed = 7;
    bool wanted[32];
    memset(wanted, true, sizeof wanted);
    for (int round = 0; round < 300; round++) {
        CLEANUP(change_free) struct change change = {0};
        CLEANUP(plan_free) struct plan plan = {0};
        for (uint64_t files = next_random(&seed) % COUNT_OF(wanted); files > 0; files--)
            add_random_file(&change, &seed);
        size_t limit = 100 + next_random(&seed) % 6000;
        plan_make(&plan, &change, wanted, &(struct plan_limits){limit, limit, 3});
        assert_plan_is_whole(&plan, &change, limit);
    }
}

static struct finding *add_finding(struct finding_list *list, const char *id, const char *title,
                                   enum disposition disposition)
{
    struct finding *finding = list_add(list);
    *finding = (struct finding){.id = xstrdup(id),
                                .path = xstrdup("a.c"),
                                .start_line = 3,
                                .line = 3,
                                .quote = xstrdup("copy(a, b);"),
                                .title = xstrdup(title),
                                .body = xstrdup(""),
                                .evidence = EVIDENCE_UNVERIFIED,
                                .disposition = disposition};
    return finding;
}

static void a_second_fault_on_a_reported_line_survives(void **state)
{
    (void)state;
    CLEANUP(finding_list_free) struct finding_list fresh = {0};
    struct finding_list earlier = {0};
    add_finding(&earlier, "old", "Long names overflow", DISPOSITION_DUPLICATE)->state =
        FINDING_DISMISSED;
    add_finding(&fresh, "one", "A null source crashes", DISPOSITION_INLINE);
    add_finding(&fresh, "two", "Overflow when names are long", DISPOSITION_INLINE);
    earlier_join(&fresh, &earlier);
    assert_int_equal(fresh.count, 2);
    assert_int_equal(fresh.items[0].disposition, DISPOSITION_INLINE);
    assert_string_equal(fresh.items[1].id, "old");
    assert_int_equal(fresh.items[1].state, FINDING_DISMISSED);
}

static void wording_alone_makes_no_new_finding(void **state)
{
    (void)state;
    for (int distinct = 0; distinct <= 1; distinct++) {
        CLEANUP(finding_list_free) struct finding_list fresh = {0};
        struct finding_list earlier = {0};
        add_finding(&earlier, "old", "Long names overflow", DISPOSITION_DUPLICATE);
        struct finding *again =
            add_finding(&fresh, "new", "Memory is corrupted", DISPOSITION_INLINE);
        again->start_line = again->line = 90;
        again->distinct = distinct;
        earlier_join(&fresh, &earlier);
        assert_int_equal(fresh.count, 1 + distinct);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_whole_line_beats_part_of_one),
        cmocka_unit_test(suggestions_become_whole_lines),
        cmocka_unit_test(replacing_lines_keeps_the_files_habits),
        cmocka_unit_test(runs_are_judged_at_each_boundary),
        cmocka_unit_test(a_plan_holds_every_byte_once),
        cmocka_unit_test(a_second_fault_on_a_reported_line_survives),
        cmocka_unit_test(wording_alone_makes_no_new_finding),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
