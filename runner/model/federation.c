#include "runner/model/federation.h"

#include "base/deadline.h"
#include "base/log.h"
#include "base/text.h"
#include "runner/model/headers.h"
#include "runner/model/variables.h"
#include "runner/net/http.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define TOKEN_EXCHANGE "urn:ietf:params:oauth:grant-type:token-exchange"
#define JWT_TYPE "urn:ietf:params:oauth:token-type:jwt"
#define GOOGLE_SCOPE "https://www.googleapis.com/auth/cloud-platform"
#define GOOGLE_PROVIDER "GOOGLE_WORKLOAD_IDENTITY_PROVIDER"
#define GOOGLE_ACCOUNT "GOOGLE_SERVICE_ACCOUNT"
#define UNRESERVED "-._~"

#define TOKEN_MAX (16 * KIB)
#define FORM_MAX (4 * TOKEN_MAX)
/* For a reply without `expires_in`, such as that for a Google service account. */
#define LIFETIME_ASSUMED_MS (10 * MINUTE_MS)

enum { LIFETIME_MAX_SECONDS = 86400, EXPLANATION_MAX = 600 };

/* Takes over `fields`. */
static void set_json_body(struct token_request *request, json_t *fields)
{
    headers_set(&request->headers, "Content-Type", "application/json");
    request->body = json_print(fields, 0);
    json_decref(fields);
}

/* `fields` has names and values in turn, and ends in NULL. */
static void set_form_body(struct token_request *request, const char *const *fields)
{
    struct buf form = {.max = FORM_MAX};
    for (; *fields; fields += 2) {
        cleanup_free char *value = text_percent_encode(fields[1], UNRESERVED);
        buf_printf(&form, "%s%s=%s", form.length ? "&" : "", fields[0], value);
    }
    headers_set(&request->headers, "Content-Type", "application/x-www-form-urlencoded");
    request->body = buf_take(&form);
}

static void set_bearer(struct token_request *request, const char *token)
{
    *list_add(&request->headers) = xasprintf("Authorization: Bearer %s", token);
}

/* Sets the request's URL as variable_read_url does. An identity token grants more than access to a
 * model, so, like the vendors' SDKs, we allow plain HTTP only to this machine. */
static int set_url(struct token_request *request, const char *variable, const char *fallback,
                   const char *path, struct error *err)
{
    if (variable_read_url(&request->url, variable, fallback, path, err) < 0)
        return -1;
    if (http_is_confidential(request->url))
        return 0;
    return error_set_kind(err, ERROR_USAGE, "signing in needs https:// in %s", variable);
}

static int exchange_at_anthropic(struct token_request *out, const char *identity, struct error *err)
{
    cleanup_free char *rule = variable_read("ANTHROPIC_FEDERATION_RULE_ID");
    cleanup_free char *account = variable_read("ANTHROPIC_SERVICE_ACCOUNT_ID");
    cleanup_free char *workspace = variable_read("ANTHROPIC_WORKSPACE_ID");
    cleanup_free char *organization = NULL;
    if (variable_read_name(&organization, "ANTHROPIC_ORGANIZATION_ID", "-_",
                           "the organization's UUID", err) < 0)
        return -1;
    headers_set(&out->headers, "anthropic-beta", "oauth-2025-04-20,oidc-federation-2026-04-01");
    json_t *fields =
        json_pack("{ss so so so}", "grant_type", "urn:ietf:params:oauth:grant-type:jwt-bearer",
                  "assertion", json_text(identity), "federation_rule_id", json_text(rule),
                  "organization_id", json_text(organization));
    if (account)
        json_set_text(fields, "service_account_id", account);
    if (workspace)
        json_set_text(fields, "workspace_id", workspace);
    set_json_body(out, fields);
    return set_url(out, "ANTHROPIC_BASE_URL", "https://api.anthropic.com", "/v1/oauth/token", err);
}

static int exchange_at_openai(struct token_request *out, const char *identity, struct error *err)
{
    cleanup_free char *provider = variable_read("OPENAI_IDENTITY_PROVIDER_ID");
    cleanup_free char *account = NULL;
    if (variable_read_name(&account, "OPENAI_SERVICE_ACCOUNT_ID", "-_", "the service account's id",
                           err) < 0)
        return -1;
    set_json_body(out, json_pack("{ss so ss so so}", "grant_type", TOKEN_EXCHANGE, "subject_token",
                                 json_text(identity), "subject_token_type", JWT_TYPE,
                                 "identity_provider_id", json_text(provider), "service_account_id",
                                 json_text(account)));
    return set_url(out, "OPENAI_TOKEN_URL", "https://auth.openai.com/oauth/token", "", err);
}

