/* How a command ended, and what it printed. */
#include "base/log.h"
#include "base/text.h"
#include "runner/render/html/sections.h"

#include <inttypes.h>
#include <string.h>

/* A few common lines stay in view, to show where the outputs part. */
enum { CONTEXT_LINES = 2, FOLDED_LINES_MIN = 6 };

void html_add_exit(struct html *html, int64_t exit)
{
    if (exit == NO_VALUE)
        html_badge(html, TONE_WARNING, "did not finish");
    else
        html_badge(html, exit ? TONE_BAD : TONE_PASSED, "exit %" PRId64, exit);
}

void html_add_output(struct html *html, const char *output, size_t skipped)
{
    /* Hidden before the cut, as a secret can have several lines. */
    cleanup_free char *hidden = secret_hide(text_or(output, ""));
    if (text_is_blank(hidden))
        html_remark(html, "No output.");
    else
        html_block(html, text_after_lines(hidden, skipped));
}

size_t html_add_common_start(struct html *html, const char *const *outputs, size_t count)
{
    cleanup_strings struct strings texts = {0};
    for (size_t i = 0; i < count; i++)
        if (!text_is_blank(outputs[i]))
            *list_add(&texts) = secret_hide(outputs[i]);
    if (texts.count < 2)
        return 0;
    size_t lines = SIZE_MAX;
    list_each (text, &texts)
        lines = SMALLER(lines, text_common_lines(texts.items[0], *text));
    if (lines < FOLDED_LINES_MIN + CONTEXT_LINES)
        return 0;
    lines -= CONTEXT_LINES;
    const char *first = texts.items[0];
    cleanup_free char *start = xstrndup(first, (size_t)(text_after_lines(first, lines) - first));
    html_markup(html,
                "<details class=\"common\"><summary>The first %zu lines are the same in each "
                "output</summary>",
                lines);
    html_block(html, start);
    html_markup(html, "</details>\n");
    return lines;
}
