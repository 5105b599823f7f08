#include "base/task.h"
#include "runner/model/budget.h"
#include "runner/report/report.h"
#include "tests/unit/unit.h"

#include <errno.h>
#include <math.h>
#include <stdatomic.h>

#define SONNET "anthropic/claude-sonnet-5-6"
#define assert_dollars(actual, expected) assert_true(fabs((actual) - (expected)) < 1e-9)

static struct model_facts describe(const char *name, const struct model_setting *setting)
{
    struct model_facts facts;
    struct error err;
    struct model_setting named = setting ? *setting : (struct model_setting){0};
    named.name = (char *)name;
    struct settings settings = {.review.effort = EFFORT_DEFAULT,
                                .models = {&named, setting != NULL}};
    assert_int_equal(model_describe(&facts, name, &settings, &err), 0);
    return facts;
}

static struct budget *budget_of(double usd, int64_t tokens)
{
    return budget_new(&(struct budget_setting){usd, tokens, 30, 0}, 1, clock_ms());
}

static void prices_come_from_the_catalog(void **state)
{
    (void)state;
    struct model_facts sonnet = describe(SONNET "-20261221", NULL);
    assert_dollars(model_cost(&sonnet, &(struct token_count){6000, 2000, 3000, 100}),
                   (1000 * 2 + 2000 * 0.1 + 3000 * 2.5 + 100 * 10) / 1e6);
    struct model_facts haiku = describe("anthropic/claude-haiku-5-5", NULL);
    assert_dollars(model_cost(&haiku, &(struct token_count){.input = 100000}), 0.01);
    assert_dollars(model_cost(&haiku, &(struct token_count){.input = 200000}), 0.1);
    struct model_facts sol = describe("openai/gpt-6.2-sol", NULL);
    assert_dollars(model_cost(&sol, &(struct token_count){.input = 200000, .cache_read = 200000}),
                   0.02);
    assert_dollars(model_cost(&sol, &(struct token_count){.input = 300000, .output = 100000}),
                   1.2 + 1.5);
    assert_true(isnan(describe(SONNET "-fast", NULL).price.input));
    assert_true(isnan(describe("compatible/gpt-6.2-sol", NULL).price.input));
    for (const char *const *prefix = model_prefixes; *prefix; prefix++)
        if (catalog_default(*prefix))
            assert_true(describe(catalog_default(*prefix), NULL).price.output > 0);
}

static void settings_override_the_catalog(void **state)
{
    (void)state;
    struct model_setting setting = {.context = 8000, .price = {0, 20, NAN, NAN}};
    struct model_facts facts = describe(SONNET, &setting);
    assert_int_equal(facts.max_output, 2000);
    assert_dollars(model_cost(&facts, &(struct token_count){9000, 3000, 3000, 1000}), 0.02);

    setting.price_only_raises = true;
    facts = describe(SONNET, &setting);
    assert_dollars(facts.price.input, 2);
    assert_dollars(facts.price.cached_input, 0.1);
    assert_dollars(facts.price.output, 20);

    setting = (struct model_setting){.price = {1, NAN, NAN, NAN}};
    assert_true(isnan(describe("compatible/a", &setting).price.input));
}

static void the_limit_is_lowered_before_a_request_is_refused(void **state)
{
    (void)state;
    struct model_facts model = describe(SONNET, NULL);
    struct error err;
    CLEANUP(budget_free_at) struct budget *budget = budget_of(0.075005, 1000000);
    struct reservation first = {10000, 32000, 1024};
    assert_int_equal(budget_reserve(budget, &model, &first, &err), 0);
    assert_int_equal(first.output_tokens, 5000); /* the input at the price of a cache write */
    budget_charge(budget, &model, &first, &(struct token_count){10000, 0, 0, 2000});

    struct reservation second = {10000, 32000, 1024};
    assert_int_equal(budget_reserve(budget, &model, &second, &err), -1);
    assert_int_equal(err.kind, ERROR_OVER_BUDGET);
    assert_contains(err.message, "budget.usd");
}

static void a_shard_has_its_share_and_time_is_kept_back(void **state)
{
    (void)state;
    struct model_facts unpriced = describe("compatible/a", NULL);
    struct error err;
    struct budget_setting caps = {0, 9000, 30, 0};
    int64_t now = clock_ms();
    CLEANUP(budget_free_at) struct budget *budget = budget_new(&caps, 3, now);
    assert_int_equal(budget_deadline(budget).at_ms, now + 29 * MINUTE_MS);
    assert_int_equal(
        budget_reserve(budget, &unpriced, &(struct reservation){2001, 1000, 1000}, &err), -1);
    assert_contains(err.message, "3000 tokens");
    assert_int_equal(
        budget_reserve(budget, &unpriced, &(struct reservation){2000, 1000, 1000}, &err), 0);

    CLEANUP(budget_free_at) struct budget *late = budget_new(&caps, 1, now - 29 * MINUTE_MS);
    assert_int_equal(budget_reserve(late, &unpriced, &(struct reservation){1, 1, 1}, &err), -1);
    assert_contains(err.message, "budget.minutes");
}

