#include "runner/git/attributes.h"

#include "runner/git/internal.h"

#include <limits.h>
#include <stdio.h>

int attributes_read(struct path_attributes *out, const struct repository *repository,
                    const char *path, struct error *err)
{
    *out = (struct path_attributes){0};
    if (strlen(path) >= PATH_MAX)
        return 0;
    cleanup_query struct query query = query_of_tree(repository, TREE_TRUSTED);
    put_text(&query.call.fields, path);
    if (query_send(&query, repository, REQUEST_ATTRIBUTES, 0, err) < 0 ||
        call_item(&query.call, err) < 0)
        return repository_add_remedy(repository, err);
    struct message *reply = &query.call.reply;
    struct path_attributes found = {0};
    snprintf(found.encoding, sizeof found.encoding, "%s", take_text(reply));
    found.generated = (enum attribute_state)take_number(reply, ATTRIBUTE_UNSET);
    found.existing_length = take_number(reply, strlen(path));
    if (call_finish(&query.call, err) < 0)
        return -1;
    *out = found;
    return 0;
}

struct readable attributes_decode(struct buf *out, const struct repository *repository,
                                  const char *path, const struct buf *bytes)
{
    struct path_attributes attributes;
    struct error ignored;
    (void)!attributes_read(&attributes, repository, path, &ignored);
    return readable_text_in(out, buf_text(bytes), bytes->length, attributes.encoding);
}
