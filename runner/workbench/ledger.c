#include "runner/workbench/ledger.h"

#include "base/deadline.h"
#include "base/task.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

/* Escaping can make text six times longer, and the report must stay one that we can read back. */
#define LEDGER_BYTES_IN_FULL (4 * MIB)
#define TEXT_MAX (32 * KIB)
#define TEXT_MAX_WHEN_LARGE ((size_t)200)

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

void ledger_close(struct ledger *ledger, struct report *report)
{
    list_each (entry, &ledger->entries)
        *list_add(&report->ledger) = *entry;
    free(TAKE(ledger->entries.items));
    ledger->entries.count = 0;
}
