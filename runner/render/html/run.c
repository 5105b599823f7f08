/* The facts of the run: the updated packages, a model's recipe, the network's decisions, the cost,
 * and where it all ran. */
#include "base/text.h"
#include "runner/render/html/sections.h"
#include "runner/report/environment_words.h"
#include "runner/report/wording.h"

#include <inttypes.h>

enum { DEPENDENCIES_UNFOLDED_MAX = 20 };

static void add_host(struct html *html, const struct network_record *record)
{
    html_markup(html, "<li>");
    html_badge(html, record->allowed ? TONE_PLAIN : TONE_WARNING, "%s",
               record->allowed ? "allowed" : "refused");
    html_code(html, record->host, HTML_LINE_MAX);
    html_markup(html, " <span class=\"quiet\">port %" PRId64 " · ", record->port);
    html_count(html, record->requests, "request");
    html_markup(html, " · ");
    html_count(html, record->bytes_up, "byte");
    html_markup(html, " up, ");
    html_count(html, record->bytes_down, NULL);
    html_markup(html, " down</span>");
    if (!record->allowed || record->reason) {
        cleanup_free char *remedy = network_remedy(record);
        html_markup(html, "<p class=\"quiet\">");
        html_code(html, record->reason, HTML_LINE_MAX);
        html_markup(html, " ");
        html_sentence(html, remedy);
        html_markup(html, "</p>");
    }
    html_markup(html, "</li>\n");
}

void html_add_hosts(struct html *html, const struct network_log *log)
{
    size_t shown = 0;
    html_markup(html, "<ul class=\"hosts\">\n");
    for (int allowed = 0; allowed <= 1; allowed++)
        list_each (record, log)
            if (record->allowed == allowed && html_admit(html, &shown, ITEMS_SHOWN_MAX))
                add_host(html, record);
    html_markup(html, "</ul>\n");
    html_omitted(html, log->count, shown, "host");
}

void html_add_dependencies(struct html *html, const struct page *page)
{
    const struct dependencies *all = &page->report->dependencies;
    if (!all->count)
        return;
    size_t shown = 0;
    html_markup(html, "<details class=\"card\"%s><summary>",
                all->count <= DEPENDENCIES_UNFOLDED_MAX || all->items[0].concerns.count ? " open"
                                                                                        : "");
    html_count(html, (int64_t)all->count, "changed package");
    html_markup(html, "</summary><div class=\"body\"><ul>\n");
    list_each (dependency, all) {
        if (!html_admit(html, &shown, ITEMS_SHOWN_MAX))
            break;
        cleanup_free char *line = dependency_describe(dependency);
        html_markup(html, "<li>");
        html_sentence(html, line);
        html_markup(html, "</li>\n");
    }
    html_markup(html, "</ul>\n");
    html_omitted(html, all->count, shown, "package");
    html_markup(html, "</div></details>\n");
}

void html_add_recipe(struct html *html, const struct page *page)
{
    const struct environment_summary *environment = &page->report->environment;
    cleanup_strings struct strings sentences = {0};
    environment_describe_recipe(&sentences, environment);
    list_each (sentence, &sentences) {
        html_markup(html, "<p>");
        html_sentence(html, *sentence);
        html_markup(html, "</p>\n");
    }
    if (!environment->recipe)
        return;
    html_markup(html, "<p class=\"label\">To add to <code>.github/glovebox.yml</code></p>");
    html_block(html, environment->recipe);
}

void html_add_network(struct html *html, const struct page *page)
{
    if (page->report->network.count)
        html_add_hosts(html, &page->report->network);
    else
        html_remark(html, "The report records no request from a VM.");
}

static void add_spending(struct html *html, const struct model_usage *usage)
{
    html_markup(html, "</dt><dd><b>");
    wording_add_dollars(&html->out, usage->cost_usd);
    html_markup(html, "</b> <span class=\"quiet\">· ");
    if (usage->requests) {
        html_count(html, usage->requests, "request");
        html_markup(html, " · ");
    }
    html_count(html, usage->input_tokens, "token");
    html_markup(html, " in (");
    html_count(html, usage->cached_tokens, NULL);
    html_markup(html, " cached), ");
    html_count(html, usage->output_tokens, NULL);
    html_markup(html, " out</span></dd>\n");
}

