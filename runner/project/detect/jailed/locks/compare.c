#include "runner/project/detect/jailed/locks.h"

#include "runner/project/detect/jailed/locks/lock.h"

enum { CONCERNS_MAX = 3, SHOWN_MAX = 240 };

static const struct {
    const char *ecosystem;
    lock_reader *read;
} formats[LOCK_FORMAT_COUNT] = {
    [LOCK_NPM] = {"npm", read_npm},
    [LOCK_PNPM] = {"npm", read_pnpm},
    [LOCK_YARN] = {"npm", read_yarn},
    [LOCK_BUN] = {"npm", read_bun},
    [LOCK_UV] = {"python", read_uv},
    [LOCK_POETRY] = {"python", read_poetry},
    [LOCK_REQUIREMENTS] = {"python", read_requirements},
    [LOCK_CARGO] = {"cargo", read_cargo},
    [LOCK_GO_MOD] = {"go", read_go_mod},
    [LOCK_GO_SUM] = {"go", read_go_sum},
    [LOCK_BUNDLER] = {"ruby", read_bundler},
    [LOCK_COMPOSER] = {"composer", read_composer},
    [LOCK_NUGET] = {"nuget", read_nuget},
    [LOCK_GRADLE] = {"maven", read_gradle},
    [LOCK_MAVEN] = {"maven", read_maven},
};

struct comparison {
    enum lock_format format;
    struct lock locks[SIDE_COUNT];
    json_t *sources;     /* the set of all on the base */
    json_t *hash_owners; /* for each hash, the first package that has it */
    struct lock_change *out;
};

/* What is known of one name. */
struct versions {
    const char *name;
    const json_t *on[SIDE_COUNT];
    json_t *earlier[MARK_COUNT]; /* the marks of all its versions on the base */
    json_t *listed[SIDE_COUNT];  /* the versions that the list has so far */
    json_t *moves;
};

/* A new string of one short line, or NULL. */
static char *shown(const char *text)
{
    char *line = text ? xstrndup(text, utf8_prefix(text, strlen(text), SHOWN_MAX)) : NULL;
    for (char *at = line; at && *at; at++)
        *at = (unsigned char)*at < ' ' ? ' ' : *at;
    return line;
}

/* The first member of `set` that `other` lacks, or NULL. */
static const char *first_missing(const json_t *set, const json_t *other)
{
    each_member (key, value, set)
        if (!json_object_get(other, key))
            return key;
    return NULL;
}

static void add_concern(struct dependency *dependency, const char *concern)
{
    if (dependency->concerns.count < CONCERNS_MAX)
        *list_add(&dependency->concerns) = shown(concern);
}

static void judge_hashes(struct dependency *out, const struct comparison *comparison,
                         const struct versions *versions, const char *version)
{
    const json_t *old = json_object_get(versions->on[SIDE_BASE], version);
    const json_t *before = old ? json_array_get(old, MARK_HASH) : versions->earlier[MARK_HASH];
    const json_t *now =
        json_array_get(json_object_get(versions->on[SIDE_HEAD], version), MARK_HASH);
    if (json_object_size(before) && !json_object_size(now))
        add_concern(out, "its checksum is gone");
    else if (old && json_object_size(before) && first_missing(now, before))
        add_concern(out, "a new checksum at the same version");
    /* npm and its kin look in their stores by checksum, and would install the other package. */
    each_member (hash, value,
                 text_equal(formats[comparison->format].ecosystem, "npm") ? now : NULL) {
        const char *owner = json_string_value(json_object_get(comparison->hash_owners, hash));
        const char *own = formatted("%s %s", versions->name, version);
        if (!owner)
            json_object_set_new_nocheck(comparison->hash_owners, hash, json_text(own));
        else if (!text_equal(owner, own) && !(old && json_object_get(before, hash)))
            add_concern(out, formatted("the checksum of `%s`", owner));
    }
}

static void judge(struct dependency *out, const struct comparison *comparison,
                  const struct versions *versions, const char *version)
{
    const json_t *now = json_object_get(versions->on[SIDE_HEAD], version);
    const json_t *old = json_object_get(versions->on[SIDE_BASE], version);
    /* A package keeps to its own source. Another registry of the project may have an impostor. */
    const json_t *sources = versions->earlier[MARK_SOURCE];
    if (old && json_object_size(json_array_get(old, MARK_SOURCE)))
        sources = json_array_get(old, MARK_SOURCE);
    const char *source = first_missing(json_array_get(now, MARK_SOURCE),
                                       json_object_size(sources) ? sources : comparison->sources);
    out->source_changed = source != NULL;
    if (source)
        add_concern(out, *source ? formatted("a new source, `%s`", source)
                                 : "it now comes from the default registry");
    judge_hashes(out, comparison, versions, version);
    each_member (trait, value, json_array_get(now, MARK_TRAIT))
        if (!json_object_get(versions->earlier[MARK_TRAIT], trait))
            add_concern(out, formatted("it gains %s", trait));
    const char *detail =
        first_missing(json_array_get(now, MARK_DETAIL), json_array_get(old, MARK_DETAIL));
    if (old && detail)
        add_concern(out, formatted("at the same version it now has `%s`", detail));
}

