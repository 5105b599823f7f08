#include "runner/report/shards.h"

#include "base/text.h"
#include "runner/finding/identity.h"
#include "runner/finding/merge.h"
#include "runner/report/lines_run.h"
#include "runner/report/outcome.h"
#include "runner/report/patch_budget.h"
#include "runner/report/policy.h"

#include <string.h>

bool shard_parse(int64_t *index, int64_t *count, const char *text)
{
    const char *slash = text ? strchr(text, '/') : NULL;
    cleanup_free char *first = slash ? xstrndup(text, (size_t)(slash - text)) : NULL;
    return slash && text_to_integer(count, slash + 1, 1, SHARDS_MAX) &&
           text_to_integer(index, first, 1, *count);
}

/* A run that stopped early knows less of the change, and what it does not know cannot conflict. */
static bool conflict(const char *a, const char *b)
{
    return a && b && strcmp(a, b) != 0;
}

static int check_same_change(const struct report *a, const struct report *b, struct error *err)
{
    static const char remedy[] = "give only the reports of one run";
    if (conflict(a->head, b->head) || conflict(a->base, b->base))
        return error_set(err, 0, "shard %s is of %s..%s, but shard %s of %s..%s; %s", a->shard,
                         text_or(a->base, "?"), text_or(a->head, "?"), b->shard,
                         text_or(b->base, "?"), text_or(b->head, "?"), remedy);
    bool same_files = !a->files.count || !b->files.count || a->files.count == b->files.count;
    for (size_t i = 0; same_files && i < SMALLER(a->files.count, b->files.count); i++)
        same_files = strcmp(a->files.items[i].path, b->files.items[i].path) == 0;
    if (!same_files || conflict(a->repository, b->repository) || a->pr != b->pr ||
        !text_equal(a->id, b->id))
        return error_set(err, 0, "shards %s and %s are of different reviews; %s", a->shard,
                         b->shard, remedy);
    return 0;
}

/* Puts each report at its shard's place. */
static int arrange(const struct report *shards[SHARDS_MAX], int64_t *total,
                   const struct report *reports, size_t count, struct error *err)
{
    for (size_t i = 0; i < count; i++) {
        int64_t index = 0;
        int64_t of = 0;
        if (!shard_parse(&index, &of, reports[i].shard))
            return error_set(err, 0,
                             "report %zu is not a shard; only reports from --shard can be merged",
                             i + 1);
        if (i > 0 && of != *total)
            return error_set(
                err, 0,
                "shards %s and %s divide the work differently; give only the reports of one run",
                reports[0].shard, reports[i].shard);
        for (size_t j = 0; j < i; j++)
            if (check_same_change(&reports[j], &reports[i], err) < 0)
                return -1;
        if (shards[index - 1])
            return error_set(err, 0, "shard %s is given twice; give each report once",
                             reports[i].shard);
        shards[index - 1] = &reports[i];
        *total = of;
    }
    return 0;
}

#define SWAP(a, b)                                                                                 \
    do {                                                                                           \
        __typeof__(a) first_ = (a);                                                                \
        (a) = (b);                                                                                 \
        (b) = first_;                                                                              \
    } while (0)
/* Leaves `from` empty but for its allocation. */
#define MOVE_ITEMS(to, from)                                                                       \
    do {                                                                                           \
        list_each (item_, from)                                                                    \
            *list_add(to) = *item_;                                                                \
        (from)->count = 0;                                                                         \
    } while (0)

static void fill_in(char **slot, char **from)
{
    if (!*slot)
        *slot = TAKE(*from);
}

static void keep_common(struct strings *names, const struct strings *others)
{
    cleanup_strings struct strings all = *names;
    *names = (struct strings){0};
    list_each (name, &all)
        if (strings_contain(others, *name))
            strings_add(names, *name);
}

/* A check vouches for a file only if it did in every shard that ran checks. Call this before the
 * checks are merged. */
