#include "runner/render/markdown.h"

#include "base/log.h"
#include "base/text.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

/* cmark-gfm stops counting backticks at 80 in a span and 255 in a fence, so a longer delimiter is
 * no protection. Longer runs are broken up instead. */
enum { BACKTICK_RUN_MAX = 32, FENCE_MIN = 3, CONTROL_PICTURES = 0x2400 };

static uint32_t visible_form(uint32_t c)
{
    if (c < ' ' && c != '\t' && c != '\n')
        return CONTROL_PICTURES + c;
    bool is_display_control = (c >= 0x7f && c <= 0x9f) || (c >= 0x2028 && c <= 0x202e) ||
                              (c >= 0x2066 && c <= 0x2069) || (c >= 0xe0000 && c <= 0xe007f);
    return is_display_control ? 0xfffd : c;
}

static bool opens_marker(const char *at)
{
    return text_starts_with(at, "<!--") &&
           strncasecmp(at + 4 + strspn(at + 4, " \t\r\n"), "glovebox", 8) == 0;
}

char *markdown_clean(const char *text, size_t max)
{
    /* Hidden before the cut, which could leave most of a secret and no match. */
    cleanup_free char *hidden = secret_hide(text_or(text, ""));
    size_t length = utf8_prefix(hidden, strlen(hidden), max);
    cleanup_free char *valid = text_repair(hidden, length);
    size_t end = strlen(valid);
    struct buf out = {.max = 4 * end + 4};
    size_t backticks = 0;
    for (size_t at = 0, size = 0; at < end; at += size) {
        uint32_t c = 0;
        size = utf8_decode(&c, valid + at, end - at);
        backticks = c == '`' ? backticks + 1 : 0;
        if (backticks > BACKTICK_RUN_MAX) {
            buf_add_char(&out, ' ');
            backticks = 1;
        }
        if (c != '\r')
            utf8_encode(&out, opens_marker(valid + at) ? 0x2039 /* ‹ */ : visible_form(c));
        else if (valid[at + 1] != '\n')
            buf_add_char(&out, '\n');
    }
    if (hidden[length])
        buf_add_text(&out, "…");
    return buf_take(&out);
}

static char *clean_line(const char *text, size_t max)
{
    char *line = markdown_clean(text, max);
    for (char *at = line; (at = strpbrk(at, "\n\t"));)
        *at = ' ';
    return line;
}

static size_t longest_backtick_run(const char *text)
{
    size_t longest = 0;
    for (size_t run = 0; (text = strchr(text, '`')); text += run) {
        run = strspn(text, "`");
        longest = LARGER(longest, run);
    }
    return longest;
}

static void add_backticks(struct buf *out, size_t count)
{
    while (count--)
        buf_add_char(out, '`');
}

static void flush_code(struct line_writer *line)
{
    cleanup_free char *code = clean_line(buf_text(&line->code), SIZE_MAX);
    buf_free(&line->code);
    if (!*code)
        return;
    size_t run = longest_backtick_run(code);
    const char *padding = run ? " " : "";
    add_backticks(line->out, run + 1);
    buf_printf(line->out, "%s%s%s", padding, code, padding);
    add_backticks(line->out, run + 1);
}

static void add_pending(struct buf *pending, const struct buf *out, const char *text, size_t length)
{
    pending->max = out->max;
    buf_add(pending, text, length);
}

static bool at_line_start(const struct buf *out)
{
    return out->length == 0 || out->data[out->length - 1] == '\n';
}

static bool needs_backslash(const char *word, size_t at, bool starts_line)
{
    unsigned char c = (unsigned char)word[at];
    unsigned char next = (unsigned char)word[at + 1];
    if (c == '_')
        return at == 0 || !isalnum((unsigned char)word[at - 1]) || !isalnum(next);
    if (c == '&')
        return isalpha(next) || next == '#';
    if (strchr("\\`*[]<~|", c))
        return true;
    if (starts_line && at == 0)
        return strchr("#>+-=:", c);
    return starts_line && strchr(".)", c) && !isgraph(next) && strspn(word, "0123456789") == at;
}

