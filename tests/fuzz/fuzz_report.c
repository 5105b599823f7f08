/* A report file is read, merged, written again, totalled and rendered in every format. */
#include "base/text.h"
#include "runner/cost/totals.h"
#include "runner/render/html/html.h"
#include "runner/render/render.h"
#include "runner/report/shards.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>

static void require_harmless(char *text)
{
    fuzz_require(utf8_is_valid(text, strlen(text)) && !strstr(text, "##[") &&
                 !strchr(text, '\x1b'));
    free(text);
}

/* The characters of our own tags and attributes. Anything else between < and > was injected. */
#define TAG_CHARACTERS "abcdefghijklmnopqrstuvwxyzS0123456789 \"=#%./-"

/* Every tag in the body is one of ours, and each is closed in the order in which it was opened. */
static void require_own_markup(char *page)
{
    static const char *const elements[] = {
        "a",   "article", "b",    "bdi",    "blockquote", "code", "dd", "details", "div", "dl",
        "dt",  "em",      "h1",   "h2",     "h3",         "i",    "li", "nav",     "ol",  "p",
        "pre", "section", "span", "strong", "summary",    "svg",  "ul", NULL};
    int open[64];
    size_t depth = 0;
    const char *tag = strstr(page, "<main");
    while (tag && (tag = strchr(tag + 1, '<')) && !text_starts_with(tag, "</main>")) {
        fuzz_require(tag[1 + strspn(tag + 1, TAG_CHARACTERS)] == '>');
        bool closes = tag[1] == '/';
        cleanup_free char *name = xstrndup(tag + 1 + closes, strcspn(tag + 1 + closes, " >"));
        if (text_equal(name, "br") || text_equal(name, "rect"))
            continue;
        int element = text_index(elements, name);
        fuzz_require(element >= 0);
        fuzz_require(closes ? depth > 0 && open[--depth] == element : depth < COUNT_OF(open));
        if (!closes)
            open[depth++] = element;
    }
    fuzz_require(text_equal(tag, "</main>\n</body>\n</html>\n") && depth == 0);
    require_harmless(page);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    cleanup_report struct report report = {0};
    cleanup_report struct report merged = {0};
    cleanup_report struct report again = {0};
    struct error err;
    if (report_parse(&report, (const char *)data, size, &err) < 0 ||
        report_merge(&merged, &report, 1, &err) < 0)
        return 0;
    cleanup_outcome struct outcome outcome = outcome_of(&merged);
    char *json = render_report_json(&outcome);
    fuzz_require(report_parse(&again, json, strlen(json), &err) == 0);
    cleanup_outcome struct outcome reread = outcome_of(&again);
    fuzz_require(reread.verdict == outcome.verdict && reread.exit_code == outcome.exit_code);
    require_harmless(json);
    require_harmless(render_text(&outcome, false));
    require_harmless(render_markdown(&outcome));
    require_harmless(render_sarif(&outcome));
    require_own_markup(render_html(&outcome));
    CLEANUP(spending_free) struct spending spending = {0};
    if (spending_add(&spending, &report, &err) < 0)
        return 0;
    size_t runs = spending.runs.count;
    fuzz_require(spending_add(&spending, &report, &err) == 0 && spending.runs.count == runs);
    require_harmless(totals_text(&spending));
    require_harmless(totals_json(&spending));
    return 0;
}
