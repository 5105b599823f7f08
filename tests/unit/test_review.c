/* Quotes, suggestions, plans and guidance. */
#include "runner/finding/quote.h"
#include "runner/review/batch_plan.h"
#include "runner/review/guidance.h"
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

static void a_flush_left_suggestion_is_shifted_as_a_whole(void **state)
{
    (void)state;
    static const struct {
        const char *quote, *suggestion, *lines;
        bool keeps_indentation;
    } cases[] = {
        {"    return a / b", "return a // b", "    return a // b", true},
        {"return a / b", "return a // b", "    return a // b", true},
        {"    return a / b", "if not b:\n    return 0\n\nreturn a / b",
         "    if not b:\n        return 0\n\n    return a / b", true},
        {"return a / b", "if b:\n    return a / b", "    if b:\n        return a / b", true},
        /* Only the first line lacks its indentation, as the quote's does. */
        {"return a / b", "b = b or 1\n    return a / b", "    b = b or 1\n    return a / b", true},
        {"return a / b", "if b:\n        return a / b", "    if b:\n        return a / b", true},
        /* These may be meant, so only a replay can make them committable. */
        {"    return a / b", "return a / b", "return a / b", false},
        {"    return a / b", "  return a // b", "  return a // b", false},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cleanup_quoted struct quoted quoted = {0};
        struct error err;
        assert_int_equal(
            quote_locate(&quoted, "def f(a, b):\n    return a / b\n", cases[i].quote, 0, &err), 0);
        cleanup_free char *lines = quote_suggestion(&quoted, cases[i].suggestion);
        assert_string_equal(lines, cases[i].lines);
        assert_int_equal(quote_keeps_indentation(quoted.lines, lines), cases[i].keeps_indentation);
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

static void assert_plan_is_whole(const struct batch_plan *plan, const struct change *change,
                                 size_t limit)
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
        CLEANUP(batch_plan_free) struct batch_plan plan = {0};
        for (uint64_t files = next_random(&seed) % COUNT_OF(wanted); files > 0; files--)
            add_random_file(&change, &seed);
        size_t limit = 100 + next_random(&seed) % 6000;
        batch_plan_make(&plan, &change, wanted, &(struct batch_limits){limit, limit, .shards = 3});
        assert_plan_is_whole(&plan, &change, limit);
    }
}

static void list_shards(int64_t *out, const struct change *change, const bool *unchanged)
{
    bool wanted[32];
    for (size_t i = 0; i < COUNT_OF(wanted); i++)
        wanted[i] = !unchanged[i];
    CLEANUP(batch_plan_free) struct batch_plan plan = {0};
    batch_plan_make_for_shards(&plan, change, wanted, unchanged,
                               &(struct batch_limits){2000, 2000, .shards = 3});
    list_each (batch, &plan)
        list_each (piece, &batch->pieces)
            out[piece->file] = batch->shard;
}

static void a_file_keeps_its_shard_whatever_was_reviewed_before(void **state)
{
    (void)state;
    uint64_t seed = 8;
    for (int round = 0; round < 100; round++) {
        CLEANUP(change_free) struct change change = {0};
        bool unchanged[32] = {0};
        int64_t first[32] = {0};
        int64_t later[32] = {0};
        while (change.count < COUNT_OF(unchanged))
            add_random_file(&change, &seed);
        list_shards(first, &change, unchanged);
        for (size_t i = 0; i < change.count; i++)
            unchanged[i] = next_random(&seed) % 2;
        list_shards(later, &change, unchanged);
        for (size_t i = 0; i < change.count; i++)
            assert_int_equal(later[i], unchanged[i] ? 0 : first[i]);
    }
}

static void add_file(struct change *change, const char *path, char sign, int id, int lines)
{
    struct buf patch = {.max = MIB};
    buf_add_text(&patch, "@@ -1 +1 @@\n");
    for (int line = 0; line < lines; line++)
        buf_printf(&patch, "%cstatement(%03d, %82d)\n", sign, id, line);
    struct changed_file *file = list_add(change);
    *file = (struct changed_file){.path = xstrdup(path), .heading = xstrdup(path)};
    *list_add(&file->hunks) = (struct hunk){.start = {1, 1}};
    file->patch_length = patch.length;
    file->patch = buf_take(&patch);
}

