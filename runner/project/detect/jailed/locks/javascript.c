/* The lock files of npm, Bun, Yarn and pnpm. */
#include "runner/project/detect/jailed/locks/lock.h"

#define NAME "(?:@[^@/]+/)?[^@/]+"
#define NAME_AT_REST "^(" NAME ")@(.*)\\z"
#define MODULES "node_modules/"
/* These describe a package, or decide only whether it is installed. */
#define HARMLESS                                                                                   \
    "dependencies optionalDependencies peerDependencies peerDependenciesMeta bundleDependencies "  \
    "bundledDependencies engines os cpu libc deprecated dev optional "

enum { KIND_REQUIRED, KIND_OPTIONAL, KIND_PEER, KIND_DEV };
static const char *const dependency_kinds[] = {[KIND_REQUIRED] = "dependencies",
                                               [KIND_OPTIONAL] = "optionalDependencies",
                                               [KIND_PEER] = "peerDependencies",
                                               [KIND_DEV] = "devDependencies"};

/* The registry, if the URL is where one keeps this name and version. Otherwise a text that no other
 * package shares. */
static const char *source_of(const char *url, const char *name, const char *version)
{
    if (!url || !*url)
        return "";
    const char *const endings[] = {
        formatted("/%s/-/%s-%s.tgz", name, lock_group(name, "[^/]*\\z", 0), version),
        formatted("/%s/-/%s-%s.tgz", name, name, version),
        formatted("/%s/%s/%s", name, version, text_or(lock_group(url, "[0-9a-f]{40,}\\z", 0), ""))};
    const char *plain = keep_text(text_replace(url, "%2f", "/"));
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (text_ends_with(plain, endings[i]) && lock_match(plain, "^https?://[^?#]*\\z"))
            return formatted("%.*s", (int)(strlen(plain) - strlen(endings[i])), plain);
    return formatted("%s for %s", url, name);
}

/* Many packages depend on a second version of another as NAME-cjs or NAME-18. */
static void mark_alias(json_t *package, const char *name, const char *alias)
{
    if (!text_starts_with(alias, name) || !lock_match(alias + strlen(name), "^(?:-cjs|-\\d+)?\\z"))
        lock_mark(package, MARK_TRAIT, formatted("the alias `%s`", alias));
}

/* The lock decides which commands are linked, and one could stand in for `node` or a test tool. */
static void mark_commands(json_t *package, const char *name, const json_t *bin)
{
    if (bin && !json_is_object(bin))
        lock_mark(package, MARK_TRAIT, formatted("the command `%s`", lock_print(bin)));
    each_member (command, target, bin) {
        const char *path = lock_group(lock_print(target), "(?s)^(?:\\./)?(.*)", 1);
        lock_mark(package, MARK_DETAIL, formatted("bin %s: %s", command, path));
        if (!lock_match(path, "^(?!.*\\.\\.)[\\w.][\\w./@+-]*\\z"))
            lock_mark(package, MARK_TRAIT, formatted("the command `%s` at `%s`", command, path));
        else if (!text_equal(command, name))
            lock_mark(package, MARK_TRAIT, formatted("the command `%s`", command));
    }
}

/* `version` is what the lock gives it, or NULL. A tool that finds none resolves the range anew. */
static void mark_range(json_t *package, const char *kind, const char *name, const char *range,
                       const char *version)
{
    if (!lock_match(range, "^(?:npm:(?:" NAME "@)?)?[^:/]*\\z") ||
        (!version && text_equal(kind, "dependencies")))
        lock_mark(package, MARK_TRAIT, formatted("a dependency on `%s` as `%s`", name, range));
    if (text_equal(kind, "dependencies"))
        lock_mark(package, MARK_DETAIL, formatted("a dependency on %s", name));
}

/* The entry that Node finds for `name` from the folder `place`, or NULL. */
static const json_t *resolve(const json_t *entries, const char *place, const char *name)
{
    for (size_t length = strlen(place);; length--) {
        if (length && place[length] && place[length] != '/')
            continue;
        cleanup_free char *path =
            xasprintf("%.*s%s" MODULES "%s", (int)length, place, length ? "/" : "", name);
        if (json_object_get(entries, path) || !length)
            return json_object_get(entries, path);
    }
}

