#include "runner/render/checks.h"

#include "base/text.h"
#include "runner/render/markdown.h"

#include <inttypes.h>

enum { OUTPUT_LINES_MAX = 16, NAMES_SHOWN_MAX = 10 };

static const struct {
    const char *mark;
    const char *markdown;
    const char *text;
    const char *style;
} wordings[] = {
    [CHECK_BROKEN] = {"❌", "**broken by this PR**", "broken by this change", RED},
    [CHECK_NOT_RUN] = {"⚠️", "**could not run**", "could not run", YELLOW},
    [CHECK_INCONCLUSIVE] = {"⚠️", "**inconclusive**", "inconclusive", YELLOW},
    [CHECK_ALREADY_BROKEN] = {"⚠️", "already broken", "already broken", YELLOW},
    [CHECK_PASSED] = {"✅", "passes", "passed", GREEN},
};

struct name_list {
    const char *label;
    const struct strings *names;
    size_t skipped; /* the first ones, which are shown with their output instead */
};

enum { NAME_LISTS = 6 };

static void list_names(struct name_list out[NAME_LISTS], const struct check_result *check,
                       size_t shown_in_full)
{
    const struct test_names *tests = &check->tests;
    out[0] =
        (struct name_list){shown_in_full ? "Also broken" : "Broken", &tests->broken, shown_in_full};
    out[1] = (struct name_list){"Flaky", &tests->flaky, 0};
    out[2] = (struct name_list){"Already failing", &tests->already_failing, 0};
    out[3] = (struct name_list){"Fixed", &tests->fixed, 0};
    out[4] = (struct name_list){"No longer run", &tests->missing, 0};
    out[5] = (struct name_list){"Changed expectations", &tests->changed, 0};
}

/* A new string, such as " (exit 1, 40 tests)". */
static char *figures_of(const struct check_result *check)
{
    struct buf text = {.max = KIB};
    if (check->head_exit > 0)
        buf_printf(&text, " (exit %" PRId64, check->head_exit);
    if (check->tests.total)
        buf_printf(&text, "%s%" PRId64 " test%s", text.length ? ", " : " (", check->tests.total,
                   text_plural((size_t)check->tests.total));
    buf_add_text(&text, text.length ? ")" : "");
    return buf_take(&text);
}

/* The whole output is left out if the broken tests have their own, which says more. */
static bool shows_whole_output(const struct check_result *check)
{
    return check->result != CHECK_PASSED && !text_is_blank(check->output) &&
           !(check->failures.count && check->failures.items[0].output);
}

static bool shows_base_output(const struct check_result *check)
{
    return check->result == CHECK_INCONCLUSIVE && !text_is_blank(check->base_output) &&
           !text_equal(check->base_output, check->output);
}

static void add_names(struct buf *out, struct name_list list, const struct allowance *allowance)
{
    size_t end =
        SMALLER(list.names->count, list.skipped + SMALLER(allowance->items, NAMES_SHOWN_MAX));
    if (end <= list.skipped)
        return;
    buf_printf(out, "%s: ", list.label);
    for (size_t i = list.skipped; i < end; i++) {
        buf_add_text(out, i > list.skipped ? ", " : "");
        markdown_code(out, list.names->items[i], allowance->line);
    }
    if (end < list.names->count)
        buf_printf(out, " and %zu more", list.names->count - end);
    buf_add_text(out, "\n\n");
}

static void add_check(struct buf *out, const struct check_result *check,
                      const struct allowance *allowance)
{
    cleanup_free char *figures = figures_of(check);
    buf_printf(out, "%s ", wordings[check->result].mark);
    markdown_code(out, check->name, allowance->line);
    buf_printf(out, " %s%s%s", wordings[check->result].markdown, figures,
               check->reason ? ": " : "");
    markdown_line(out, check->reason, 2 * allowance->line);
    buf_add_text(out, "\n\n");

    size_t in_full = allowance->output ? SMALLER(check->failures.count, allowance->items / 2) : 0;
    for (size_t i = 0; i < in_full; i++) {
        buf_add_text(out, "Broken: ");
        markdown_code(out, check->failures.items[i].name, allowance->line);
        buf_add_text(out, "\n\n");
        if (check->failures.items[i].output)
            markdown_fence(out, "", check->failures.items[i].output, allowance->output);
    }
    struct name_list lists[NAME_LISTS];
    list_names(lists, check, in_full);
    for (size_t i = 0; i < NAME_LISTS; i++)
        add_names(out, lists[i], allowance);
    if (allowance->output && shows_whole_output(check))
        markdown_fence(out, "", check->output, allowance->output);
    if (allowance->output && shows_base_output(check)) {
        buf_add_text(out, "On the base:\n\n");
        markdown_fence(out, "", check->base_output, allowance->output);
    }
}

void checks_add_markdown(struct buf *out, const struct report *report, enum check_status worst,
                         enum check_status best, const struct allowance *allowance)
{
    size_t count = 0;
    for (enum check_status wanted = worst; wanted <= best; wanted++)
        list_each (check, &report->checks)
            if (check->result == wanted && count++ < allowance->items)
                add_check(out, check, allowance);
    if (count > allowance->items)
        buf_printf(out, "The JSON report has %zu more such checks.\n\n", count - allowance->items);
}

static void put_names(struct terminal *page, struct name_list list)
{
    size_t end = SMALLER(list.names->count, list.skipped + NAMES_SHOWN_MAX);
    for (size_t i = list.skipped; i < end; i++) {
        terminal_gutter(page);
        terminal_put(page, DIM, "%s: ", list.label);
        terminal_put(page, PLAIN, "%s", list.names->items[i]);
        if (i + 1 == end && end < list.names->count)
            terminal_put(page, DIM, " and %zu more", list.names->count - end);
        terminal_end_line(page);
    }
}

static void put_check(struct terminal *page, const struct check_result *check)
{
    cleanup_free char *figures = figures_of(check);
    terminal_put(page, wordings[check->result].style, "  %s: ", wordings[check->result].text);
    terminal_put(page, PLAIN, "%s", check->name);
    terminal_put(page, DIM, "%s", figures);
    terminal_end_line(page);
    terminal_prose(page, text_or(check->reason, ""));

    size_t in_full = SMALLER(check->failures.count, NAMES_SHOWN_MAX);
    for (size_t i = 0; i < in_full; i++) {
        cleanup_free char *label = xasprintf("Broken: %s", check->failures.items[i].name);
        terminal_label(page, label);
        terminal_code(page, PLAIN, "  ", check->failures.items[i].output, OUTPUT_LINES_MAX);
    }
    struct name_list lists[NAME_LISTS];
    list_names(lists, check, in_full);
    for (size_t i = 0; i < NAME_LISTS; i++)
        put_names(page, lists[i]);
    if (shows_whole_output(check))
        terminal_code(page, PLAIN, "  ", check->output, OUTPUT_LINES_MAX);
    if (shows_base_output(check)) {
        terminal_label(page, "On the base");
        terminal_code(page, PLAIN, "  ", check->base_output, OUTPUT_LINES_MAX);
    }
}

void checks_put_text(struct terminal *page, const struct report *report)
{
    if (report->checks.count > 0)
        terminal_heading(page, "Checks");
    list_each (check, &report->checks)
        put_check(page, check);
}
