#include "runner/model/failure.h"

#include "base/log.h"
#include "base/text.h"

#include <string.h>

enum { MESSAGE_MAX = 600 };

struct symptom {
    const char *words; /* in the error's message, type or code */
    const char *also;  /* or NULL */
    enum failure_kind kind;
    const char *remedy; /* or NULL */
};

/* The first that fits decides. */
static const struct symptom symptoms[] = {
    {"enforced_spend_limit_reached", NULL, FAILURE_ACCOUNT, "raise the account's spend limit"},
    {"insufficient_quota", NULL, FAILURE_ACCOUNT, "add credit to the account"},
    {"rate_limit", NULL, FAILURE_PASSING, NULL},
    {"--jinja", NULL, FAILURE_ACCOUNT, "start llama-server with --jinja"},
    {"--enable-auto-tool-choice", NULL, FAILURE_ACCOUNT, "start vLLM with those flags"},
    {"does not support tools", NULL, FAILURE_ACCOUNT, "choose a model that can call tools"},
    {"use /v1/responses", NULL, FAILURE_ACCOUNT, "name the model openai/NAME"},
    {"context_length_exceeded", NULL, FAILURE_OVERFLOW, NULL},
    {"exceed_context_size", NULL, FAILURE_OVERFLOW, NULL},
    {"prompt is too long", NULL, FAILURE_OVERFLOW, NULL},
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
    bool passing =
        status == 200 || status == 408 || status == 409 || status == 429 || status >= 500;
    return passing ? FAILURE_PASSING : FAILURE_REQUEST;
}

static const struct symptom *find_symptom(const char *text)
{
    for (const struct symptom *it = symptoms; it < symptoms + COUNT_OF(symptoms); it++)
        if (strcasestr(text, it->words) && (!it->also || strcasestr(text, it->also)))
            return it;
    return NULL;
}

/* The status that an error within a reply would have had. */
static long implied_status(const json_t *error)
{
    int64_t code = json_integer_at(error, "code", 0);
    if (code >= 400 && code < 600)
        return (long)code;
    const char *type = text_or(json_text_at(error, "type"), "");
    const char *name = text_or(json_text_at(error, "code"), "");
    return text_starts_with(type, "invalid_") || text_starts_with(name, "invalid_") ? 400 : 200;
}

enum failure_kind failure_read(long status, const json_t *body, const char *raw, struct error *err)
{
    const json_t *error = json_is_array(body) ? json_array_get(body, 0) : body;
    if (json_at(error, "error") && !json_is_null(json_at(error, "error")))
        error = json_at(error, "error");
    const char *message = text_or(json_string_value(error), json_text_at(error, "message"));
    /* Hidden before it is shortened, which could cut a key in two. */
    cleanup_free char *hidden = secret_hide(text_or(message, raw));
    cleanup_free char *quoted = text_excerpt(hidden, strlen(hidden), MESSAGE_MAX);
    cleanup_free char *clues =
        xasprintf("%s %s %s %s %s", quoted, text_or(json_text_at(error, "type"), ""),
                  text_or(json_text_at(error, "code"), ""),
                  text_or(json_text_at(error, "details.error_code"), ""),
                  text_or(json_text_at(error, "metadata.raw"), ""));

    const char *remedy = NULL;
    long meant = status == 200 ? implied_status(error) : status;
    enum failure_kind kind = kind_of_status(meant, &remedy);
    const struct symptom *symptom = find_symptom(clues);
    /* A gateway's "context deadline exceeded" is no overflow: these statuses mean "try again". */
    bool busy = meant == 408 || meant == 429 || meant > 500 || strstr(clues, "deadline");
    if (symptom && (!busy || symptom->kind == FAILURE_ACCOUNT)) {
        kind = symptom->kind;
        remedy = symptom->remedy;
    }

    cleanup_free char *what =
        status == 200 ? xstrdup("the reply broke off") : xasprintf("HTTP %ld", status);
    error_format(err, 0, "%s: %s%s%s%s", what, text_is_blank(quoted) ? "no message" : quoted,
                 remedy ? " (" : "", text_or(remedy, ""), remedy ? ")" : "");
    return kind;
}