static json_t *add_installed(struct lock *lock, const char *alias, const json_t *entry)
{
    const char *name = text_or(json_text_at(entry, "name"), alias);
    const char *version = text_or(json_text_at(entry, "version"), "");
    const char *url = lock_print(json_at(entry, "resolved"));
    json_t *package = lock_package(lock, name, version);
    mark_alias(package, name, alias);
    mark_commands(package, name, json_at(entry, "bin"));
    if (json_at(entry, "hasInstallScript"))
        lock_mark(package, MARK_TRAIT, "an install script");
    /* A bundled package comes inside another's archive. */
    bool is_bundled = !url && !json_at(entry, "integrity") &&
                      (json_true_at(entry, "inBundle") || json_true_at(entry, "bundled"));
    lock_mark(package, MARK_SOURCE, is_bundled ? NULL : source_of(url, name, version));
    lock_mark(package, MARK_HASH,
              is_bundled ? formatted("bundled %s %s", name, version)
                         : lock_print(json_at(entry, "integrity")));
    lock_unknown(lock, package, entry,
                 HARMLESS "name version resolved integrity bin hasInstallScript inBundle bundled "
                          "peer devOptional extraneous license licenses funding workspaces "
                          "optionalPeers acceptDependencies");
    return package;
}

/* `entries` has each installed package and each folder of the project, by its place. */
static void add_tree(struct lock *lock, const json_t *entries)
{
    each_member (place, entry, entries) {
        const char *alias = lock_group(place, "(?:^|/)" MODULES "(" NAME ")\\z", 1);
        const char *parent = lock_group(place, "^(.*)/" MODULES NAME "\\z", 1);
        json_t *package = NULL;
        if (parent && !json_object_get(entries, parent))
            lock_rest(lock, formatted("packages in `%s`", parent));
        if (alias && !json_at(entry, "link"))
            package = add_installed(lock, alias, entry);
        else if (*place)
            lock_rest(lock, formatted("the link or folder `%s %s %s`", place,
                                      text_or(lock_print(json_at(entry, "resolved")), ""),
                                      text_or(lock_print(json_at(entry, "bin")), "")));
        const char *user =
            package ? formatted("%s %s", alias, text_or(json_text_at(entry, "version"), ""))
                    : place;
        for (size_t i = 0; i < COUNT_OF(dependency_kinds); i++)
            each_member (name, range, json_at(entry, dependency_kinds[i])) {
                const json_t *found = resolve(entries, place, name);
                const char *version = json_text_at(found, "version");
                lock_use(lock, user, text_or(json_text_at(found, "name"), name), version);
                mark_range(package, dependency_kinds[i], name, lock_print(range),
                           found || json_at(entry, "bundleDependencies") ? "" : NULL);
            }
    }
}

/* Turns the nested form of versions 1 and 2 into the flat one of versions 2 and 3. */
static void flatten(json_t *entries, const char *parent, const json_t *nested)
{
    each_member (name, old, nested) {
        const char *place = formatted("%s" MODULES "%s", parent, name);
        const char *version = json_text_at(old, "version");
        json_t *entry = json_copy(old);
        json_object_set_new(entries, place, entry);
        json_object_del(entry, "dependencies");
        json_object_set(entry, "optionalDependencies", json_at(old, "requires"));
        json_object_del(entry, "requires");
        struct pattern *alias = lock_match(version, "^npm:(" NAME ")@(.*)\\z");
        if (alias) {
            json_set_text(entry, "name", pattern_group(alias, 1));
            json_set_text(entry, "version", pattern_group(alias, 2));
        }
        flatten(entries, formatted("%s/", place), json_at(old, "dependencies"));
    }
}

int read_npm(struct lock *lock, const char *text, struct error *err)
{
    json_t *document;
    if (lock_parse(&document, FORMAT_JSON, text, err) < 0)
        return -1;
    lock_unknown(lock, NULL, document, "name version requires packages dependencies");
    /* Version 2 has both forms, and which one counts depends on the version of npm. */
    json_t *flattened = keep_json(json_object());
    flatten(flattened, "", json_at(document, "dependencies"));
    add_tree(lock, json_at(document, "packages"));
    add_tree(lock, flattened);
    return 0;
}

/* A package is [NAME@VERSION, URL, fields, checksum], under the names that lead to it. */
int read_bun(struct lock *lock, const char *text, struct error *err)
{
    json_t *document;
    if (lock_parse(&document, FORMAT_JSONC, text, err) < 0)
        return -1;
    lock_unknown(lock, NULL, document, "workspaces packages overrides catalog catalogs");
    const json_t *workspaces = json_at(document, "workspaces");
    json_t *entries = keep_json(json_object());
    json_object_set(entries, "", json_object_get(workspaces, ""));
    each_member (key, item, json_at(document, "packages")) {
        const char *id = lock_print(json_array_get(item, 0));
        const char *version = lock_group(id, NAME_AT_REST, 2);
        const char *folder = lock_group(version, "^workspace:(.*)\\z", 1);
        json_t *fields = folder ? json_object_get(workspaces, folder) : json_array_get(item, 2);
        json_t *entry = json_is_object(fields) ? json_copy(fields) : json_object();
        json_object_set_new(entries, match_replace(key, NAME, MODULES "$0"), entry);
        json_set_text(entry, "name", lock_group(id, NAME_AT_REST, 1));
        json_set_text(entry, "version", folder ? NULL : version);
        json_set_text(entry, "resolved",
                      json_array_size(item) == 4 ? lock_print(json_array_get(item, 1))
                                                 : lock_print(item));
        json_object_set(entry, "integrity", json_array_get(item, 3));
        if (folder)
            json_object_set(entry, "link", json_true());
    }
    add_tree(lock, entries);
    return 0;
}

