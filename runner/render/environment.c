#include "runner/render/environment.h"

#include "base/text.h"
#include "runner/render/markdown.h"

#define LINE_MAX_BYTES (4 * KIB)

enum { PARTS_NAMED_MAX = 4 };

static void add_list(struct buf *line, const struct strings *items, size_t max, const char *quote)
{
    for (size_t i = 0; i < SMALLER(items->count, max); i++)
        buf_printf(line, "%s%s%s%s", i ? ", " : "", quote, items->items[i], quote);
    if (items->count > max)
        buf_printf(line, " and %zu more", items->count - max);
}

/* A new string, or NULL. A project that has written steps of its own needs no advice. */
static char *advice_for(const struct report *report)
{
    const struct environment_summary *environment = &report->environment;
    if (environment->automatic || !environment->detected.count ||
        json_text_at(report->config, "setup") ||
        json_array_size(json_at(report->config, "install")) ||
        json_array_size(json_at(report->config, "checks")))
        return NULL;
    struct buf line = {.max = LINE_MAX_BYTES};
    buf_add_text(&line, "Detected ");
    add_list(&line, &environment->detected, PARTS_NAMED_MAX, "");
    buf_add_text(&line, ". To have it installed and tested, set `auto: true` or pass `--auto`.");
    return buf_take(&line);
}

static void add_hosts(struct strings *out, const char *label, const struct strings *hosts)
{
    if (!hosts->count)
        return;
    struct buf line = {.max = LINE_MAX_BYTES};
    buf_add_text(&line, label);
    add_list(&line, hosts, SIZE_MAX, "`");
    *list_add(out) = buf_take(&line);
}

/* Adds one line for each fact. Backticks in them mark code. */
static void list_facts(struct strings *out, const struct environment_summary *environment)
{
    struct buf line = {.max = LINE_MAX_BYTES};
    if (environment->automatic) {
        buf_add_text(&line, environment->detected.count ? "Detected: "
                                                        : "Nothing was detected for this change.");
        add_list(&line, &environment->detected, SIZE_MAX, "");
        *list_add(out) = buf_take(&line);
    }
    list_each (tool, &environment->tools)
        buf_printf(&line, "%s`%s %s`", line.length ? ", " : "Tools: ", tool->name,
                   text_or(tool->version, text_or(tool->wanted, "")));
    if (line.length)
        *list_add(out) = buf_take(&line);
    add_hosts(out, "Hosts learned from the default branch: ", &environment->hosts);
    add_hosts(out, "Hosts learned for its install scripts alone: ", &environment->install_hosts);
}

void environment_add_markdown(struct buf *out, const struct report *report,
                              const struct allowance *allowance)
{
    cleanup_free char *advice = advice_for(report);
    if (advice && allowance->items) {
        buf_add_text(out, "> **Tip:** ");
        markdown_line(out, advice, 2 * allowance->line);
        buf_add_text(out, "\n\n");
    }
    cleanup_strings struct strings facts = {0};
    list_facts(&facts, &report->environment);
    if (!facts.count || !allowance->items)
        return;
    buf_add_text(out, "<details><summary>Environment</summary>\n\n");
    list_each (fact, &facts) {
        buf_add_text(out, "- ");
        markdown_line(out, *fact, 2 * allowance->line);
        buf_add_char(out, '\n');
    }
    buf_add_text(out, "\n</details>\n\n");
}

void environment_put_text(struct terminal *page, const struct report *report)
{
    cleanup_strings struct strings facts = {0};
    list_facts(&facts, &report->environment);
    char *advice = advice_for(report);
    if (advice)
        *list_add(&facts) = advice;
    if (facts.count)
        terminal_heading(page, "Environment");
    list_each (fact, &facts)
        terminal_prose(page, *fact);
}
