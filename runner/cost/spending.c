#include "runner/cost/spending.h"

#include "base/digest.h"
#include "base/text.h"
#include "runner/report/shards.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* Far above any real run, and low enough that no sum over all reports overflows. */
#define COUNT_MAX INT64_C(10000000000)
#define DOLLARS_MAX 1e6

enum { MODELS_MAX = 64, NAME_MAX_BYTES = 256 };

static bool is_plausible(const struct model_usage *usage)
{
    return usage->requests <= COUNT_MAX && usage->input_tokens <= COUNT_MAX &&
           usage->cached_tokens <= COUNT_MAX && usage->output_tokens <= COUNT_MAX &&
           (isnan(usage->cost_usd) || (usage->cost_usd >= 0 && usage->cost_usd <= DOLLARS_MAX));
}

/* Only the models' figures are totalled, so they must account for the whole. */
static int check_usage(const struct usage *usage, struct error *err)
{
    if (usage->models.count > MODELS_MAX)
        return error_set(err, 0, "its usage lists more than %d models", MODELS_MAX);
    struct usage sum = {0};
    list_each (model, &usage->models) {
        if (!is_plausible(model) || strlen(model->model) > NAME_MAX_BYTES)
            return error_set(err, 0, "its usage of %.80s is negative or impossibly large",
                             model->model);
        sum.input_tokens += model->input_tokens;
        sum.output_tokens += model->output_tokens;
        sum.cost_usd += model->cost_usd;
    }
    if (sum.input_tokens != usage->input_tokens || sum.output_tokens != usage->output_tokens ||
        fabs(sum.cost_usd - usage->cost_usd) > 1e-4)
        return error_set(err, 0, "its usage is not the sum of its models' usage");
    return 0;
}

static int check_report(const struct report *report, struct error *err)
{
    if (strlen(text_or(report->repository, "")) > NAME_MAX_BYTES)
        return error_set(err, 0, "its repository's name is longer than %d bytes", NAME_MAX_BYTES);
    if (report->shards.count > SHARDS_MAX)
        return error_set(err, 0, "it lists more than %d shards", SHARDS_MAX);
    list_each (shard, &report->shards)
        if (check_usage(&shard->usage, err) < 0)
            return -1;
    return check_usage(&report->usage, err);
}

static char *month_of(const char *started)
{
    struct tm fields = {0};
    const char *end = started ? strptime(started, "%Y-%m-%dT%H:%M:%S%z", &fields) : NULL;
    if (!end || *end)
        return NULL;
    long offset = fields.tm_gmtoff;
    time_t moment = timegm(&fields) - offset;
    gmtime_r(&moment, &fields);
    return xasprintf("%04d-%02d", fields.tm_year + 1900, fields.tm_mon + 1);
}

static char *lower_case(const char *text)
{
    char *lower = xstrdup(text);
    for (char *at = lower; at && *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return lower;
}

static void run_free(struct spending_run *run)
{
    free(run->month);
    free(run->repository);
    record_free(&usage_type, &run->usage);
}

static struct digest identify(const struct report *report, const struct shard_run *facts)
{
    cleanup_free char *repository = lower_case(report->repository);
    cleanup_json json_t *usage = record_to_json(&usage_type, &facts->usage);
    cleanup_free char *usage_text = json_print(usage, 0);
    cleanup_free char *numbers = xasprintf("%lld %.3f", (long long)report->pr, facts->run.seconds);
    /* A shard that failed early may not know the head that the merged report names. */
    const char *head = facts->shard && facts->run.started ? NULL : report->head;
    const char *parts[] = {repository,         report->id, head,      facts->shard,
                           facts->run.started, numbers,    usage_text};
    struct hasher *hasher = hasher_new();
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        hasher_add_text(hasher, parts[i]);
    return hasher_finish(hasher);
}

static void add_run(struct spending *spending, const struct report *report,
                    const struct shard_run *facts)
{
    struct digest key = identify(report, facts);
    if (json_object_get(spending->known, key.hex)) {
        spending->repeats++;
        return;
    }
    json_object_set_new(spending->known, key.hex, json_true());
    spending->undated_runs += !facts->run.started && facts->usage.models.count;
    struct spending_run *run = list_add(&spending->runs);
    run->month = month_of(facts->run.started);
    run->repository = lower_case(report->repository);
    record_copy(&usage_type, &run->usage, &facts->usage);
}

int spending_add(struct spending *spending, const struct report *report, struct error *err)
{
    if (check_report(report, err) < 0)
        return -1;
    if (!spending->known)
        spending->known = json_object();
    list_each (shard, &report->shards)
        add_run(spending, report, shard);
    if (report->shards.count == 0)
        add_run(spending, report, &(struct shard_run){report->shard, report->run, report->usage});
    return 0;
}

void spending_free(struct spending *spending)
{
    list_free(&spending->runs, run_free);
    json_decref(spending->known);
    *spending = (struct spending){0};
}
