#include "runner/cost/totals.h"

#include "base/text.h"
#include "runner/render/render.h"
#include "runner/render/terminal.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define TEXT_MAX (256 * MIB)

enum key { KEY_MONTH, KEY_REPOSITORY, KEY_MODEL, KEY_COUNT };
#define BY(key) (1U << (key))

static const struct {
    const char *name;
    const char *list_name;
    const char *heading;
    const char *if_missing;
} keys[KEY_COUNT] = {
    [KEY_MONTH] = {"month", "months", "Month (UTC)", "(not recorded)"},
    [KEY_REPOSITORY] = {"repository", "repositories", "Repository", "(local)"},
    [KEY_MODEL] = {"model", "models", "Model", "(none)"},
};

struct total {
    const char *keys[KEY_COUNT];     /* borrowed; NULL if missing, or not grouped by */
    const struct spending_run *last; /* the run that was added last, so that a jury counts once */
    int64_t runs;
    struct model_usage usage; /* its cost is the part that is known */
    int64_t unpriced_runs;
    int64_t unpriced_tokens;
    bool last_is_unpriced;
};

struct totals {
    struct total *items;
    size_t count;
};

static void totals_free(struct totals *totals)
{
    free(totals->items);
}

/* A missing key comes last. */
static int compare_keys(const struct total *a, const struct total *b)
{
    for (enum key key = 0; key < KEY_COUNT; key++) {
        int order = a->keys[key] && b->keys[key] ? strcmp(a->keys[key], b->keys[key])
                                                 : !a->keys[key] - !b->keys[key];
        if (order)
            return order;
    }
    return 0;
}

static int by_keys_then_run(const void *first, const void *second)
{
    const struct total *a = first;
    const struct total *b = second;
    int order = compare_keys(a, b);
    return order ? order : (a->last > b->last) - (a->last < b->last);
}

static void add_entry(struct totals *entries, unsigned grouping, const struct spending_run *run,
                      const struct model_usage *usage)
{
    struct total entry = {{run->month, run->repository, usage->model}, run, .usage = *usage};
    for (enum key key = 0; key < KEY_COUNT; key++)
        if (!(grouping & BY(key)))
            entry.keys[key] = NULL;
    *list_add(entries) = entry;
}

static void add_to(struct total *total, const struct total *entry)
{
    if (total->last != entry->last) {
        total->runs++;
        total->last = entry->last;
        total->last_is_unpriced = false;
    }
    total->usage.requests += entry->usage.requests;
    total->usage.input_tokens += entry->usage.input_tokens;
    total->usage.cached_tokens += entry->usage.cached_tokens;
    total->usage.output_tokens += entry->usage.output_tokens;
    if (!isnan(entry->usage.cost_usd)) {
        total->usage.cost_usd += entry->usage.cost_usd;
        return;
    }
    total->unpriced_tokens += entry->usage.input_tokens + entry->usage.output_tokens;
    total->unpriced_runs += !total->last_is_unpriced;
    total->last_is_unpriced = true;
}

/* One total for each combination of the keys in `grouping`, in their order. */
static struct totals group(const struct spending *spending, unsigned grouping)
{
    CLEANUP(totals_free) struct totals entries = {0};
    list_each (run, &spending->runs) {
        list_each (usage, &run->usage.models)
            add_entry(&entries, grouping, run, usage);
        if (run->usage.models.count == 0)
            add_entry(&entries, grouping, run, &(struct model_usage){0});
    }
    list_sort(&entries, by_keys_then_run);
    struct totals totals = {0};
    struct total *total = NULL;
    list_each (entry, &entries) {
        if (!total || compare_keys(total, entry) != 0) {
            total = list_add(&totals);
            memcpy(total->keys, entry->keys, sizeof total->keys);
        }
        add_to(total, entry);
    }
    return totals;
}

static struct total grand_total(const struct spending *spending)
{
    CLEANUP(totals_free) struct totals all = group(spending, 0);
    return all.count ? all.items[0] : (struct total){0};
}

