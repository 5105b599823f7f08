#include "runner/report/ledger.h"

#include "base/deadline.h"
#include "base/log.h"
#include "base/task.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

/* Escaping can make text six times longer, and the report must stay one that we can read back. */
#define LEDGER_BYTES_IN_FULL (4 * MIB)
#define TEXT_MAX (32 * KIB)
#define TEXT_MAX_WHEN_LARGE ((size_t)200)
#define MESSAGE_MAX (4 * KIB)
#define MESSAGE_BYTES_MAX (512 * KIB)

struct ledger *ledger_new(void)
{
    struct ledger *ledger = xmalloc(sizeof *ledger);
    *ledger = (struct ledger){.lock = PTHREAD_MUTEX_INITIALIZER, .started_ms = clock_ms()};
    return ledger;
}

static double seconds_into_run(const struct ledger *ledger, int64_t time_ms)
{
    return (double)(time_ms - ledger->started_ms) / 1000;
}

static json_t *bounded_copy(const json_t *arguments, size_t max, size_t *bytes)
{
    cleanup_free char *text = json_print(arguments, 0);
    size_t length = strlen(text);
    *bytes += SMALLER(length, max);
    if (length <= max)
        return json_deep_copy(arguments);
    cleanup_free char *excerpt = text_excerpt(text, length, max);
    return json_pack("{s:s}", "excerpt", excerpt);
}

void ledger_add(struct ledger *ledger, const struct ledger_event *event)
{
    ledger_add_call(ledger, event, &(struct ledger_call){.changed = &(struct strings){0}});
}

void ledger_add_call(struct ledger *ledger, const struct ledger_event *event,
                     const struct ledger_call *call)
{
    LOCK_SCOPE(&ledger->lock);
    size_t max = ledger->bytes < LEDGER_BYTES_IN_FULL ? TEXT_MAX : TEXT_MAX_WHEN_LARGE;
    struct ledger_entry *entry = list_add(&ledger->entries);
    *entry = (struct ledger_entry){
        .conversation = xstrdup(event->conversation),
        .tool = text_excerpt(event->tool, strlen(event->tool), TEXT_MAX_WHEN_LARGE),
        .arguments = bounded_copy(event->arguments, max, &ledger->bytes),
        .exit = event->exit,
        .output = text_excerpt(event->output, strlen(event->output), max),
        .missing = xstrdup(event->missing),
        .started = seconds_into_run(ledger, event->started_ms),
        .seconds = (double)(clock_ms() - event->started_ms) / 1000,
        .turn = call->turn,
        .tokens = call->tokens,
    };
    for (size_t i = 0, bytes = 0; i < call->changed->count && bytes < max; i++) {
        strings_add(&entry->changed, call->changed->items[i]);
        bytes += strlen(call->changed->items[i]);
        ledger->bytes += strlen(call->changed->items[i]);
    }
    ledger->bytes += strlen(entry->output);
    if (event->network)
        list_each (record, event->network)
            network_log_add(&entry->network, record);
}

void ledger_add_message(struct ledger *ledger, struct transcript *transcript, int64_t turn,
                        enum speaker speaker, const char *text)
{
    LOCK_SCOPE(&ledger->lock);
    if (ledger->message_bytes >= MESSAGE_BYTES_MAX) {
        transcript->messages_cut++;
        return;
    }
    char *excerpt = secret_excerpt(text, MESSAGE_MAX);
    ledger->message_bytes += strlen(excerpt);
    *list_add(&transcript->messages) = (struct transcript_message){turn, speaker, excerpt};
}

void ledger_add_transcript(struct ledger *ledger, struct transcript *transcript, int64_t started_ms)
{
    transcript->started = seconds_into_run(ledger, started_ms);
    transcript->seconds = (double)(clock_ms() - started_ms) / 1000;
    LOCK_SCOPE(&ledger->lock);
    *list_add(&ledger->transcripts) = *transcript;
    *transcript = (struct transcript){0};
}

void ledger_close(struct ledger *ledger, struct report *report)
{
    list_each (entry, &ledger->entries)
        *list_add(&report->ledger) = *entry;
    free(TAKE(ledger->entries.items));
    ledger->entries.count = 0;
    list_each (transcript, &ledger->transcripts)
        *list_add(&report->conversations) = *transcript;
    free(TAKE(ledger->transcripts.items));
    ledger->transcripts.count = 0;
}

void ledger_discard(struct ledger *ledger)
{
    cleanup_report struct report discarded = {0};
    ledger_close(ledger, &discarded);
    free(ledger);
}
