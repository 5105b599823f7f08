/* A model's Markdown, parsed by cmark-gfm and written again from the few things we allow. */
#include "base/text.h"
#include "runner/render/markdown.h"

#include <cmark-gfm.h>
#include <string.h>

/* Deeper lists and quotes are flattened, which also bounds the recursion. */
enum { NESTING_MAX = 4 };

DEFINE_CLEANUP(cmark_node, cmark_node_free)
DEFINE_CLEANUP(cmark_iter, cmark_iter_free)

/* A list of the harmless ones, because GitHub acts on others: suggestion, mermaid, math, stl. */
static const char *known_language(const char *info)
{
    static const char *const languages[] = {
        "bash",   "c",    "console", "cpp",  "csharp", "css",        "diff", "go",
        "html",   "java", "js",      "json", "jsx",    "javascript", "php",  "kotlin",
        "python", "py",   "ruby",    "rust", "sh",     "shell",      "sql",  "swift",
        "toml",   "ts",   "tsx",     "xml",  "yaml",   "typescript", NULL};
    int index = text_index(languages, info);
    return index < 0 ? "" : languages[index];
}

/* The reader still learns where a link led, as text that cannot be clicked. */
static void add_destination(struct line_writer *line, cmark_node *link)
{
    const char *url = cmark_node_get_url(link);
    const char *label = cmark_node_get_literal(cmark_node_first_child(link));
    if (!*url || (label && text_ends_with(url, label)))
        return;
    line_text(line, " (");
    line_code(line, url);
    line_text(line, ")");
}

static void add_inline(struct line_writer *line, cmark_node *node, bool entering)
{
    switch (cmark_node_get_type(node)) {
    case CMARK_NODE_TEXT:
        line_text(line, cmark_node_get_literal(node));
        break;
    case CMARK_NODE_CODE:
    case CMARK_NODE_HTML_INLINE:
        line_code(line, cmark_node_get_literal(node));
        break;
    case CMARK_NODE_SOFTBREAK:
    case CMARK_NODE_LINEBREAK:
        line_markup(line, "\n");
        break;
    case CMARK_NODE_EMPH:
        line_markup(line, "*");
        break;
    case CMARK_NODE_STRONG:
    case CMARK_NODE_HEADING: /* a real one could pass for our status line */
        line_markup(line, "**");
        break;
    case CMARK_NODE_LINK:
    case CMARK_NODE_IMAGE:
        if (!entering)
            add_destination(line, node);
        break;
    default:
        break;
    }
}

static void add_paragraph(struct buf *out, cmark_node *paragraph)
{
    CLEANUP(cmark_iter_free_at) cmark_iter *walk = cmark_iter_new(paragraph);
    struct line_writer line = {.out = out};
    for (cmark_event_type event; (event = cmark_iter_next(walk)) != CMARK_EVENT_DONE;)
        add_inline(&line, cmark_iter_get_node(walk), event == CMARK_EVENT_ENTER);
    line_markup(&line, "\n\n");
}

static void add_blocks(struct buf *out, cmark_node *parent, int depth);

static void add_nested(struct buf *out, cmark_node *parent, int depth, const char *first_prefix,
                       const char *later_prefix)
{
    cleanup_buf struct buf inner = {.max = out->max};
    add_blocks(&inner, parent, depth + 1);
    while (inner.length && inner.data[inner.length - 1] == '\n')
        buf_truncate(&inner, inner.length - 1);
    const char *prefix = first_prefix;
    char *rest = inner.data;
    for (const char *line; (line = strsep(&rest, "\n")); prefix = later_prefix)
        buf_printf(out, "%s%s\n", prefix, line);
}

static void add_list(struct buf *out, cmark_node *list, int depth)
{
    bool ordered = cmark_node_get_list_type(list) == CMARK_ORDERED_LIST;
    int number = cmark_node_get_list_start(list) % 100000;
    for (cmark_node *item = cmark_node_first_child(list); item; item = cmark_node_next(item)) {
        cleanup_free char *bullet = ordered ? xasprintf("%d. ", number++) : xstrdup("- ");
        cleanup_free char *indent = xasprintf("%*s", (int)strlen(bullet), "");
        add_nested(out, item, depth, bullet, indent);
    }
    buf_add_char(out, '\n');
}

/* Returns false for a block that holds other blocks. */
static bool add_leaf(struct buf *out, cmark_node *block)
{
    cmark_node_type type = cmark_node_get_type(block);
    if (type == CMARK_NODE_PARAGRAPH || type == CMARK_NODE_HEADING)
        add_paragraph(out, block);
    else if (type == CMARK_NODE_CODE_BLOCK || type == CMARK_NODE_HTML_BLOCK)
        markdown_fence(out, known_language(cmark_node_get_fence_info(block)),
                       cmark_node_get_literal(block), SIZE_MAX);
    else
        return false;
    return true;
}

static void add_flattened(struct buf *out, cmark_node *container)
{
    CLEANUP(cmark_iter_free_at) cmark_iter *walk = cmark_iter_new(container);
    for (cmark_event_type event; (event = cmark_iter_next(walk)) != CMARK_EVENT_DONE;)
        if (event == CMARK_EVENT_ENTER)
            add_leaf(out, cmark_iter_get_node(walk));
}

static void add_blocks(struct buf *out, cmark_node *parent, int depth)
{
    for (cmark_node *block = cmark_node_first_child(parent); block;
         block = cmark_node_next(block)) {
        if (add_leaf(out, block))
            continue;
        if (depth == NESTING_MAX) {
            add_flattened(out, block);
        } else if (cmark_node_get_type(block) == CMARK_NODE_LIST) {
            add_list(out, block, depth);
        } else {
            add_nested(out, block, depth, "> ", "> ");
            buf_add_char(out, '\n');
        }
    }
}

void markdown_prose(struct buf *out, const char *text, size_t max)
{
    /* Cut before parsing: the parser then closes whatever the cut left open. */
    cleanup_free char *clean = markdown_clean(text, max);
    CLEANUP(cmark_node_free_at)
    cmark_node *document = cmark_parse_document(clean, strlen(clean), CMARK_OPT_DEFAULT);
    add_blocks(out, document, 0);
}
