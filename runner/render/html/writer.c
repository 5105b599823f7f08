#include "runner/render/html/writer.h"

#include "base/log.h"
#include "base/text.h"
#include "runner/report/wording.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <unicode/uchar.h>

/* Of each text, once the section is full. */
#define SHORT_TEXT_MAX ((size_t)100)

enum { EMOJI_SELECTOR = 0xfe0f, UNSCROLLED_LINES_MAX = 20, UNSCROLLED_BYTES_MAX = 1000 };

const char *const tone_classes[] = {"plain", "passed", "warning", "bad", "clean"};

void html_markup(struct html *html, const char *format, ...)
{
    cleanup_free char *markup = FORMAT_ARGUMENTS(format);
    buf_add_text(&html->out, markup);
}

void html_badge(struct html *html, enum tone tone, const char *format, ...)
{
    cleanup_free char *words = FORMAT_ARGUMENTS(format);
    html_markup(html, " <span class=\"badge %s\">%s</span> ", tone_classes[tone], words);
}

void html_remark(struct html *html, const char *format, ...)
{
    cleanup_free char *words = FORMAT_ARGUMENTS(format);
    html_markup(html, "<p class=\"remark\">%s</p>\n", words);
}

void html_count(struct html *html, int64_t count, const char *noun)
{
    wording_add_number(&html->out, count);
    if (noun)
        html_markup(html, " %s%s", noun, text_plural((size_t)count));
}

void html_seconds(struct html *html, double seconds)
{
    if (!(seconds >= 0 && seconds < INT32_MAX))
        return;
    long whole = lround(seconds);
    if (whole < 60)
        html_markup(html, "%.1f s", seconds);
    else
        html_markup(html, "%ld min %ld s", whole / 60, whole % 60);
}

static bool has_room(const struct html *html)
{
    return html->out.length < html->limit;
}

/* Controls, direction marks, and characters that take no space, such as Unicode's tags. */
static bool is_unseen(uint32_t c, uint32_t previous)
{
    if (c < 0x7f)
        return c < ' ' && c != '\t';
    if (c == EMOJI_SELECTOR)
        return previous < 0x80 || !u_hasBinaryProperty((UChar32)previous, UCHAR_EMOJI);
    return U_GET_GC_MASK((UChar32)c) &
               (U_GC_CC_MASK | U_GC_CF_MASK | U_GC_ZL_MASK | U_GC_ZP_MASK) ||
           u_hasBinaryProperty((UChar32)c, UCHAR_DEFAULT_IGNORABLE_CODE_POINT);
}

/* The page may be printed in a workflow, where `##[` and `::` begin commands. */
static bool needs_reference(const char *at, const struct buf *out)
{
    if (*at == ':')
        return at[1] == ':' || at[1] == '\0';
    if (*at == '[')
        return out->length > 0 && out->data[out->length - 1] == '#';
    return strchr("<>&\"'", *at);
}

/* `text` is valid UTF-8. */
static void add_escaped(struct html *html, const char *text, bool keeps_lines)
{
    size_t end = strlen(text);
    uint32_t previous = 0;
    for (size_t at = 0, size = 0; at < end; at += size) {
        uint32_t c = 0;
        size = utf8_decode(&c, text + at, end - at);
        if (keeps_lines && c == '\r' && text[at + 1] == '\n')
            continue;
        if (is_unseen(c, previous) && !(keeps_lines && c == '\n'))
            html_markup(html, "<span class=\"unseen\">U+%04" PRIX32 "</span>", c);
        else if (needs_reference(text + at, &html->out))
            html_markup(html, "&#%" PRIu32 ";", c);
        else
            buf_add(&html->out, text + at, size);
        previous = c;
    }
}

void html_text(struct html *html, const char *text, size_t max)
{
    /* Hidden before the cut, which could leave most of a secret and no match. */
    cleanup_free char *hidden = secret_hide(text_or(text, ""));
    size_t length = strlen(hidden);
    size_t kept = utf8_prefix(hidden, length, has_room(html) ? max : SHORT_TEXT_MAX);
    cleanup_free char *valid = text_repair(hidden, kept);
    add_escaped(html, valid, false);
    if (kept == length)
        return;
    html_markup(html, "<span class=\"cut\">… ");
    html_count(html, (int64_t)(length - kept), "more byte");
    html_markup(html, "</span>");
}

void html_code(struct html *html, const char *text, size_t max)
{
    html_markup(html, "<code>");
    html_text(html, text, max);
    html_markup(html, "</code>");
}

void html_sentence(struct html *html, const char *text)
{
    cleanup_free char *copy = secret_hide(text_or(text, ""));
    char *rest = copy;
    char *open;
    char *close;
    html_markup(html, "<bdi>");
    while ((open = strchr(rest, '`')) && (close = strchr(open + 1, '`')) &&
           (size_t)(close - copy) < HTML_LINE_MAX && has_room(html)) {
        *open = *close = '\0';
        html_text(html, rest, HTML_LINE_MAX);
        html_code(html, open + 1, HTML_LINE_MAX);
        rest = close + 1;
    }
    html_text(html, rest, HTML_LINE_MAX - (size_t)(rest - copy));
    html_markup(html, "</bdi>");
}

static bool is_long(const char *text)
{
    return text_line_count(text) > UNSCROLLED_LINES_MAX || strlen(text) > UNSCROLLED_BYTES_MAX;
}

void html_block(struct html *html, const char *text)
{
    cleanup_free char *excerpt =
        secret_excerpt(text, has_room(html) ? HTML_BLOCK_MAX : SHORT_TEXT_MAX);
    /* A long one scrolls, which takes the keyboard's focus. A parser drops the first line end. */
    html_markup(html, "<pre%s>\n", is_long(excerpt) ? " class=\"long\" tabindex=\"0\"" : "");
    add_escaped(html, excerpt, true);
    html_markup(html, "</pre>\n");
}

bool html_admit(const struct html *html, size_t *shown, size_t max)
{
    if (*shown >= max || !has_room(html))
        return false;
    ++*shown;
    return true;
}

void html_omitted(struct html *html, size_t count, size_t shown, const char *noun)
{
    if (shown >= count)
        return;
    cleanup_free char *more = xasprintf("more %s", noun);
    html_markup(html, "<p class=\"remark\">This page has no room for ");
    html_count(html, (int64_t)(count - shown), more);
    html_markup(html, ". See the JSON report.</p>\n");
}

void html_code_list(struct html *html, const struct strings *items, size_t max, const char *noun)
{
    size_t shown = 0;
    html_markup(html, "<ul class=\"names\">");
    while (shown < items->count && html_admit(html, &shown, max)) {
        html_markup(html, "<li>");
        html_code(html, items->items[shown - 1], HTML_LINE_MAX);
        html_markup(html, "</li>\n");
    }
    html_markup(html, "</ul>\n");
    html_omitted(html, items->count, shown, noun);
}
