/* A call of an MCP server's tool, in the conversation's VM of the head. */
#include "base/task.h"
#include "base/text.h"
#include "runner/review/tools/boxes.h"

int tool_call_mcp(struct tool_context *context, const char *name, const json_t *arguments,
                  struct tool_reply *reply, struct error *err)
{
    if (!tool_await_sides(context, NULL, reply))
        return cancel_check(err);
    struct box *box;
    if (tool_box_open(&box, context, SIDE_HEAD, ACCESS_WRITES, reply, err) < 0)
        return -1;
    cleanup_json json_t *result = NULL;
    struct error problem;
    if (mcp_servers_call(&result, context->mcp, &context->mcp_session, box, name, arguments,
                         &reply->network, &problem) < 0) {
        tool_reject(reply, "%s", problem.message);
    } else {
        cleanup_buf struct buf text = {.max = MCP_ANSWER_MAX};
        mcp_describe_result(&text, result);
        cleanup_free char *excerpt =
            text_excerpt(buf_text(&text), text.length, context->output_max);
        buf_add_text(&reply->text, excerpt);
        reply->is_error = json_true_at(result, "isError");
    }
    tool_box_close(context, SIDE_HEAD, ACCESS_WRITES, reply);
    return cancel_check(err);
}
