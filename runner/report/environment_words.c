#include "runner/report/environment_words.h"

#include "base/text.h"

#define LINE_MAX_BYTES (4 * KIB)

enum { PARTS_NAMED_MAX = 4, FILES_NAMED_MAX = 5 };

static void add_list(struct buf *line, const struct strings *items, size_t max, const char *quote)
{
    for (size_t i = 0; i < SMALLER(items->count, max); i++)
        buf_printf(line, "%s%s%s%s", i ? ", " : "", quote, items->items[i], quote);
    if (items->count > max)
        buf_printf(line, " and %zu more", items->count - max);
}

/* A project that has written steps of its own needs no advice. */
char *environment_advice(const struct report *report)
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

void environment_list_facts(struct strings *out, const struct environment_summary *environment)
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

void environment_describe_recipe(struct strings *out, const struct environment_summary *environment)
{
    const struct recipe_trial *trial = &environment->recipe_trial;
    struct buf line = {.max = LINE_MAX_BYTES};
    if (environment->recipe) {
        buf_add_text(&line, "A model wrote the recipe that sets this project up.");
        if (trial->passed)
            buf_printf(&line, " With it, %lld of %lld tests pass on the default branch.",
                       (long long)trial->passed, (long long)trial->passed + trial->failed);
        if (trial->left_out.count) {
            buf_add_text(&line, " It leaves out ");
            add_list(&line, &trial->left_out, FILES_NAMED_MAX, "`");
            buf_add_char(&line, '.');
        }
        *list_add(out) = buf_take(&line);
        if (trial->remark)
            *list_add(out) = xasprintf("The model says: %s", trial->remark);
    }
    if (trial->failure)
        *list_add(out) =
            xasprintf("A model found no recipe with which the tests pass: %s", trial->failure);
    if (trial->hosts.count) {
        buf_add_text(&line, "A download was refused. If you trust its host, add this line to "
                            "`.github/glovebox.yml`: `network: {allow: [");
        add_list(&line, &trial->hosts, SIZE_MAX, "");
        buf_add_text(&line, "]}`");
        *list_add(out) = buf_take(&line);
    }
}
