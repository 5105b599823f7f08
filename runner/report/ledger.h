/* The record of everything that ran, written by many threads. */
#pragma once

#include "runner/report/report.h"

#include <pthread.h>

struct ledger {
    pthread_mutex_t lock;
    int64_t started_ms; /* when the run began */
    LIST_OF(struct ledger_entry) entries;
    size_t bytes;
    LIST_OF(struct transcript) transcripts;
    size_t message_bytes;
};

struct ledger_event {
    const char *conversation;
    const char *tool;
    const json_t *arguments;
    int64_t exit;
    const char *output;
    int64_t started_ms;
    const struct network_log *network; /* or NULL */
    const char *missing;               /* or NULL */
};

/* What is known only of a model's call. */
struct ledger_call {
    const struct strings *changed;
    int64_t turn;
    int64_t tokens;
};

/* The run begins now. */
NEVER_NULL struct ledger *ledger_new(void);
/* Every event is kept; once the ledger is large, only with the two ends of its text. */
void ledger_add(struct ledger *ledger, const struct ledger_event *event);
void ledger_add_call(struct ledger *ledger, const struct ledger_event *event,
                     const struct ledger_call *call);
/* Adds a message to a transcript that is still its conversation's own. All transcripts share one
 * limit, past which messages are only counted. */
void ledger_add_message(struct ledger *ledger, struct transcript *transcript, int64_t turn,
                        enum speaker speaker, const char *text);
/* Takes over the transcript of a conversation that has just ended, and sets its times. */
void ledger_add_transcript(struct ledger *ledger, struct transcript *transcript,
                           int64_t started_ms);
/* Moves the entries and the transcripts into the report. */
void ledger_close(struct ledger *ledger, struct report *report);
void ledger_discard(struct ledger *ledger);
DEFINE_CLEANUP(struct ledger, ledger_discard)
