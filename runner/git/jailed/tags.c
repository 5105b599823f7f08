#include "runner/git/jailed/tags.h"

#include "runner/git/jailed/ancestry.h"

#include <fnmatch.h>
#include <stdlib.h>

#define PREFIX "refs/tags/"

enum { TAGS_MAX = 100000, COMMITS_SEARCHED_MAX = 100000, COMMITS_SEARCHED_FOR_MORE = 1000 };

static bool is_annotated(const struct tag *tag)
{
    return !git_oid_equal(&tag->target, &tag->commit);
}

/* Of one commit's tags, `git describe` prefers an annotated one. */
static int compare_tags(const void *a, const void *b)
{
    const struct tag *one = a;
    const struct tag *other = b;
    int order = git_oid_cmp(&one->commit, &other->commit);
    if (order == 0)
        order = is_annotated(other) - is_annotated(one);
    return order ? order : strverscmp(other->name, one->name);
}

static void list_tags(struct tags *out, const struct session *session)
{
    CLEANUP(git_reference_iterator_free_at) git_reference_iterator *refs = NULL;
    if (git_reference_iterator_glob_new(&refs, session->git, PREFIX "*") < 0)
        return;
    for (git_reference *ref; out->all.count < TAGS_MAX && git_reference_next(&ref, refs) == 0;
         git_reference_free(ref)) {
        const git_oid *target = git_reference_target(ref);
        const git_oid *commit = git_reference_target_peel(ref);
        CLEANUP(git_object_free_at) git_object *peeled = NULL;
        if (!commit)
            commit = git_reference_peel(&peeled, ref, GIT_OBJECT_COMMIT) == 0
                         ? git_object_id(peeled)
                         : target;
        *list_add(&out->all) =
            (struct tag){xstrdup(git_reference_name(ref) + strlen(PREFIX)), *target, *commit};
    }
    list_sort(&out->all, compare_tags);
    for (uint32_t i = 0; i < out->all.count; i++)
        oid_map_add(&out->first_of_commit, &out->all.items[i].commit, i + 1);
}

static void find_nearest(struct tags *tags, const struct session *session, const git_oid *start)
{
    cleanup_ancestry struct ancestry walk = {0};
    ancestry_push(&walk, session->git, start);
    for (size_t searched = 0;
         searched < (tags->nearest_count ? COMMITS_SEARCHED_FOR_MORE : COMMITS_SEARCHED_MAX) &&
         tags->nearest_count < SMALLER(tags->all.count, NEAREST_TAGS_MAX);
         searched++) {
        CLEANUP(git_commit_free_at) git_commit *commit = ancestry_next(&walk);
        if (!commit)
            return;
        for (size_t at = oid_map_get(&tags->first_of_commit, git_commit_id(commit));
             at && at <= tags->all.count && tags->nearest_count < NEAREST_TAGS_MAX &&
             git_oid_equal(&tags->all.items[at - 1].commit, git_commit_id(commit));
             at++)
            tags->nearest[tags->nearest_count++] = &tags->all.items[at - 1];
    }
}

/* A tag such as `nightly` is of no use to a build that asks `git describe` for its version. */
static bool reaches_a_version(const struct tags *tags)
{
    for (size_t i = 0; i < tags->nearest_count; i++)
        if (fnmatch("*[0-9].[0-9]*", tags->nearest[i]->name, 0) == 0)
            return true;
    return false;
}

void tags_load(struct tags *out, const struct session *session, const git_oid *commit)
{
    list_tags(out, session);
    find_nearest(out, session, commit);
    if (!git_repository_is_shallow(session->git) || out->nearest_count == NEAREST_TAGS_MAX ||
        reaches_a_version(out))
        return;
    const struct tag *highest = NULL;
    list_each (tag, &out->all)
        if ((!highest || strverscmp(tag->name, highest->name) > 0) &&
            !git_odb_exists(session->objects, &tag->commit))
            highest = tag;
    if (highest)
        out->nearest[out->nearest_count++] = highest;
}

void tags_free(struct tags *tags)
{
    list_each (tag, &tags->all)
        free(tag->name);
    free(tags->all.items);
    oid_map_free(&tags->first_of_commit);
}

static bool points_at(const struct session *session, const git_oid *tag_id, const git_oid *commit)
{
    git_tag *tag = NULL;
    bool does = git_tag_lookup(&tag, session->git, tag_id) == 0 &&
                git_oid_equal(git_tag_target_id(tag), commit);
    git_tag_free(tag);
    return does;
}

int tags_send(struct buf *refs, struct object_writer *writer, const struct tag *tag,
              const git_oid *commit, struct error *err)
{
    git_oid target = is_annotated(tag) ? tag->target : *commit;
    if (is_annotated(tag)) {
        cleanup_free char *made =
            xasprintf("object %s\ntype commit\ntag %s\ntagger " STAND_IN_SIGNATURE
                      "\n\nStands in for the tag of the commit %s\n",
                      oid_text(commit).hex, tag->name, oid_text(&tag->commit).hex);
        if ((points_at(writer->session, &target, commit)
                 ? objects_add(writer, &target, err)
                 : objects_add_synthetic(&target, writer, GIT_OBJECT_TAG, made, err)) < 0)
            return -1;
    }
    buf_printf(refs, "%s " PREFIX "%s\n", oid_text(&target).hex, tag->name);
    return 0;
}
