#include "runner/github/links.h"

#include "base/text.h"
#include "runner/common/pattern.h"

#include <string.h>
#include <strings.h>

enum { KEYWORD = 1, SERVER, URL_REPOSITORY, REPOSITORY, NUMBER };

static const char link_pattern[] =
    "(?i)(\\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?\\s+)?(?<![\\w/&.-])"
    "(?:(https?://[^\\s/]+)/([\\w.-]+/[\\w.-]+)/issues/|([\\w.-]+/[\\w.-]+)?#|GH-)(\\d{1,9})\\b";

static bool is_absent_or(const char *text, const char *wanted)
{
    return !*text || strcasecmp(text, wanted) == 0;
}

static void add_link(struct issue_links *links, int64_t number)
{
    for (size_t i = 0; i < links->count; i++)
        if (links->numbers[i] == number)
            return;
    if (links->count < LINKED_ISSUES_MAX)
        links->numbers[links->count++] = number;
}

struct issue_links issue_links_in(const char *text, const char *server_url, const char *repository,
                                  int64_t own)
{
    /* A template's hidden instructions often have an example such as "Fixes #123". */
    cleanup_pattern struct pattern *hidden = pattern_compile("(?s)<!--.*?-->");
    cleanup_free char *shown = pattern_replace(hidden, text, " ");
    cleanup_pattern struct pattern *link = pattern_compile(link_pattern);
    struct issue_links links = {0};
    size_t length = strlen(shown);
    for (int closing = 1; closing >= 0; closing--)
        for (size_t at = 0; pattern_find(link, shown, length, at); at = pattern_next_offset(link)) {
            int64_t number;
            if ((*pattern_group(link, KEYWORD) != '\0') == closing &&
                is_absent_or(pattern_group(link, SERVER), server_url) &&
                is_absent_or(pattern_group(link, URL_REPOSITORY), repository) &&
                is_absent_or(pattern_group(link, REPOSITORY), repository) &&
                text_to_integer(&number, pattern_group(link, NUMBER), 1, INT32_MAX) &&
                number != own)
                add_link(&links, number);
        }
    return links;
}
