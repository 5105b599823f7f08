#include "runner/model/exchange.h"

#include "base/text.h"
#include "runner/model/sign_in.h"
#include "runner/model/stream.h"
#include "runner/net/sigv4.h"

#include <errno.h>

#define REPLY_MAX (128 * MIB)
/* Long, because a reasoning model, or a local one that reads its prompt, is silent for minutes. */
#define IDLE_MAX_MS (10 * MINUTE_MS)
/* If a service reports an overload before it has generated this much, assume that it bills
 * nothing. */
#define UNBILLED_REPLY_MAX KIB

/* Applies a JSON merge patch, in which a null removes its key. */
static void merge_patch(json_t *target, json_t *patch)
{
    const char *key;
    json_t *value;
    json_object_foreach (patch, key, value) {
        json_t *present = json_object_get(target, key);
        if (json_is_null(value))
            json_object_del(target, key);
        else if (json_is_object(present) && json_is_object(value))
            merge_patch(present, value);
        else
            json_object_set_new(target, key, json_deep_copy(value));
    }
}

static void finish_request(struct exchange *exchange, int64_t output_limit)
{
    cleanup_json json_t *options = json_object();
    exchange->history->protocol->add_options(options, exchange->cache_key);
    if (!exchange->dialect.no_effort)
        exchange->history->protocol->add_effort(options, &exchange->model->facts);
    merge_patch(options, exchange->model->params);
    json_set_integer(options, exchange->dialect.limit_param, output_limit);
    history_finish_request(exchange->history, options, &exchange->dialect);
}

static int reserve(struct exchange *exchange, struct reservation *out, struct error *err)
{
    const struct model *model = exchange->model;
    const struct history *history = exchange->history;
    int64_t wanted = exchange->dialect.max_output;
    int64_t useful = USEFUL_OUTPUT_MIN + usage_at(model->params, "thinking.budget_tokens", 0);
    int64_t least = SMALLER(useful, wanted);
    /* Several servers want room for the whole output limit. */
    int64_t room = model->facts.context - history_tokens(history, 0);
    if (room < least || history->body.overflowed) {
        exchange->failure = FAILURE_OVERFLOW;
        return error_set(err, 0, "about %lld tokens leave no room in a context of %lld",
                         (long long)history_tokens(history, 0), (long long)model->facts.context);
    }
    *out = (struct reservation){history_tokens_upper_bound(history), SMALLER(wanted, room), least};
    return budget_reserve(exchange->budget, &model->facts, out, err);
}

static int on_body(void *stream, const char *bytes, size_t length, struct error *err)
{
    (void)err;
    return stream_feed(stream, bytes, length) ? 0 : 1;
}

/* Leaves `*out` NULL for a model that needs no sign-in. */
static int get_token(char **out, struct exchange *exchange, struct error *err)
{
    enum federation federation = exchange->model->access.federation;
    if (federation == FEDERATION_NONE || sign_in_token(out, federation, exchange->client,
                                                       budget_deadline(exchange->budget), err) == 0)
        return 0;
    if (err->kind == ERROR_USAGE || err->kind == ERROR_FORBIDDEN)
        exchange->failure = FAILURE_ACCOUNT;
    return -1;
}

/* Tokens expire and signatures hold the time, so these headers are made for each request. */
static int authenticate(struct http_request *request, const struct access *access,
                        const char *token, struct error *err)
{
    if (token)
        *list_add(&request->headers) = xasprintf("Authorization: Bearer %s", token);
    if (!access->aws_key_id)
        return 0;
    struct aws_signer signer = {access->aws_key_id, access->aws_secret, access->aws_session_token,
                                access->route.aws_region, access->route.aws_service};
    return sigv4_sign(request, &signer, time(NULL), err);
}

static int transfer(struct exchange *exchange, const char *token, struct http_response *response,
                    struct error *err)
{
    const struct access *access = &exchange->model->access;
    struct reply_stream stream = stream_begin(exchange->history->protocol, &exchange->completion);
    struct http_request request = {
        .method = "POST",
        .url = access->route.url,
        .body = exchange->history->body.data,
        .body_length = exchange->history->body.length,
        .response_max = REPLY_MAX,
        .deadline = budget_deadline(exchange->budget),
        .idle_ms = exchange->idle_ms ? exchange->idle_ms : IDLE_MAX_MS,
        .on_body = on_body,
        .context = &stream,
    };
    strings_add_all(&request.headers, &access->headers);
    int result = authenticate(&request, access, token, err);
    if (result == 0)
        result = http_send(exchange->client, &request, response, err);
    strings_free(&request.headers);
    stream_end(&stream);
    return result;
}

/* The tokens to charge: those that the service reported, or an estimate if it may have done the
 * work without reporting it. */
