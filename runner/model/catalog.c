#include "runner/model/catalog.h"

#include "base/embed.h"
#include "base/text.h"
#include "runner/model/variables.h"

#include <math.h>
#include <pthread.h>
#include <string.h>

EMBED_TEXT(catalog_text, "runner/model/catalog.json");

enum { DATE_SUFFIX_MIN = 9 }; /* -20261221 */

static json_t *catalog;

static void load_catalog(void)
{
    catalog = json_loads(catalog_text, 0, NULL);
}

static const json_t *catalog_entry(const char *section, const char *name, size_t length)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_catalog);
    return json_object_getn(json_object_get(catalog, section), name, length);
}

const char *catalog_default(const char *prefix)
{
    return json_text_at(catalog_entry("providers", prefix, strlen(prefix)), "default");
}

/* A new string: the vendor's own name for what a cloud calls, for example,
 * `us.anthropic.claude-haiku-4-5-20251001-v1:0` or `claude-haiku-4-5@20251001`. A dated snapshot is
 * priced as its model. */
static char *plain_id(const char *id)
{
    static const char *const vendors[] = {"anthropic.", "openai."};
    for (size_t i = 0; i < COUNT_OF(vendors); i++)
        if (strstr(id, vendors[i]))
            id = strstr(id, vendors[i]) + strlen(vendors[i]);
    char *plain = xstrndup(id, strcspn(id, "@:"));
    if (text_ends_with(plain, "-v1"))
        plain[strlen(plain) - strlen("-v1")] = '\0';
    char *date = strstr(plain, "-20");
    if (date && strlen(date) >= DATE_SUFFIX_MIN && !date[strspn(date, "-0123456789")])
        *date = '\0';
    return plain;
}

/* Anyone's server can be `compatible/`, so a familiar name there says nothing about the price. */
static const json_t *find_model(const char *name)
{
    if (text_starts_with(name, "compatible/"))
        return NULL;
    cleanup_free char *id = plain_id(strchr(name, '/') + 1);
    return catalog_entry("models", id, strlen(id));
}

/* Bedrock and Vertex charge more for keeping requests within a region. */
static double regional_factor(const char *name)
{
    if (text_starts_with(name, "bedrock/"))
        return strstr(name, "/global.") ? 1 : strstr(name, "/us-gov.") ? 1.2 : 1.1;
    cleanup_free char *region = variable_read("CLOUD_ML_REGION");
    return text_starts_with(name, "vertex/") && !text_equal(region, "global") ? 1.1 : 1;
}

static double number_at(const json_t *entry, const char *key)
{
    const json_t *value = json_object_get(entry, key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

static double given_or(double value, double fallback)
{
    return isnan(value) ? fallback : value;
}

/* Fills in unknown cache prices with the highest that they could be, so that a cap still holds. */
static struct price with_cache_prices(struct price price, const json_t *provider)
{
    if (isnan(price.input) || isnan(price.output))
        return (struct price){NAN, NAN, NAN, NAN};
    price.cached_input = given_or(price.cached_input, price.input);
    price.cache_write =
        given_or(price.cache_write, price.input * number_at(provider, "cache_write_factor"));
    return price;
}

static void override_price(struct model_facts *facts, const struct model_setting *setting,
                           const json_t *provider)
{
    struct price listed = facts->price;
    struct price given = setting->price;
    if (isnan(given.input)) {
        given.input = listed.input;
        given.cached_input = given_or(given.cached_input, listed.cached_input);
    } else if (!setting->price_only_raises) {
        facts->long_above = 0;
    }
    given.output = given_or(given.output, listed.output);
    given = with_cache_prices(given, provider);
    if (setting->price_only_raises)
        given = (struct price){fmax(given.input, listed.input), fmax(given.output, listed.output),
                               fmax(given.cached_input, listed.cached_input),
                               fmax(given.cache_write, listed.cache_write)};
    facts->price = given;
}

static int64_t chosen_output(const struct model_setting *setting)
{
    for (const char *const *name = output_limit_params; *name; name++)
        if (json_integer_at(setting->params, *name, 0) > 0)
            return json_integer_at(setting->params, *name, 0);
    return setting->max_output;
}

/* Services reject these beside reasoning. */
static bool tunes_sampling(const struct model_setting *setting)
{
    static const char *const names[] = {"temperature", "top_p", "top_k"};
    for (size_t i = 0; setting && i < COUNT_OF(names); i++)
        if (json_is_number(json_at(setting->params, names[i])))
            return true;
    return false;
}

/* A model that the catalog lacks may not take an effort at all, so it gets one only if somebody
 * asked for that, and no higher than `high`, which all that take one know. */
static void choose_effort(struct model_facts *facts, const json_t *model, enum effort effort,
                          bool was_asked_for)
{
    const char *top = model ? json_text_at(model, "top_effort") : was_asked_for ? "high" : NULL;
    facts->effort = top && effort != EFFORT_MAX ? effort_names[effort] : top;
    facts->thinking = model ? json_text_at(model, "thinking") : "adaptive";
}

static const json_t *effort_entry(enum effort effort)
{
    return catalog_entry("efforts", effort_names[effort], strlen(effort_names[effort]));
}

int model_describe(struct model_facts *out, const char *name, const struct settings *settings,
                   struct error *err)
{
    const struct model_setting *setting = settings ? settings_model(settings, name) : NULL;
    int kind = model_prefix_of(name, err);
    if (kind < 0)
        return error_wrap(err, "unknown model \"%s\"", name);
    const json_t *provider =
        catalog_entry("providers", model_prefixes[kind], strlen(model_prefixes[kind]));
    const json_t *model = find_model(name);
    const json_t *sizes = model ? model : provider;
    double factor = regional_factor(name);
    struct price listed = {factor * number_at(model, "input"), factor * number_at(model, "output"),
                           factor * number_at(model, "cached_input"),
                           factor * number_at(model, "cache_write")};
    *out = (struct model_facts){
        .name = name,
        .context =
            setting && setting->context ? setting->context : json_integer_at(sizes, "context", 0),
        .price = with_cache_prices(listed, provider),
        .long_above = json_integer_at(model, "long_above", 0),
        .long_factor = number_at(model, "long_factor"),
        .long_output_factor = number_at(model, "long_output_factor"),
    };
    enum effort effort = settings ? settings->review.effort : EFFORT_DEFAULT;
    if (!tunes_sampling(setting))
        choose_effort(out, model, effort, settings && settings_written(settings, "review.effort"));
    const json_t *level = effort_entry(out->effort ? effort : EFFORT_LOW);
    out->assumed_output = json_integer_at(level, "assumed_output", 0);
    out->output_ceiling = SMALLER(json_integer_at(sizes, "max_output", 0), out->context / 4);
    out->max_output = SMALLER(json_integer_at(level, "max_output", 0), out->output_ceiling);
    if (setting && chosen_output(setting))
        out->max_output = out->output_ceiling = chosen_output(setting);
    if (setting)
        override_price(out, setting, provider);
    return 0;
}

double model_cost(const struct model_facts *model, const struct token_count *tokens)
{
    const struct price *price = &model->price;
    int64_t fresh = tokens->input - tokens->cache_read - tokens->cache_write;
    double input = (double)fresh * price->input + (double)tokens->cache_read * price->cached_input +
                   (double)tokens->cache_write * price->cache_write;
    double output = (double)tokens->output * price->output;
    if (model->long_above && tokens->input > model->long_above)
        return (input * model->long_factor + output * model->long_output_factor) / 1e6;
    return (input + output) / 1e6;
}