static void what_belongs_together_stays_together(void **state)
{
    (void)state;
    CLEANUP(change_free) struct change change = {0};
    add_file(&change, "README.md", '+', 0, 5);
    add_file(&change, "app/old.c", '-', 1, 40);
    add_file(&change, "include/project/net.h", '+', 2, 20);
    add_file(&change, "src/net.c", '+', 3, 40);
    add_file(&change, "src/zoo/new.c", '+', 1, 40);
    add_file(&change, "tests/data/huge.json", '+', 4, 300);
    add_file(&change, "tests/data/small.json", '+', 5, 5);
    add_file(&change, "tests/test_net.c", '+', 6, 20);
    static const struct {
        struct batch_limits limits;
        const char *batches;
    } cases[] = {
        {{50000, 10000, .shards = 1}, "1 2 3 4 7 0 5 6 | "},
        {{20000, 10000, .shards = 1}, "1 2 3 4 7 0 6 | "},
        {{15000, 10000, .shards = 1}, "3 2 7 6 | 1 4 0 | "},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        bool wanted[8];
        bool excess[8] = {0};
        memset(wanted, true, sizeof wanted);
        batch_plan_find_excess_fixtures(excess, &change, wanted, &cases[i].limits);
        for (size_t file = 0; file < change.count; file++)
            wanted[file] = !excess[file];
        CLEANUP(batch_plan_free) struct batch_plan plan = {0};
        batch_plan_make(&plan, &change, wanted, &cases[i].limits);
        cleanup_buf struct buf batches = {.max = KIB};
        list_each (batch, &plan) {
            list_each (piece, &batch->pieces)
                buf_printf(&batches, "%zu ", piece->file);
            buf_add_text(&batches, "| ");
        }
        assert_string_equal(buf_text(&batches), cases[i].batches);
    }
}

static void batches_follow_the_context_and_the_budget(void **state)
{
    (void)state;
    static const int64_t cases[][4] = {
        /* tokens of room and affordable; KiB of one batch, and of each of several */
        {1000000, 10000000, 640, 640}, {184000, 10000000, 210, 210}, {1000000, 200000, 468, 117},
        {1000000, 1000, 64, 64},       {24000, 10000000, 23, 23},    {1000, 1000, 2, 2},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct batch_limits limits = batch_limits_for(cases[i][0], cases[i][1], 1);
        assert_int_equal(limits.batch_bytes / KIB, cases[i][2]);
        assert_int_equal(limits.split_bytes / KIB, cases[i][3]);
    }
}

static void a_general_instruction_applies_even_with_no_file(void **state)
{
    (void)state;
    const struct instruction general = {NULL, (char *)"Answer in French."};
    const struct instruction for_sql = {(char *)"*.sql", (char *)"Mind the locks."};
    cleanup_strings struct strings paths = {0};
    assert_true(instruction_applies(&general, &paths));
    assert_false(instruction_applies(&for_sql, &paths));
    strings_add(&paths, "a.c");
    assert_true(instruction_applies(&general, &paths));
    assert_false(instruction_applies(&for_sql, &paths));
    strings_add(&paths, "b.sql");
    assert_true(instruction_applies(&for_sql, &paths));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_whole_line_beats_part_of_one),
        cmocka_unit_test(suggestions_become_whole_lines),
        cmocka_unit_test(a_flush_left_suggestion_is_shifted_as_a_whole),
        cmocka_unit_test(replacing_lines_keeps_the_files_habits),
        cmocka_unit_test(a_plan_holds_every_byte_once),
        cmocka_unit_test(a_file_keeps_its_shard_whatever_was_reviewed_before),
        cmocka_unit_test(what_belongs_together_stays_together),
        cmocka_unit_test(batches_follow_the_context_and_the_budget),
        cmocka_unit_test(a_general_instruction_applies_even_with_no_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
