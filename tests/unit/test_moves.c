/* Moved code and folded edits, as the model reads them. */
#include "runner/finding/lines.h"
#include "runner/review/context/folds.h"
#include "runner/review/context/moves.h"
#include "tests/unit/shown.h"

enum { FILES = 2 };

#define BODY(indent)                                                                               \
    indent "first = step(1)\n" indent "second = step(2)\n" indent "third = step(3)\n" indent       \
           "fourth = step(4)\n" indent "fifth = step(5)\n"
#define CALLS(name) name "(1)\n" name "(2)\n" name "(3)\n" name "(4)\n"

/* A new string. Each file has its base and then its head. */
static char *show(const char *ending, const char *texts[FILES][2])
{
    struct changed_file files[FILES] = {0};
    struct rows rows[FILES];
    struct parsed_file versions[FILES][SIDE_COUNT];
    for (size_t i = 0; i < FILES; i++) {
        files[i].path = xasprintf("%c%s", (int)('a' + i), ending);
        rows[i] = rows_between(&files[i], texts[i][0], texts[i][1]);
        parse_python(&versions[i][SIDE_BASE], files[i].path, texts[i][0]);
        parse_python(&versions[i][SIDE_HEAD], files[i].path, texts[i][1]);
    }
    folds_make(rows, versions, FILES);
    struct moves moves = moves_find(rows, FILES);
    moves_show(rows, &moves);
    free(moves.items);
    struct buf out = {.max = MIB};
    for (size_t i = 0; i < FILES; i++) {
        excerpt_choose(&rows[i], versions[i], false, &(size_t){200});
        excerpt_apply(&rows[i], &versions[i][SIDE_HEAD]);
        buf_printf(&out, "=== %s\n", files[i].path);
        rows_write(&out, &rows[i]);
        rows_free(&rows[i]);
        for (enum side side = 0; side < SIDE_COUNT; side++)
            parsed_file_free(&versions[i][side]);
        free(files[i].path);
        free(files[i].patch);
    }
    return buf_take(&out);
}

static void moved_code_is_a_diff_from_its_old_place(void **state)
{
    (void)state;
    cleanup_free char *shown = show(
        ".py",
        (const char *[][2]){{"@guarded\ndef act(a):\n" BODY(" ") " a < 1\n return total\n", ""},
                            {"", "def act(a):\n" BODY(" ") " a <= 1\n return total\n"}});
    assert_string_equal(shown, "=== a.py\n@@ -1,9 +0,0 @@\n-@guarded\n"
                               "\\ 8 lines moved from here to b.py:1-8\n"
                               "=== b.py\n@@ -0,0 +1,8 @@\n"
                               "\\ moved here from the base's a.py:2-9\n"
                               "\\ where it stood below:\n\\ > @guarded\n"
                               " def act(a):\n" BODY("  ") "- a < 1\n+ a <= 1\n  return total\n"
                                                           "\\ end of the moved code\n");
}

static void only_what_cannot_change_a_meaning_is_folded(void **state)
{
    (void)state;
    static const struct {
        const char *ending, *base, *head, *other_base, *other_head, *fold;
    } cases[] = {
        {".py", "def old():\n", "def new():\n", CALLS("old"), CALLS("new"),
         "=== b.py\n\\ old becomes new, and nothing else, in 4 lines: 1-4\n"},
        /* no definition is renamed; a use is left; the new name was taken; it is in a string */
        {".py", "min(0)\n", "max(0)\n", CALLS("min"), CALLS("max"), NULL},
        {".py", "def old():\n", "def new():\n", CALLS("old") "old\n", CALLS("new") "old\n", NULL},
        {".py", "def old():\n", "def new():\n", CALLS("old") "new\n", CALLS("new") "new\n", NULL},
        {".py", "def old():\n", "def new():\n", CALLS("a['old']"), CALLS("a['new']"), NULL},
        {".c", BODY("\t"), BODY("  "), "", "",
         "\\ the indentation changes, and nothing else, in 4 lines: 2-5\n"},
        /* indentation has a meaning in the language; it may be within a string */
        {".py", BODY(""), BODY("  "), "", "", NULL},
        {".go", "`\n" BODY("") "`\n", "`\n" BODY("  ") "`\n", "", "", NULL},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cleanup_free char *shown =
            show(cases[i].ending, (const char *[][2]){{cases[i].base, cases[i].head},
                                                      {cases[i].other_base, cases[i].other_head}});
        assert_int_equal(strstr(shown, text_or(cases[i].fold, "nothing else")) != NULL,
                         cases[i].fold != NULL);
    }
}

