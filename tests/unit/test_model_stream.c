/* Replies that the stand-in servers do not produce. In the samples, ' stands for ". */
#include "base/log.h"
#include "base/text.h"
#include "runner/model/failure.h"
#include "runner/model/stream.h"
#include "tests/unit/unit.h"

#define DATA(json) "data: " json "\n\n"
#define DELTA(json) DATA("{'choices':[{'delta':" json "}]}")
#define BLOCK(index, json)                                                                         \
    DATA("{'type':'content_block_start','index':" #index ",'content_block':" json "}")
#define STOP(reason)                                                                               \
    DATA("{'type':'message_delta','delta':{'stop_reason':'" reason "'}}")                          \
    DATA("{'type':'message_stop'}")
#define ITEM(json) DATA("{'type':'response.output_item.done','item':" json "}")

static char *swap_quotes(const char *text, char from, char to)
{
    char *copy = xstrdup(text);
    for (char *at = copy; (at = strchr(at, from));)
        *at = to;
    return copy;
}

/* What the reply came to, and then the items that would be sent back. */
static char *outcome(const struct protocol *protocol, const char *sample, size_t piece)
{
    cleanup_free char *bytes = swap_quotes(sample, '\'', '"');
    cleanup_completion struct completion completion = {0};
    struct reply_stream stream = stream_begin(protocol, &completion);
    size_t length = strlen(bytes);
    for (size_t at = 0;
         at < length && stream_feed(&stream, bytes + at, SMALLER(piece, length - at));)
        at += piece;
    stream_end(&stream);
    if (completion.error || completion.malformed || !completion.complete)
        return xstrdup(completion.error ? "error" : text_or(completion.malformed, "incomplete"));

    cleanup_json json_t *items = json_array();
    protocol->finish_reply(&completion, items);
    cleanup_buf struct buf out = {.max = MIB};
    buf_printf(&out, "ending %d%s, %lld+%lld, <%s>", completion.turn.ending,
               completion.paused ? " paused" : "", (long long)completion.usage.input,
               (long long)completion.usage.output, text_or(completion.turn.text, ""));
    list_each (call, &completion.turn.calls) {
        cleanup_free char *arguments = call->arguments ? json_print(call->arguments, 0) : NULL;
        buf_printf(&out, " %s(%s)", call->name, text_or(arguments, call->problem));
    }
    cleanup_free char *history = json_print(items, JSON_SORT_KEYS);
    buf_printf(&out, " %s", history);
    return swap_quotes(out.data, '"', '\'');
}

/* However the network splits it. */
static void check(const struct protocol *protocol, const char *sample, const char *expected)
{
    static const size_t pieces[] = {1, 2, 7, MIB};
    for (size_t i = 0; i < COUNT_OF(pieces); i++) {
        cleanup_free char *actual = outcome(protocol, sample, pieces[i]);
        assert_contains(actual, expected);
    }
}

static void events_are_framed_in_every_legal_way(void **state)
{
    (void)state;
    static const char *const samples[] = {
        "data:{'choices':[{'delta':{'content':'é'}}]}\r\n\r\ndata:[DONE]\r\n\r\n",
        "\xef\xbb\xbf"
        "data: {'choices':\rdata: [{'delta':{'content':'é'}}]}\r\rdata: [DONE]",
        "\n: hello\n\nid: 1\nevent: x\ndata:\n\n" DELTA("{'content':'é'}")
            DATA("[DONE]") "data: junk\n\n",
        "data: {'choices':[{'delta':{'content':'é'},'finish_reason':'stop'}],'error':null}",
        "\n {'choices':[{'message':{'content':[{'type':'text','text':'é'}]}}]}",
    };
    for (size_t i = 0; i < COUNT_OF(samples); i++)
        check(&chat_protocol, samples[i], "<é> [{'content':'é','role':'assistant'}]");
}

static void a_200_is_not_success(void **state)
{
    (void)state;
    const struct protocol *const protocols[] = {&chat_protocol, &messages_protocol,
                                                &responses_protocol};
    for (size_t i = 0; i < COUNT_OF(protocols); i++) {
        check(protocols[i], "", "incomplete");
        check(protocols[i], "{}", "incomplete");
        check(protocols[i], "<html>Sign in</html>", "incomplete");
        check(protocols[i], DATA("[DONE]"), "incomplete");
        check(protocols[i], DATA("{'a"), "not JSON");
        check(protocols[i], "{'error':{'code':502}}", "error");
        check(protocols[i], "[{'error':{'code':400}}]", "error");
    }
    check(&chat_protocol, DELTA("{'content':'a'}"), "incomplete");
    check(&chat_protocol, DATA("{'choices':[{'delta':{},'finish_reason':'error'}]}"), "error");
    check(&chat_protocol, DATA("{'choices':[{'finish_reason':'MALFORMED_FUNCTION_CALL'}]}"),
          "could not parse");
    check(&responses_protocol, DATA("{'type':'response.failed','response':{}}"), "error");
    check(&messages_protocol, STOP("schema_enforcement_failed"), "missed its schema");
    check(&messages_protocol, DATA("{'type':'content_block_delta','index':4}"), "never started");
}

static void messages_go_back_as_the_service_takes_them(void **state)
{
    (void)state;
    check(&messages_protocol,
          BLOCK(0, "{'type':'redacted_thinking','data':'x'}") BLOCK(1, "{'type':'text','text':' '}")
              DATA("{'type':'novelty'}")
                  BLOCK(2, "{'type':'tool_use','id':'t','name':'reset','input':{},'new':1}")
                      STOP("tool_use"),
          "reset({}) [{'content':[{'data':'x','type':'redacted_thinking'},"
          "{'id':'t','input':{},'name':'reset','new':1,'type':'tool_use'}],");
    check(&messages_protocol, BLOCK(0, "{'type':'thinking','thinking':'half'}") STOP("max_tokens"),
          "ending 1, 0+0, <> []");
    check(&messages_protocol,
          BLOCK(0, "{'type':'tool_use','name':'reset','input':{}}")
              BLOCK(1, "{'type':'tool_use','name':'run','input':{}}")
                  STOP("model_context_window_exceeded"),
          "reset({}) run(The call was cut off");
    check(&messages_protocol, BLOCK(0, "{'type':'text','text':'a'}") STOP("pause_turn"), "paused");
    check(&messages_protocol,
          "{'content':[{'type':'tool_use','id':'t','name':'run','input':{'a':1}}],'usage':{'input_"
          "tokens':1,"
          "'cache_read_input_tokens':20,'cache_creation_input_tokens':300,'output_tokens':4}}",
          "321+4, <> run({'a':1})");
}

static void responses_never_refer_to_unstored_items(void **state)
{
    (void)state;
    check(&responses_protocol,
          ITEM("{'type':'reasoning','id':'rs'}")
              ITEM("{'type':'function_call','id':'fc','call_id':'c','name':'run','arguments':'[]'}")
                  ITEM("{'type':'reasoning','id':'rs','encrypted_content':'x'}")
                      DATA("{'type':'response.completed','response':{}}"),
          "again.) [{'arguments':'[]','call_id':'c','name':'run','type':'function_call'}]");
    check(&responses_protocol,
          "{'status':'incomplete','incomplete_details':{'reason':'content_filter'}}", "ending 2");
}

static void chat_calls_are_told_apart(void **state)
{
    (void)state;
    check(&chat_protocol,
          DELTA("{'tool_calls':[{'index':0,'id':'a','function':{'name':'x','arguments':'{'}},"
                "{'index':1,'id':'a','function':{'name':'y','arguments':'{'}}]}")
              DELTA("{'tool_calls':[{'index':0,'id':'','function':{'name':'x','arguments':'}'}}]}")
                  DATA("{'choices':[],'usage':{'prompt_tokens':5,'completion_tokens':1,'total_"
                       "tokens':9}}") DATA("[DONE]"),
          "5+4, <> x({}) y(The arguments were not valid JSON");
    check(&chat_protocol,
          "{'choices':[{'message':{'tool_calls':[{'function':{'name':'x'}},{'function':{}}]}}]}",
          "x({}) unnamed({})");
    check(&chat_protocol, DELTA("{'refusal':'No.'}") DATA("[DONE]"), "ending 2, 0+0, <No.>");
}

static void arguments_that_come_twice_count_once(void **state)
{
    (void)state;
#define A "{\\'a\\':1}"
    static const char *const cases[][3] = {
        {A, A, "x({'a':1})"},
        {"{}", A, "x({'a':1})"},
        {A, " {}", "x({'a':1})"},
        {"{}" A, "{\\'a\\': 1}", "x({'a':1})"},
        {"{}", "{}", "x({})"},
        {"{\\'a\\':", A "}", "x({'a':{'a':1}})"},
        {A, "{\\'a\\':2}", "not valid JSON"},
        {A, "{\\'a", "not valid JSON"},
        {"{}", "[]", "not valid JSON"},
    };
#define CALL(rest) DELTA("{'tool_calls':[{'index':0,'id':'c','function':{'name':'x'," rest "}}]}")
#define INPUT DATA("{'type':'content_block_delta','index':0,'delta':{'partial_json':'%s'}}")
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *const *row = cases[i];
        cleanup_free char *chat = xasprintf(
            CALL("'arguments':'%s'") CALL("'arguments':'%s'") DATA("[DONE]"), row[0], row[1]);
        cleanup_free char *messages = xasprintf(
            BLOCK(0, "{'type':'tool_use','name':'x','input':{}}") INPUT INPUT STOP("tool_use"),
            row[0], row[1]);
        cleanup_free char *responses =
            xasprintf(ITEM("{'type':'function_call','name':'x','arguments':'%s%s'}")
                          DATA("{'type':'response.completed','response':{}}"),
                      row[0], row[1]);
        check(&chat_protocol, chat, row[2]);
        check(&messages_protocol, messages, row[2]);
        check(&responses_protocol, responses, row[2]);
    }
    /* Local servers parse the arguments in the history. */
    check(&chat_protocol, CALL("'arguments':{}") CALL("'arguments':'" A "'") DATA("[DONE]"),
          "{'arguments':'" A "','name':'x'}");
}

