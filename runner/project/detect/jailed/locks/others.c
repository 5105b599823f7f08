/* The lock files of Cargo, Go, Bundler, Composer, NuGet and Gradle, and Maven's pinned versions. */
#include "runner/project/detect/jailed/locks/lock.h"

int read_cargo(struct lock *lock, const char *text, struct error *err)
{
    json_t *document;
    if (lock_parse(&document, FORMAT_TOML, text, err) < 0)
        return -1;
    lock_unknown(lock, NULL, document, "package version");
    /* A crate with no source is the project's own, which Cargo finds by its manifest. */
    each_node (entry, document, "package") {
        if (!json_at(entry, "source"))
            continue;
        json_t *package =
            lock_package(lock, json_text_at(entry, "name"), json_text_at(entry, "version"));
        lock_mark(package, MARK_SOURCE, lock_print(json_at(entry, "source")));
        lock_mark(package, MARK_HASH, lock_print(json_at(entry, "checksum")));
        lock_unknown(lock, package, entry, "name version source checksum dependencies");
    }
    each_node (entry, document, "package") {
        const char *user =
            formatted("%s %s", text_or(json_text_at(entry, "name"), ""),
                      json_at(entry, "source") ? text_or(json_text_at(entry, "version"), "") : "");
        /* NAME, or NAME VERSION if the lock has several. */
        each_text (needed, doc_texts(entry, "dependencies")) {
            const struct strings *words = texts_split(needed);
            json_t *versions = json_object_get(lock->packages, words->items[0]);
            lock_use(lock, user, words->items[0],
                     words->count > 1 ? words->items[1]
                                      : json_object_iter_key(json_object_iter(versions)));
        }
    }
    return 0;
}

int read_go_mod(struct lock *lock, const char *text, struct error *err)
{
    (void)err;
    const char *block = "";
    each_line (line, match_replace(text, "(?m)^\\h+|\\h*//.*", "")) {
        const char *opened = lock_group(line, "^(\\w+ )\\(\\z", 1);
        const char *whole = formatted("%s%s", block, line);
        struct pattern *needed = lock_match(whole, "^require (\\S+) (v\\S+)\\z");
        if (opened || text_equal(line, ")"))
            block = text_or(opened, "");
        else if (needed)
            lock_package(lock, pattern_group(needed, 1), pattern_group(needed, 2));
        else if (*line)
            lock_rest_line(lock, whole);
    }
    return 0;
}

int read_go_sum(struct lock *lock, const char *text, struct error *err)
{
    (void)err;
    each_line (line, text) {
        struct pattern *sum = lock_match(line, "^(\\S+) (v[^\\s/]+)(/go\\.mod)? (h1:\\S+)\\z");
        if (sum)
            lock_mark(lock_package(lock,
                                   formatted("%s%s", pattern_group(sum, 1), pattern_group(sum, 3)),
                                   pattern_group(sum, 2)),
                      MARK_HASH, pattern_group(sum, 4));
        else
            lock_rest_line(lock, line);
    }
    return 0;
}

int read_bundler(struct lock *lock, const char *text, struct error *err)
{
    const char *section = "";
    const char *source = "";
    bool is_in_specs = false;
    each_line (line, text) {
        size_t indent = strspn(line, " ");
        /* A platform may follow the version. */
        struct pattern *gem =
            lock_match(line, "^ +([\\w.-]+) \\(([\\w.]+)(?:-[\\w.-]+)?\\)(?: (sha\\S+))?\\z");
        if (lock_match(line, "^(?:GEM|GIT|PATH|PLATFORMS|DEPENDENCIES|CHECKSUMS|RUBY VERSION|"
                             "BUNDLED WITH)\\z")) {
            section = source = line;
            is_in_specs = false;
        } else if (lock_match(section, "^(?:GEM|GIT|PATH)") && indent == 2 && !is_in_specs) {
            is_in_specs = text_equal(line, "  specs:");
            if (strlen(source) > 4 * KIB)
                return error_set(err, 0, "a source has too many options");
            source = is_in_specs ? source : formatted("%s%s", source, line + 1);
        } else if (gem && is_in_specs && indent == 4) {
            lock_mark(lock_package(lock, pattern_group(gem, 1), pattern_group(gem, 2)), MARK_SOURCE,
                      source);
        } else if (gem && text_equal(section, "CHECKSUMS")) {
            lock_mark(lock_package(lock, pattern_group(gem, 1), pattern_group(gem, 2)), MARK_HASH,
                      *pattern_group(gem, 3) ? pattern_group(gem, 3) : NULL);
        } else if (indent && text_equal(section, "BUNDLED WITH")) {
            lock_package(lock, "bundler", line + indent);
        } else if (!(is_in_specs && indent == 6) &&
                   !(indent && lock_match(section, "^(?:PLATFORMS|DEPENDENCIES|RUBY)"))) {
            lock_rest_line(lock, line);
        }
    }
    return 0;
}

