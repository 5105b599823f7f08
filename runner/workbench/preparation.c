#include "runner/workbench/preparation.h"

#include "base/task.h"
#include "runner/git/checkout.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>

#define WAIT_MAX_MS (15 * MINUTE_MS)

enum { POLL_MS = 5 };

struct side_preparation {
    struct sides *sides;
    enum side side;
    struct task *task;
    atomic_bool is_requested;
    atomic_bool has_ended;
    pthread_mutex_t lock; /* of the checkout */
    struct checkout checkout;
};

struct preparation {
    const struct project *project;
    struct side_preparation sides[SIDE_COUNT];
};

/* A task is cancelled with the task that started it, and a side must outlast the conversation that
 * asks for it. So this task is started in advance, and waits for a request. */
static void prepare_on_request(void *argument)
{
    struct side_preparation *side = argument;
    /* Whoever needs the side after an error prepares it again, and reports the error. */
    struct error ignored;
    while (!side->is_requested)
        if (sleep_ms(POLL_MS, &ignored) < 0)
            return;
    const struct step_failure *failure;
    (void)!sides_prepare(side->sides, side->side, &failure, &ignored);
    side->has_ended = true;
}

int preparation_new(struct preparation **out, const struct project *project, struct error *err)
{
    CLEANUP(preparation_free_at) struct preparation *preparation = xcalloc(1, sizeof *preparation);
    preparation->project = project;
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        preparation->sides[side].sides = project->sides;
        preparation->sides[side].side = side;
        pthread_mutex_init(&preparation->sides[side].lock, NULL);
    }
    for (enum side side = 0; side < SIDE_COUNT; side++)
        if (task_start(&preparation->sides[side].task, prepare_on_request,
                       &preparation->sides[side], err) < 0)
            return -1;
    *out = TAKE(preparation);
    return 0;
}

void preparation_request(struct preparation *preparation, enum side side)
{
    preparation->sides[side].is_requested = true;
}

bool preparation_is_pending(const struct preparation *preparation, enum side side)
{
    const struct project *project = preparation->project;
    return project->plan.steps.count && !preparation->sides[side].has_ended &&
           !sides_failure(project->sides, side);
}

int preparation_wait(struct preparation *preparation, enum side side, struct error *err)
{
    int64_t limit_ms = SMALLER(deadline_left_ms(preparation->project->deadline) / 2, WAIT_MAX_MS);
    struct deadline deadline = deadline_in(limit_ms);
    preparation_request(preparation, side);
    while (preparation_is_pending(preparation, side)) {
        if (deadline_passed(deadline))
            return error_set_plain(err, ETIMEDOUT, "the %s is still being prepared after %lld s",
                                   side_names[side], (long long)(limit_ms / SECOND_MS));
        if (sleep_ms(POLL_MS, err) < 0)
            return -1;
    }
    return 0;
}

int preparation_checkout_box(struct box **out, struct preparation *preparation, enum side side,
                             struct error *err)
{
    const struct project *project = preparation->project;
    struct checkout *checkout = &preparation->sides[side].checkout;
    if (mutex_wait(&preparation->sides[side].lock, err) < 0)
        return -1;
    if (!checkout->drive &&
        (drive_begin(&checkout->drive, project->sandbox, err) < 0 ||
         checkout_pack(checkout, project->repository, side, CHECKOUT_STAND_IN, err) < 0))
        checkout_free(checkout);
    const struct drive *drive = checkout->drive;
    pthread_mutex_unlock(&preparation->sides[side].lock);
    return drive ? box_start_light(out, project->sandbox, drive, err) : -1;
}

void preparation_free(struct preparation *preparation)
{
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        struct side_preparation *each = &preparation->sides[side];
        if (each->task) {
            task_cancel(each->task);
            task_join(each->task);
        }
        checkout_free(&each->checkout);
        pthread_mutex_destroy(&each->lock);
    }
    free(preparation);
}
