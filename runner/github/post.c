#include "runner/github/post.h"

#include "base/log.h"
#include "base/text.h"
#include "runner/github/actions.h"
#include "runner/github/marker.h"
#include "runner/render/markdown.h"
#include "runner/render/summary.h"

#include <inttypes.h>
#include <string.h>

#define STATE_MARKER_MAX (32 * KIB)
#define PARTS_MAX (12 * KIB)

/* The state has no room for what the parts are rendered from. So each stands between two hidden
 * lines, and is copied from there when the summary is refreshed. No untrusted text can hold such a
 * line (markdown.h). */
#define PART_END MARKER_OPENING ":end -->"
static const char *const part_starts[PART_COUNT] = {
    [PART_RESULTS] = MARKER_OPENING ":results -->\n\n",
    [PART_TESTED] = MARKER_OPENING ":tested -->\n\n",
    [PART_DETAILS] = MARKER_OPENING ":details -->\n\n",
};

static struct summary_parts parts_in(const char *body)
{
    struct summary_parts parts = {0};
    size_t room = PARTS_MAX;
    for (enum summary_part part = 0; part < PART_COUNT; part++) {
        const char *start = strstr(body, part_starts[part]);
        if (!start)
            continue;
        start += strlen(part_starts[part]);
        size_t length = (size_t)(text_or(strstr(start, PART_END), strchr(start, '\0')) - start);
        if (length > room)
            continue;
        room -= length;
        parts.text[part] = xstrndup(start, length);
    }
    return parts;
}

static void mark_parts(struct summary_parts *parts)
{
    for (enum summary_part part = 0; part < PART_COUNT; part++) {
        const char *text = parts->text[part];
        if (!text_is_blank(text))
            replace_text(&parts->text[part],
                         xasprintf("%s%s%s" PART_END "\n\n", part_starts[part], text,
                                   text_ends_with(text, "\n") ? "" : "\n\n"));
    }
}

/* Edits the comment `*id` in `folder` (issues or pulls), or creates it at `create_path`. */
static int edit_or_create(struct pull *pull, int64_t *id, const char *folder,
                          const char *create_path, const char *body, struct error *err)
{
    cleanup_json json_t *request = json_pack("{so}", "body", json_text(body));
    if (*id) {
        cleanup_free char *path = pull_path(pull, "/%s/comments/%" PRId64, folder, *id);
        if (github_call(pull->github, "PATCH", path, request, NULL, err) == 0)
            return 0;
        if (err->kind != ERROR_NOT_FOUND)
            return -1;
    }
    cleanup_free char *list = pull_path(pull, "/%s/%" PRId64 "/comments", folder, pull->target->pr);
    struct creation created = {0};
    if (github_create(pull->github, text_or(create_path, list), list, request, &created, err) < 0)
        return -1;
    *id = created.id;
    return 0;
}

static char *describe_total(const struct pull_comments *comments)
{
    struct total_cost total = {0};
    total_cost_add(&total, &comments->state.cost);
    total_cost_add(&total, &comments->answer_cost);
    total_cost_add(&total, &comments->other_answers_cost);
    return total_cost_describe(&total);
}

static char *summary_body(struct pull *pull, const struct outcome *shown, const char *run,
                          struct summary_parts *parts)
{
    struct pull_comments *comments = &pull->comments;
    cleanup_json json_t *urls = pull_comment_urls(pull);
    cleanup_free char *repository_url = pull_repository_url(pull);
    replace_text(&comments->state.revision, xasprintf("%s-%d", pull->run, ++pull->writes_composed));
    cleanup_free char *total = describe_total(comments);
    cleanup_free char *replay = pull_replay_command(pull, &comments->state.last_report);
    struct summary_options options = {.repository_url = repository_url,
                                      .run_url = comments->state.run_url,
                                      .progress = comments->state.progress,
                                      .comment_urls = urls,
                                      .takes_commands = true,
                                      .is_paused = comments->state.paused,
                                      .total_cost = total,
                                      .replay_command = replay};
    cleanup_free char *marker =
        state_marker(&comments->state, urls, pull->workflow, run, STATE_MARKER_MAX);
    mark_parts(parts);
    cleanup_free char *text =
        render_summary_around(parts, shown, &options, GITHUB_BODY_MAX - strlen(marker) - 2);
    return xasprintf("%s\n\n%s", marker, text);
}

char *summary_of_notice(struct pull *pull, const struct outcome *outcome, const char *progress)
{
    struct comment_state *state = &pull->comments.state;
    state_record(state, outcome);
    state->progress = xstrdup(progress);
    state->base_ref = xstrdup(pull->target->base_ref);
    state->run_url = actions_run_url();
    cleanup_summary_parts struct summary_parts parts = summary_parts_of(outcome, PARTS_MAX);
    return summary_body(pull, outcome, pull->run, &parts);
}

char *summary_of_result(struct pull *pull, const struct outcome *outcome)
{
    pull->comments.state.features = pull->features;
    return summary_of_notice(pull, outcome, NULL);
}

char *summary_refreshed(struct pull *pull)
{
    if (!pull->comments.summary_id)
        return NULL;
    cleanup_summary_parts struct summary_parts parts = parts_in(pull->comments.summary_body);
    cleanup_outcome struct outcome outcome = state_outcome(&pull->comments.state);
    return summary_body(pull, &outcome, pull->comments.summary_run, &parts);
}

int post_answer(struct pull *pull, const char *markdown, struct error *err)
{
    const struct slash_command *command = &pull->target->command;
    cleanup_free char *key = xasprintf("%" PRId64, command->comment_id);
    const struct total_cost *spent = &pull->comments.answer_cost;
    cleanup_json json_t *data =
        spent->runs || pull->has_withdrawn ? record_to_json(&total_cost_type, spent) : NULL;
    if (pull->has_withdrawn)
        json_set_text(data, "withdrawn_for", command->author);
    cleanup_free char *marker =
        marker_write(&(struct marker){MARKER_ANSWER, (char *)pull->workflow, key, data}, SIZE_MAX);
    cleanup_free char *body = xasprintf("%s\n\n%s", marker, markdown);
    cleanup_free char *reply_path =
        command->thread_id ? pull_path(pull, "/pulls/%" PRId64 "/comments/%" PRId64 "/replies",
                                       pull->target->pr, command->thread_id)
                           : NULL;
    if (edit_or_create(pull, &pull->comments.answer_id, reply_path ? "pulls" : "issues", reply_path,
                       body, err) < 0)
        return error_wrap(err, "post the answer");
    return 0;
}

void post_reaction(struct pull *pull, const char *reaction)
{
    const struct slash_command *command = &pull->target->command;
    cleanup_free char *path =
        pull_path(pull, "/%s/comments/%" PRId64 "/reactions",
                  command->thread_id ? "pulls" : "issues", command->comment_id);
    cleanup_json json_t *request = json_pack("{ss}", "content", reaction);
    struct error problem;
    if (github_call(pull->github, "POST", path, request, NULL, &problem) < 0)
        log_warning("%s", problem.message);
}
