#include "runner/render/dependencies.h"

#include "base/text.h"
#include "runner/render/markdown.h"

enum { LISTED_MAX = 20 };

void dependencies_add_markdown(struct buf *out, const struct report *report,
                               const struct allowance *allowance)
{
    const struct dependencies *all = &report->dependencies;
    if (!all->count)
        return;
    size_t shown = SMALLER(allowance->items, LISTED_MAX);
    buf_printf(out, "<details%s><summary>Dependencies: %zu changed</summary>\n\n",
               all->items[0].concerns.count ? " open" : "", all->count);
    for (size_t i = 0; i < SMALLER(all->count, shown); i++) {
        cleanup_free char *line = dependency_describe(&all->items[i]);
        buf_add_text(out, "- ");
        markdown_line(out, line, 2 * allowance->line);
        buf_add_char(out, '\n');
    }
    comment_end_list(out, all->count, shown);
    buf_add_text(out, "</details>\n\n");
}

void dependencies_put_text(struct terminal *page, const struct report *report)
{
    const struct dependencies *all = &report->dependencies;
    if (all->count)
        terminal_heading(page, "Dependencies");
    for (size_t i = 0; i < SMALLER(all->count, LISTED_MAX); i++) {
        cleanup_free char *line = dependency_describe(&all->items[i]);
        terminal_put(page, all->items[i].concerns.count ? YELLOW : PLAIN, "  - %s", line);
        terminal_end_line(page);
    }
    if (all->count > LISTED_MAX) {
        terminal_put(page, DIM, "  and %zu more, which the JSON report lists",
                     all->count - LISTED_MAX);
        terminal_end_line(page);
    }
}