static void merge_files(struct report *out, struct report *shard)
{
    if (out->files.count == 0) {
        SWAP(out->files.items, shard->files.items);
        SWAP(out->files.count, shard->files.count);
    }
    for (size_t i = 0; i < shard->files.count; i++) {
        struct file_coverage *known = &out->files.items[i];
        struct file_coverage *theirs = &shard->files.items[i];
        enum unread unread = LARGER(known->unread, theirs->unread);
        struct strings tested_by = {0};
        strings_add_all(&tested_by, out->checks.count ? &known->tested_by : &theirs->tested_by);
        if (shard->checks.count)
            keep_common(&tested_by, &theirs->tested_by);
        if (text_equal(known->reason, LEFT_OUT_OTHER_SHARD) || theirs->reviewed)
            SWAP(*known, *theirs);
        known->unread = unread;
        lines_run_merge(&known->coverage, theirs->coverage);
        known->needs_tests |= theirs->needs_tests;
        strings_free(&known->tested_by);
        known->tested_by = tested_by;
    }
}

/* A shard that runs again after a `publish` lists the other shards' findings as earlier ones. */
static bool is_posted_copy(const struct finding *earlier, const struct finding *fresh)
{
    return finding_is_earlier(earlier) && findings_agree(earlier, fresh);
}

static void merge_findings(struct report *out, struct report *shard)
{
    list_each (finding, &shard->findings) {
        const struct finding *known = finding_with_id(&out->findings, finding->id);
        if (known && !finding_is_earlier(finding) && !is_posted_copy(known, finding))
            finding_change_id(&shard->findings, finding,
                              finding_new_id(finding, &out->findings, &shard->findings));
    }
    /* Every shard lists the earlier findings. If one still sees the fault, it stays open. */
    list_each (finding, &shard->findings) {
        struct finding *known = finding_with_id(&out->findings, finding->id);
        if (!known)
            record_copy(&finding_type, list_add(&out->findings), finding);
        else if (finding_is_open(finding) && !finding_is_open(known))
            SWAP(*known, *finding);
    }
}

static void add_names(struct strings *names, const struct strings *more)
{
    list_each (name, more)
        if (!strings_contain(names, *name))
            check_add_name(names, *name);
}

/* Every shard runs the checks, and the worst result of each is kept. */
static void merge_checks(struct report *out, struct report *shard)
{
    size_t earlier = out->checks.count;
    list_each (check, &shard->checks) {
        size_t twins_before = 0;
        for (const struct check_result *other = shard->checks.items; other < check; other++)
            twins_before += strcmp(other->name, check->name) == 0;
        struct check_result *known = NULL;
        for (size_t i = 0; i < earlier && !known; i++)
            if (strcmp(out->checks.items[i].name, check->name) == 0 && twins_before-- == 0)
                known = &out->checks.items[i];
        if (!known) {
            record_copy(&check_type, list_add(&out->checks), check);
            continue;
        }
        if (check->result < known->result)
            SWAP(*known, *check);
        add_names(&known->tests.missing, &check->tests.missing);
        add_names(&known->tests.changed, &check->tests.changed);
        add_names(&known->tests.new, &check->tests.new);
        add_names(&known->tests.new_passing_on_base, &check->tests.new_passing_on_base);
        known->edits_verified &= check->edits_verified;
    }
}

/* Skips the caveats that caveats_derive makes. They may not hold for the merged report, for which
 * they are derived again. */
static void merge_caveats(struct report *out, const struct report *shard)
{
    cleanup_strings struct strings derived = {0};
    caveats_derive(&derived, shard);
    list_each (caveat, &shard->caveats)
        if (!strings_contain(&derived, *caveat))
            report_caveat(out, "%s", *caveat);
}