/* Yarn 1's own format, as the mapping that later versions write in YAML. */
static int parse_yarn_1(json_t **out, const char *text, struct error *err)
{
#define WORD "(?|\"([^\"\\\\]*)\"|([^\\s\",:]+))"
    /* For each depth of indentation, the mapping that such a line adds to, or NULL. */
    json_t *open[4] = { *out = keep_json(json_object())};
    each_line (line, text) {
        if (!*line || *line == '#')
            continue;
        size_t depth = strspn(line, " ") / 2;
        struct pattern *match =
            depth ? lock_match(line, "^(?:  ){1,2}" WORD "(?:(:)| " WORD ")\\z")
                  : lock_match(line, "^((?:(?:\"[^\"\\\\,]*\"|[^\\s\",:]+)(?:, |(?=:)))++)(:)\\z");
        if (!match || !open[depth])
            return error_set(err, 0, "the line `%.100s` is not understood", line);
        const char *key = keep_text(text_replace(pattern_group(match, 1), "\"", ""));
        open[depth + 1] = *pattern_group(match, 2) ? json_object() : NULL;
        if (depth + 2 < COUNT_OF(open))
            open[depth + 2] = NULL;
        json_object_set_new(open[depth], key,
                            open[depth + 1] ? open[depth + 1] : json_text(pattern_group(match, 3)));
    }
    return 0;
}

/* Returns NULL for a folder of the project, and for Yarn's own patch of another entry. */
static json_t *add_yarn_package(struct lock *lock, const char *name, const json_t *entry)
{
    const char *version = text_or(json_text_at(entry, "version"), "");
    const char *resolution = lock_print(json_at(entry, "resolution"));
    if (lock_match(resolution, "^" NAME "@workspace:")) {
        lock_rest(lock, formatted("the folder `%s`", resolution));
        return NULL;
    }
    json_t *package = lock_package(lock, name, version);
    const char *patched = lock_group(
        resolution,
        "^(" NAME ")@patch:\\1@npm%3A([\\w.-]+)#(?:~|optional!)?builtin<compat/\\w+>::version=\\2&"
        "hash=\\w+\\z",
        2);
    const char *url = lock_print(json_at(entry, "resolved"));
    if (text_equal(patched, version))
        return package;
    if (resolution)
        lock_mark(package, MARK_SOURCE,
                  text_equal(resolution, formatted("%s@npm:%s", name, version)) ? "" : resolution);
    if (url || !resolution)
        lock_mark(
            package, MARK_SOURCE,
            source_of(text_or(lock_group(url, "^(.*\\.tgz)#\\w+\\z", 1), url), name, version));
    lock_mark(package, MARK_HASH, lock_print(json_at(entry, url ? "integrity" : "checksum")));
    return package;
}

int read_yarn(struct lock *lock, const char *text, struct error *err)
{
    json_t *document;
    if ((strstr(text, "\n__metadata:\n") ? lock_parse(&document, FORMAT_YAML, text, err)
                                         : parse_yarn_1(&document, text, err)) < 0)
        return -1;
    lock_rest(lock, json_at(document, "__metadata") ? "the format of Yarn 2 and later" : NULL);
    json_object_del(document, "__metadata");
    json_t *by_range = keep_json(json_object());
    each_member (key, entry, document)
        for (char *rest = (char *)formatted("%s", key), *range; (range = strsep(&rest, ","));) {
            range += *range == ' ';
            if (json_object_get(by_range, range))
                return error_set(err, 0, "`%.100s` is listed twice", range);
            json_object_set(by_range, range, entry);
        }
    each_member (wanted, entry, by_range) {
        const char *alias = text_or(lock_group(wanted, NAME_AT_REST, 1), wanted);
        const char *name = lock_group(json_text_at(entry, "resolution"), NAME_AT_REST, 1);
        name = text_or(name, text_or(lock_group(wanted, "^" NAME "@npm:(" NAME ")@", 1), alias));
        json_t *package = add_yarn_package(lock, name, entry);
        const char *version = text_or(json_text_at(entry, "version"), "");
        if (package) {
            lock_use(lock, wanted, name, version);
            mark_alias(package, name, alias);
            mark_commands(package, name, json_at(entry, "bin"));
            lock_unknown(lock, package, entry,
                         HARMLESS "version resolved resolution integrity checksum bin languageName "
                                  "linkType conditions dependenciesMeta");
            if (!text_equal(text_or(json_text_at(entry, "linkType"), "hard"), "hard"))
                lock_mark(package, MARK_TRAIT, "a link");
        } else {
            lock_rest(lock, text_equal(alias, name) ? NULL : formatted("the link `%s`", wanted));
        }
        for (size_t i = KIND_REQUIRED; i <= KIND_OPTIONAL; i++)
            each_member (needed, value, json_at(entry, dependency_kinds[i])) {
                const char *range = lock_print(value);
                const json_t *found = json_object_get(by_range, formatted("%s@%s", needed, range));
                if (!found)
                    found = json_object_get(by_range, formatted("%s@npm:%s", needed, range));
                lock_use(lock, formatted("%s %s", name, version), needed,
                         json_text_at(found, "version"));
                /* `resolutions` in package.json leaves a range without an entry. */
                mark_range(package, dependency_kinds[i], needed, range, "");
            }
    }
    return 0;
}

