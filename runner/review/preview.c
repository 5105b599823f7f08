#include "runner/review/preview.h"

#include "runner/review/briefing.h"
#include "runner/review/dialogue.h"

#include <math.h>
#include <string.h>

/* An assumed conversation, as docs/large-changes.md states it. The output of a turn depends on the
 * effort. */
enum { TURNS = 10, RESULTS_PER_TURN = 1200 };

struct traffic {
    double fresh;
    double cached;
    double output;
};

static struct traffic traffic_of(const json_t *batches, const struct model_facts *facts)
{
    struct traffic traffic = {0};
    double growth = (double)facts->assumed_output + RESULTS_PER_TURN;
    for (size_t i = 0; i < json_array_size(batches); i++) {
        double first_request = (double)json_integer_at(json_array_get(batches, i), "tokens", 0);
        traffic.fresh += first_request + (TURNS - 1) * growth;
        traffic.cached += (TURNS - 1) * (first_request + (TURNS - 2) * growth / 2);
        traffic.output += TURNS * (double)facts->assumed_output;
    }
    return traffic;
}

static json_int_t tokens_of(const struct traffic *traffic)
{
    return (json_int_t)(traffic->fresh + traffic->cached + traffic->output);
}

static double cost_of(const struct traffic *traffic, const struct price *price)
{
    double fresh = isnan(price->cache_write) ? price->input : price->cache_write;
    double cached = isnan(price->cached_input) ? price->input : price->cached_input;
    return (traffic->fresh * fresh + traffic->cached * cached + traffic->output * price->output) /
           1e6;
}

static json_t *describe_batch(const struct review *review, const struct batch *batch, size_t tokens)
{
    json_t *files = json_array();
    list_each (piece, &batch->pieces)
        json_array_append_new(files, json_text(review->project.change.items[piece->file].path));
    return json_pack("{s:I,s:o,s:b,s:I}", "number", (json_int_t)batch->number, "files", files,
                     "part", batch->pieces.items[0].is_part, "tokens", (json_int_t)tokens);
}

int preview_make(json_t **out, const struct review *review, struct error *err)
{
    cleanup_json json_t *batches = json_array();
    size_t overhead = dialogue_overhead(ROLE_REVIEW);
    list_each (batch, &review->plan) {
        cleanup_free char *briefing = briefing_for_batch(review, batch, NULL);
        size_t tokens = (overhead + strlen(briefing)) / BYTES_PER_TOKEN;
        json_array_append_new(batches, describe_batch(review, batch, tokens));
    }
    cleanup_json json_t *estimates = json_array();
    /* With no model, this is what is read. */
    struct traffic traffic = traffic_of(batches, &(struct model_facts){0});
    json_int_t tokens = tokens_of(&traffic);
    list_each (name, &review->models.names) {
        struct model_facts facts;
        if (model_describe(&facts, *name, &review->project.settings, err) < 0)
            return -1;
        traffic = traffic_of(batches, &facts);
        tokens = LARGER(tokens, tokens_of(&traffic));
        json_array_append_new(estimates, json_pack("{s:o,s:I,s:o?}", "model", json_text(*name),
                                                   "tokens", tokens_of(&traffic), "cost_usd",
                                                   json_real(cost_of(&traffic, &facts.price))));
    }
    *out = json_pack("{s:O,s:I,s:O}", "batches", batches, "tokens", tokens, "estimates", estimates);
    return 0;
}
