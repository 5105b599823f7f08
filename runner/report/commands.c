#include "runner/report/commands.h"

#include "base/text.h"

bool ledger_is_command(const struct ledger_entry *entry)
{
    if (!text_equal(entry->conversation, LEDGER_RUNNER))
        return text_equal(entry->tool, "run");
    return text_equal(entry->tool, "check") || text_equal(entry->tool, LEDGER_FIX_CHECK);
}

bool ledger_is_retry(const struct report *report, const struct ledger_entry *entry)
{
    if (!ledger_is_command(entry) || !text_equal(entry->tool, "check"))
        return false;
    /* Only a failure is tried again. A pass with the same script is another check, such as the
     * same command in another folder. */
    for (const struct ledger_entry *other = report->ledger.items; other < entry; other++)
        if (other->exit != 0 && text_equal(other->tool, "check") && ledger_is_command(other) &&
            json_equal(other->arguments, entry->arguments))
            return true;
    return false;
}

enum command_place ledger_place(const struct ledger_entry *entry)
{
    const char *side = json_text_at(entry->arguments, "side");
    return text_equal(side, "both") ? ON_BOTH : text_equal(side, "base") ? ON_BASE : ON_HEAD;
}
