#include "runner/render/dependencies.h"

#include "runner/render/markdown.h"

enum { LISTED_MAX = 20, IN_LINE_MAX = 3 };

void dependencies_add_line(struct buf *out, const struct report *report,
                           const struct allowance *allowance)
{
    const struct dependencies *all = &report->dependencies;
    size_t shown = SMALLER(all->count, SMALLER(allowance->items, IN_LINE_MAX));
    buf_printf(out, "**Dependencies: %zu changed.**", all->count);
    for (size_t i = 0; i < shown; i++) {
        cleanup_free char *line = dependency_describe(&all->items[i]);
        buf_add_text(out, i ? " · " : " ");
        markdown_line(out, line, 2 * allowance->line);
    }
    if (shown && shown < all->count)
        buf_printf(out, " · and %zu more", all->count - shown);
}

void dependencies_add_markdown(struct buf *out, const struct report *report,
                               const struct allowance *allowance)
{
    const struct dependencies *all = &report->dependencies;
    if (all->count <= IN_LINE_MAX)
        return;
    size_t shown = SMALLER(allowance->items, LISTED_MAX);
    buf_add_text(out, "**Changed dependencies**\n\n");
    for (size_t i = 0; i < SMALLER(all->count, shown); i++) {
        cleanup_free char *line = dependency_describe(&all->items[i]);
        buf_add_text(out, "- ");
        markdown_line(out, line, 2 * allowance->line);
        buf_add_char(out, '\n');
    }
    comment_end_list(out, all->count, shown);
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