static void a_flood_of_parts_is_cut_off(void **state)
{
    (void)state;
    cleanup_buf struct buf flood = {.max = MIB};
    for (int i = 0; i < COMPLETION_PARTS_MAX; i++)
        buf_add_text(&flood, BLOCK(0, "{}"));
    check(&messages_protocol, flood.data, "incomplete");
    buf_add_text(&flood, BLOCK(0, "{}"));
    check(&messages_protocol, flood.data, "too many parts");
}

static void failures_are_understood(void **state)
{
    (void)state;
    static const struct {
        long status;
        const char *body;
        enum failure_kind kind;
        const char *message;
    } cases[] = {
        {429, "{'error':{'message':'a','details':{'error_code':'enforced_spend_limit_reached'}}}",
         FAILURE_ACCOUNT, "spend limit"},
        {429, "{'error':{'message':'a','code':'insufficient_quota'}}", FAILURE_ACCOUNT, "credit"},
        {429, "{'error':{'message':'max_tokens passes the maximum a minute'}}", FAILURE_BUSY,
         "HTTP 429"},
        {429,
         "{'error':{'message':'Request too large on tokens per min','code':'rate_limit_exceeded'}}",
         FAILURE_REQUEST, "rate limit"},
        {429, "{'message':'Too many tokens per day, please wait'}", FAILURE_ACCOUNT, "quota"},
        {503, "[{'error':{'message':'The model is overloaded.'}}]", FAILURE_BUSY, "HTTP 503"},
        {503, "{'message':'Bedrock is unable to process your request.'}", FAILURE_BUSY, "HTTP 503"},
        {400, "{'message':'get_rate_limit: invalid schema'}", FAILURE_TRANSIENT, "HTTP 400"},
        {424, "{'message':'a'}", FAILURE_TRANSIENT, "HTTP 424: a"},
        {400, "{'message':'Input is too long for requested model.'}", FAILURE_OVERFLOW, "long"},
        {403, "{'message':'The security token included in the request is expired'}",
         FAILURE_ACCOUNT, "outlasts"},
        {422, "{'message':{'detail':[{'loc':['body','stream_options']}]}}", FAILURE_STREAM_OPTIONS,
         "422"},
        {500, "{'error':{'message':'tools param requires --jinja flag'}}", FAILURE_ACCOUNT,
         "start llama-server"},
        {500, "{'error':'context deadline exceeded'}", FAILURE_TRANSIENT, "deadline"},
        {400, "{'message':'requires --enable-auto-tool-choice'}", FAILURE_ACCOUNT, "vLLM"},
        {400, "{'error':{'message':'To use function tools, use /v1/responses'}}", FAILURE_ACCOUNT,
         "openai/NAME"},
        {400, "{'error':{'message':'a','code':'content_filter'}}", FAILURE_REFUSAL, "HTTP 400: a"},
        {403, "{'error':{'code':403,'message':'Your input was flagged'}}", FAILURE_REFUSAL,
         "flagged"},
        {400, "{'error':{'message':'max_tokens: 32000 > 8192, which is the maximum'}}",
         FAILURE_LIMIT_HIGH, "max_output"},
        {200, "{'type':'error','code':'context_length_exceeded','message':'a'}", FAILURE_OVERFLOW,
         ": a"},
        {200, "{'error':{'code':402,'message':'a'}}", FAILURE_ACCOUNT, "credit"},
        {200, "{'error':{'type':'invalid_request_error'}}", FAILURE_REQUEST, "broke off"},
        {413, "<html>", FAILURE_OVERFLOW, "<html>"},
        {502, "<html>", FAILURE_TRANSIENT, "HTTP 502: <html>"},
        {301, "", FAILURE_REQUEST, "base URL"},
        {401, "bad key sk-0123456789", FAILURE_ACCOUNT, "bad key *** (check the API key)"},
    };
    secret_add("sk-0123456789");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cleanup_free char *text = swap_quotes(cases[i].body, '\'', '"');
        cleanup_json json_t *body = json_loads(text, 0, NULL);
        struct error err;
        if (failure_read(cases[i].status, body, text, NULL, &err) != cases[i].kind)
            fail_msg("misjudged: %s", text);
        assert_contains(err.message, cases[i].message);
    }
}

int main(void)
{
    json_setup();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(events_are_framed_in_every_legal_way),
        cmocka_unit_test(a_200_is_not_success),
        cmocka_unit_test(messages_go_back_as_the_service_takes_them),
        cmocka_unit_test(responses_never_refer_to_unstored_items),
        cmocka_unit_test(chat_calls_are_told_apart),
        cmocka_unit_test(arguments_that_come_twice_count_once),
        cmocka_unit_test(a_flood_of_parts_is_cut_off),
        cmocka_unit_test(failures_are_understood),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
