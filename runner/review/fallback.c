#include "runner/review/fallback.h"

#include "base/task.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

/* The conversations that one model gave up. */
struct takeover {
    char *from;
    char *reason; /* why it gave up the first of them */
    size_t count;
};

struct fallback {
    struct model *model;
    pthread_mutex_t lock;
    LIST_OF(struct takeover) takeovers;
};

int fallback_open(struct fallback **out, const char *name, const struct settings *settings,
                  struct error *err)
{
    *out = xmalloc(sizeof **out);
    **out = (struct fallback){.lock = PTHREAD_MUTEX_INITIALIZER};
    return model_open(&(*out)->model, name, settings, err) < 0 ? error_wrap(err, "--fallback-model")
                                                               : 0;
}

struct model *fallback_take_over(struct fallback *fallback, const struct model *from,
                                 const char *reason)
{
    if (!fallback || fallback->model == from)
        return NULL;
    LOCK_SCOPE(&fallback->lock);
    const char *name = model_facts(from)->name;
    list_each (takeover, &fallback->takeovers) {
        if (strcmp(takeover->from, name) == 0) {
            takeover->count++;
            return fallback->model;
        }
    }
    *list_add(&fallback->takeovers) = (struct takeover){xstrdup(name), xstrdup(reason), 1};
    return fallback->model;
}

void fallback_report(const struct fallback *fallback, struct report *report)
{
    if (!fallback)
        return;
    list_each (takeover, &fallback->takeovers)
        report_note(report, "The fallback model %s took over %zu conversation%s from %s (%s).",
                    model_facts(fallback->model)->name, takeover->count,
                    text_plural(takeover->count), takeover->from, takeover->reason);
}

void fallback_close(struct fallback *fallback)
{
    model_close(fallback->model);
    list_each (takeover, &fallback->takeovers) {
        free(takeover->from);
        free(takeover->reason);
    }
    free(fallback->takeovers.items);
    free(fallback);
}
