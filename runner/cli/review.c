#include "runner/pull/review.h"
#include "base/log.h"
#include "base/text.h"
#include "runner/cli/commands.h"
#include "runner/cli/flags.h"
#include "runner/cli/location.h"
#include "runner/git/repository.h"
#include "runner/net/http.h"
#include "runner/report/shards.h"

#include <stdlib.h>

static const struct usage_text usage = {
    .command = "review",
    .synopsis =
        "usage: glovebox review [--repo DIR|URL] [--base REV] [--head REV | --dirty] [OPTION]...\n"
        "       glovebox review --pr OWNER/REPO#N [--post] [OPTION]...\n"
        "       glovebox review [OPTION]...    (in GitHub Actions: follows the event, and posts)",
};

struct arguments {
    const char *repo;
    const char *head;
    bool dirty;
    const char *format;
    const char *report;
    const char *shard;
    struct review_options options;
    struct pull_review_request request;
};

static void arguments_free(struct arguments *arguments)
{
    strings_free(&arguments->options.models);
    strings_free(&arguments->options.config_paths);
}

static int parse(struct arguments *out, int argc, char **argv)
{
    const struct flag flags[] = {
        {"repo", "DIR|URL", "review two of its revisions, and post nothing (default: .)",
         .value = &out->repo},
        {"base", "REV", "what the change would be merged into (default: the default branch)",
         .value = &out->request.base},
        {"head", "REV", "the change (default: HEAD)", .value = &out->head},
        {"dirty", NULL, "the change is HEAD with all uncommitted work", .on = &out->dirty},
        {"pr", "OWNER/REPO#N", "review this pull request", .value = &out->request.pr},
        {"post", NULL, "with --pr, post the review", .on = &out->request.post},
        {"model", "P/NAME", "the model; several are a jury, and `none` runs only the checks",
         .values = &out->options.models},
        {"fallback-model", "P/NAME", "a model that takes over after a refusal or an outage",
         .value = &out->options.fallback_model},
        {"effort", "LEVEL", "how hard the model thinks: low, medium, high or max (default: high)",
         .value = &out->options.effort},
        {"config", "FILE", "the operator's settings", .values = &out->options.config_paths},
        {"auto", NULL, "detect the project's tools, steps and checks, and allow their downloads",
         .on = &out->options.automatic},
        {"format", "NAME", "text, json, markdown, sarif or html (default: text)",
         .value = &out->format},
        {"report", "FILE", "also save the JSON report", .value = &out->report},
        {"preview", NULL, "list files, batches and estimated cost; no model, no VM",
         .on = &out->options.preview},
        {"dry-run", NULL, "review, and post nothing", .on = &out->request.dry_run},
        {"full", NULL, "review files that earlier runs reviewed too", .on = &out->options.full},
        {"shard", "I/N", "review one share, for `glovebox publish`; never posts",
         .value = &out->shard},
        {"id", "NAME", "tells two workflows' comments apart", .value = &out->request.id},
    };
    return flags_parse(&usage, flags, COUNT_OF(flags), NULL, argc, argv);
}

static int review_revisions(const struct arguments *arguments, const struct output_options *output)
{
    if (arguments->request.pr || arguments->request.post)
        return flags_mistake(
            &usage,
            "a review of two revisions posts nothing, so it goes with neither --pr nor --post");
    const char *location = text_or(arguments->repo, ".");
    if (arguments->dirty && (arguments->head || location_is_url(location)))
        return flags_mistake(
            &usage, "--dirty reviews a working tree, so it goes with neither --head nor a URL");
    cleanup_free char *name = http_url_without_login(location);
    struct review_job job = {
        .options = &arguments->options,
        .source = {.location = location,
                   .token = location_token(location),
                   .base = {.ref = text_or(arguments->request.base, DEFAULT_BRANCH_REF)},
                   .head = {.ref = text_or(arguments->head, "HEAD")},
                   .dirty = arguments->dirty,
                   .mentions_dirty = true},
        .repository = name,
        .id = arguments->request.id,
    };
    cleanup_report struct report report = {0};
    struct error err;
    bool refused = review_run(review_open(&job), &report, &err) < 0;
    cleanup_outcome struct outcome outcome = outcome_of(&report);
    if (!refused)
        return output_deliver(output, &outcome);
    log_error("%s", err.message);
    output_save(output, &outcome);
    return EXIT_USAGE;
}

int command_review(int argc, char **argv)
{
    CLEANUP(arguments_free) struct arguments arguments = {0};
    int outcome = parse(&arguments, argc, argv);
    if (outcome != FLAGS_PROCEED)
        return outcome;
    struct review_options *options = &arguments.options;
    if (arguments.shard && !shard_parse(&options->shard, &options->shard_count, arguments.shard))
        return flags_mistake(&usage, "--shard %s is not I/N, with I from 1 to N and N up to %d",
                             arguments.shard, SHARDS_MAX);
    if (options->effort && text_index(effort_names, options->effort) < 0)
        return flags_mistake(&usage, "--effort %s is not low, medium, high or max",
                             options->effort);
    struct output_options output;
    struct error err;
    if (output_choose(&output, arguments.format, arguments.report, &err) < 0)
        return flags_mistake(&usage, "%s", err.message);

    bool on_github = arguments.request.pr || text_from_environment("GITHUB_EVENT_PATH");
    if (arguments.repo || arguments.head || arguments.dirty || !on_github)
        return review_revisions(&arguments, &output);
    arguments.request.options = options;
    arguments.request.output = &output;
    return review_pull(&arguments.request);
}