/* Takes what it needs from `shard`, which is a copy. */
static void merge_shard(struct report *out, struct report *shard)
{
    fill_in(&out->repository, &shard->repository);
    fill_in(&out->id, &shard->id);
    fill_in(&out->base, &shard->base);
    fill_in(&out->head, &shard->head);
    /* The target can move between the starts of two shards, whose findings hold all the same. */
    if (!out->merge.target)
        SWAP(out->merge, shard->merge);
    else if (shard->merge.target && (conflict(out->merge.target, shard->merge.target) ||
                                     out->merge.state != shard->merge.state))
        report_caveat(out, "The shards did not all test the same merge, as the target branch moved "
                           "between their starts. Run all of them again.");
    if (!out->config)
        out->config = TAKE(shard->config);
    if (!out->sandbox.vmm) {
        SWAP(out->sandbox, shard->sandbox);
        SWAP(out->environment, shard->environment);
    }
    if (!out->run.version)
        SWAP(out->run, shard->run);
    out->claims_fix |= shard->claims_fix;
    /* Every shard lists all of them. */
    if (!out->dependencies.count)
        SWAP(out->dependencies, shard->dependencies);
    list_each (host, &shard->new_hosts)
        strings_add_once(&out->new_hosts, *host);
    out->impaired |= shard->impaired;
    merge_caveats(out, shard);
    merge_files(out, shard);
    merge_checks(out, shard);
    out->replies_through = SMALLER(out->replies_through, shard->replies_through);
    MOVE_ITEMS(&out->ledger, &shard->ledger);
    MOVE_ITEMS(&out->conversations, &shard->conversations);
    report_add_summary(out, shard->summary);
    list_each (note, &shard->notes)
        report_note(out, "%s", *note);
    list_each (record, &shard->network)
        network_log_add(&out->network, record);
    merge_findings(out, shard);
    usage_add(&out->usage, &shard->usage);
}

static void merge_status(struct report *out, const struct report *const *shards, int64_t total)
{
    bool all_alike = true;
    const struct report *first = NULL;
    for (int64_t i = 0; i < total; i++) {
        first = first ? first : shards[i];
        all_alike &= !shards[i] || shards[i]->status == first->status;
    }
    for (int64_t i = 0; i < total; i++) {
        const struct report *shard = shards[i];
        if (!shard)
            report_degrade(out, STATUS_PARTIAL, "shard %lld/%lld is missing", (long long)i + 1,
                           (long long)total);
        else if (shard->status == STATUS_SKIPPED && all_alike)
            report_degrade(out, STATUS_SKIPPED, "%s", text_or(shard->reason, "skipped"));
        else if (shard->status != STATUS_COMPLETE)
            report_degrade(out, all_alike ? shard->status : STATUS_PARTIAL, "shard %s: %s",
                           shard->shard,
                           text_or(shard->reason, report_status_names[shard->status]));
    }
    list_each (file, &out->files)
        if (text_equal(file->reason, LEFT_OUT_OTHER_SHARD))
            replace_text(&file->reason, xstrdup(LEFT_OUT_MISSING_SHARD));
}

int report_merge(struct report *out, const struct report *reports, size_t count, struct error *err)
{
    if (count == 0)
        return error_set(err, 0, "there is no report to merge");
    if (count == 1 && !reports[0].shard) {
        record_copy(&report_type, out, reports);
        return 0;
    }
    const struct report *shards[SHARDS_MAX] = {0};
    int64_t total = 0;
    if (arrange(shards, &total, reports, count, err) < 0)
        return -1;

    report_init(out);
    out->pr = reports[0].pr;
    out->replies_through = reports[0].replies_through;
    for (int64_t i = 0; i < total; i++) {
        if (!shards[i])
            continue;
        cleanup_report struct report copy = {0};
        record_copy(&report_type, &copy, shards[i]);
        merge_shard(out, &copy);
    }
    merge_status(out, shards, total);
    /* With this list each run's cost is counted once, however often its report is merged. */
    for (size_t i = 0; i < count; i++)
        record_copy(&shard_run_type, list_add(&out->shards),
                    &(struct shard_run){reports[i].shard, reports[i].run, reports[i].usage});
    findings_merge(&out->findings);
    findings_rank(&out->findings, policy_of_report(out).max_comments);
    report_limit_patches(out);
    return 0;
}
