/* What an MCP server may say of a tool, or give as a result. */
#include "runner/review/mcp/client.h"
#include "runner/review/mcp/schema.h"
#include "tests/fuzz/fuzz.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    cleanup_json json_t *message = NULL;
    cleanup_json json_t *tool = NULL;
    struct error err;
    if (json_parse(&message, (const char *)data, size, &err) < 0)
        return 0;
    cleanup_buf struct buf text = {.max = 4 * KIB};
    mcp_describe_result(&text, message);
    if (mcp_define_tool(&tool, "server", message, "fence", &err) == 0 &&
        (!json_text_at(tool, "description") ||
         !json_is_object(json_at(tool, "parameters.properties"))))
        abort();
    return 0;
}
