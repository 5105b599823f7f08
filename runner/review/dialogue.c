#include "runner/review/dialogue.h"

#include "base/embed.h"
#include "base/log.h"
#include "base/task.h"
#include "base/text.h"
#include "runner/common/untrusted.h"
#include "runner/recipe/search.h"
#include "runner/review/tools/boxes.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

EMBED_TEXT(review_prompt, "prompts/review.md");
EMBED_TEXT(opinion_prompt, "prompts/opinion.md");
EMBED_TEXT(severity_prompt, "prompts/severity.md");
EMBED_TEXT(answer_prompt, "prompts/answer.md");
EMBED_TEXT(reply_prompt, "prompts/reply.md");
EMBED_TEXT(workplace_prompt, "prompts/workplace.md");
EMBED_TEXT(recipe_prompt, "prompts/recipe.md");
EMBED_TEXT(notes_prompt, "prompts/notes.md");
EMBED_TEXT(news_prompt, "prompts/news.md");
EMBED_TEXT(recall_prompt, "prompts/recall.md");

#define TOOL_OUTPUT_MAX (16 * KIB)
#define TOOL_OUTPUT_MIN KIB
#define REPLY_MAX (128 * KIB)
#define JOURNAL_MAX MIB

enum { NUDGES_MAX = 2, CALLS_A_TURN_MAX = 64, LAST_TURNS = 3 };
enum { OPINION_TURNS = 18, OPINION_TURNS_A_CLAIM = 2 };
enum { SAME_REJECTIONS_MAX = 5 };

/* What a conversation borrows from its run. The last three may be NULL. */
struct shared {
    const struct project *project;
    struct budget *budget;
    const char *fence;
    struct fallback *fallback;
    struct news *news;
    struct mcp_servers *mcp;
};

struct session {
    struct shared shared;
    struct dialogue dialogue; /* its name and briefing point to the next two */
    char *name;
    char *briefing;
    struct dialogue_outcome *outcome;
    struct model *model; /* the dialogue's own, or the fallback */
    char *takeover;      /* why the fallback has the dialogue, or NULL */
    char *system_prompt;
    json_t *tools;
    struct tool_context context;
    struct conversation *conversation;
    int64_t input_room; /* tokens */
    int64_t fresh_size; /* tokens when this conversation began */
    bool has_history;   /* the model has answered in this conversation */
    bool notes_requested;
    int nudges;
    char *rejection;           /* of the first call of this turn, if it was rejected */
    bool call_accepted;        /* in this turn */
    struct strings rejections; /* one for each turn since a call was last accepted */
    int64_t turn;              /* from 1, across its conversations */
    char *mcp_refusal;         /* why it has just dropped the MCP tools, or NULL */
    struct buf journal;        /* the model's own words and its calls, for the next conversation */
    struct transcript transcript;
    struct news_position told; /* in this conversation */
    int64_t started_ms;
};

static char *system_prompt(enum dialogue_role role)
{
    if (role == ROLE_RECIPE)
        return xstrdup(recipe_prompt);
    if (role == ROLE_ANSWER || role == ROLE_REPLY)
        return xasprintf("%s\n%s", role == ROLE_REPLY ? reply_prompt : answer_prompt,
                         workplace_prompt);
    return xasprintf("%s\n%s\n%s", role == ROLE_REVIEW ? review_prompt : opinion_prompt,
                     severity_prompt, workplace_prompt);
}

size_t dialogue_overhead(enum dialogue_role role)
{
    cleanup_free char *prompt = system_prompt(role);
    cleanup_json json_t *tools = tools_define(role);
    return strlen(prompt) + json_dumpb(tools, NULL, 0, JSON_COMPACT);
}

