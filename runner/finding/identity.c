#include "runner/finding/identity.h"

#include "base/digest.h"
#include "base/log.h"
#include "base/text.h"
#include "runner/finding/lines.h"

#include <string.h>

enum { ID_LENGTH = 12 };

static bool in_one_file(const struct finding *a, const struct finding *b)
{
    return a->side == b->side && strcmp(a->path, b->path) == 0;
}

bool findings_quote_alike(const struct finding *a, const struct finding *b)
{
    cleanup_free char *one = without_white_space(a->quote);
    cleanup_free char *other = without_white_space(b->quote);
    return *one && strcmp(one, other) == 0;
}

bool findings_overlap(const struct finding *a, const struct finding *b)
{
    return a->start_line <= b->line && b->start_line <= a->line && in_one_file(a, b);
}

/* A finding that was read back from a comment has its secrets hidden, and a fresh one has not. */
static bool set_and_equal(const char *a, const char *b)
{
    if (!a || !b)
        return false;
    cleanup_free char *one = secret_hide(a);
    cleanup_free char *other = secret_hide(b);
    return strcmp(one, other) == 0;
}

int findings_likeness(const struct finding *a, const struct finding *b)
{
    return 2 * set_and_equal(a->title, b->title) + 2 * set_and_equal(a->reproducer, b->reproducer) +
           set_and_equal(a->body, b->body) + set_and_equal(a->expect, b->expect) +
           set_and_equal(a->suggestion, b->suggestion);
}

static bool expect_different_output(const struct finding *a, const struct finding *b)
{
    return a->expect && b->expect && !strstr(a->expect, b->expect) && !strstr(b->expect, a->expect);
}

bool findings_agree(const struct finding *a, const struct finding *b)
{
    return set_and_equal(a->title, b->title) ||
           (set_and_equal(a->reproducer, b->reproducer) && !expect_different_output(a, b));
}

char *finding_new_id(const struct finding *finding, const struct finding_list *list,
                     const struct finding_list *more)
{
    cleanup_free char *code = without_white_space(finding->quote);
    for (size_t ordinal = 0;; ordinal++) {
        cleanup_free char *place = xasprintf("%s %zu", side_names[finding->side], ordinal);
        struct hasher *hasher = hasher_new();
        hasher_add_text(hasher, finding->path);
        hasher_add_text(hasher, place);
        hasher_add_text(hasher, code);
        cleanup_free char *id = xstrndup(hasher_finish(hasher).hex, ID_LENGTH);
        if (!finding_with_id(list, id) && !finding_with_id(more, id))
            return TAKE(id);
    }
}

void finding_change_id(const struct finding_list *list, struct finding *finding, char *id)
{
    list_each (other, list)
        if (other->duplicate_of && text_equal(other->duplicate_of, finding->id))
            replace_text(&other->duplicate_of, xstrdup(id));
    replace_text(&finding->id, id);
}