enum { LINES_MAX = 128 };

/* What a reader learns from the text alone. */
struct reader {
    struct parsed_file versions[FILES][SIDE_COUNT]; /* the truth, to hold it against */
    bool is_told[FILES][SIDE_COUNT][LINES_MAX];     /* that the line has changed, and how */
    struct strings deleted[FILES];                  /* what is told of lines without a number */
    struct strings reindented[FILES];               /* the same, less their indentation */
    size_t file;
    int64_t next;    /* on the head */
    size_t old_file; /* these three are of moved code */
    int64_t old_next;
    int64_t indent;
};

static char *line_of(const struct reader *reader, size_t file, enum side side, int64_t number)
{
    const struct parsed_line *line = parsed_line_at(&reader->versions[file][side], number);
    assert_non_null(line);
    return xstrndup(line->text, line->length);
}

static void read_fold(struct reader *reader, const char *note)
{
    for (char *at = strrchr(note, ':') + 1; *at;) {
        int64_t number = strtoll(at, &at, 10);
        for (int64_t last = *at == '-' ? strtoll(at + 1, &at, 10) : number; number <= last;
             number++) {
            cleanup_free char *line = line_of(reader, reader->file, SIDE_HEAD, number);
            reader->is_told[reader->file][SIDE_HEAD][number] = true;
            if (strstr(note, "indentation")) {
                strings_add(&reader->reindented[reader->file], line + strspn(line, " "));
                continue;
            }
            assert_non_null(strstr(note, "old_name becomes new_name"));
            const char *name = strstr(line, "new_name");
            *list_add(&reader->deleted[reader->file]) =
                xasprintf("%.*sold%s", (int)(name - line), line, name + strlen("new"));
        }
    }
}

static void read_note(struct reader *reader, const char *note)
{
    static const char moved[] = "\\ moved here from the base's ";
    const char *amount = strstr(note, " by ");
    if (text_starts_with(note, moved)) {
        reader->old_file = (size_t)(note[strlen(moved)] - 'a');
        reader->old_next = strtoll(strchr(note, ':') + 1, NULL, 10);
        reader->indent = amount ? strtoll(amount + 4, NULL, 10) : 0;
        reader->indent *= strstr(note, "less") ? -1 : 1;
    } else if (text_starts_with(note, "\\ end of")) {
        reader->old_next = 0;
    } else if (strstr(note, "nothing else")) {
        read_fold(reader, note);
    }
}

static void read_line(struct reader *reader, const char *line)
{
    if (*line != '-') {
        cleanup_free char *real = line_of(reader, reader->file, SIDE_HEAD, reader->next);
        assert_string_equal(line + 1, real);
        reader->is_told[reader->file][SIDE_HEAD][reader->next++] |=
            *line == '+' || reader->old_next;
    } else if (!reader->old_next) {
        strings_add(&reader->deleted[reader->file], line + 1);
    }
    if (*line == '+' || !reader->old_next)
        return;
    cleanup_free char *old = line_of(reader, reader->old_file, SIDE_BASE, reader->old_next);
    int64_t depth = (int64_t)strspn(old, " ");
    cleanup_free char *expected =
        xasprintf("%*s%s", (int)(depth + (*line == '~' ? reader->indent : 0)), "", old + depth);
    assert_string_equal(line + 1, expected);
    reader->is_told[reader->old_file][SIDE_BASE][reader->old_next++] = true;
}

static bool cross_off(struct strings *list, const char *text)
{
    list_each (item, list)
        if (text_equal(*item, text)) {
            replace_text(item, NULL);
            return true;
        }
    return false;
}

