#include "runner/report/wording.h"

#include "base/text.h"

#include <math.h>
#include <string.h>

const char *left_out_in_words(const char *reason)
{
    static const char *const words[][2] = {
        {LEFT_OUT_UNCHANGED, "unchanged since the last review"},
        {LEFT_OUT_FIXTURE, "test data for which there was no room"},
        {LEFT_OUT_TOO_LARGE, "too large"},
        {LEFT_OUT_BUDGET, "the budget ran out"},
        {LEFT_OUT_ERROR, "an error stopped its review"},
        {LEFT_OUT_TURNED_BINARY, "source that turned binary"},
        {LEFT_OUT_NO_MODEL, "no model was used"},
        {LEFT_OUT_OTHER_SHARD, "another shard's"},
        {LEFT_OUT_MISSING_SHARD, "its shard is missing"},
    };
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (text_equal(words[i][0], reason))
            return words[i][1];
    return text_or(reason, "not reviewed");
}

const char *merge_in_words(enum merge_state state)
{
    return state == MERGE_TESTED     ? "merged for testing into"
           : state == MERGE_CONFLICT ? "tested alone, as it does not merge cleanly into"
                                     : NULL;
}

void wording_add_dollars(struct buf *out, double cost)
{
    if (!isfinite(cost))
        buf_add_text(out, "unknown");
    else if (cost > 0 && cost < 0.005)
        buf_add_text(out, "under 0.01 USD");
    else
        buf_printf(out, "%.2f USD", cost);
}

char *wording_counts(const struct outcome *outcome)
{
    size_t open = outcome->open_findings;
    size_t broken = outcome->broken_checks;
    size_t minor = 0;
    list_each (finding, &outcome->report->findings)
        minor += finding_is_folded(finding);
    struct buf words = {.max = KIB};
    if (open)
        buf_printf(&words, "%zu finding%s", open, text_plural(open));
    if (minor == open && minor)
        buf_add_text(&words, " (minor)");
    else if (minor)
        buf_printf(&words, " (%zu minor)", minor);
    if (broken)
        buf_printf(&words, "%s%zu failing check%s", open ? ", " : "", broken, text_plural(broken));
    return buf_take(&words);
}

const char *wording_fix(const struct finding *finding)
{
    return finding->fix_verified && !finding->fix_problem ? ", fix verified" : "";
}

void wording_add_number(struct buf *out, int64_t number)
{
    if (number >= 1000)
        wording_add_number(out, number / 1000);
    buf_printf(out, number >= 1000 ? ",%03d" : "%d", (int)(number % 1000));
}

char *wording_names(const struct strings *names)
{
    enum { NAMED_MAX = 3 };
    struct buf text = {.max = KIB};
    for (size_t i = 0; i < SMALLER(names->count, NAMED_MAX); i++) {
        const char *name = names->items[i];
        buf_printf(&text, "%s`%.*s`",
                   i == 0                  ? ""
                   : i + 1 == names->count ? " and "
                                           : ", ",
                   (int)utf8_prefix(name, strlen(name), 200), name);
    }
    if (names->count > NAMED_MAX)
        buf_printf(&text, " and %zu more", names->count - NAMED_MAX);
    return buf_take(&text);
}
