/* What one conversation's tools work on, and the tools themselves.
 *
 * Each tool gets checked arguments. Whatever goes wrong inside the VM, or with the call, is in the
 * reply for the model to read; an error is a failure of the sandbox itself. */
#pragma once

#include "runner/review/mcp/servers.h"
#include "runner/review/tools/call.h"
#include "runner/workbench/preparation.h"
#include "runner/workbench/proof.h"

/* The findings of one conversation that reviews. */
struct claims {
    const struct finding_list *earlier;
    const char *model;
    struct finding_list findings; /* without ids */
};

/* What one second opinion is to judge, and has judged. */
struct verdicts {
    struct strings claims; /* ids */
    struct strings known;  /* those of the other findings in its briefing */
    json_t *given;         /* the arguments of `verdict`, by the claim's id */
};

/* A call of report_finding in the current turn. Performing the first one replays them all. */
struct announced_claim {
    json_t *arguments;
    bool is_valid; /* otherwise `err` has the reason */
    struct finding finding;
    struct network_log network;
    int result; /* of its replays */
    struct error err;
};

/* One side's VM. It starts when a tool first needs it, and again after it is lost. */
struct tool_box {
    struct box *box;
    struct box *checkout; /* for reading, while the side is being prepared */
    bool warned;          /* of a failed setup or build */
    bool has_harness;     /* as it is now */
    bool has_journal;
    char *journal_problem;  /* why `undo` does not work here, or NULL */
    LIST_OF(int64_t) steps; /* the numbers of the calls that changed files, the latest last */
};

struct tool_context {
    const struct prover *prover;
    struct preparation *preparation;
    size_t output_max;
    struct tool_box sides[SIDE_COUNT];
    int64_t call_number;
    struct verdicts *verdicts; /* NULL unless the conversation is a second opinion */
    struct mcp_servers *mcp;   /* or NULL */
    struct mcp_session mcp_session;
    struct recipe_search *recipe_search; /* NULL unless the conversation writes a recipe */
    struct claims *claims;               /* NULL unless it may report or withdraw findings */
    json_t *harness;                     /* see harness.h */
    json_t *announced_harness;           /* as the calls announced so far will leave it */
    LIST_OF(struct announced_claim) announced;
    size_t claims_performed; /* of those */
    /* These hold for the current turn: report_finding or withdraw_finding was rejected, or a
     * finding has a result that is new to the model. It must see that before it may finish. */
    bool claim_rejected;
    bool claim_has_news;
    bool is_last_turn;
    json_t *result; /* the arguments of the call that ended the conversation */
};

typedef int tool_function(struct tool_context *context, const json_t *arguments,
                          struct tool_reply *reply, struct error *err);

/* In run.c, files.c and boxes.c. */
tool_function tool_run, tool_search, tool_read_file, tool_write_file, tool_undo, tool_reset;
/* In report_finding.c. If the sandbox fails, the finding is kept as unverified. */
tool_function tool_report_finding, tool_withdraw_finding;
void tool_forget_claims(struct tool_context *context);
/* In verdict.c. */
tool_function tool_verdict;
/* In mcp_call.c. The arguments are the server's to check. */
MUST_CHECK int tool_call_mcp(struct tool_context *context, const char *name,
                             const json_t *arguments, struct tool_reply *reply, struct error *err);
