/* The first message of each kind of conversation, as a new string. */
#pragma once

#include "runner/review/precedents.h"
#include "runner/review/state.h"

/* `findings` lists those of the conversations that have ended, or is NULL. */
NEVER_NULL char *briefing_for_batch(const struct review *review, const struct batch *batch,
                                    const char *findings);
NEVER_NULL char *briefing_for_opinion(const struct review *review, const struct finding *finding,
                                      const struct relevant_precedents *precedents);
NEVER_NULL char *briefing_for_question(const struct review *review);
/* A new string: the text between the tags that mark it as untrusted, which it cannot close. */
NEVER_NULL char *briefing_untrusted(const char *fence, const char *text);
