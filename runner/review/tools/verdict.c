/* The tool `verdict`. The conversation ends when every claim has one. */
#include "base/text.h"
#include "runner/report/commands.h"
#include "runner/review/tools/context.h"

static void list_ids(struct buf *out, const struct strings *ids, const json_t *except)
{
    list_each (id, ids)
        if (!json_object_get(except, *id))
            buf_printf(out, "%s%s", out->length ? ", " : "", *id);
}

static const char *first_without_verdict(const struct verdicts *verdicts)
{
    list_each (id, &verdicts->claims)
        if (!json_object_get(verdicts->given, *id))
            return *id;
    return "";
}

int tool_verdict(struct tool_context *context, const json_t *arguments, struct tool_reply *reply,
                 struct error *err)
{
    (void)err;
    struct verdicts *verdicts = context->verdicts;
    cleanup_buf struct buf ids = {.max = 4 * KIB};
    const char *id = json_text_at(arguments, "id");
    if (text_is_blank(id))
        id = first_without_verdict(verdicts);
    if (!strings_contain(&verdicts->claims, id)) {
        list_ids(&ids, &verdicts->claims, NULL);
        return tool_reject(reply, "`id` must be that of a claim: %s", buf_text(&ids));
    }
    /* Some models fill every optional argument. */
    const char *same_as = json_text_at(arguments, "same_as");
    bool is_repeat = !text_is_blank(same_as) && !text_equal(same_as, id);
    if (is_repeat && !strings_contain(&verdicts->claims, same_as) &&
        !strings_contain(&verdicts->known, same_as))
        return tool_reject(reply, "`same_as` must be the id of another finding in your briefing; "
                                  "leave it out if there is none");
    json_t *verdict = json_deep_copy(arguments);
    if (!is_repeat)
        json_object_del(verdict, "same_as");
    json_object_set_new(verdicts->given, id, verdict);

    list_ids(&ids, &verdicts->claims, verdicts->given);
    buf_printf(&reply->text, LEDGER_VERDICT_FOR "%s. %s%s", id,
               ids.length ? "Still to judge: " : "Done.", buf_text(&ids));
    if (!ids.length && !context->result)
        context->result = json_incref(verdicts->given);
    return 0;
}
