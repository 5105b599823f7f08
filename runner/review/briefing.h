/* The first message of each kind of conversation, as a new string. */
#pragma once

#include "runner/review/precedents.h"
#include "runner/review/state.h"

/* A finding that a second opinion is to judge. */
struct briefed_claim {
    struct finding finding; /* a copy, as the model is asked about it */
    char *function;         /* the code around its lines */
    struct strings names;   /* of that function, if there is one */
    struct relevant_precedents precedents;
    size_t bytes; /* about what it adds to a briefing */
};

/* What one second opinion is shown. All that the lists point to is borrowed. */
struct opinion_subject {
    LIST_OF(const struct briefed_claim *) claims;
    LIST_OF(const struct finding *) known; /* what a claim may repeat */
    LIST_OF(const struct precedent *) precedents;
};

struct briefed_claim briefed_claim_of(const struct review *review, const struct finding *finding);
void briefed_claim_free(struct briefed_claim *claim);
/* How many `known` findings a briefing has room for. */
size_t briefing_known_findings_max(const struct review *review);

/* `findings` lists those of the conversations that have ended, or is NULL. */
NEVER_NULL char *briefing_for_batch(const struct review *review, const struct batch *batch,
                                    const char *findings);
NEVER_NULL char *briefing_for_opinion(const struct review *review,
                                      const struct opinion_subject *subject);
NEVER_NULL char *briefing_for_question(const struct review *review);