/* History is never edited: a conversation that outgrows the context gives way to a new one. */
static void begin_conversation(struct session *session)
{
    const struct dialogue *dialogue = &session->dialogue;
    conversation_free_at(&session->conversation);
    session->conversation = conversation_new(session->model, session->shared.budget,
                                             session->system_prompt, session->tools);
    cleanup_buf struct buf opening = {.max = strlen(dialogue->briefing) + JOURNAL_MAX};
    buf_add_text(&opening, dialogue->briefing);
    if (session->turn > 0) {
        size_t max = session->context.output_max;
        const struct buf *journal = &session->journal;
        size_t skipped = journal->length > max
                             ? utf8_prefix(journal->data, journal->length, journal->length - max)
                             : 0;
        cleanup_buf struct buf notes = {.max = JOURNAL_MAX / 2};
        buf_printf(&notes, "%s\n", buf_text(journal) + skipped);
        if (dialogue->claims)
            list_each (finding, &dialogue->claims->findings)
                buf_printf(&notes, "Already reported (%s%s): %s: %s\n",
                           evidence_names[finding->evidence],
                           finding->standing == STANDING_DROPPED ? ", dropped" : "", finding->path,
                           finding->title);
        if (dialogue->verdicts)
            list_each (id, &dialogue->verdicts->claims)
                if (json_object_get(dialogue->verdicts->given, *id))
                    buf_printf(&notes, "Already judged: %s\n", *id);
        /* The notes repeat tools' output, which must not get the authority of a user's message. */
        cleanup_free char *quoted = untrusted_quote(session->shared.fence, buf_text(&notes));
        buf_printf(&opening,
                   "\n# Your notes\n\nYou began this work in a conversation that has ended. Your "
                   "machines are as you left them. Go on from your notes and latest calls:\n\n%s",
                   quoted);
    }
    conversation_say(session->conversation, buf_text(&opening));
    session->fresh_size = conversation_tokens(session->conversation);
    session->has_history = session->notes_requested = false;
    session->told = (struct news_position){0};
}

static void transcribe(struct session *session, enum speaker speaker, const char *text)
{
    if (!text_is_blank(text))
        ledger_add_message(session->shared.project->ledger, &session->transcript, session->turn,
                           speaker, text);
}

/* Says something to the model, and adds it to the transcript. */
static void tell(struct session *session, const char *text)
{
    conversation_say(session->conversation, text);
    transcribe(session, SPEAKER_RUNNER, text);
}

/* News goes after all that was said, so that the service's cache of the history stays valid. */
static void tell_news(struct session *session)
{
    if (!session->shared.news)
        return;
    cleanup_free char *news = news_take(session->shared.news, &session->told);
    if (!*news)
        return;
    cleanup_free char *quoted = untrusted_quote(session->shared.fence, news);
    cleanup_free char *text = xasprintf("%s\n%s", news_prompt, quoted);
    tell(session, text);
}

static void continue_from_notes(struct session *session)
{
    transcribe(session, SPEAKER_RUNNER, "The context was full, so the model went on from notes.");
    log_info("%s: the context is full; going on from notes", session->dialogue.name);
    begin_conversation(session);
}

static void use_model(struct session *session, struct model *model)
{
    const struct model_facts *facts = model_facts(model);
    session->model = model;
    session->outcome->model = facts->name;
    session->input_room = facts->context - facts->max_output;
    /* In bytes, so about a tenth of the context. */
    session->context.output_max =
        SMALLER(LARGER((size_t)session->input_room / 3, TOOL_OUTPUT_MIN), TOOL_OUTPUT_MAX);
    if (session->dialogue.claims)
        session->dialogue.claims->model = facts->name;
}

static void remember(struct session *session, const char *text)
{
    cleanup_free char *excerpt = text_excerpt(text, strlen(text), session->context.output_max);
    if (session->journal.length > JOURNAL_MAX / 2)
        buf_consume(&session->journal, JOURNAL_MAX / 4);
    buf_printf(&session->journal, "%s\n", excerpt);
}