/* The patch's changed lines, and no others, are those that the reader was told of. */
static void assert_told(struct reader *reader, size_t file)
{
    struct parsed_file *versions = reader->versions[file];
    cleanup_free char *patch = patch_between(versions[SIDE_BASE].text, versions[SIDE_HEAD].text);
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        cleanup_lines struct lines lines = lines_of_patch(patch, side);
        list_each (line, &lines) {
            cleanup_free char *text = xstrndup(line->text, line->length);
            bool is_told = reader->is_told[file][side][line->number];
            if (line->block && side == SIDE_BASE && !is_told)
                is_told = cross_off(&reader->deleted[file], text) ||
                          cross_off(&reader->reindented[file], text + strspn(text, " "));
            assert_int_equal(is_told, line->block != 0);
        }
        parsed_file_free(&versions[side]);
    }
    list_each (text, &reader->deleted[file])
        assert_null(*text);
    list_each (text, &reader->reindented[file])
        assert_null(*text);
    strings_free(&reader->deleted[file]);
    strings_free(&reader->reindented[file]);
}

static void add_block(struct buf *out, uint64_t seed, int id, bool is_head, unsigned style)
{
    const char *name = is_head && (style & 2) ? "new_name" : "old_name";
    for (int line = 0, count = 1 + (int)(next_random(&seed) % 9); line < count; line++) {
        uint64_t roll = next_random(&seed) % 16;
        bool is_shifted = is_head && (style & 1) && (roll != 2 || id % 2);
        buf_printf(out, "%*s", roll == 3 ? 0 : is_shifted ? 4 : 2, "");
        if (roll == 3 || roll == 4)
            buf_add_text(out, roll == 3 ? "\n" : "}\n");
        else if (roll != 1 || is_head)
            buf_printf(out, "%s(%d, %d)%s\n", roll < 10 ? "step" : name, id, line,
                       roll % 11 == 0 && is_head ? " + 1" : "");
        else
            buf_add_text(out, "gone\n");
    }
}

/* Every added line is printed or listed in a fold, every deleted one is printed or stands behind
 * such a line, and all that the notes claim is true. */
static void every_changed_line_is_accounted_for(void **state)
{
    (void)state;
    uint64_t seed = 26;
    size_t moves = 0;
    size_t folds = 0;
    for (unsigned round = 0; round < 600; round++) {
        struct buf texts[FILES][2] = {{{.max = MIB}, {.max = MIB}}, {{.max = MIB}, {.max = MIB}}};
        buf_add_text(&texts[0][0], "def old_name():\n");
        buf_add_text(&texts[0][1], round & 2 ? "def new_name():\n" : "def old_name():\n");
        for (int id = 0; id < 12; id++) {
            uint64_t content = next_random(&seed);
            size_t from = next_random(&seed) % FILES;
            add_block(&texts[from][0], content, id, false, 0);
            add_block(&texts[next_random(&seed) % 4 ? from : 1 - from][1], content, id, true,
                      (round & 2) | (next_random(&seed) % 3 == 0));
        }
        const char *plain[FILES][2];
        struct reader reader = {0};
        for (size_t i = 0; i < FILES; i++)
            for (size_t later = 0; later < 2; later++) {
                struct parsed_file *version = &reader.versions[i][later ? SIDE_HEAD : SIDE_BASE];
                parse_python(version, "f", buf_text(&texts[i][later]));
                buf_free(&texts[i][later]);
                plain[i][later] = version->text;
            }
        cleanup_free char *shown = show(round & 1 ? ".py" : ".c", plain);
        moves += strstr(shown, "moved here") != NULL;
        folds += strstr(shown, "nothing else") != NULL;
        assert_false(round & 1 && strstr(shown, "the indentation changes"));

        text_each_line (each, shown) {
            cleanup_free char *line = xstrndup(each.start, each.length);
            if (*line == '=')
                reader.file = (size_t)(line[4] - 'a');
            else if (*line == '@')
                reader.next = hunk_start(line, '+');
            else if (*line == '\\')
                read_note(&reader, line);
            else
                read_line(&reader, line);
        }
        for (size_t i = 0; i < FILES; i++)
            assert_told(&reader, i);
    }
    assert_in_range(moves, 100, 600);
    assert_in_range(folds, 100, 600);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(moved_code_is_a_diff_from_its_old_place),
        cmocka_unit_test(only_what_cannot_change_a_meaning_is_folded),
        cmocka_unit_test(every_changed_line_is_accounted_for),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
