#include "runner/github/total_cost.h"

#include "base/digest.h"
#include "base/text.h"
#include "runner/report/shards.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* A report from a file may claim any cost, and a stored number must stay below 2^53. */
#define AMOUNT_MAX INT64_C(1000000000000000)
#define MICRO 1e6

enum { COUNTED_MAX = 8, COUNTED_LENGTH = 12 };

static const struct field total_cost_fields[] = {
    FIELD(struct total_cost, micro_usd, FIELD_INTEGER),
    FIELD(struct total_cost, runs, FIELD_INTEGER),
    FIELD(struct total_cost, is_incomplete, FIELD_BOOL),
    FIELD(struct total_cost, counted, FIELD_STRINGS),
};
const struct record_type total_cost_type = RECORD_TYPE(struct total_cost, total_cost_fields);

void total_cost_add(struct total_cost *total, const struct total_cost *more)
{
    total->micro_usd = SMALLER(total->micro_usd + more->micro_usd, AMOUNT_MAX);
    total->runs = SMALLER(total->runs + more->runs, AMOUNT_MAX);
    total->is_incomplete |= more->is_incomplete;
}

static double known_cost(const struct usage *usage)
{
    if (isfinite(usage->cost_usd))
        return usage->cost_usd;
    double cost = 0;
    list_each (model, &usage->models)
        cost += isfinite(model->cost_usd) ? model->cost_usd : 0;
    return cost;
}

/* Returns false if the run spent nothing, or was added before. It leaves `runs` alone. */
static bool add_run(struct total_cost *total, const struct report *report,
                    const struct run_facts *facts, const struct usage *usage)
{
    double cost = known_cost(usage);
    if (!usage->input_tokens && !(cost > 0))
        return false;
    cleanup_free char *run =
        xasprintf("%s %s %a %a %" PRId64, text_or(report->head, ""), text_or(facts->started, ""),
                  facts->seconds, cost, usage->input_tokens);
    struct digest key = digest_of(run, strlen(run));
    key.hex[COUNTED_LENGTH] = '\0';
    if (strings_contain(&total->counted, key.hex))
        return false;

    cleanup_strings struct strings earlier = total->counted;
    total->counted = (struct strings){0};
    strings_add(&total->counted, key.hex);
    for (size_t i = 0; i < SMALLER(earlier.count, COUNTED_MAX - 1 + report->shards.count); i++)
        strings_add(&total->counted, earlier.items[i]);
    double micro_usd = cost > 0 ? SMALLER(cost * MICRO + 0.5, (double)AMOUNT_MAX) : 0;
    total_cost_add(total, &(struct total_cost){.micro_usd = (int64_t)micro_usd,
                                               .is_incomplete = !isfinite(usage->cost_usd)});
    return true;
}

/* Shards are added one by one, because a report may be merged again with one more of them. */
bool total_cost_add_report(struct total_cost *total, const struct report *report)
{
    bool is_new = !report->shards.count && add_run(total, report, &report->run, &report->usage);
    for (size_t i = 0; i < SMALLER(report->shards.count, SHARDS_MAX); i++)
        is_new |=
            add_run(total, report, &report->shards.items[i].run, &report->shards.items[i].usage);
    total_cost_add(total, &(struct total_cost){.runs = is_new});
    return is_new;
}

char *total_cost_describe(const struct total_cost *total)
{
    if (!total->runs)
        return NULL;
    double usd = (double)total->micro_usd / MICRO;
    return xasprintf("%s%.*f USD in %" PRId64 " run%s", total->is_incomplete ? "at least " : "",
                     usd > 0 && usd < 0.1 ? 4 : 2, usd, total->runs,
                     text_plural((size_t)total->runs));
}

void total_cost_free(struct total_cost *total)
{
    record_free(&total_cost_type, total);
}