static json_t *total_to_json(const struct total *total, unsigned grouping)
{
    json_t *object = json_object();
    for (enum key key = 0; key < KEY_COUNT; key++)
        if (grouping & BY(key))
            json_set_text(object, keys[key].name, total->keys[key]);
    json_set_integer(object, "runs", total->runs);
    json_set_integer(object, "requests", total->usage.requests);
    json_set_integer(object, "input_tokens", total->usage.input_tokens);
    json_set_integer(object, "cached_tokens", total->usage.cached_tokens);
    json_set_integer(object, "output_tokens", total->usage.output_tokens);
    json_object_set_new(object, "cost_usd",
                        total->unpriced_runs ? json_null() : json_real(total->usage.cost_usd));
    json_object_set_new(object, "known_cost_usd", json_real(total->usage.cost_usd));
    json_set_integer(object, "unpriced_runs", total->unpriced_runs);
    json_set_integer(object, "unpriced_tokens", total->unpriced_tokens);
    return object;
}

static json_t *group_to_json(const struct spending *spending, unsigned grouping)
{
    CLEANUP(totals_free) struct totals totals = group(spending, grouping);
    json_t *array = json_array();
    list_each (total, &totals)
        json_array_append_new(array, total_to_json(total, grouping));
    return array;
}

char *totals_json(const struct spending *spending)
{
    struct total all = grand_total(spending);
    cleanup_json json_t *json = json_pack("{so}", "total", total_to_json(&all, 0));
    json_set_integer(json, "repeats", spending->repeats);
    json_set_integer(json, "undated_runs", spending->undated_runs);
    for (enum key key = 0; key < KEY_COUNT; key++)
        json_object_set_new(json, keys[key].list_name, group_to_json(spending, BY(key)));
    json_object_set_new(json, "rows", group_to_json(spending, BY(KEY_COUNT) - 1));
    return render_json(json);
}

static void put_dollars(struct terminal *page, int width, const struct total *total)
{
    double known = total->usage.cost_usd;
    cleanup_free char *text = total->unpriced_runs && known == 0
                                  ? xstrdup("unknown")
                                  : xasprintf("%s$%.*f", total->unpriced_runs ? "at least " : "",
                                              known > 0 && known < 0.1 ? 4 : 2, known);
    terminal_put(page, PLAIN, "%*s", width, text);
}

/* The name comes last, where it can neither push a figure out of its column nor start a line. */
static void put_table(struct terminal *page, const struct spending *spending, enum key key)
{
    terminal_put(page, PLAIN, "%18s %6s %13s %13s %11s  %s", "Cost", "Runs", "Tokens in", "Cached",
                 "Out", keys[key].heading);
    terminal_end_line(page);
    CLEANUP(totals_free) struct totals totals = group(spending, BY(key));
    list_each (total, &totals) {
        put_dollars(page, 18, total);
        terminal_put(page, PLAIN, " %6" PRId64 " %13" PRId64 " %13" PRId64 " %11" PRId64 "  %s",
                     total->runs, total->usage.input_tokens, total->usage.cached_tokens,
                     total->usage.output_tokens, text_or(total->keys[key], keys[key].if_missing));
        terminal_end_line(page);
    }
    terminal_end_line(page);
}

char *totals_text(const struct spending *spending)
{
    struct terminal page = {.text.max = TEXT_MAX};
    for (enum key key = 0; key < KEY_COUNT; key++)
        put_table(&page, spending, key);
    struct total all = grand_total(spending);
    terminal_put(&page, PLAIN, "Total: ");
    put_dollars(&page, 0, &all);
    buf_printf(&page.text, " for %" PRId64 " run%s.\n", all.runs, text_plural((size_t)all.runs));
    if (all.unpriced_runs)
        buf_printf(&page.text,
                   "That leaves out %" PRId64 " tokens in %" PRId64
                   " run%s, of models whose price was not known.\n",
                   all.unpriced_tokens, all.unpriced_runs, text_plural((size_t)all.unpriced_runs));
    if (spending->repeats)
        buf_printf(&page.text,
                   "Left out %" PRId64
                   " repeat%s: a run counts once, however many reports hold it.\n",
                   spending->repeats, text_plural((size_t)spending->repeats));
    if (spending->undated_runs)
        buf_printf(&page.text,
                   "The total may be wrong: no start time is recorded for %" PRId64
                   " run%s. Two such runs with the same commit and usage count once, and a merged "
                   "report that lists no shards counts beside them, so give one or the other.\n",
                   spending->undated_runs, text_plural((size_t)spending->undated_runs));
    return buf_take(&page.text);
}
