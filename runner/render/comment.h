/* One finding, and an answer to a question, as Markdown. */
#pragma once

#include "base/buf.h"
#include "runner/report/outcome.h"

/* How much of each untrusted text is shown. A renderer tries `allowances` in turn until the whole
 * fits, so that no cut ever falls inside Markdown. */
struct allowance {
    size_t line;     /* bytes of a title or path */
    size_t prose;    /* bytes of a body or script; 0 leaves them out */
    size_t output;   /* bytes of a command's output */
    size_t items;    /* entries in a list */
    size_t findings; /* entries in the list of findings */
};

enum { ALLOWANCE_COUNT = 7 };
extern const struct allowance allowances[ALLOWANCE_COUNT];

/* Within a line: the severity and the title. */
void comment_add_title(struct buf *out, const struct finding *finding,
                       const struct allowance *allowance);
/* Blocks: all that follows the title. `anchored` says that they will stand on exactly the
 * finding's lines, which is where GitHub would apply a suggestion. */
void comment_add_body(struct buf *out, const struct report *report, const struct finding *finding,
                      bool anchored, const struct allowance *allowance);
/* Blocks: `command` with the finding's id, if it has a reproducer. `command` may be NULL. */
void comment_add_replay(struct buf *out, const struct finding *finding, const char *command,
                        const struct allowance *allowance);
/* Ends a list of `count` entries of which only `shown` were written. */
void comment_end_list(struct buf *out, size_t count, size_t shown);

/* Each gives a new string of at most `max` bytes, which must be 4 KiB or more. */
NEVER_NULL char *render_comment(const struct report *report, const struct finding *finding,
                                bool anchored, const char *replay_command, size_t max);
/* For a finding that is fixed or dismissed: its description, folded, and nothing to act on. */
NEVER_NULL char *render_closed_comment(const struct finding *finding, size_t max);
/* The report's summary as the answer, or why there is none, and the commands behind it.
 * `consequence` is Markdown of ours to follow the answer. It and `question` may be NULL. */
NEVER_NULL char *render_answer(const struct outcome *outcome, const char *question,
                               const char *consequence, size_t max);