/* Composer takes all of a package's metadata from the lock, and nothing from its archive. */
static void add_composer_package(struct lock *lock, const json_t *entry)
{
    const char *name = text_or(json_text_at(entry, "name"), "");
    json_t *package = lock_package(lock, name, json_text_at(entry, "version"));
    each_node (origin, entry, "source dist") {
        const char *url = text_or(lock_print(json_at(origin, "url")), "");
        const char *commit = lock_print(json_at(origin, "reference"));
        if (lock_match(commit, "^[0-9a-f]{40}\\z"))
            url = keep_text(text_replace(url, commit, "COMMIT"));
        else
            url = formatted("%s at %s", url, text_or(commit, ""));
        const char *shared =
            *name ? keep_text(text_replace(url, formatted("/%s", name), "/NAME")) : url;
        lock_mark(package, MARK_SOURCE,
                  text_equal(shared, url) || strstr(url, "/NAME")
                      ? formatted("%s for %s", url, name)
                      : shared);
        lock_mark(package, MARK_HASH, commit);
        lock_unknown(lock, package, origin, "type url reference shasum");
    }
    if (lock_match(json_text_at(entry, "type"), "(?i)^composer-"))
        lock_mark(package, MARK_TRAIT, "an install script, as a plug-in");
    each_text (command, doc_texts(entry, "bin"))
        lock_mark(package, MARK_TRAIT, formatted("the command `%s`", command));
    each_text (path, doc_texts(entry, "autoload/**"))
        if (lock_match(path, "\\.\\.|:|^/"))
            lock_mark(package, MARK_TRAIT, formatted("the loaded path `%s`", path));
    each_text (key, texts_split("type autoload extra replace provide"))
        lock_mark(package, MARK_DETAIL,
                  formatted("%s: %s", key, text_or(lock_print(json_at(entry, key)), "none")));
    lock_unknown(lock, package, json_at(entry, "extra.patches"), "");
    lock_unknown(lock, package, entry,
                 "name version source dist type bin autoload extra replace provide require "
                 "require-dev conflict suggest autoload-dev notification-url license authors "
                 "description homepage keywords support funding time abandoned default-branch "
                 "scripts archive");
}

int read_composer(struct lock *lock, const char *text, struct error *err)
{
    json_t *document;
    if (lock_parse(&document, FORMAT_JSON, text, err) < 0)
        return -1;
    lock_unknown(lock, NULL, document,
                 "_readme content-hash packages packages-dev minimum-stability stability-flags "
                 "prefer-stable prefer-lowest platform platform-dev platform-overrides "
                 "plugin-api-version");
    each_node (entry, document, "packages packages-dev")
        add_composer_package(lock, entry);
    return 0;
}

int read_nuget(struct lock *lock, const char *text, struct error *err)
{
    json_t *document;
    if (lock_parse(&document, FORMAT_JSON, text, err) < 0)
        return -1;
    lock_unknown(lock, NULL, document, "version dependencies");
    each_member (framework, entries, json_at(document, "dependencies"))
        each_member (name, entry, entries) {
            const char *version = lock_print(json_at(entry, "resolved"));
            if (!version && text_equal(json_text_at(entry, "type"), "Project"))
                continue;
            json_t *package = lock_package(lock, name, version);
            lock_use(lock, framework, name, version);
            lock_mark(package, MARK_HASH, lock_print(json_at(entry, "contentHash")));
            lock_unknown(lock, package, entry, "type requested resolved contentHash dependencies");
        }
    return 0;
}

int read_gradle(struct lock *lock, const char *text, struct error *err)
{
    (void)err;
    each_line (line, text) {
        struct pattern *module =
            lock_match(line, "^([\\w.-]+:[\\w.-]+):([^\\s=:]+)(?:=(\\S*))?\\z");
        if (!module) {
            lock_rest_line(lock, lock_match(line, "^(?:#|empty=)") ? "" : line);
            continue;
        }
        lock_package(lock, pattern_group(module, 1), pattern_group(module, 2));
        for (char *rest = (char *)formatted("%s", pattern_group(module, 3)), *configuration;
             (configuration = strsep(&rest, ","));)
            lock_use(lock, configuration, pattern_group(module, 1), pattern_group(module, 2));
    }
    return 0;
}

/* A POM is no lock file, so the list never stands in for its diff. */
int read_maven(struct lock *lock, const char *text, struct error *err)
{
    json_t *document;
    if (lock_parse(&document, FORMAT_XML, text, err) < 0)
        return -1;
    lock_rest(lock, formatted("settings of the build: %s", text));
    each_node (entry, document, "project/parent project/**/dependency project/**/plugin") {
        const char *version = doc_text(entry, "version");
        const char *property = lock_group(version, "^\\$\\{([\\w.-]+)\\}\\z", 1);
        if (property)
            version = doc_text(document, formatted("project/properties/%s", property));
        if (lock_match(version, "^\\w[\\w.+-]*\\z"))
            lock_package(lock,
                         formatted("%s:%s",
                                   text_or(doc_text(entry, "groupId"), "org.apache.maven.plugins"),
                                   text_or(doc_text(entry, "artifactId"), "")),
                         version);
    }
    return 0;
}
