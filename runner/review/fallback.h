/* The operator's fallback model, which takes a conversation over when its own model refuses or its
 * service fails. */
#pragma once

#include "runner/model/model.h"
#include "runner/report/report.h"

/* To the calls below, NULL is a run with no fallback. */
struct fallback;

MUST_CHECK int fallback_open(struct fallback **out, const char *name,
                             const struct settings *settings, struct error *err);
/* Records a takeover and lends the model, or returns NULL if there is none besides `from`. Any
 * thread may call it. */
struct model *fallback_take_over(struct fallback *fallback, const struct model *from,
                                 const char *reason);
/* Adds a note for each model that it stood in for. */
void fallback_report(const struct fallback *fallback, struct report *report);
void fallback_close(struct fallback *fallback);
DEFINE_CLEANUP(struct fallback, fallback_close)