/* Spends what a conversation would, in which each request may be granted its whole output limit. */
static void converse(struct budget *budget, const struct model_facts *model, int64_t briefing,
                     int turns)
{
    enum { RESULTS_PER_TURN = 1200 };
    int64_t cached = 0;
    int64_t added = briefing;
    for (int turn = 0; turn < turns; turn++) {
        struct reservation reservation = {cached + added * BYTES_PER_TOKEN, model->max_output,
                                          model->max_output};
        struct error err;
        if (budget_reserve(budget, model, &reservation, &err) < 0)
            fail_msg("%s at %s, turn %d: %s", model->name, model->effort, turn, err.message);
        budget_charge(budget, model, &reservation,
                      &(struct token_count){cached + added, cached, added, model->assumed_output});
        cached += added;
        added = model->assumed_output + RESULTS_PER_TURN;
    }
}

/* 15 turns about a briefing of so many tokens, and a second opinion of 5. */
static void the_default_budget_covers_a_typical_review(void **state)
{
    (void)state;
    static const struct {
        const char *model;
        enum effort effort;
        int briefing;
        int cents;
    } cases[] = {
        {SONNET, EFFORT_DEFAULT, 40000, 77},
        {SONNET, EFFORT_MAX, 40000, 128},
        {SONNET, EFFORT_DEFAULT, 250000, 159},
        {"openai/gpt-6.2-sol", EFFORT_DEFAULT, 40000, 77},
        {"anthropic/claude-opus-5-6", EFFORT_DEFAULT, 40000, 155},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cleanup_settings struct settings settings;
        settings_init(&settings);
        settings.review.effort = cases[i].effort;
        struct model_facts model;
        struct error err;
        assert_int_equal(model_describe(&model, cases[i].model, &settings, &err), 0);
        CLEANUP(budget_free_at) struct budget *budget = budget_new(&settings.budget, 1, clock_ms());
        converse(budget, &model, cases[i].briefing, 15);
        converse(budget, &model, 15000, 5);
        int64_t tokens;
        double cost;
        budget_spent(budget, &tokens, &cost);
        assert_int_equal(lround(cost * 100), cases[i].cents);
    }
}

struct spender {
    struct budget *budget;
    struct model_facts model;
    struct token_count each;
    atomic_int lowered;
};

static void spend_all(void *argument)
{
    struct spender *spender = argument;
    struct error err;
    struct reservation reservation = {1000, 4000, 1000};
    while (budget_reserve(spender->budget, &spender->model, &reservation, &err) == 0) {
        spender->lowered += reservation.output_tokens < 4000;
        sched_yield();
        budget_charge(spender->budget, &spender->model, &reservation, &spender->each);
        reservation.output_tokens = 4000;
    }
}

/* Two reservations fill the budget, so the other threads must wait, and neither give up nor take a
 * smaller limit because of them. */
static void threads_use_the_whole_budget_and_no_more(void **state)
{
    (void)state;
    CLEANUP(budget_free_at) struct budget *budget = budget_of(100, 12000);
    struct spender spender = {budget, describe(SONNET, NULL), {900, 400, 0, 100}, 0};
    struct task *tasks[8];
    struct error err;
    for (size_t i = 0; i < COUNT_OF(tasks); i++)
        assert_int_equal(task_start(&tasks[i], spend_all, &spender, &err), 0);
    for (size_t i = 0; i < COUNT_OF(tasks); i++)
        task_join(tasks[i]);

    cleanup_report struct report report = {0};
    budget_receipt(budget, &report.usage);
    budget_receipt(budget, &report.usage);
    assert_int_equal(report.usage.models.count, 1);
    assert_int_equal(report.usage.models.items[0].requests, 11);
    assert_int_equal(report.usage.cached_tokens, 11 * 400);
    assert_int_equal(spender.lowered, 3);
    assert_dollars(report.usage.cost_usd, 11 * (500 * 2 + 400 * 0.1 + 100 * 10) / 1e6);
}

int main(void)
{
    json_setup();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(prices_come_from_the_catalog),
        cmocka_unit_test(settings_override_the_catalog),
        cmocka_unit_test(the_limit_is_lowered_before_a_request_is_refused),
        cmocka_unit_test(a_shard_has_its_share_and_time_is_kept_back),
        cmocka_unit_test(the_default_budget_covers_a_typical_review),
        cmocka_unit_test(threads_use_the_whole_budget_and_no_more),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
