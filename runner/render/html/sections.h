/* The parts of the page, and what they share. */
#pragma once

#include "runner/render/html/writer.h"
#include "runner/report/outcome.h"

/* Items in one list. */
enum { FINDINGS_SHOWN_MAX = 1000, ITEMS_SHOWN_MAX = 1000 };

struct page {
    const struct outcome *outcome;
    const struct report *report;
    bool *in_diff; /* for each finding, whether the diff has shown it */
};

/* A new string in our own words, such as "Partial review: 2 findings". */
NEVER_NULL char *html_verdict_words(const struct outcome *outcome);

void html_add_verdict(struct html *html, const struct page *page);
/* It sets `in_diff`, so it is written before the findings. */
void html_add_changes(struct html *html, const struct page *page);
void html_add_findings(struct html *html, const struct page *page);
void html_add_checks(struct html *html, const struct page *page);
void html_add_tested(struct html *html, const struct page *page);
void html_add_dependencies(struct html *html, const struct page *page);
void html_add_timeline(struct html *html, const struct page *page);
void html_add_recipe(struct html *html, const struct page *page);
void html_add_network(struct html *html, const struct page *page);
void html_add_cost(struct html *html, const struct page *page);
void html_add_run(struct html *html, const struct page *page);

/* One finding in full. Outside the diff it also shows the lines that it quotes. */
void html_add_finding(struct html *html, const struct page *page, const struct finding *finding,
                      bool in_diff);
/* A badge. `exit` may be NO_VALUE. */
void html_add_exit(struct html *html, int64_t exit);
/* A block without its first `skipped` lines, or a remark that there was no output. */
void html_add_output(struct html *html, const char *output, size_t skipped);
/* If outputs that stand side by side have a long start in common, it is folded away here, so that
 * the reader sees where they differ. Returns how many lines of each to skip. */
size_t html_add_common_start(struct html *html, const char *const *outputs, size_t count);
/* A link with the title of a finding of this report. */
void html_add_finding_link(struct html *html, const struct page *page,
                           const struct finding *finding);
/* A list, with the refusals first. */
void html_add_hosts(struct html *html, const struct network_log *log);