/* pnpm's NAME@VERSION(PEERS). Before version 9 a slash comes first, and version 5 has
 * /NAME/VERSION_PEERS. */
#define PNPM_VERSION "(\\d+\\.\\d+\\.\\d+[a-zA-Z0-9.+-]*)(?:\\(.*|_[^/:]*)?\\z"
#define PNPM_ID "^/?(" NAME ")[@/]" PNPM_VERSION

static void add_pnpm_uses(struct lock *lock, const char *user, const json_t *entry)
{
    for (size_t i = 0; i < COUNT_OF(dependency_kinds); i++)
        each_member (alias, value, i == KIND_PEER ? NULL : json_at(entry, dependency_kinds[i])) {
            const char *target = text_or(json_text_at(value, "version"), lock_print(value));
            const char *version = lock_group(target, "^" PNPM_VERSION, 1);
            const char *name = version ? alias : lock_group(target, PNPM_ID, 1);
            if (!name) {
                lock_rest(lock, formatted("`%s` as `%s`", alias, lock_group(target, "^[^(]*", 0)));
                continue;
            }
            version = text_or(version, lock_group(target, PNPM_ID, 2));
            lock_use(lock, user, name, version);
            mark_alias(lock_package(lock, name, version), name, alias);
        }
}

static void add_pnpm_package(struct lock *lock, const char *id, const json_t *entry)
{
    const char *name = lock_group(id, PNPM_ID, 1);
    const char *version = lock_group(id, PNPM_ID, 2);
    const json_t *resolution = json_at(entry, "resolution");
    add_pnpm_uses(lock, name ? formatted("%s %s", name, version) : id, entry);
    if (!name) {
        lock_rest(lock, resolution ? formatted("`%s %s`", lock_group(id, "^[^(]*", 0),
                                               lock_print(resolution))
                                   : NULL);
        return;
    }
    json_t *package = lock_package(lock, name, version);
    if (resolution)
        lock_mark(package, MARK_SOURCE,
                  source_of(lock_print(json_at(resolution, "tarball")), name, version));
    lock_mark(package, MARK_HASH, lock_print(json_at(resolution, "integrity")));
    if (json_at(entry, "requiresBuild"))
        lock_mark(package, MARK_TRAIT, "an install script");
    lock_unknown(lock, package, resolution, "tarball integrity");
    lock_unknown(lock, package, entry,
                 HARMLESS "resolution requiresBuild hasBin transitivePeerDependencies");
}

/* From pnpm 11 on, a first document may lock pnpm itself and its plug-ins. */
int read_pnpm(struct lock *lock, const char *text, struct error *err)
{
    const char *second = strstr(text, "\n---\n");
    const char *texts[] = {second ? formatted("%.*s", (int)(second - text), text) : text,
                           second ? second + strlen("\n---\n") : "{}"};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        json_t *document;
        if (lock_parse(&document, FORMAT_YAML, texts[i], err) < 0)
            return -1;
        /* pnpm compares the overrides, catalogs and extensions with the project's, which a model
         * reads. */
        lock_unknown(lock, NULL, document,
                     "importers packages snapshots overrides catalogs specifiers time dependencies "
                     "devDependencies optionalDependencies packageExtensionsChecksum");
        add_pnpm_uses(lock, ".", document);
        each_member (folder, importer, json_at(document, "importers")) {
            lock_rest(lock, formatted("the folder `%s`", folder));
            lock_unknown(lock, NULL, importer,
                         "specifiers dependencies devDependencies optionalDependencies "
                         "packageManagerDependencies");
            add_pnpm_uses(lock, folder, importer);
        }
        each_member (id, entry, json_at(document, "packages"))
            add_pnpm_package(lock, id, entry);
        each_member (id, entry, json_at(document, "snapshots"))
            add_pnpm_package(lock, id, entry);
    }
    each_text (patch, match_all(text, "patch_hash=\\w+"))
        lock_rest(lock, formatted("`%s`", patch));
    return 0;
}
