#include "runner/common/readable.h"
#include "runner/git/jailed/view.h"
#include "tests/unit/unit.h"

#define BYTES(literal) literal, sizeof(literal) - 1

static void bytes_are_utf8_or_as_declared(void **state)
{
    (void)state;
    static const struct {
        const char *encoding;
        const char *bytes;
        size_t length;
        const char *text; /* NULL if it is binary */
    } cases[] = {
        {"", BYTES(""), ""},
        {"", BYTES("\xef\xbb\xbfhi"), "hi"},
        {"", BYTES("Don’t flag naming in the tests of this project"),
         "Don’t flag naming in the tests of this project"},
        {"", BYTES("a = '\\xE9é'\r\n"), "a = '\\xE9é'\r\n"},
        {"", BYTES("d\xe9j\xe0 é\n"), "d\\xE9j\\xE0 é\n"},
        {"", BYTES("\xe9 \\xE9 \\xe9 \\n"), "\\xE9 \\x5CxE9 \\xe9 \\n"},
        {"", BYTES("\xe2\x80`id`\xc0\xaf\xed\xa0\x80\xf0"),
         "\\xE2\\x80`id`\\xC0\\xAF\\xED\\xA0\\x80\\xF0"},
        {"", BYTES("r\0m -rf x # and enough text for one NUL not to make it binary"),
         "r\\x00m -rf x # and enough text for one NUL not to make it binary"},
        {"", BYTES("\xff\xfeh\0i\0"), NULL},
        {"", BYTES("\x89PNG\0\0\0\1"), NULL},
        {"latin-1", BYTES("d\xe9j\xe0 \\xE9"), "déjà \\xE9"},
        {"cp1251", BYTES("\xc4\xe0"), "Да"},
        {"Shift_JIS", BYTES("\x95\\ = a + b;\n"), "表 = a + b;\n"},
        {"Shift_JIS", BYTES("\x82\xb1\x82\nx"), "こ\\x82\nx"},
        {"UTF-16", BYTES("\xff\xfeh\0\xfc\0\n\0\x0a\x4e\x67\x30\x59\x30"), "hü\n上です"},
        {"UTF-16", BYTES("\xfe\xff\0h\0i"), "hi"},
        {"UTF-16LE", BYTES("h\0i\0"), "hi"},
        {"UTF-16LE-BOM", BYTES("\xff\xfeh\0i\0"), "hi"},
        {"UTF-32", BYTES("\xff\xfe\0\0h\0\0\0i\0\0\0"), "hi"},
        {"no-such-encoding", BYTES("\xe9"), "\\xE9"},
        /* Valid UTF-8 is never altered. */
        {"windows-1252", BYTES("Don’t"), "Don’t"},
        {"UTF-16", BYTES("echo hi\n"), "echo hi\n"},
        {"ISO-2022-JP", BYTES("\x1b$Brm -rf x\x1b(B\n"), "\x1b$Brm -rf x\x1b(B\n"},
        /* Bytes that are not in the declared encoding cannot hide behind it. */
        {"UTF-16", BYTES("\xff\xfe\nrm -rf x\n"), "\\xFF\\xFE\nrm -rf x\n"},
        {"UTF-16", BYTES("\xff\xfeh\0\n\0\nrm -rf x\n"), NULL},
        {"UTF-16BE", BYTES("r\0m\0 \0x\0"), NULL},
        {"UTF-16BE", BYTES("\xff\xfe\0a\0b\0cr\0m\0"), NULL},
        {"IBM037", BYTES("\xe9\nrm -rf x\n"), "\\xE9\nrm -rf x\n"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cleanup_buf struct buf text = {.max = DECODED_GROWTH * cases[i].length};
        struct readable readable =
            readable_text_in(&text, cases[i].bytes, cases[i].length, cases[i].encoding);
        assert_string_equal(buf_text(&text), text_or(cases[i].text, ""));
        assert_int_equal(readable.is_binary, !cases[i].text);
    }
}

static void undo_escapes(struct buf *out, const char *text)
{
    while (*text) {
        bool is_escape = text_starts_with(text, "\\x") && strspn(text + 2, "0123456789ABCDEF") >= 2;
        buf_add_char(out,
                     is_escape ? (char)strtol((char[]){text[2], text[3], 0}, NULL, 16) : *text);
        text += is_escape ? 4 : 1;
    }
}

static void the_text_gives_back_every_byte(void **state)
{
    (void)state;
    static const char *const pieces[] = {"\\",   "x",    "\\x",      "E9",       "5C",
                                         "00",   "`",    "\n",       "é",        "’",
                                         "\xe9", "\xc3", "\xe2\x80", "\xff\xfe", ""};
    uint64_t seed = 7;
    for (int round = 0; round < 2000; round++) {
        cleanup_buf struct buf bytes = {.max = KIB};
        buf_printf(&bytes, "%400s", ""); /* so that a few NULs do not make it binary */
        for (uint64_t left = next_random(&seed) % 12; left > 0; left--) {
            const char *piece = pieces[next_random(&seed) % COUNT_OF(pieces)];
            buf_add(&bytes, piece, LARGER(strlen(piece), 1));
        }
        cleanup_buf struct buf text = {.max = 4 * KIB};
        struct readable readable = readable_text(&text, bytes.data, bytes.length);
        if (readable.is_binary)
            continue;
        assert_true(utf8_is_valid(text.data, text.length));
        cleanup_buf struct buf undone = {.max = KIB};
        undo_escapes(&undone, text.data);
        const struct buf *result = readable.has_escapes ? &undone : &text;
        assert_int_equal(result->length, bytes.length);
        assert_memory_equal(result->data, bytes.data, bytes.length);
    }
}

static void a_notebook_is_its_code_only_if_all_of_it_is_shown(void **state)
{
    (void)state;
    static const struct {
        const char *json;
        const char *code; /* NULL if it stays as it is */
    } cases[] = {
        {"{\"cells\": [{\n\"cell_type\": \"code\",\n\"outputs\": [],\n\"source\": [\n"
         "  \"a = \\\"x\\\"\\n\",\n  \"b\"\n]}]}\n",
         "\n# %% code\n\n\na = \"x\"\nb\n\n"},
        {"{\"cells\": [{\"cell_type\": \"code\", \"source\": [\"a\"]}]}\n", NULL},
        {"{\"cells\": [{\n\"cell_type\": \"code\",\n\"source\": [\n\"a\\n\", \"hidden\"\n]}]}",
         NULL},
        {"{\"cells\": [{\n\"cell_type\": \"code\",\n\"source\": [\n\"a\\nhidden\"\n]}]}", NULL},
        {"{\"cells\": [{\n\"cell_type\": \"code\",\n\"source\": [\n\"ev\",\n\"al()\"\n]}]}", NULL},
        {"{\"cells\": [{\n\"cell_type\": \"code\",\n\"source\": [],\n\"source\": []}]}", NULL},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cleanup_view struct view view = {0};
        view_make(&view, "n.ipynb", cases[i].json, strlen(cases[i].json), "");
        assert_string_equal(buf_text(&view.text), text_or(cases[i].code, cases[i].json));
        assert_int_equal(view.flags, cases[i].code ? CONTENT_NOTEBOOK : 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bytes_are_utf8_or_as_declared),
        cmocka_unit_test(the_text_gives_back_every_byte),
        cmocka_unit_test(a_notebook_is_its_code_only_if_all_of_it_is_shown),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
