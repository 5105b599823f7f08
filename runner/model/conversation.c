/* A conversation's turns: the messages and tool results to send next, and retries of a request. */
#include "base/digest.h"
#include "base/log.h"
#include "base/text.h"
#include "runner/model/cache_refresh.h"
#include "runner/model/retries.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { CACHE_KEY_LENGTH = 32, PAUSES_MAX = 10 };

struct conversation {
    struct model *model;
    struct budget *budget;
    struct http_client *client;
    struct digest cache_key;
    struct history history;
    struct prompt pending;
    bool awaits_reply;             /* the history ends with a prompt */
    bool was_cut;                  /* a reply has reached the output limit */
    struct cache_refresh *refresh; /* while calls await their results, or NULL */
};

struct conversation *conversation_new(struct model *model, struct budget *budget,
                                      const char *system_prompt, const json_t *tools)
{
    struct conversation *conversation = xcalloc(1, sizeof *conversation);
    conversation->model = model;
    conversation->budget = budget;
    conversation->client = http_client_new();
    history_begin(&conversation->history, model, system_prompt, tools);
    conversation->cache_key =
        digest_of(conversation->history.body.data, conversation->history.length);
    conversation->cache_key.hex[CACHE_KEY_LENGTH] = '\0';
    return conversation;
}

void conversation_say(struct conversation *conversation, const char *text)
{
    if (!text_is_blank(text))
        strings_add(&conversation->pending.messages, text);
}

void conversation_answer(struct conversation *conversation, const struct tool_call *call,
                         const char *result, bool is_error)
{
    bool is_complete = true;
    list_each (pending_result, &conversation->pending.results) {
        if (strcmp(pending_result->id, call->id) == 0) {
            replace_text(&pending_result->text,
                         xstrdup(text_is_blank(result) ? "(no output)" : result));
            pending_result->is_error = is_error;
        }
        is_complete &= pending_result->text != NULL;
    }
    if (is_complete)
        cache_refresh_stop(TAKE(conversation->refresh));
}

int64_t conversation_tokens(const struct conversation *conversation)
{
    size_t bytes = 0;
    list_each (result, &conversation->pending.results)
        bytes += strlen(text_or(result->text, ""));
    list_each (message, &conversation->pending.messages)
        bytes += strlen(*message);
    return history_tokens(&conversation->history, bytes);
}

static void prompt_free(struct prompt *prompt)
{
    list_each (result, &prompt->results) {
        free(result->id);
        free(result->text);
    }
    free(prompt->results.items);
    strings_free(&prompt->messages);
    *prompt = (struct prompt){0};
}

/* Moves the pending prompt into the history. Services reject a call that has no result, and a
 * history that ends with the model's message, so such gaps are filled. */
static void add_pending(struct conversation *conversation)
{
    struct prompt *pending = &conversation->pending;
    list_each (pending_result, &pending->results)
        if (!pending_result->text)
            *pending_result =
                (struct call_result){pending_result->id, xstrdup("This call was not run."), true};
    if (pending->results.count + pending->messages.count == 0) {
        if (conversation->awaits_reply)
            return;
        conversation_say(conversation, "Continue.");
    }
    history_add_prompt(&conversation->history, pending);
    prompt_free(pending);
    conversation->awaits_reply = true;
}

static void accept_reply(struct conversation *conversation, struct completion *completion,
                         struct turn *out)
{
    cleanup_json json_t *items = json_array();
    conversation->history.protocol->finish_reply(completion, items);
    history_add_reply(&conversation->history, items, &completion->usage);
    conversation->awaits_reply = false;
    conversation->was_cut |= completion->turn.ending == TURN_CUT;
    list_each (call, &completion->turn.calls)
        list_add(&conversation->pending.results)->id = xstrdup(call->id);
    if (!completion->turn.text)
        completion->turn.text = xstrdup("");
    turn_free(out);
    *out = completion->turn;
    completion->turn = (struct turn){0};
    model_note_success(conversation->model);
}

/* How long to wait before another attempt, or -1 to give up. */
static int64_t retry_wait_ms(struct retries *retries, const struct exchange *exchange)
{
    if (model_adapt(exchange->model, &exchange->dialect, exchange->failure))
        return 0;
    int64_t wait = retries_next_wait_ms(retries, exchange->failure, exchange->retry_after_ms);
    return wait < deadline_left_ms(budget_deadline(exchange->budget)) ? wait : -1;
}

/* Turns a failure that only ends this conversation, such as a cap or a refusal, into the turn's
 * ending. Returns false for any other failure. */
static bool end_conversation(struct turn *out, enum failure_kind failure, const struct error *err)
{
    enum turn_ending ending;
    if (err->kind == ERROR_OVER_BUDGET)
        ending = TURN_OVER_BUDGET;
    else if (failure == FAILURE_OVERFLOW)
        ending = TURN_CONTEXT_FULL;
    else if (failure == FAILURE_REFUSAL)
        ending = TURN_REFUSED;
    else if (failure == FAILURE_VIOLATION)
        ending = TURN_STOPPED;
    else
        return false;
    turn_free(out);
    *out = (struct turn){.ending = ending, .text = xstrdup(err->message)};
    return true;
}

int conversation_next(struct conversation *conversation, struct turn *out, struct error *err)
{
    struct model *model = conversation->model;
    *out = (struct turn){0};
    cache_refresh_stop(TAKE(conversation->refresh));
    add_pending(conversation);
    struct retries retries = {.waits_out_overload = !model->has_substitute};
    for (int pauses = 0;;) {
        if (model_check_service(model, err) < 0)
            return -1;
        /* Reasoning that was cut off is lost, and would be again under the same limit. */
        int64_t max_output = model->facts.max_output * (conversation->was_cut ? 2 : 1);
        int64_t sent_ms = clock_ms();
        struct exchange exchange = {.model = model,
                                    .budget = conversation->budget,
                                    .client = conversation->client,
                                    .history = &conversation->history,
                                    .cache_key = conversation->cache_key.hex,
                                    .max_output = max_output};
        int result = exchange_run(&exchange, err);
        if (result == 0)
            accept_reply(conversation, &exchange.completion, out);
        if (result == 0 && out->calls.count > 0)
            conversation->refresh = cache_refresh_start(&exchange, sent_ms);
        bool paused = exchange.completion.paused && ++pauses < PAUSES_MAX;
        completion_free(&exchange.completion);
        if (paused)
            continue;
        if (result == 0 || end_conversation(out, exchange.failure, err))
            return 0;
        if (err->code == ECANCELED)
            return -1;

        int64_t wait = retry_wait_ms(&retries, &exchange);
        error_prepend(err, "%s", model->name);
        if (wait < 0) {
            model_note_failure(model, exchange.failure, err->message);
            return -1;
        }
        log_warning("%s; trying again in %.1f s", err->message, (double)wait / 1000);
        if (sleep_ms(wait, err) < 0)
            return -1;
    }
}

void conversation_free(struct conversation *conversation)
{
    cache_refresh_stop(conversation->refresh);
    http_client_free(conversation->client);
    history_end(&conversation->history);
    prompt_free(&conversation->pending);
    free(conversation);
}