static void add_total(struct html *html, const struct usage *usage)
{
    add_spending(html, &(struct model_usage){.input_tokens = usage->input_tokens,
                                             .cached_tokens = usage->cached_tokens,
                                             .output_tokens = usage->output_tokens,
                                             .cost_usd = usage->cost_usd});
}

void html_add_cost(struct html *html, const struct page *page)
{
    const struct report *report = page->report;
    if (!report->usage.models.count && !report->usage.input_tokens) {
        html_remark(html, "The report records no request to a model.");
        return;
    }
    html_markup(html, "<dl><dt>In all");
    add_total(html, &report->usage);
    size_t shown = 0;
    list_each (model, &report->usage.models) {
        if (!html_admit(html, &shown, ITEMS_SHOWN_MAX))
            break;
        html_markup(html, "<dt>");
        html_code(html, model->model, HTML_LINE_MAX);
        add_spending(html, model);
    }
    list_each (shard, &report->shards) {
        if (!html_admit(html, &shown, ITEMS_SHOWN_MAX))
            break;
        html_markup(html, "<dt>Shard ");
        html_code(html, shard->shard, HTML_LINE_MAX);
        add_total(html, &shard->usage);
    }
    html_markup(html, "</dl>\n");
    html_omitted(html, report->usage.models.count + report->shards.count, shown, "row");
}

static void add_fact(struct html *html, const char *name, const char *value)
{
    if (!value)
        return;
    html_markup(html, "<dt>%s</dt><dd>", name);
    html_code(html, value, HTML_LINE_MAX);
    html_markup(html, "</dd>\n");
}

static void add_list_fact(struct html *html, const char *name, const struct strings *items)
{
    if (!items->count)
        return;
    html_markup(html, "<dt>%s</dt><dd>", name);
    html_code_list(html, items, ITEMS_SHOWN_MAX, "item");
    html_markup(html, "</dd>\n");
}

static void add_environment(struct html *html, const struct environment_summary *environment)
{
    cleanup_strings struct strings tools = {0};
    list_each (tool, &environment->tools)
        *list_add(&tools) = xasprintf("%s %s", text_or(tool->name, ""),
                                      text_or(tool->version, text_or(tool->wanted, "")));
    add_list_fact(html, environment->automatic ? "Detected" : "Detected, but not used",
                  &environment->detected);
    add_list_fact(html, "Tools", &tools);
    add_list_fact(html, "Hosts learned from the default branch", &environment->hosts);
    add_list_fact(html, "Hosts learned for its install scripts alone", &environment->install_hosts);
}

void html_add_run(struct html *html, const struct page *page)
{
    const struct report *report = page->report;
    const struct sandbox_summary *sandbox = &report->sandbox;
    html_markup(html, "<dl><dt>Isolation</dt><dd>%s</dd>\n",
                !sandbox->vmm    ? "No VM was started."
                : sandbox->check ? "Verified by <code>glovebox check</code>."
                                 : "Not verified.");
    add_fact(html, "VMM", sandbox->vmm);
    add_fact(html, "Acceleration", sandbox->accel);
    add_fact(html, "Image", sandbox->image);
    add_environment(html, &report->environment);
    add_fact(html, "Head", report->head);
    add_fact(html, "Base", report->base);
    add_fact(html, "Glovebox", report->run.version);
    add_fact(html, "Started", report->run.started);
    if (report->run.seconds > 0 && !report->shards.count) {
        html_markup(html, "<dt>Took</dt><dd>");
        html_seconds(html, report->run.seconds);
        html_markup(html, "</dd>\n");
    }
    add_fact(html, "Runner", report->run.runner);
    /* It is no link, because a report from a file can name any address. */
    add_fact(html, "Log", report->run.url);
    html_markup(html, "</dl>\n");
}
