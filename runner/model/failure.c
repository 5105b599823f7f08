#include "runner/model/failure.h"

#include "base/deadline.h"
#include "base/log.h"
#include "base/text.h"
#include "runner/model/headers.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define WAIT_MAX_MS (MINUTE_MS * 60 * 24)

enum { MESSAGE_MAX = 600 };

struct known_error {
    const char *words; /* in the error's message, type or code */
    const char *also;  /* or NULL */
    enum failure_kind kind;
    const char *remedy; /* or NULL */
};

/* The first entry that matches is used. */
static const struct known_error known_errors[] = {
    {"enforced_spend_limit_reached", NULL, FAILURE_ACCOUNT, "raise the account's spend limit"},
    {"insufficient_quota", NULL, FAILURE_ACCOUNT, "add credit to the account"},
    {"policy_violation", "misalignment", FAILURE_VIOLATION, NULL},
    /* These come as rate limits, but no wait within a review ends them. */
    {"Request too large", "per min", FAILURE_REQUEST,
     "raise the account's rate limit, or lower models.NAME.context"},
    {"Too many tokens per day", NULL, FAILURE_ACCOUNT, "raise the account's daily quota"},
    {"free-models-per-day", NULL, FAILURE_ACCOUNT, "add credit to the account"},
    {"rate_limit", NULL, FAILURE_BUSY, NULL},
    {"overloaded", NULL, FAILURE_BUSY, NULL},
    {"too_many_requests", NULL, FAILURE_BUSY, NULL},
    {"throttlingException", NULL, FAILURE_BUSY, NULL},
    {"Bedrock is unable to process", NULL, FAILURE_BUSY, NULL},
    {"security token", "expired", FAILURE_ACCOUNT,
     "give the AWS role a session that outlasts budget.minutes"},
    {"security token", "invalid", FAILURE_ACCOUNT, "check AWS_ACCESS_KEY_ID and AWS_SESSION_TOKEN"},
    {"signature we calculated", NULL, FAILURE_ACCOUNT, "check AWS_SECRET_ACCESS_KEY"},
    {"anthropic-workspace-id", NULL, FAILURE_ACCOUNT,
     "set `anthropic-workspace-id: ID` in ANTHROPIC_CUSTOM_HEADERS, and only with an API key"},
    {"--jinja", NULL, FAILURE_ACCOUNT, "start llama-server with --jinja"},
    {"--enable-auto-tool-choice", NULL, FAILURE_ACCOUNT, "start vLLM with those flags"},
    {"does not support tools", NULL, FAILURE_ACCOUNT, "choose a model that can call tools"},
    {"use /v1/responses", NULL, FAILURE_ACCOUNT, "name the model openai/NAME"},
    {"context_length_exceeded", NULL, FAILURE_OVERFLOW, NULL},
    {"exceed_context_size", NULL, FAILURE_OVERFLOW, NULL},
    {"prompt is too long", NULL, FAILURE_OVERFLOW, NULL},
    {"input is too long", NULL, FAILURE_OVERFLOW, NULL},
    {"maximum context length", NULL, FAILURE_OVERFLOW, NULL},
    {"maximum model length", NULL, FAILURE_OVERFLOW, NULL},
    {"context", "exceed", FAILURE_OVERFLOW, NULL},
    {"input token count", "exceeds", FAILURE_OVERFLOW, NULL},
    {"content_filter", NULL, FAILURE_REFUSAL, NULL},
    {"content_policy", NULL, FAILURE_REFUSAL, NULL},
    {"cyber_policy", NULL, FAILURE_REFUSAL, NULL},
    {"was flagged", NULL, FAILURE_REFUSAL, NULL},
    {"max_completion_tokens", "instead", FAILURE_LIMIT_NAME, NULL},
    {"max_", "too large", FAILURE_LIMIT_HIGH, "lower models.NAME.max_output"},
    {"max_", "maximum", FAILURE_LIMIT_HIGH, "lower models.NAME.max_output"},
    {"max_", "less than or equal", FAILURE_LIMIT_HIGH, "lower models.NAME.max_output"},
    {"stream_options", NULL, FAILURE_STREAM_OPTIONS, NULL},
    {"role 'user' after role 'tool'", NULL, FAILURE_ROLE_ORDER, NULL},
    {"roles must alternate", NULL, FAILURE_ROLE_ORDER, NULL},
    {"cache_control", NULL, FAILURE_CACHE_MARKER, NULL},
    {"encrypted", "not supported", FAILURE_ENCRYPTED_REASONING, NULL},
    {"output_config", NULL, FAILURE_EFFORT, NULL},
    {"reasoning.effort", NULL, FAILURE_EFFORT, NULL},
    {"reasoning_effort", NULL, FAILURE_EFFORT, NULL},
    {"effort", "support", FAILURE_EFFORT, NULL},
    {"adaptive", "thinking", FAILURE_EFFORT, NULL},
};