static int exchange_at_google(struct token_request *out, const char *identity, struct error *err)
{
    cleanup_free char *provider = variable_read(GOOGLE_PROVIDER);
    if (!text_starts_with(text_or(provider, ""), "projects/"))
        return error_set_kind(err, ERROR_USAGE,
                              GOOGLE_PROVIDER " must be projects/NUMBER/locations/global/"
                                              "workloadIdentityPools/POOL/providers/NAME");
    cleanup_free char *audience = xasprintf("//iam.googleapis.com/%s", provider);
    /* A token that is only traded for a service account's needs no more than this. */
    const char *scope =
        variable_is_set(GOOGLE_ACCOUNT) ? "https://www.googleapis.com/auth/iam" : GOOGLE_SCOPE;
    set_form_body(out, (const char *const[]){
                           "grant_type", TOKEN_EXCHANGE, "audience", audience, "scope", scope,
                           "requested_token_type", "urn:ietf:params:oauth:token-type:access_token",
                           "subject_token", identity, "subject_token_type", JWT_TYPE, NULL});
    return set_url(out, "GOOGLE_STS_URL", "https://sts.googleapis.com", "/v1/token", err);
}

static int exchange_at_entra(struct token_request *out, const char *identity, struct error *err)
{
    cleanup_free char *client = variable_read("AZURE_CLIENT_ID");
    cleanup_free char *tenant = NULL;
    if (variable_read_name(&tenant, "AZURE_TENANT_ID", "-.", "the directory's UUID", err) < 0)
        return -1;
    set_form_body(
        out, (const char *const[]){"grant_type", "client_credentials", "client_id",
                                   text_or(client, ""), "scope", "https://ai.azure.com/.default",
                                   "client_assertion", identity, "client_assertion_type",
                                   "urn:ietf:params:oauth:client-assertion-type:jwt-bearer", NULL});
    cleanup_free char *path = xasprintf("/%s/oauth2/v2.0/token", tenant);
    return set_url(out, "AZURE_AUTHORITY_HOST", "https://login.microsoftonline.com", path, err);
}

static const struct {
    const char *service;
    const char *variable; /* setting it asks for this federation */
    const char *file_variable;
    const char *audience_variable;
    const char *audience; /* Google's is followed by the provider's name */
    int (*exchange)(struct token_request *out, const char *identity, struct error *err);
} federations[FEDERATION_COUNT] = {
    [FEDERATION_ANTHROPIC] = {"Anthropic", "ANTHROPIC_FEDERATION_RULE_ID",
                              "ANTHROPIC_IDENTITY_TOKEN_FILE", "ANTHROPIC_IDENTITY_AUDIENCE",
                              "https://api.anthropic.com", exchange_at_anthropic},
    [FEDERATION_OPENAI] = {"OpenAI", "OPENAI_IDENTITY_PROVIDER_ID", "OPENAI_IDENTITY_TOKEN_FILE",
                           "OPENAI_IDENTITY_AUDIENCE", "https://api.openai.com/v1",
                           exchange_at_openai},
    [FEDERATION_GOOGLE] = {"Google", GOOGLE_PROVIDER, "GOOGLE_IDENTITY_TOKEN_FILE",
                           "GOOGLE_IDENTITY_AUDIENCE", "https://iam.googleapis.com/",
                           exchange_at_google},
    [FEDERATION_ENTRA] = {"Entra", "AZURE_CLIENT_ID", "AZURE_FEDERATED_TOKEN_FILE",
                          "AZURE_IDENTITY_AUDIENCE", "api://AzureADTokenExchange",
                          exchange_at_entra},
};

bool federation_is_configured(enum federation federation)
{
    return variable_is_set(federations[federation].variable);
}

const char *federation_identity_file(enum federation federation)
{
    const char *name = federations[federation].file_variable;
    return variable_is_set(name) ? text_from_environment(name) : NULL;
}

bool federation_has_identity(enum federation federation)
{
    return federation_identity_file(federation) ||
           (variable_is_set("ACTIONS_ID_TOKEN_REQUEST_URL") &&
            variable_is_set("ACTIONS_ID_TOKEN_REQUEST_TOKEN"));
}

