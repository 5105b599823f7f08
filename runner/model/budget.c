#include "runner/model/budget.h"

#include "base/task.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Kept back for publishing: a tenth of the time, up to this. */
#define PUBLISH_RESERVE_MS MINUTE_MS

struct amount {
    int64_t tokens;
    double usd; /* of models with a known price */
};

struct budget {
    struct amount cap;
    double minutes;
    struct deadline deadline;

    pthread_mutex_t lock;
    struct amount spent;
    struct amount reserved;
    size_t reservations;
    struct usage usage;
};

struct budget *budget_new(const struct budget_setting *caps, int64_t shares, int64_t start_ms)
{
    int64_t total_ms = (int64_t)(caps->minutes * (double)MINUTE_MS);
    shares = LARGER(shares, 1);
    struct budget *budget = xcalloc(1, sizeof *budget);
    budget->cap = (struct amount){caps->tokens / shares, caps->usd / (double)shares};
    budget->minutes = caps->minutes;
    budget->deadline.at_ms = start_ms + total_ms - SMALLER(total_ms / 10, PUBLISH_RESERVE_MS);
    pthread_mutex_init(&budget->lock, NULL);
    return budget;
}

struct deadline budget_deadline(const struct budget *budget)
{
    return budget->deadline;
}

int budget_check_time(const struct budget *budget, struct error *err)
{
    if (!deadline_passed(budget->deadline))
        return 0;
    return error_set_kind(err, ERROR_OVER_BUDGET,
                          "the time budget of %g minutes ran out (budget.minutes)",
                          budget->minutes);
}

/* Whether the input will be read from the cache, written to it or neither is not known beforehand,
 * so assume the most expensive case. */
static struct amount worst_case(const struct model_facts *model, int64_t input, int64_t output)
{
    double fresh = model_cost(model, &(struct token_count){input, 0, 0, output});
    double read = model_cost(model, &(struct token_count){input, input, 0, output});
    double written = model_cost(model, &(struct token_count){input, 0, input, output});
    return (struct amount){input + output, fmax(fmax(fresh, read), fmax(written, 0))};
}

static bool fits(const struct budget *budget, struct amount wanted)
{
    return budget->spent.tokens + wanted.tokens <= budget->cap.tokens &&
           (wanted.usd == 0 || budget->spent.usd + wanted.usd <= budget->cap.usd);
}

static struct amount plus(struct amount a, struct amount b)
{
    return (struct amount){a.tokens + b.tokens, a.usd + b.usd};
}

static int fail_over_budget(const struct budget *budget, struct amount wanted, struct error *err)
{
    if (budget->spent.tokens + wanted.tokens > budget->cap.tokens)
        error_format(err, 0,
                     "the next request could pass the budget of %lld tokens (budget.tokens)",
                     (long long)budget->cap.tokens);
    else
        error_format(err, 0, "the next request could pass the budget of $%g (budget.usd)",
                     budget->cap.usd);
    return error_mark(err, ERROR_OVER_BUDGET);
}

/* The highest output limit that fits, given that the least one does. */
static int64_t affordable_output(const struct budget *budget, const struct model_facts *model,
                                 const struct reservation *reservation)
{
    int64_t low = reservation->output_min;
    int64_t high = reservation->output_tokens;
    while (low < high) {
        int64_t middle = high - (high - low) / 2;
        if (fits(budget, worst_case(model, reservation->input_tokens, middle)))
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}

/* Returns 1 when other reservations are in the way. */
static int try_to_reserve(struct budget *budget, const struct model_facts *model,
                          struct reservation *reservation, struct error *err)
{
    LOCK_SCOPE(&budget->lock);
    struct amount least = worst_case(model, reservation->input_tokens, reservation->output_min);
    if (!fits(budget, least))
        return fail_over_budget(budget, least, err);
    int64_t output = affordable_output(budget, model, reservation);
    struct amount all =
        plus(budget->reserved, worst_case(model, reservation->input_tokens, output));
    if (budget->reservations > 0 && !fits(budget, all))
        return 1;
    reservation->output_tokens = output;
    budget->reserved = all;
    budget->reservations++;
    return 0;
}

int budget_reserve(struct budget *budget, const struct model_facts *model,
                   struct reservation *reservation, struct error *err)
{
    for (;;) {
        if (cancel_check(err) < 0 || budget_check_time(budget, err) < 0)
            return -1;
        int result = try_to_reserve(budget, model, reservation, err);
        if (result <= 0)
            return result;
        if (sleep_ms(CANCEL_POLL_MS, err) < 0)
            return -1;
    }
}

static void end_reservation(struct budget *budget, const struct model_facts *model,
                            const struct reservation *reservation)
{
    struct amount held = worst_case(model, reservation->input_tokens, reservation->output_tokens);
    budget->reserved = plus(budget->reserved, (struct amount){-held.tokens, -held.usd});
    if (--budget->reservations == 0)
        budget->reserved = (struct amount){0}; /* no rounding error stays behind */
}

void budget_release(struct budget *budget, const struct model_facts *model,
                    const struct reservation *reservation)
{
    LOCK_SCOPE(&budget->lock);
    end_reservation(budget, model, reservation);
}

void budget_charge(struct budget *budget, const struct model_facts *model,
                   const struct reservation *reservation, const struct token_count *used)
{
    LOCK_SCOPE(&budget->lock);
    end_reservation(budget, model, reservation);
    double cost = model_cost(model, used);
    budget->spent = plus(budget->spent, (struct amount){used->input + used->output, fmax(cost, 0)});
    struct model_usage request = {(char *)model->name, 1,   used->input, used->cache_read,
                                  used->output,        cost};
    usage_add(&budget->usage,
              &(struct usage){used->input, used->cache_read, used->output, cost, {&request, 1}});
}

static int by_model(const void *a, const void *b)
{
    return strcmp(((const struct model_usage *)a)->model, ((const struct model_usage *)b)->model);
}

void budget_receipt(struct budget *budget, struct usage *out)
{
    LOCK_SCOPE(&budget->lock);
    record_free(&usage_type, out);
    record_copy(&usage_type, out, &budget->usage);
    list_sort(&out->models, by_model);
}

void budget_spent(struct budget *budget, int64_t *tokens, double *cost_usd)
{
    LOCK_SCOPE(&budget->lock);
    *tokens = budget->spent.tokens;
    *cost_usd = budget->usage.cost_usd;
}

void budget_free(struct budget *budget)
{
    record_free(&usage_type, &budget->usage);
    pthread_mutex_destroy(&budget->lock);
    free(budget);
}