static enum failure_kind kind_of_status(long status, const char **remedy)
{
    if (status == 401)
        *remedy = "check the API key";
    else if (status == 402)
        *remedy = "add credit to the account";
    else if (status == 403)
        *remedy = "check that the key may use this model";
    else if (status == 404 || status == 405 || status / 100 == 3)
        *remedy = "check the model's name and the base URL";

    if (status == 401 || status == 402)
        return FAILURE_ACCOUNT;
    if (status == 413)
        return FAILURE_OVERFLOW;
    if (status == 429 || status == 529)
        return FAILURE_BUSY;
    /* Bedrock answers 424 when the model itself failed. */
    bool is_transient =
        status == 200 || status == 408 || status == 409 || status == 424 || status >= 500;
    return is_transient ? FAILURE_TRANSIENT : FAILURE_REQUEST;
}

static const struct known_error *find_known_error(const char *text)
{
    for (const struct known_error *it = known_errors; it < known_errors + COUNT_OF(known_errors);
         it++)
        if (strcasestr(text, it->words) && (!it->also || strcasestr(text, it->also)))
            return it;
    return NULL;
}

static bool holds_under_any_status(enum failure_kind kind)
{
    return kind == FAILURE_ACCOUNT || kind == FAILURE_REQUEST || kind == FAILURE_BUSY ||
           kind == FAILURE_VIOLATION;
}

/* The HTTP status that best describes an error that came within a 200 reply. */
static long implied_status(const json_t *error)
{
    int64_t code = json_integer_at(error, "code", 0);
    if (code >= 400 && code < 600)
        return (long)code;
    const char *type = text_or(json_text_at(error, "type"), "");
    const char *name = text_or(json_text_at(error, "code"), "");
    return text_starts_with(type, "invalid_") || text_starts_with(name, "invalid_") ? 400 : 200;
}

enum failure_kind failure_read(long status, const json_t *body, const char *raw,
                               const struct strings *custom_headers, struct error *err)
{
    const json_t *error = json_is_array(body) ? json_array_get(body, 0) : body;
    if (json_at(error, "error") && !json_is_null(json_at(error, "error")))
        error = json_at(error, "error");
    const char *message = text_or(json_string_value(error), json_text_at(error, "message"));
    /* Hidden before it is shortened, which could cut a key in two. */
    cleanup_free char *without_secrets = secret_hide(text_or(message, raw));
    cleanup_free char *hidden = headers_hide_values(custom_headers, without_secrets);
    cleanup_free char *quoted = text_excerpt(hidden, strlen(hidden), MESSAGE_MAX);
    cleanup_free char *searched_text =
        xasprintf("%s %s %s %s %s", quoted, text_or(json_text_at(error, "type"), ""),
                  text_or(json_text_at(error, "code"), ""),
                  text_or(json_text_at(error, "details.error_code"), ""),
                  text_or(json_text_at(error, "metadata.raw"), ""));

    const char *remedy = NULL;
    long effective_status = status == 200 ? implied_status(error) : status;
    enum failure_kind kind = kind_of_status(effective_status, &remedy);
    const struct known_error *known_error = find_known_error(searched_text);
    /* A gateway's "context deadline exceeded" is no overflow: these statuses mean "try again". */
    bool says_retry = effective_status == 408 || effective_status == 429 ||
                      effective_status > 500 || strstr(searched_text, "deadline");
    if (known_error && (!says_retry || holds_under_any_status(known_error->kind))) {
        kind = known_error->kind;
        remedy = known_error->remedy;
    }
    /* A 4xx message may match only because it quotes our request, such as a tool called
     * get_rate_limit. */
    if (kind == FAILURE_BUSY && status / 100 == 4 && status != 429)
        kind = FAILURE_TRANSIENT;

    cleanup_free char *what =
        status == 200 ? xstrdup("the reply broke off") : xasprintf("HTTP %ld", status);
    error_format(err, 0, "%s: %s%s%s%s", what, text_is_blank(quoted) ? "no message" : quoted,
                 remedy ? " (" : "", text_or(remedy, ""), remedy ? ")" : "");
    return kind;
}

static double unit_ms(const char *unit)
{
    if (text_starts_with(unit, "ms") || text_starts_with(unit, "milli"))
        return 1;
    return *unit == 's' ? 1e3 : *unit == 'm' ? 60e3 : *unit == 'h' ? 3600e3 : 0;
}

int64_t failure_wait_ms(const char *message)
{
    const char *at = strcasestr(message, "try again in ");
    at = at ? at : strcasestr(message, "retry after ");
    if (!at)
        return -1;
    at = strchr(at, ' ') + 1;
    at += strspn(at, "abcdefghijklmnopqrstuvwxyz ");
    double total = 0;
    while (isdigit((unsigned char)*at)) {
        char *unit = NULL;
        double count = strtod(at, &unit);
        unit += *unit == ' ';
        if (unit_ms(unit) == 0)
            break;
        total += count * unit_ms(unit);
        at = unit + strspn(unit, "abcdefghijklmnopqrstuvwxyz");
    }
    return total > 0 ? (int64_t)SMALLER(total, (double)WAIT_MAX_MS) : -1;
}