static void add_escaped(struct line_writer *line, const char *word, size_t length)
{
    if (length)
        flush_code(line);
    bool starts_line = at_line_start(line->out);
    for (size_t at = 0; at < length; at++) {
        if (needs_backslash(word, at, starts_line))
            buf_add_char(line->out, '\\');
        buf_add_char(line->out, word[at]);
    }
}

/* GitHub makes mentions, links, references and formulas from rendered text, where a backslash no
 * longer helps. It leaves code alone. */
static bool github_would_interpret(const char *word)
{
    if (strpbrk(word, "@$") || strstr(word, "://") || strcasestr(word, "www"))
        return true;
    for (const char *at = word; *at; at++) {
        size_t prefix = *at == '#' ? 1 : strncasecmp(at, "gh-", 3) == 0 ? 3 : 0;
        if (prefix && isdigit((unsigned char)at[prefix]))
            return true;
    }
    return false;
}

static void add_word(struct line_writer *line, const char *start, size_t length)
{
    cleanup_free char *word = xstrndup(start, length);
    if (!github_would_interpret(word)) {
        add_escaped(line, word, length);
        return;
    }
    size_t first = strspn(word, "(\"'");
    size_t end = length;
    while (strchr(".,;!?)\"'", word[end - 1]))
        end--;
    add_escaped(line, word, first);
    add_pending(&line->code, line->out, word + first, end - first);
    add_escaped(line, word + end, length - end);
}

static void flush_text(struct line_writer *line)
{
    if (!line->text.length)
        return;
    cleanup_free char *text = clean_line(buf_text(&line->text), SIZE_MAX);
    buf_free(&line->text);
    const char *at = text;
    if (at_line_start(line->out) && !line->code.length)
        at += strspn(at, " ");
    while (*at) {
        size_t length = 0;
        while (isgraph((unsigned char)at[length]))
            length++;
        if (length)
            add_word(line, at, length);
        else
            add_escaped(line, at, ++length);
        at += length;
    }
}

void line_text(struct line_writer *line, const char *text)
{
    add_pending(&line->text, line->out, text, strlen(text));
}

void line_code(struct line_writer *line, const char *code)
{
    if (!*code)
        return;
    flush_text(line);
    add_pending(&line->code, line->out, code, strlen(code));
}

void line_flush(struct line_writer *line)
{
    flush_text(line);
    flush_code(line);
}

void line_markup(struct line_writer *line, const char *markup)
{
    line_flush(line);
    buf_add_text(line->out, markup);
}

void markdown_line(struct buf *out, const char *text, size_t max)
{
    cleanup_free char *clean = clean_line(text, max);
    size_t end = strlen(clean);
    while (end && clean[end - 1] == ' ')
        clean[--end] = '\0';
    struct line_writer line = {.out = out};
    char *rest = clean + strspn(clean, " ");
    for (char *open, *close; (open = strchr(rest, '`')) && (close = strchr(open + 1, '`'));) {
        *open = *close = '\0';
        line_text(&line, rest);
        line_code(&line, open + 1);
        rest = close + 1;
    }
    line_text(&line, rest);
    line_flush(&line);
}

void markdown_code(struct buf *out, const char *text, size_t max)
{
    cleanup_free char *clean = markdown_clean(text, max);
    struct line_writer line = {.out = out};
    line_code(&line, clean);
    line_flush(&line);
}

static char *fence_content(const char *text, size_t max)
{
    cleanup_free char *excerpt = secret_excerpt(text, max);
    return markdown_clean(excerpt, SIZE_MAX);
}

bool markdown_fence_is_exact(const char *text, size_t max)
{
    cleanup_free char *content = fence_content(text, max);
    return text_equal(content, text);
}

void markdown_fence(struct buf *out, const char *language, const char *text, size_t max)
{
    cleanup_free char *content = fence_content(text, max);
    size_t run = longest_backtick_run(content);
    size_t fence = LARGER(run + 1, FENCE_MIN);
    add_backticks(out, fence);
    buf_printf(out, "%s\n%s%s", language, content,
               *content && !text_ends_with(content, "\n") ? "\n" : "");
    add_backticks(out, fence);
    buf_add_text(out, "\n\n");
}
