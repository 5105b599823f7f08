/* Judges Markdown as GitHub would see it. It shares no code with the renderers. */
#pragma once

#include "base/text.h"

#include <cmark-gfm-core-extensions.h>
#include <regex.h>
#include <string.h>

#define LAST_WORDS "the last words"

static inline bool matches(const char *text, const char *pattern)
{
    regex_t compiled;
    if (regcomp(&compiled, pattern, REG_EXTENDED | REG_ICASE | REG_NOSUB) != 0)
        return true;
    bool found = regexec(&compiled, text, 0, NULL, 0) == 0;
    regfree(&compiled);
    return found;
}

/* `folds` counts the <details> that are open; NULL allows none, nor any heading. */
static inline const char *node_fault(cmark_node *node, int *folds)
{
    const char *literal = cmark_node_get_literal(node);
    switch (cmark_node_get_type(node)) {
    case CMARK_NODE_TEXT:
        return strpbrk(literal, "@$#-") && matches(literal, "[@$]|(#|gh-)[0-9]") ? "a live word"
                                                                                 : NULL;
    case CMARK_NODE_CODE_BLOCK:
        literal = cmark_node_get_fence_info(node);
        return *literal && matches(literal, "suggestion|mermaid|math|geojson|topojson|stl")
                   ? "a live code block"
                   : NULL;
    case CMARK_NODE_HTML_BLOCK:
        if (!folds ||
            !matches(literal, "^(<details( open)?><summary>[^<>@]*</summary>|</details>)\n$"))
            return "HTML";
        *folds += literal[1] == '/' ? -1 : 1;
        return NULL;
    case CMARK_NODE_HEADING:
        return folds && !cmark_node_previous(node) ? NULL : "a heading";
    case CMARK_NODE_DOCUMENT:
    case CMARK_NODE_BLOCK_QUOTE:
    case CMARK_NODE_LIST:
    case CMARK_NODE_ITEM:
    case CMARK_NODE_PARAGRAPH:
    case CMARK_NODE_THEMATIC_BREAK:
    case CMARK_NODE_SOFTBREAK:
    case CMARK_NODE_LINEBREAK:
    case CMARK_NODE_CODE:
    case CMARK_NODE_EMPH:
    case CMARK_NODE_STRONG:
        return NULL;
    default:
        return "a link, an image, inline HTML or a table";
    }
}

static inline cmark_node *parse_as_github(const char *text)
{
    static const char *const extensions[] = {"autolink", "table", "strikethrough", "tasklist"};
    cmark_gfm_core_extensions_ensure_registered();
    cmark_parser *parser = cmark_parser_new(CMARK_OPT_FOOTNOTES);
    for (size_t i = 0; i < COUNT_OF(extensions); i++)
        cmark_parser_attach_syntax_extension(parser, cmark_find_syntax_extension(extensions[i]));
    cmark_parser_feed(parser, text, strlen(text));
    cmark_node *document = cmark_parser_finish(parser);
    cmark_parser_free(parser);
    return document;
}

/* What is wrong with `markdown`, or NULL. `framed` allows our own heading and folds. */
static inline const char *markdown_fault(const char *markdown, bool framed)
{
    if (!utf8_is_valid(markdown, strlen(markdown)) || strpbrk(markdown, "\r\033"))
        return "bad bytes";
    if (strstr(markdown, "<!-- glovebox"))
        return "a marker";
    cleanup_free char *followed = xasprintf("%s\n\n" LAST_WORDS, markdown);
    cmark_node *document = parse_as_github(followed);
    cmark_iter *walk = cmark_iter_new(document);
    const char *fault = NULL;
    int folds = 0;
    for (cmark_event_type event; !fault && (event = cmark_iter_next(walk)) != CMARK_EVENT_DONE;)
        if (event == CMARK_EVENT_ENTER)
            fault = node_fault(cmark_iter_get_node(walk), framed ? &folds : NULL);
    cmark_node *last = cmark_node_first_child(cmark_node_last_child(document));
    if (!fault && (folds || !text_equal(cmark_node_get_literal(last), LAST_WORDS)))
        fault = "something left open";
    cmark_iter_free(walk);
    cmark_node_free(document);
    return fault;
}
