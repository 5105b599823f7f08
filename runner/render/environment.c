#include "runner/render/environment.h"

#include "base/log.h"
#include "runner/render/markdown.h"
#include "runner/report/environment_words.h"

#define RECIPE_SHOWN_MAX (8 * KIB)

enum { RECIPE_LINES_MAX = 200 };

void environment_log_recipe(const struct environment_summary *environment)
{
    cleanup_strings struct strings sentences = {0};
    environment_describe_recipe(&sentences, environment);
    list_each (sentence, &sentences)
        log_info("%s", *sentence);
    if (environment->recipe)
        log_output(environment->recipe);
}

static void add_recipe_markdown(struct buf *out, const struct environment_summary *environment,
                                const struct allowance *allowance)
{
    cleanup_strings struct strings sentences = {0};
    environment_describe_recipe(&sentences, environment);
    list_each (sentence, &sentences) {
        markdown_line(out, *sentence, 2 * allowance->line);
        buf_add_text(out, "\n\n");
    }
    /* People will commit it, so it is shown whole or not at all. */
    size_t max = SMALLER(allowance->prose, RECIPE_SHOWN_MAX);
    if (!environment->recipe || !markdown_fence_is_exact(environment->recipe, max))
        return;
    buf_add_text(out, "The recipe, to add to `.github/glovebox.yml`:\n\n");
    markdown_fence(out, "yaml", environment->recipe, max);
}

void environment_add_markdown(struct buf *out, const struct report *report,
                              const struct allowance *allowance)
{
    if (!allowance->items)
        return;
    cleanup_strings struct strings facts = {0};
    environment_list_facts(&facts, &report->environment);
    if (facts.count)
        buf_add_text(out, "**Environment**\n\n");
    list_each (fact, &facts) {
        buf_add_text(out, "- ");
        markdown_line(out, *fact, 2 * allowance->line);
        buf_add_char(out, '\n');
    }
    comment_end_list(out, facts.count, facts.count);
    add_recipe_markdown(out, &report->environment, allowance);
}

void environment_put_text(struct terminal *page, const struct report *report)
{
    cleanup_strings struct strings facts = {0};
    environment_list_facts(&facts, &report->environment);
    char *advice = environment_advice(report);
    if (advice)
        *list_add(&facts) = advice;
    environment_describe_recipe(&facts, &report->environment);
    if (facts.count)
        terminal_heading(page, "Environment");
    list_each (fact, &facts)
        terminal_prose(page, *fact);
    if (report->environment.recipe)
        terminal_code(page, PLAIN, "  ", report->environment.recipe, RECIPE_LINES_MAX);
}
