#include "runner/git/jailed/view.h"

#include "base/json.h"
#include "base/text.h"
#include "runner/common/readable.h"
#include "runner/git/library.h"

#define DIGITS "0123456789"
#define BASE64 "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz" DIGITS "+/=_-"

enum { ENCODED_RUN_MIN = 2048, ENCODED_START_SHOWN = 32 };

/* The placeholder has the data's hash, so that a change to the data is a change in the diff. */
static bool shorten_line(struct buf *out, const char *line)
{
    bool shortened = false;
    while (*line) {
        size_t plain = strcspn(line, BASE64);
        size_t run = strspn(line + plain, BASE64);
        const char *start = line + plain;
        git_oid hash;
        if (run >= ENCODED_RUN_MIN && strcspn(start, DIGITS) < run &&
            git_odb_hash(&hash, start, run, GIT_OBJECT_BLOB) == 0) {
            buf_add(out, line, plain + ENCODED_START_SHOWN);
            buf_printf(out, "[... %zu" SHORTENED_MARK ", with the hash %s]",
                       run - ENCODED_START_SHOWN, oid_text(&hash).hex);
            shortened = true;
        } else {
            buf_add(out, line, plain + run);
        }
        line += plain + run;
    }
    return shortened;
}

static bool shorten_encoded_data(struct buf *out, const char *text)
{
    bool shortened = false;
    for (size_t length; *text; text += length) {
        length = strcspn(text, "\n");
        length += text[length] == '\n';
        cleanup_free char *long_line = length >= ENCODED_RUN_MIN ? xstrndup(text, length) : NULL;
        if (long_line)
            shortened |= shorten_line(out, long_line);
        else
            buf_add(out, text, length);
    }
    return shortened;
}

/* The JSON strings to look for, in order, each with what to show in its place. */
static json_t *list_notebook_lines(const struct buf *text)
{
    cleanup_json json_t *notebook =
        json_loadb(buf_text(text), text->length, JSON_REJECT_DUPLICATES, NULL);
    const json_t *cells = json_at(notebook, "cells");
    cleanup_json json_t *lines = json_array();
    for (size_t c = 0; c < json_array_size(cells); c++) {
        const json_t *cell = json_array_get(cells, c);
        const json_t *source = json_at(cell, "source");
        const char *type = json_text_at(cell, "cell_type");
        if (!type || strchr(type, '\n') || !json_is_array(source))
            return NULL;
        json_array_append_new(lines, json_pack("[s,s+]", "cell_type", "# %% ", type));
        for (size_t i = 0; i < json_array_size(source); i++) {
            const char *line = json_string_value(json_array_get(source, i));
            size_t length = line ? strcspn(line, "\n") : 0;
            /* Jupyter joins the strings, so each but the last must be one whole line. */
            bool is_last = i + 1 == json_array_size(source);
            if (!line || (strcmp(line + length, "\n") != 0 && (line[length] || !is_last)))
                return NULL;
            json_array_append_new(lines, json_pack("[s,s%]", line, line, length));
        }
    }
    return json_array_size(lines) ? TAKE(lines) : NULL;
}

/* Jupyter saves each line of a cell on a line of its own, so the code can stand where its string
 * stood, with all other lines empty. False unless every line of every cell was found. */
static bool show_notebook(struct buf *out, const struct buf *text)
{
    cleanup_json json_t *wanted = list_notebook_lines(text);
    size_t found = 0;
    text_each_line (line, wanted ? buf_text(text) : "") {
        cleanup_json json_t *first =
            json_loadb(line.start, line.length, JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK, NULL);
        const json_t *next = json_array_get(wanted, found);
        if (json_equal(first, json_array_get(next, 0))) {
            buf_add_text(out, json_string_value(json_array_get(next, 1)));
            found++;
        }
        buf_add_char(out, '\n');
    }
    return wanted && found == json_array_size(wanted);
}

void view_make(struct view *out, const char *path, const char *bytes, size_t length,
               const char *encoding)
{
    cleanup_buf struct buf text = {.max = FILE_TEXT_MAX};
    struct readable readable = readable_text_in(&text, bytes, length, encoding);
    out->flags = (readable.is_binary ? CONTENT_BINARY : 0) | (readable.has_bom ? CONTENT_BOM : 0) |
                 (readable.is_converted ? CONTENT_CONVERTED : 0) |
                 (readable.has_escapes ? CONTENT_ESCAPED : 0);
    if (readable.is_binary && length >= 2 &&
        (memcmp(bytes, "\xff\xfe", 2) == 0 || memcmp(bytes, "\xfe\xff", 2) == 0))
        out->flags |= CONTENT_UTF16_MARK;
    if (text_starts_with(buf_text(&text), "version https://git-lfs"))
        out->flags |= CONTENT_LFS_POINTER;

    cleanup_buf struct buf code = {.max = FILE_TEXT_MAX};
    bool is_notebook = text_ends_with(path, ".ipynb") && show_notebook(&code, &text);
    out->flags |= is_notebook ? CONTENT_NOTEBOOK : 0;
    out->text = (struct buf){.max = FILE_TEXT_MAX};
    if (shorten_encoded_data(&out->text, buf_text(is_notebook ? &code : &text)))
        out->flags |= CONTENT_SHORTENED;
    if (text.overflowed || out->text.overflowed)
        out->flags |= CONTENT_TOO_LARGE;
}

void view_free(struct view *view)
{
    buf_free(&view->text);
}
