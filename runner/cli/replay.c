/* glovebox replay: a finding's reproducer again, from a report or from a pull request. */
#include "runner/replay/replay.h"
#include "base/log.h"
#include "base/text.h"
#include "runner/cli/commands.h"
#include "runner/cli/flags.h"
#include "runner/cli/location.h"
#include "runner/console/console.h"
#include "runner/git/repository.h"

#include <string.h>

static const struct usage_text usage = {
    .command = "replay",
    .synopsis = "usage: glovebox replay REPORT [FINDING_ID] [OPTION]...\n"
                "       glovebox replay --pr OWNER/REPO#N [FINDING_ID] [OPTION]...\n\n"
                "Exits 0 if each replay gives the reported evidence, 1 if one does not,\n"
                "and 3 if one could not be run. With --dirty or --head, it exits 0 if the open\n"
                "findings' scripts pass there, and 1 if a fault still shows. With --shell, it\n"
                "exits with the shell's code.",
};

static void request_free(struct replay_request *request)
{
    operator_files_free(&request->operator_files);
    strings_free(&request->allow);
}

static int take_operands(struct replay_request *request, const struct strings *operands)
{
    size_t reports = request->pr ? 0 : 1;
    if (operands->count < reports || operands->count > reports + 1)
        return flags_mistake(&usage, "give one report or --pr, and at most one finding's id");
    request->report_path = reports ? operands->items[0] : NULL;
    request->finding_id = operands->count > reports ? operands->items[reports] : NULL;
    if (request->pr && !strchr(request->pr, '/'))
        return flags_mistake(&usage, "--pr takes OWNER/REPO#N");
    if (request->pr && request->repo && !replay_is_of_own_code(request))
        return flags_mistake(&usage, "--pr fetches the commits itself, so leave out --repo, or "
                                     "add --dirty or --head");
    if (request->dirty && (request->head || location_is_url(text_or(request->repo, "."))))
        return flags_mistake(
            &usage, "--dirty runs a working tree, so it goes with neither --head nor a URL");
    if (request->shell && request->as_json)
        return flags_mistake(&usage, "--shell has no result to print, so leave out --format");
    request->repo_token = request->repo ? location_token(request->repo) : NULL;
    if (!request->pr && (request->workflow || request->author || request->automatic))
        return flags_mistake(&usage, "--id, --author and --auto go with --pr");
    return FLAGS_PROCEED;
}

static int take_side(struct replay_request *request, const char *name)
{
    int side = text_index(side_names, text_or(name, side_names[SIDE_HEAD]));
    if (side < 0 || (name && !request->shell))
        return flags_mistake(&usage, "--side is head or base, and goes with --shell");
    request->side = (enum side)side;
    return FLAGS_PROCEED;
}

int command_replay(int argc, char **argv)
{
    CLEANUP(request_free) struct replay_request request = {0};
    cleanup_strings struct strings operands = {0};
    cleanup_strings struct strings configs = {0};
    const char *side = NULL;
    const char *format = NULL;
    const struct flag flags[] = {
        {"pr", "OWNER/REPO#N", "replay what was posted there; needs no report or clone",
         .value = &request.pr},
        {"dirty", NULL, "run the scripts on your working tree, to confirm a fix",
         .on = &request.dirty},
        {"head", "REV", "the same on this revision", .value = &request.head},
        {"format", "NAME", "text or json (default: text)", .value = &format},
        {"shell", NULL, "open a prompt in the finding's VM, with the script in place",
         .on = &request.shell},
        {"side", "head|base", "with --shell, which side's VM (default: head)", .value = &side},
        {"repo", "DIR", "a clone with the report's commits, or your code (default: this folder)",
         .value = &request.repo},
        {"config", "FILE", "settings, laid over the report's or the default branch's",
         .values = &configs},
        {"allow", "HOST", "let the guest download from this host", .values = &request.allow},
        {"auto", NULL, "with --pr, detect the steps and allow their downloads",
         .on = &request.automatic},
        {"id", "NAME", "with --pr, the id of the workflow that posted", .value = &request.workflow},
        {"author", "LOGIN", "with --pr, who posted (default: github-actions[bot])",
         .value = &request.author},
    };
    int code = flags_parse(&usage, flags, COUNT_OF(flags), &operands, argc, argv);
    if (code == FLAGS_PROCEED)
        code = flags_text_or_json(&usage, format, &request.as_json);
    if (code == FLAGS_PROCEED)
        code = take_operands(&request, &operands);
    if (code == FLAGS_PROCEED)
        code = take_side(&request, side);
    if (code != FLAGS_PROCEED)
        return code;
    struct error err;
    if ((request.shell && console_check(&err) < 0) ||
        operator_files_read(&request.operator_files, &configs, &err) < 0) {
        log_error("%s", err.message);
        return EXIT_USAGE;
    }
    return request.pr ? replay_pull(&request) : replay_report(&request);
}