/* Returns false, as the dialogue does not go on. */
static bool end(struct session *session, enum dialogue_ending ending, const char *reason)
{
    /* The pool cancels a conversation at the deadline, which is a cap and not a failure. */
    if (!cancel_signal() && deadline_passed(budget_deadline(session->shared.budget))) {
        ending = DIALOGUE_OVER_BUDGET;
        reason = "the time ran out; raise budget.minutes";
    }
    session->outcome->ending = ending;
    session->outcome->reason = session->takeover
                                   ? xasprintf("%s; then the fallback %s: %s", session->takeover,
                                               session->outcome->model, reason)
                                   : xstrdup(reason);
    return false;
}

static void announce(const struct session *session, const struct tool_call *call)
{
    const char *subject = text_or(
        json_text_at(call->arguments, "command"),
        text_or(json_text_at(call->arguments, "pattern"), json_text_at(call->arguments, "path")));
    int64_t tokens;
    double cost;
    budget_spent(session->shared.budget, &tokens, &cost);
    cleanup_free char *dollars = isnan(cost) ? xstrdup("") : xasprintf(", $%.2f", cost);
    log_info("%s [%lldk tokens%s] %.40s%s %.100s", session->dialogue.name,
             (long long)(tokens + 500) / 1000, dollars, call->name,
             tools_side(call->arguments) == SIDE_BASE ? " on the base:" : "", text_or(subject, ""));
}

static int answer_call(struct session *session, const struct tool_call *call, bool over_limit,
                       struct error *err)
{
    CLEANUP(tool_reply_free)
    struct tool_reply reply = {.text = {.max = REPLY_MAX}, .exit = NO_VALUE};
    int64_t started_ms = clock_ms();
    announce(session, call);
    int result = 0;
    if (over_limit)
        tool_reject(&reply, "not run: a turn may have %d calls", CALLS_A_TURN_MAX);
    else if (!call->arguments)
        tool_reject(&reply, "%s", call->problem);
    else
        result = tools_perform(&session->context, session->tools, call->name, call->arguments,
                               &reply, err);
    if (result < 0)
        tool_reject(&reply, "%s", err->message);
    if (!reply.is_error || !text_starts_with(buf_text(&reply.text), "Error: "))
        session->call_accepted = true;
    else if (!session->rejection)
        session->rejection = xasprintf("`%.40s`: %.300s", call->name, buf_text(&reply.text));
    session->context.claim_rejected |= reply.is_error && strcmp(call->name, "report_finding") == 0;
    struct ledger_call details = {.changed = &reply.changed, .turn = session->turn};
    budget_spent(session->shared.budget, &details.tokens, &(double){0});
    ledger_add_call(session->shared.project->ledger,
                    &(struct ledger_event){session->dialogue.name, call->name, call->arguments,
                                           reply.exit, buf_text(&reply.text), started_ms,
                                           &reply.network, reply.missing},
                    &details);
    session->transcript.calls++;
    cleanup_free char *quoted = mcp_servers_have(session->context.mcp, call->name)
                                    ? untrusted_quote(session->shared.fence, buf_text(&reply.text))
                                    : NULL;
    conversation_answer(session->conversation, call, text_or(quoted, buf_text(&reply.text)),
                        reply.is_error);
    cleanup_free char *arguments = json_print(call->arguments, 0);
    cleanup_free char *entry = xasprintf("Called %.40s %.150s, which gave: %.150s", call->name,
                                         arguments, buf_text(&reply.text));
    remember(session, entry);
    return result;
}

/* The closing call goes last, wherever it stood, so that no finding beside it is lost. */
static int answer_calls(struct session *session, const struct turn *turn, struct error *err)
{
    tools_begin_turn(&session->context);
    list_each (call, &turn->calls)
        if (call->arguments && call - turn->calls.items < CALLS_A_TURN_MAX)
            tools_announce(&session->context, session->tools, call->name, call->arguments);
    for (int closing = 0; closing <= 1; closing++)
        list_each (call, &turn->calls)
            if ((strcmp(call->name, tools_closing_name(session->dialogue.role)) == 0) == closing &&
                answer_call(session, call, call - turn->calls.items >= CALLS_A_TURN_MAX, err) < 0)
                return -1;
    return 0;
}

