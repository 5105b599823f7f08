/* The commands in a report's ledger that tell how the change behaves. */
#pragma once

#include "runner/report/report.h"

/* The ledger's `tool` for a check's result that was taken from an earlier run. */
#define LEDGER_STORED_CHECK "stored_check"
/* And for a check that ran with a suggested fix applied. */
#define LEDGER_FIX_CHECK "fix_check"

/* How the result of an accepted `verdict` begins. The finding's id follows, which the call itself
 * may leave out. */
#define LEDGER_VERDICT_FOR "Recorded for "

enum command_place { ON_HEAD, ON_BASE, ON_BOTH, PLACE_COUNT };

/* The model's own commands and the project's checks. Its reading and editing, and the steps that
 * prepare a VM, do not count. */
bool ledger_is_command(const struct ledger_entry *entry);
enum command_place ledger_place(const struct ledger_entry *entry);
/* Whether one of the project's checks had run before, with the same script on the same code. */
bool ledger_is_retry(const struct report *report, const struct ledger_entry *entry);
