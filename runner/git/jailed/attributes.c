/* The request for what a commit says about a path (../attributes.h). */
#include "runner/git/attributes.h"
#include "base/text.h"
#include "runner/git/jailed/requests.h"

enum { ENCODING, WORKING_TREE_ENCODING, GENERATED, VENDORED, ATTRIBUTE_COUNT };

static const char *text_of(const char *value)
{
    return git_attr_value(value) == GIT_ATTR_VALUE_STRING ? value : NULL;
}

static enum attribute_state state_of(const char *value)
{
    if (git_attr_value(value) == GIT_ATTR_VALUE_UNSPECIFIED)
        return ATTRIBUTE_UNSPECIFIED;
    bool is_unset =
        git_attr_value(value) == GIT_ATTR_VALUE_FALSE || text_equal(text_of(value), "false");
    return is_unset ? ATTRIBUTE_UNSET : ATTRIBUTE_SET;
}

static size_t existing_length(const git_tree *tree, const char *path)
{
    size_t length = 0;
    for (size_t end = strcspn(path, "/");; end += 1 + strcspn(path + end + 1, "/")) {
        cleanup_free char *prefix = xstrndup(path, end);
        CLEANUP(git_tree_entry_free_at) git_tree_entry *entry = NULL;
        if (git_tree_entry_bypath(&entry, tree, prefix) < 0 ||
            (git_tree_entry_type(entry) == GIT_OBJECT_TREE) != (path[end] == '/'))
            break;
        length = end;
        if (!path[end])
            break;
    }
    return length;
}

int serve_attributes(struct session *session, struct message *request, struct error *err)
{
    const char *names[ATTRIBUTE_COUNT] = {"encoding", "working-tree-encoding", "linguist-generated",
                                          "linguist-vendored"};
    git_attr_options options = {.version = GIT_ATTR_OPTIONS_VERSION,
                                .flags = GIT_ATTR_CHECK_INDEX_ONLY | GIT_ATTR_CHECK_NO_SYSTEM |
                                         GIT_ATTR_CHECK_INCLUDE_COMMIT,
                                .attr_commit_id = take_oid(request)};
    const char *path = take_text(request);
    CLEANUP(git_tree_free_at) git_tree *tree = NULL;
    if (session_tree(&tree, session, options.attr_commit_id, err) < 0)
        return -1;
    const char *values[ATTRIBUTE_COUNT] = {0};
    /* Attributes that cannot be read declare nothing, so the file is read, with every byte shown.
     */
    if (git_attr_get_many_ext(values, session->git, &options, path, ATTRIBUTE_COUNT, names) < 0)
        memset(values, 0, sizeof values);
    enum attribute_state generated = state_of(values[GENERATED]);
    enum attribute_state vendored = state_of(values[VENDORED]);
    cleanup_buf struct buf fields = fields_new();
    put_text(&fields, text_or(text_of(values[ENCODING]), text_of(values[WORKING_TREE_ENCODING])));
    put_number(&fields, vendored == ATTRIBUTE_SET || !generated ? vendored : generated);
    put_number(&fields, existing_length(tree, path));
    reply_send(REPLY_ITEM, &fields);
    return 0;
}
