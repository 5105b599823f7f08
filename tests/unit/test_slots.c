/* The limit on busy VMs. */
#include "base/pool.h"
#include "base/task.h"
#include "runner/project/slots.h"
#include "tests/unit/unit.h"

#include <stdatomic.h>

static void neither_kind_shuts_the_other_out(void **state)
{
    (void)state;
    static const struct {
        size_t count, steps, checks, commands, waiting;
        bool admits_check, admits_command;
    } cases[] = {
        {2, 0, 0, 0, 0, true, true},   {2, 0, 1, 0, 0, true, true},   {2, 0, 1, 0, 1, false, true},
        {2, 0, 2, 0, 0, false, true},  {2, 0, 2, 1, 0, false, false}, {2, 0, 0, 2, 5, true, false},
        {2, 0, 1, 2, 0, false, false}, {2, 2, 0, 0, 0, false, true},  {1, 0, 1, 0, 0, false, true},
        {8, 0, 8, 3, 0, false, true},  {8, 0, 8, 4, 0, false, false},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct slots slots = {.count = cases[i].count,
                              .busy = {cases[i].steps, cases[i].checks, cases[i].commands},
                              .commands_waiting = cases[i].waiting};
        assert_true(slots_admit(&slots, SLOT_STEP));
        assert_int_equal(slots_admit(&slots, SLOT_CHECK), cases[i].admits_check);
        assert_int_equal(slots_admit(&slots, SLOT_COMMAND), cases[i].admits_command);
    }
}

struct crowd {
    struct slots *slots;
    atomic_size_t inside;
    atomic_size_t served;
    atomic_bool overfull;
};

static void use_slot(void *context, size_t index)
{
    (void)index;
    struct crowd *crowd = context;
    struct error err;
    cleanup_slot struct slot slot = {0};
    cleanup_slot struct slot nested = {0};
    if (slot_take(&slot, crowd->slots, SLOT_COMMAND, deadline_in(MINUTE_MS), &err) < 0 ||
        slot_take(&nested, crowd->slots, SLOT_CHECK, deadline_in(MINUTE_MS), &err) < 0)
        return;
    if (++crowd->inside > crowd->slots->count)
        crowd->overfull = true;
    crowd->served += sleep_ms(1, &err) == 0 && slot.slots && !nested.slots;
    crowd->inside--;
}

static void threads_keep_to_the_limit(void **state)
{
    (void)state;
    CLEANUP(slots_free_at) struct slots *slots = slots_new(2);
    struct crowd crowd = {.slots = slots};
    struct error err;
    struct pool_work work = {40, 8, deadline_in(MINUTE_MS), use_slot, NULL, &crowd};
    assert_int_equal(pool_run(&work, &err), 0);
    assert_int_equal(crowd.served, 40);
    assert_false(crowd.overfull);
    assert_true(slots_have_spare(slots));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(neither_kind_shuts_the_other_out),
        cmocka_unit_test(threads_keep_to_the_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
