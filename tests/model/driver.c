/* Holds conversations with models and prints how they ended, so that tests need no VM.
 *
 * usage: model_driver MINUTES MODEL...
 *
 * Each MODEL gets a conversation on a thread of its own. Every call is answered and followed by a
 * user message, until a reply has no calls. A call with the argument `until` lasts until that file
 * exists. DRIVER_SETTINGS may hold settings, and DRIVER_CACHE_MS the lifetime of a cached prompt.
 */
#include "base/log.h"
#include "base/task.h"
#include "base/text.h"
#include "runner/model/endpoint.h"
#include "runner/net/http.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MODELS_MAX = 16, TURNS_MAX = 50, CALL_POLL_MS = 200 };

struct speaker {
    struct model *model;
    struct budget *budget;
    struct task *task;
    json_t *outcome;
};

static void perform(const struct tool_call *call)
{
    const char *path = json_text_at(call->arguments, "until");
    struct error err;
    for (bool has_ended = !path; !has_ended;) {
        has_ended = access(path, F_OK) == 0;
        /* Also after that, so that a request which should not follow has time to. */
        has_ended |= sleep_ms(CALL_POLL_MS, &err) < 0;
    }
}

static void converse(void *argument)
{
    static const char *const endings[] = {
        [TURN_ANSWERED] = "answered",         [TURN_CUT] = "cut",
        [TURN_REFUSED] = "refused",           [TURN_STOPPED] = "stopped",
        [TURN_CONTEXT_FULL] = "context_full", [TURN_OVER_BUDGET] = "over_budget"};
    struct speaker *speaker = argument;
    cleanup_json json_t *tools = json_pack("[{ss ss s{ss}}]", "name", "look", "description",
                                           "Looks.", "parameters", "type", "object");
    CLEANUP(conversation_free_at)
    struct conversation *conversation =
        conversation_new(speaker->model, speaker->budget, "Be brief.", tools);
    conversation_say(conversation, "Grüß dich.");
    for (int i = 0; i < TURNS_MAX && !speaker->outcome; i++) {
        cleanup_turn struct turn turn = {0};
        struct error err;
        bool failed = conversation_next(conversation, &turn, &err) < 0;
        if (failed || turn.calls.count == 0)
            speaker->outcome =
                json_pack("{ss so}", "ending", failed ? "failed" : endings[turn.ending], "text",
                          json_text(failed ? err.message : turn.text));
        list_each (call, &turn.calls) {
            perform(call);
            conversation_answer(conversation, call, "Nothing.", false);
        }
        conversation_say(conversation, "Go on.");
    }
}

static int run(struct speaker *speakers, char **names, size_t count, struct budget *budget,
               struct error *err)
{
    const char *text = text_or(text_from_environment("DRIVER_SETTINGS"), "");
    const char *lifetime = text_from_environment("DRIVER_CACHE_MS");
    cleanup_settings struct settings settings;
    settings_init(&settings);
    if (settings_apply(&settings, "DRIVER_SETTINGS", text, strlen(text), SETTINGS_OPERATOR, err) <
        0)
        return -1;
    for (size_t i = 0; i < count; i++) {
        speakers[i].budget = budget;
        if (model_open(&speakers[i].model, names[i], &settings, err) < 0)
            return -1;
        if (lifetime)
            speakers[i].model->cache_lifetime_ms = strtol(lifetime, NULL, 10);
    }
    for (size_t i = 0; i < count; i++)
        if (task_start(&speakers[i].task, converse, &speakers[i], err) < 0)
            return -1;
    return 0;
}

int main(int argc, char **argv)
{
    if (argc < 3 || argc - 2 > MODELS_MAX)
        return 2;
    json_setup();
    model_hide_keys();
    struct error err;
    struct speaker speakers[MODELS_MAX] = {0};
    struct budget_setting caps = {.usd = 100, .tokens = 10000000, .minutes = strtod(argv[1], NULL)};
    CLEANUP(budget_free_at) struct budget *budget = budget_new(&caps, 1, clock_ms());
    bool failed = cancel_on_signals(&err) < 0 || http_setup(&err) < 0 ||
                  run(speakers, argv + 2, (size_t)argc - 2, budget, &err) < 0;
    if (failed)
        log_error("%s", err.message);

    json_t *outcomes = json_array();
    for (size_t i = 0; i < MODELS_MAX; i++) {
        if (speakers[i].task)
            task_join(speakers[i].task);
        json_array_append_new(outcomes, speakers[i].outcome);
        model_close(speakers[i].model);
    }
    struct usage usage = {0};
    budget_receipt(budget, &usage);
    cleanup_json json_t *result = json_hide_secrets(
        json_pack("{so so}", "outcomes", outcomes, "usage", record_to_json(&usage_type, &usage)));
    record_free(&usage_type, &usage);
    cleanup_free char *text = json_print(result, 0);
    puts(text);
    return failed ? 2 : 0;
}