/* A model or a server that cannot make a valid call would otherwise use up every turn. After a turn
 * with calls, this returns a new string with the reason to give up, or NULL. */
static char *note_rejections(struct session *session)
{
    cleanup_free char *rejection = TAKE(session->rejection);
    if (session->call_accepted) {
        session->call_accepted = false;
        strings_free(&session->rejections);
        return NULL;
    }
    strings_add(&session->rejections, rejection);
    int count = 0;
    list_each (earlier, &session->rejections)
        count += strcmp(*earlier, rejection) == 0;
    return count < SAME_REJECTIONS_MAX
               ? NULL
               : xasprintf("its call was rejected %d times in the same way (%s)", count, rejection);
}

static bool nudge(struct session *session, const struct turn *turn)
{
    const char *closing = tools_closing_name(session->dialogue.role);
    bool cut = turn->ending == TURN_CUT;
    if (session->nudges++ == NUDGES_MAX) {
        cleanup_free char *reason =
            cut ? xstrdup(
                      "its answers kept passing the output limit; raise max_output under `models`")
                : xasprintf("it stopped without calling `%s`", closing);
        return end(session, DIALOGUE_FAILED, reason);
    }
    cleanup_free char *text =
        xasprintf("%sOnly tool calls count. Go on with the tools, and call `%s` when you are done.",
                  cut ? "Your answer was cut off by the output limit. " : "", closing);
    tell(session, text);
    return true;
}

/* One model cannot read another's reasoning, so the fallback starts from the notes, with the same
 * machines and the findings so far. Returns whether it took over. */
static bool hand_over(struct session *session, const char *reason)
{
    if (cancelled() || deadline_passed(budget_deadline(session->shared.budget)))
        return false;
    struct model *fallback = fallback_take_over(session->shared.fallback, session->model, reason);
    if (!fallback)
        return false;
    cleanup_free char *news = xasprintf("%s; %s takes over", reason, model_facts(fallback)->name);
    log_warning("%s: %s", session->dialogue.name, news);
    cleanup_free char *remark = xasprintf("%s: %s.", session->outcome->model, news);
    transcribe(session, SPEAKER_RUNNER, remark);
    session->takeover = xstrdup(reason);
    if (session->mcp_refusal) { /* dropping the servers' tools did not help */
        replace_text(&session->mcp_refusal, NULL);
        session->context.mcp = session->shared.mcp;
        mcp_servers_offer(session->context.mcp, session->tools);
    }
    session->nudges = 0;
    strings_free(&session->rejections);
    use_model(session, fallback);
    begin_conversation(session);
    return true;
}

static bool handle_answer(struct session *session, const struct turn *turn)
{
    struct error err;
    session->has_history = true;
    transcribe(session, SPEAKER_MODEL, turn->text);
    if (answer_calls(session, turn, &err) < 0)
        return end(session, DIALOGUE_FAILED, err.message);
    if (session->context.result) {
        session->outcome->result = TAKE(session->context.result);
        session->outcome->ending = DIALOGUE_FINISHED;
        return false;
    }
    if (!text_is_blank(turn->text))
        remember(session, turn->text);
    cleanup_free char *stuck = turn->calls.count ? note_rejections(session) : NULL;
    if (stuck)
        return hand_over(session, stuck) || end(session, DIALOGUE_FAILED, stuck);
    if (session->notes_requested) {
        continue_from_notes(session);
        return true;
    }
    if (turn->calls.count == 0)
        return nudge(session, turn);
    session->nudges = 0;
    int64_t grown = conversation_tokens(session->conversation) - session->fresh_size;
    session->notes_requested = grown > (session->input_room - session->fresh_size) * 3 / 4;
    if (session->notes_requested)
        tell(session, notes_prompt);
    return true;
}

/* Services differ in the schemas that they take, so a failed first request is repeated without the
 * servers' tools. Returns whether there were any. */
