/* The lock files of uv and Poetry, and requirements files. */
#include "runner/project/detect/jailed/locks/lock.h"

#include <ctype.h>

/* As an index compares names. */
static const char *normal_name(const char *name)
{
    char *normal = (char *)formatted("%s", text_or(name, ""));
    for (char *at = normal; *at; at++)
        *at = *at == '_' || *at == '.' ? '-' : (char)tolower((unsigned char)*at);
    return normal;
}

/* Its folder without the parts that differ from file to file, if it is named for this package. */
static const char *source_of_file(const char *url, const char *name, const char *version)
{
    struct pattern *match = lock_match(keep_text(text_replace(url, "%2B", "+")),
                                       "^(https?://[^?#%\\\\]*?)(?:/[0-9a-f]{2,})*/(?|([^/"
                                       "?#%\\\\-]+)-([^/?#%\\\\-]+)-[\\w.-]+\\.whl|"
                                       "([\\w.-]+)-([\\w.+!]+?)\\.(?:tar\\.gz|tar\\.bz2|zip))\\z");
    if (!match || !text_equal(normal_name(pattern_group(match, 2)), name) ||
        !text_equal(pattern_group(match, 3), version))
        return formatted("%s for %s", url, name);
    const char *folder = formatted("%s/", pattern_group(match, 1));
    folder = keep_text(text_replace(folder, formatted("/%s/", name), "/"));
    return keep_text(text_replace(folder, formatted("/%s/", version), "/"));
}

int read_uv(struct lock *lock, const char *text, struct error *err)
{
    json_t *document;
    if (lock_parse(&document, FORMAT_TOML, text, err) < 0)
        return -1;
    /* uv compares the manifest and the options with the project's, which a model reads. */
    lock_unknown(lock, NULL, document,
                 "package revision requires-python resolution-markers manifest options");
    each_node (entry, document, "package") {
        const char *name = normal_name(json_text_at(entry, "name"));
        const char *version = text_or(json_text_at(entry, "version"), "");
        const json_t *source = json_at(entry, "source");
        if (json_at(source, "editable") || json_at(source, "virtual")) {
            lock_rest(lock, formatted("the folder `%s %s`", name, lock_print(source)));
            continue;
        }
        json_t *package = lock_package(lock, name, version);
        lock_mark(package, MARK_SOURCE, lock_print(source));
        each_node (file, entry, "sdist wheels") {
            const char *url = lock_print(json_at(file, "url"));
            lock_mark(package, MARK_SOURCE, url ? source_of_file(url, name, version) : NULL);
            lock_mark(package, MARK_HASH, lock_print(json_at(file, "hash")));
            lock_unknown(lock, package, file, "url hash size upload-time upload_time");
        }
        lock_unknown(lock, package, entry,
                     "name version source sdist wheels dependencies optional-dependencies "
                     "resolution-markers");
    }
    return 0;
}

int read_poetry(struct lock *lock, const char *text, struct error *err)
{
    json_t *document;
    if (lock_parse(&document, FORMAT_TOML, text, err) < 0)
        return -1;
    lock_unknown(lock, NULL, document, "package metadata extras");
    each_node (entry, document, "package") {
        const char *name = json_text_at(entry, "name");
        json_t *package = lock_package(lock, normal_name(name), json_text_at(entry, "version"));
        lock_mark(package, MARK_SOURCE, text_or(lock_print(json_at(entry, "source")), ""));
        const json_t *files = json_at(entry, "files");
        each_text (
            hash,
            doc_texts(files ? files : json_object_get(json_at(document, "metadata.files"), name),
                      "hash"))
            lock_mark(package, MARK_HASH, hash);
        lock_unknown(lock, package, entry,
                     "name version source files description optional python-versions groups "
                     "category markers dependencies extras");
    }
    return 0;
}

int read_requirements(struct lock *lock, const char *text, struct error *err)
{
    /* pip obeys such a comment, and would read other lines than we do. */
    if (lock_match(text, "^(?:.*\\n)?#.*coding[:=](?!\\s*(?i)utf-?8\\s)"))
        return error_set(err, 0, "it declares an encoding");
    each_line (line, match_replace(text, "(?m)^\\h*#.*|\\\\\\n", "")) {
        struct pattern *pin = lock_match(
            line, "^([\\w.-]+)(?:\\[[\\w., -]*\\])? *== *([\\w.+!]+)(?: *;[\\w .'\"<>=!~()*]*?)?"
                  "((?: +--hash=\\w+:\\w+)*+)(?:\\s+#.*|\\s*)\\z");
        if (!pin) {
            lock_rest_line(lock, line);
            continue;
        }
        json_t *package =
            lock_package(lock, normal_name(pattern_group(pin, 1)), pattern_group(pin, 2));
        each_text (hash, texts_split(pattern_group(pin, 3)))
            lock_mark(package, MARK_HASH, *hash ? hash : NULL);
    }
    return 0;
}
