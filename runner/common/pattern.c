#include "runner/common/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { GROUPS_MAX = 10, MATCH_STEPS_MAX = 200000, MATCH_HEAP_KIB_MAX = 32 * 1024 };

struct pattern {
    pcre2_code *code;
    pcre2_match_data *match;
    pcre2_match_context *limits;
    const char *text;
    size_t group_count;
    char *groups[GROUPS_MAX];
    bool gave_up;
};

struct pattern *pattern_compile(const char *source)
{
    struct pattern *pattern = xcalloc(1, sizeof *pattern);
    int code = 0;
    PCRE2_SIZE offset = 0;
    pattern->code =
        pcre2_compile((PCRE2_SPTR)source, PCRE2_ZERO_TERMINATED, 0, &code, &offset, NULL);
    pattern->match = pcre2_match_data_create(GROUPS_MAX, NULL);
    pattern->limits = pcre2_match_context_create(NULL);
    if (!pattern->code || !pattern->match || !pattern->limits) {
        fprintf(stderr, "glovebox: cannot compile the pattern %s (at byte %zu)\n", source, offset);
        abort();
    }
    pcre2_set_match_limit(pattern->limits, MATCH_STEPS_MAX);
    pcre2_set_heap_limit(pattern->limits, MATCH_HEAP_KIB_MAX);
    return pattern;
}

bool pattern_find(struct pattern *pattern, const char *text, size_t length, size_t offset)
{
    int result = offset > length ? PCRE2_ERROR_NOMATCH
                                 : pcre2_match(pattern->code, (PCRE2_SPTR)text, length, offset, 0,
                                               pattern->match, pattern->limits);
    pattern->text = text;
    pattern->group_count = result > 0 ? (size_t)result : 0;
    pattern->gave_up |= result < PCRE2_ERROR_NOMATCH;
    return result > 0;
}

bool pattern_has_groups(const struct pattern *pattern)
{
    uint32_t count = 0;
    pcre2_pattern_info(pattern->code, PCRE2_INFO_CAPTURECOUNT, &count);
    return count > 0;
}

const char *pattern_group(struct pattern *pattern, size_t number)
{
    const PCRE2_SIZE *span = pcre2_get_ovector_pointer(pattern->match);
    if (number >= pattern->group_count || span[2 * number] == PCRE2_UNSET)
        return "";
    const char *start = pattern->text + span[2 * number];
    size_t length = span[2 * number + 1] - span[2 * number];
    char **copy = &pattern->groups[number];
    /* Keep an equal copy, because the caller may still hold a pointer to it. */
    if (!*copy || strlen(*copy) != length || memcmp(*copy, start, length) != 0)
        replace_text(copy, xstrndup(start, length));
    return *copy;
}

size_t pattern_next_offset(const struct pattern *pattern)
{
    const PCRE2_SIZE *span = pcre2_get_ovector_pointer(pattern->match);
    return span[1] + (span[0] == span[1]);
}

bool pattern_gave_up(const struct pattern *pattern)
{
    return pattern->gave_up;
}

char *pattern_replace(struct pattern *pattern, const char *text, const char *replacement)
{
    uint32_t options =
        PCRE2_SUBSTITUTE_GLOBAL | PCRE2_SUBSTITUTE_UNSET_EMPTY | PCRE2_SUBSTITUTE_OVERFLOW_LENGTH;
    /* The first try tells the size that the second needs. */
    PCRE2_SIZE size = strlen(text) + 1;
    for (int attempt = 0; attempt < 2; attempt++) {
        cleanup_free char *replaced = xmalloc(size);
        int result = pcre2_substitute(pattern->code, (PCRE2_SPTR)text, PCRE2_ZERO_TERMINATED, 0,
                                      options, NULL, pattern->limits, (PCRE2_SPTR)replacement,
                                      PCRE2_ZERO_TERMINATED, (PCRE2_UCHAR *)replaced, &size);
        if (result >= 0)
            return TAKE(replaced);
        if (result != PCRE2_ERROR_NOMEMORY)
            break;
    }
    pattern->gave_up = true;
    return xstrndup(text, strlen(text));
}

void pattern_free(struct pattern *pattern)
{
    for (size_t i = 0; i < GROUPS_MAX; i++)
        free(pattern->groups[i]);
    pcre2_match_context_free(pattern->limits);
    pcre2_match_data_free(pattern->match);
    pcre2_code_free(pattern->code);
    free(pattern);
}

bool pattern_occurs(const char *source, const char *text)
{
    cleanup_pattern struct pattern *pattern = pattern_compile(source);
    return pattern_find(pattern, text, strlen(text), 0);
}