static bool drop_mcp_tools(struct session *session, const char *reason)
{
    cleanup_json json_t *own = tools_define(session->dialogue.role);
    if (session->turn > 0 || cancelled() || json_array_size(own) == json_array_size(session->tools))
        return false;
    session->mcp_refusal = xstrdup(reason);
    session->context.mcp = NULL;
    json_array_clear(session->tools);
    json_array_extend(session->tools, own);
    begin_conversation(session);
    return true;
}

static int ask(struct session *session, struct turn *turn, struct error *err)
{
    tell_news(session);
    return conversation_next(session->conversation, turn, err);
}

static int next_turn(struct session *session, struct turn *turn, struct error *err)
{
    if (ask(session, turn, err) < 0 &&
        (!drop_mcp_tools(session, err->message) || ask(session, turn, err) < 0))
        return -1;
    cleanup_free char *refusal = TAKE(session->mcp_refusal);
    if (refusal)
        mcp_servers_note_refusal(session->shared.mcp, model_facts(session->model)->name, refusal);
    return 0;
}

static char *describe_refusal(const struct turn *turn)
{
    return xasprintf("it refused: %.500s", turn->text);
}

static int next_turn_of_either_model(struct session *session, struct turn *turn, struct error *err)
{
    int result = next_turn(session, turn, err);
    if (result == 0 && turn->ending != TURN_REFUSED)
        return 0;
    cleanup_free char *reason = result < 0 ? xstrdup(err->message) : describe_refusal(turn);
    if (!hand_over(session, reason))
        return result;
    turn_free(turn);
    return next_turn(session, turn, err);
}

/* Returns whether the dialogue goes on. */
static bool take_turn(struct session *session)
{
    cleanup_turn struct turn turn = {0};
    struct error err;
    if (next_turn_of_either_model(session, &turn, &err) < 0)
        return end(session, DIALOGUE_FAILED, err.message);
    session->turn++;
    cleanup_free char *reason = NULL;
    switch (turn.ending) {
    case TURN_ANSWERED:
    case TURN_CUT:
        return handle_answer(session, &turn);
    case TURN_OVER_BUDGET:
        return end(session, DIALOGUE_OVER_BUDGET, turn.text);
    case TURN_REFUSED:
        reason = describe_refusal(&turn);
        break;
    case TURN_STOPPED:
        reason = xasprintf("the service stopped it: %.500s", turn.text);
        break;
    case TURN_CONTEXT_FULL:
        if (session->has_history) {
            continue_from_notes(session);
            return true;
        }
        reason = xasprintf("the briefing does not fit its context (%.300s); state the real "
                           "`context` under `models`",
                           turn.text);
        break;
    }
    return end(session, DIALOGUE_FAILED, reason);
}

static int64_t turns_left(const struct session *session)
{
    int64_t turns = session->shared.project->settings.review.max_turns;
    const struct verdicts *verdicts = session->dialogue.verdicts;
    if (verdicts)
        turns =
            SMALLER(turns, OPINION_TURNS + OPINION_TURNS_A_CLAIM * (int64_t)verdicts->claims.count);
    return turns - session->turn;
}

static void converse(struct session *session)
{
    for (;;) {
        session->context.is_last_turn = turns_left(session) == 1;
        if (!take_turn(session))
            return;
        if (turns_left(session) <= 0) {
            end(session, DIALOGUE_OVER_BUDGET, "it used all of its turns; raise review.max_turns");
            return;
        }
        if (turns_left(session) == LAST_TURNS)
            tell(session, "You have three turns left. Conclude now.");
    }
}

static bool may_be_recalled(const struct session *session)
{
    return session->dialogue.role == ROLE_REVIEW && session->outcome->ending == DIALOGUE_FINISHED &&
           turns_left(session) > 0;
}

static bool must_look(const struct session *session)
{
    return may_be_recalled(session) && news_needs_a_look(session->shared.news, &session->told);
}