int federation_ask_actions(struct token_request *out, enum federation federation, struct error *err)
{
    cleanup_free char *url = variable_read("ACTIONS_ID_TOKEN_REQUEST_URL");
    cleanup_free char *token = variable_read("ACTIONS_ID_TOKEN_REQUEST_TOKEN");
    if (!url || !token)
        return error_set_kind(err, ERROR_USAGE,
                              "signing in to %s without a key needs `id-token: write` among the "
                              "job's permissions",
                              federations[federation].service);
    cleanup_free char *provider =
        federation == FEDERATION_GOOGLE ? variable_read(GOOGLE_PROVIDER) : NULL;
    cleanup_free char *usual =
        xasprintf("%s%s", federations[federation].audience, text_or(provider, ""));
    cleanup_free char *chosen = variable_read(federations[federation].audience_variable);
    cleanup_free char *audience = text_percent_encode(text_or(chosen, usual), UNRESERVED);
    out->service = "GitHub's OIDC provider";
    out->url = xasprintf("%s%saudience=%s", url, strchr(url, '?') ? "&" : "?", audience);
    set_bearer(out, token);
    return 0;
}

int federation_exchange(struct token_request *out, enum federation federation, const char *identity,
                        struct error *err)
{
    out->service = federations[federation].service;
    return federations[federation].exchange(out, identity, err);
}

int federation_impersonate(struct token_request *out, enum federation federation, const char *token,
                           struct error *err)
{
    if (federation != FEDERATION_GOOGLE || !variable_is_set(GOOGLE_ACCOUNT))
        return 0;
    cleanup_free char *account = NULL;
    if (variable_read_name(&account, GOOGLE_ACCOUNT, "-_.@", "NAME@PROJECT.iam.gserviceaccount.com",
                           err) < 0)
        return -1;
    out->service = "Google's service account";
    set_bearer(out, token);
    set_json_body(out, json_pack("{s[s] ss}", "scope", GOOGLE_SCOPE, "lifetime", "3600s"));
    cleanup_free char *path =
        xasprintf("/v1/projects/-/serviceAccounts/%s:generateAccessToken", account);
    return set_url(out, "GOOGLE_IAM_CREDENTIALS_URL", "https://iamcredentials.googleapis.com", path,
                   err);
}

void token_request_free(struct token_request *request)
{
    free(request->url);
    strings_free(&request->headers);
    free(request->body);
    *request = (struct token_request){0};
}

bool token_is_valid(const char *value)
{
    if (!value || !*value || strlen(value) > TOKEN_MAX)
        return false;
    while (isgraph((unsigned char)*value))
        value++;
    return !*value;
}

static const char *first_text(const json_t *reply, const char *const *paths)
{
    for (; *paths; paths++)
        if (json_text_at(reply, *paths))
            return json_text_at(reply, *paths);
    return NULL;
}

static int explain_refusal(long status, const json_t *reply, struct error *err)
{
    static const char *const paths[] = {"error_description", "error.message", "message", "error",
                                        NULL};
    cleanup_free char *quoted =
        secret_excerpt(text_or(first_text(reply, paths), "no message"), EXPLANATION_MAX);
    bool is_transient = status == 408 || status == 429 || status >= 500;
    return error_set_kind(err, is_transient ? ERROR_TRANSIENT : ERROR_FORBIDDEN, "HTTP %ld: %s",
                          status, quoted);
}

int token_read_reply(struct token *out, long status, const char *body, size_t length,
                     struct error *err)
{
    static const char *const paths[] = {"access_token", "accessToken", "value", NULL};
    cleanup_json json_t *reply = NULL;
    if (json_parse(&reply, body, length, err) < 0)
        reply = NULL;
    if (status / 100 != 2)
        return explain_refusal(status, reply, err);
    const char *value = first_text(reply, paths);
    if (!token_is_valid(value))
        return error_set_kind(err, ERROR_TRANSIENT, "the reply held no usable token");
    double seconds = json_number_value(json_at(reply, "expires_in"));
    out->value = xstrdup(value);
    out->lifetime_ms = seconds > 0 ? (int64_t)(SMALLER(seconds, LIFETIME_MAX_SECONDS) * 1000)
                                   : LIFETIME_ASSUMED_MS;
    return 0;
}

void token_free(struct token *token)
{
    free(token->value);
    *token = (struct token){0};
}