static struct token_count tokens_to_charge(const struct exchange *exchange, bool was_served,
                                           const struct reservation *reservation)
{
    const struct completion *completion = &exchange->completion;
    struct token_count used = completion->usage;
    if (!was_served ||
        (exchange->failure == FAILURE_BUSY && completion->generated_bytes < UNBILLED_REPLY_MAX))
        return (struct token_count){0};
    if (used.input == 0 || !completion->complete) {
        int64_t seen = tokens_in(completion->generated_bytes);
        seen = SMALLER(seen, reservation->output_tokens);
        used.output = LARGER(used.output, seen);
    }
    if (used.input == 0)
        used.input = history_tokens(exchange->history, 0);
    used.cache_read = SMALLER(used.cache_read, used.input);
    used.cache_write = SMALLER(used.cache_write, used.input - used.cache_read);
    return used;
}

static void read_failure(struct exchange *exchange, long status, const json_t *body,
                         const char *raw, struct error *err)
{
    exchange->failure = failure_read(status, body, raw, &exchange->model->access.custom, err);
    exchange->retry_after_ms = failure_wait_ms(err->message);
}

static int read_error_response(struct exchange *exchange, const struct http_response *response,
                               struct error *err)
{
    const char *text = buf_text(&response->body);
    cleanup_json json_t *body = NULL;
    if (json_parse(&body, text, response->body.length, err) < 0)
        body = NULL;
    read_failure(exchange, response->status, body, text, err);
    if (http_retry_after_ms(response) >= 0)
        exchange->retry_after_ms = http_retry_after_ms(response);
    const char *advice = http_header(response, "x-should-retry");
    bool is_transient = exchange->failure == FAILURE_TRANSIENT || exchange->failure == FAILURE_BUSY;
    if (is_transient && text_equal(advice, "false"))
        exchange->failure = FAILURE_REQUEST;
    else if (exchange->failure == FAILURE_REQUEST && text_equal(advice, "true"))
        exchange->failure = FAILURE_TRANSIENT;
    return -1;
}

static int check_completion(struct exchange *exchange, struct error *err)
{
    const struct completion *completion = &exchange->completion;
    if (completion->error) {
        read_failure(exchange, 200, completion->error, "", err);
        return -1;
    }
    if (completion->malformed)
        return error_set(err, 0, "the reply held %s", completion->malformed);
    if (!completion->complete)
        return error_set(err, 0, "the reply ended early, or was not of this protocol");
    int64_t read = completion->usage.input;
    if (completion->from_ollama && read > 0 &&
        read < history_tokens_lower_bound(exchange->history)) {
        exchange->failure = FAILURE_REQUEST;
        return error_set(err, 0,
                         "Ollama read only %lld tokens of the prompt and dropped the rest; raise "
                         "OLLAMA_CONTEXT_LENGTH on the server, and set the model's `context` to it",
                         (long long)read);
    }
    return 0;
}

/* Whether we stopped waiting for a request, on which the service may still have worked. */
static bool was_abandoned(bool transfer_failed, const struct error *err)
{
    return transfer_failed && (err->code == ETIMEDOUT || err->code == ECANCELED);
}

/* Sets `exchange->failure` unless the reply is usable. If the transfer failed, `err` says how. */
static int check_reply(struct exchange *exchange, const struct http_response *response,
                       bool transfer_failed, struct error *err)
{
    if (was_abandoned(transfer_failed, err) &&
        (err->code == ECANCELED || budget_check_time(exchange->budget, err) < 0))
        return -1;
    /* If the connection breaks after a complete reply, only the usage figures can be missing. */
    if (transfer_failed && !exchange->completion.complete) {
        if (err->kind == ERROR_USAGE || err->code == EFBIG)
            exchange->failure = err->kind == ERROR_USAGE ? FAILURE_ACCOUNT : FAILURE_REQUEST;
        return -1;
    }
    if (response->status / 100 != 2)
        return read_error_response(exchange, response, err);
    return check_completion(exchange, err);
}

int exchange_run(struct exchange *exchange, struct error *err)
{
    exchange->dialect = model_dialect(exchange->model);
    exchange->dialect.max_output = SMALLER(exchange->dialect.max_output, exchange->max_output);
    exchange->failure = FAILURE_TRANSIENT;
    exchange->retry_after_ms = -1;
    struct reservation reservation = {0};
    if (reserve(exchange, &reservation, err) < 0)
        return -1;
    /* After the reservation, because a token could expire during the wait for one. */
    cleanup_free char *token = NULL;
    if (get_token(&token, exchange, err) < 0) {
        budget_release(exchange->budget, &exchange->model->facts, &reservation);
        return -1;
    }
    finish_request(exchange, reservation.output_tokens);

    cleanup_http_response struct http_response response = {0};
    bool transfer_failed = transfer(exchange, token, &response, err) < 0;
    bool abandoned = was_abandoned(transfer_failed, err);
    bool was_served = response.status / 100 == 2 || (response.status == 0 && abandoned);
    int result = check_reply(exchange, &response, transfer_failed, err);
    struct token_count used = tokens_to_charge(exchange, was_served, &reservation);
    budget_charge(exchange->budget, &exchange->model->facts, &reservation, &used);

    if (token && response.status == 401) {
        exchange->failure = FAILURE_TOKEN;
        error_prepend(err, "the token from signing in was rejected");
        if (sign_in_discard(exchange->model->access.federation, token, err) < 0)
            return -1;
    }
    return result;
}
