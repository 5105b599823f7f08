/* The page's frame and its content policy.
 *
 * The page has no script: it folds with <details> and moves with links to its own fragments. The
 * policy allows only our style sheet, by its hash, so even a fault in the escaping could run no
 * script and load nothing. The hash does not cover `style` attributes, so we write none. */
#include "base/embed.h"
#include "runner/render/html/html.h"
#include "runner/render/html/sections.h"

#include <openssl/evp.h>
#include <openssl/sha.h>
#include <string.h>

EMBED_TEXT(style_sheet, "runner/render/html/style.css");

/* Each has a limit of its own, so that a flood in one cannot push another off the page. */
struct section {
    const char *id; /* NULL for the verdict, which has its own heading */
    const char *title;
    size_t limit;
    void (*add)(struct html *html, const struct page *page);
    bool is_machinery; /* these come last, and share one fold */
};

static const struct section sections[] = {
    {NULL, NULL, MIB, html_add_verdict, false},
    {"findings", "Findings", 4 * MIB, html_add_findings, false},
    {"checks", "Checks", 2 * MIB, html_add_checks, false},
    {"tested", "What was tested", MIB, html_add_tested, false},
    {"dependencies", "Dependencies", MIB, html_add_dependencies, false},
    {"changes", "The change", 12 * MIB, html_add_changes, false},
    {"timeline", "Timeline", 8 * MIB, html_add_timeline, true},
    {"recipe", "Recipe", MIB, html_add_recipe, true},
    {"network", "Network", MIB, html_add_network, true},
    {"cost", "Cost", MIB, html_add_cost, true},
    {"run", "This run", MIB, html_add_run, true},
};

static void add_head(struct html *html, const struct outcome *outcome)
{
    unsigned char hash[SHA256_DIGEST_LENGTH];
    unsigned char encoded[2 * SHA256_DIGEST_LENGTH];
    SHA256((const unsigned char *)style_sheet, strlen(style_sheet), hash);
    EVP_EncodeBlock(encoded, hash, sizeof hash);
    cleanup_free char *verdict = html_verdict_words(outcome);
    html_markup(html,
                "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
                "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
                "style-src 'sha256-%s'; base-uri 'none'; form-action 'none'\">\n"
                "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                "<title>%s · Glovebox</title>\n<style>%s</style>\n</head>\n",
                encoded, verdict, style_sheet);
}

static char *render_section(const struct section *section, const struct page *page)
{
    struct html html = {.out = {.max = HTML_PAGE_MAX}, .limit = section->limit};
    if (section->id)
        html_markup(&html,
                    "<section id=\"%s\">\n<div class=\"heading\"><h2>%s</h2>"
                    "<a href=\"#top\">Top</a></div>\n",
                    section->id, section->title);
    size_t start = html.out.length;
    section->add(&html, page);
    /* A section with nothing to say is left out. */
    if (html.out.length == start) {
        buf_truncate(&html.out, 0);
        return buf_take(&html.out);
    }
    if (section->id)
        html_markup(&html, "</section>\n");
    return buf_take(&html.out);
}

static void add_navigation(struct html *html, char *const parts[])
{
    html_markup(html, "<nav aria-label=\"Sections\">");
    for (size_t i = 0; i < COUNT_OF(sections); i++)
        if (sections[i].id && !sections[i].is_machinery && *parts[i])
            html_markup(html, "<a href=\"#%s\">%s</a> ", sections[i].id, sections[i].title);
    html_markup(html, "<a href=\"#details\">Details and cost</a></nav>\n");
}

char *render_html(const struct outcome *outcome)
{
    cleanup_free bool *in_diff = xcalloc(outcome->report->findings.count, sizeof *in_diff);
    struct page page = {outcome, outcome->report, in_diff};
    /* From the last to the first, as the list of findings links to those that the diff showed. */
    char *parts[COUNT_OF(sections)];
    for (size_t i = COUNT_OF(sections); i-- > 0;)
        parts[i] = render_section(&sections[i], &page);

    struct html html = {.out = {.max = HTML_PAGE_MAX}};
    add_head(&html, outcome);
    html_markup(&html, "<body>\n<main id=\"top\">\n");
    for (size_t i = 0; i < COUNT_OF(sections); i++) {
        if (sections[i].is_machinery && !sections[i - 1].is_machinery)
            html_markup(&html, "<details id=\"details\"><summary>Details and cost</summary>\n");
        cleanup_free char *part = parts[i];
        buf_add_text(&html.out, part);
        if (!sections[i].id)
            add_navigation(&html, parts);
    }
    html_markup(&html, "</details>\n</main>\n</body>\n</html>\n");
    return buf_take(&html.out);
}