static void look_at_news(struct session *session)
{
    while (must_look(session)) {
        json_decref(TAKE(session->outcome->result));
        session->outcome->ending = DIALOGUE_FAILED;
        tell(session, recall_prompt);
        converse(session);
    }
}

static void record_transcript(struct session *session)
{
    struct transcript *transcript = &session->transcript;
    transcript->name = xstrdup(session->dialogue.name);
    transcript->model = xstrdup(session->outcome->model);
    transcript->ending = session->outcome->ending;
    transcript->reason = xstrdup(session->outcome->reason);
    transcript->turns = session->turn;
    ledger_add_transcript(session->shared.project->ledger, transcript, session->started_ms);
}

static void session_close(struct session *session)
{
    record_transcript(session);
    tools_end(&session->context);
    conversation_free(session->conversation);
    json_decref(session->tools);
    free(session->name);
    free(session->briefing);
    free(session->system_prompt);
    free(session->mcp_refusal);
    free(session->takeover);
    free(session->rejection);
    strings_free(&session->rejections);
    buf_free(&session->journal);
    free(session);
}

static struct session *session_open(struct shared shared, struct tool_context context,
                                    const struct dialogue *dialogue, struct dialogue_outcome *out)
{
    struct session *session = xmalloc(sizeof *session);
    *session = (struct session){
        .dialogue = *dialogue,
        .shared = shared,
        .outcome = out,
        .system_prompt = system_prompt(dialogue->role),
        .tools = tools_define(dialogue->role),
        .context = context,
        .journal = {.max = JOURNAL_MAX},
        .started_ms = clock_ms(),
    };
    session->dialogue.name = session->name = xstrdup(dialogue->name);
    session->dialogue.briefing = session->briefing = xstrdup(dialogue->briefing);
    *out = (struct dialogue_outcome){0};
    use_model(session, dialogue->model);
    mcp_servers_offer(session->context.mcp, session->tools);
    begin_conversation(session);
    return session;
}

void dialogue_run_recipe(struct recipe_search *search, struct budget *budget,
                         const struct dialogue *dialogue, struct dialogue_outcome *out)
{
    struct tool_context context = {
        .prover = &search->prover, .preparation = search->preparation, .recipe_search = search};
    /* Its briefing has no tags to forge, and `fence` only marks its own notes. */
    struct session *session = session_open(
        (struct shared){search->project, budget, .fence = "own-notes"}, context, dialogue, out);
    converse(session);
    session_close(session);
}

void dialogue_run(const struct review *review, const struct dialogue *dialogue,
                  struct dialogue_outcome *out)
{
    struct shared shared = {&review->project,        review->models.budget, review->fence,
                            review->models.fallback, review->news,          review->context.mcp};
    struct tool_context context = {.prover = &review->prover,
                                   .preparation = review->preparation,
                                   .claims = dialogue->claims,
                                   .verdicts = dialogue->verdicts,
                                   .mcp = review->context.mcp};
    struct session *session = session_open(shared, context, dialogue, out);
    converse(session);
    look_at_news(session);
    /* The last result may have come since that look, and the checks ended with it. */
    if (may_be_recalled(session) && (review->checks_are_running || must_look(session))) {
        tool_boxes_stop(&session->context);
        out->set_aside = session;
    } else {
        session_close(session);
    }
}

bool dialogue_needs_recall(const struct dialogue_outcome *outcome)
{
    return outcome->set_aside && must_look(outcome->set_aside);
}

void dialogue_recall(struct dialogue_outcome *outcome)
{
    if (!outcome->set_aside)
        return;
    look_at_news(outcome->set_aside);
    session_close(TAKE(outcome->set_aside));
}

void dialogue_outcome_free(struct dialogue_outcome *outcome)
{
    if (outcome->set_aside)
        session_close(outcome->set_aside);
    json_decref(outcome->result);
    free(outcome->reason);
    *outcome = (struct dialogue_outcome){0};
}