/* Either version may be NULL. */
static void add_move(const struct comparison *comparison, struct versions *versions,
                     const char *from, const char *to)
{
    const char *move = formatted("%s\n%s", text_or(from, "\n"), text_or(to, "\n"));
    if (json_object_get(versions->moves, move))
        return;
    json_object_set_nocheck(versions->moves, move, json_true());
    json_object_set_nocheck(versions->listed[SIDE_BASE], from, json_true());
    json_object_set_nocheck(versions->listed[SIDE_HEAD], to, json_true());
    struct dependency dependency = {.ecosystem = xstrdup(formats[comparison->format].ecosystem),
                                    .name = shown(versions->name),
                                    .from = shown(from),
                                    .to = shown(to)};
    if (json_object_get(versions->on[SIDE_HEAD], to))
        judge(&dependency, comparison, versions, to);
    /* go.sum chooses no version: it only has the checksums of those that go.mod may choose. */
    bool is_move = !text_equal(from, to) && comparison->format != LOCK_GO_SUM;
    if (is_move || dependency.concerns.count)
        *list_add(&comparison->out->dependencies) = dependency;
    else
        record_free(&dependency_type, &dependency);
}

static json_t *new_set(json_t *owner)
{
    json_t *set = json_object();
    json_array_append_new(owner, set);
    return set;
}

static void compare_name(const struct comparison *comparison, const char *name)
{
    cleanup_json json_t *sets = json_array();
    struct versions versions = {.name = name, .moves = new_set(sets)};
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        versions.on[side] = json_object_get(comparison->locks[side].packages, name);
        versions.listed[side] = new_set(sets);
    }
    for (enum mark mark = 0; mark < MARK_COUNT; mark++) {
        versions.earlier[mark] = new_set(sets);
        each_member (version, package, versions.on[SIDE_BASE])
            json_object_update(versions.earlier[mark], json_array_get(package, mark));
    }
    const json_t *old_uses = json_object_get(comparison->locks[SIDE_BASE].uses, name);
    each_member (user, now, json_object_get(comparison->locks[SIDE_HEAD].uses, name)) {
        const json_t *before = json_object_get(old_uses, user);
        const char *from = text_or(first_missing(before, now), first_missing(before, NULL));
        each_member (version, value, from ? now : NULL)
            if (!json_object_get(before, version))
                add_move(comparison, &versions, from, version);
    }
    /* What no user explains is paired in the order of the lock. */
    struct strings *gone = texts_new();
    each_member (version, package, versions.on[SIDE_BASE])
        if (!json_object_get(versions.on[SIDE_HEAD], version) &&
            !json_object_get(versions.listed[SIDE_BASE], version))
            strings_add(gone, version);
    size_t paired = 0;
    each_member (version, package, versions.on[SIDE_HEAD]) {
        if (json_object_get(versions.listed[SIDE_HEAD], version))
            continue;
        if (json_object_get(versions.on[SIDE_BASE], version))
            add_move(comparison, &versions, version, version);
        else
            add_move(comparison, &versions, paired < gone->count ? gone->items[paired++] : NULL,
                     version);
    }
    while (paired < gone->count)
        add_move(comparison, &versions, gone->items[paired++], NULL);
}

static int read_lock(struct lock *out, enum lock_format format, const struct buf *content,
                     struct error *err)
{
    *out =
        (struct lock){keep_json(json_object()), keep_json(json_object()), keep_json(json_object())};
    const char *text = keep_text(text_replace(buf_text(content), "\r\n", "\n"));
    /* Parsers disagree on which of these end a line or a text, and so on what the file says. */
    if (strlen(buf_text(content)) != content->length || !utf8_is_valid(text, strlen(text)) ||
        strpbrk(text, "\r\v\f\x1c\x1d\x1e") || strstr(text, "\xc2\x85") || strstr(text, "\u2028") ||
        strstr(text, "\u2029"))
        return error_set(err, 0, "it is not plain UTF-8 text");
    text += text_starts_with(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    return formats[format].read(out, text, err);
}

/* Returns the problem, or NULL. */
static const char *compare(struct comparison *comparison, const struct buf contents[SIDE_COUNT])
{
    const struct lock *base = &comparison->locks[SIDE_BASE];
    const struct lock *head = &comparison->locks[SIDE_HEAD];
    struct error err;
    for (enum side side = 0; side < SIDE_COUNT; side++)
        if (read_lock(&comparison->locks[side], comparison->format, &contents[side], &err) < 0)
            return formatted("on the %s, %s", side_names[side], err.message);
    each_member (name, versions, base->packages)
        each_member (version, package, versions) {
            json_object_update(comparison->sources, json_array_get(package, MARK_SOURCE));
            each_member (hash, value, json_array_get(package, MARK_HASH))
                json_object_set_new_nocheck(comparison->hash_owners, hash,
                                            json_text(formatted("%s %s", name, version)));
        }
    each_member (name, versions, head->packages)
        compare_name(comparison, name);
    each_member (name, versions, base->packages)
        if (!json_object_get(head->packages, name))
            compare_name(comparison, name);
    struct dependencies *list = &comparison->out->dependencies;
    if (list->count > LOCK_DEPENDENCIES_MAX) {
        while (list->count > LOCK_DEPENDENCIES_MAX)
            record_free(&dependency_type, &list->items[--list->count]);
        return formatted("more than %d packages change", LOCK_DEPENDENCIES_MAX);
    }
    const char *gained = first_missing(head->rest, base->rest);
    const char *lost = first_missing(base->rest, head->rest);
    return gained ? formatted("it gains %s", gained) : lost ? formatted("it loses %s", lost) : NULL;
}

void locks_compare(struct lock_change *out, enum lock_format format,
                   const struct buf contents[SIDE_COUNT])
{
    *out = (struct lock_change){0};
    struct comparison comparison = {.format = format,
                                    .sources = keep_json(json_pack("{s:b}", "", true)),
                                    .hash_owners = keep_json(json_object()),
                                    .out = out};
    out->problem = shown(compare(&comparison, contents));
    values_free();
}
