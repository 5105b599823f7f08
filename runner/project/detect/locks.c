#include "runner/project/detect/locks.h"

#include "runner/project/detect/protocol.h"

#include <fnmatch.h>
#include <string.h>

static const struct field change_fields[] = {
    FIELD(struct lock_change, dependencies, FIELD_LIST, .record = &dependency_type),
    FIELD(struct lock_change, problem, FIELD_TEXT),
};
const struct record_type lock_change_type = RECORD_TYPE(struct lock_change, change_fields);

enum lock_format lock_format_of(const char *path)
{
    static const struct {
        const char *name;
        enum lock_format format;
    } names[] = {
        {"package-lock.json", LOCK_NPM},
        {"npm-shrinkwrap.json", LOCK_NPM},
        {"pnpm-lock.yaml", LOCK_PNPM},
        {"yarn.lock", LOCK_YARN},
        {"bun.lock", LOCK_BUN},
        {"uv.lock", LOCK_UV},
        {"poetry.lock", LOCK_POETRY},
        {"*requirements*.txt", LOCK_REQUIREMENTS},
        {"constraints*.txt", LOCK_REQUIREMENTS},
        {"Cargo.lock", LOCK_CARGO},
        {"go.mod", LOCK_GO_MOD},
        {"go.sum", LOCK_GO_SUM},
        {"Gemfile.lock", LOCK_BUNDLER},
        {"composer.lock", LOCK_COMPOSER},
        {"packages.lock.json", LOCK_NUGET},
        {"*.lockfile", LOCK_GRADLE},
        {"pom.xml", LOCK_MAVEN},
    };
    const char *slash = strrchr(path, '/');
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (fnmatch(names[i].name, slash ? slash + 1 : path, 0) == 0)
            return names[i].format;
    return fnmatch("*requirements/*.txt", path, 0) == 0 ? LOCK_REQUIREMENTS : LOCK_NONE;
}

const char *lock_language(const char *path)
{
    static const char *const languages[LOCK_FORMAT_COUNT] = {
        [LOCK_NPM] = "js",          [LOCK_PNPM] = "js",      [LOCK_YARN] = "js",
        [LOCK_BUN] = "js",          [LOCK_UV] = "py",        [LOCK_POETRY] = "py",
        [LOCK_REQUIREMENTS] = "py", [LOCK_CARGO] = "rs",     [LOCK_GO_SUM] = "go",
        [LOCK_BUNDLER] = "rb",      [LOCK_COMPOSER] = "php", [LOCK_NUGET] = "cs",
        [LOCK_GRADLE] = "java"};
    return languages[lock_format_of(path)];
}

struct request {
    struct lock_change *out;
    char format;
    const struct buf *contents;
};

static int converse(struct parser_link link, void *context, struct error *err)
{
    const struct request *request = context;
    if (parser_send(link, DETECT_LOCK, &request->format, 1, err) < 0)
        return -1;
    for (const struct buf *side = request->contents; side < request->contents + SIDE_COUNT; side++)
        if (parser_send(link, DETECT_CONTENT, buf_text(side), side->length, err) < 0)
            return -1;
    cleanup_buf struct buf reply = {.max = PARSER_MESSAGE_MAX};
    cleanup_json json_t *json = NULL;
    uint32_t kind = 0;
    if (parser_receive(link, &kind, &reply, err) < 0 ||
        json_parse(&json, buf_text(&reply), reply.length, err) < 0)
        return -1;
    return record_from_json(&lock_change_type, request->out, json, err);
}

int lock_compare(struct lock_change *out, enum lock_format format,
                 const struct buf contents[SIDE_COUNT], struct deadline deadline, struct error *err)
{
    *out = (struct lock_change){0};
    return parser_run("glovebox-detect", converse, &(struct request){out, (char)format, contents},
                      deadline, err);
}

void lock_change_free(struct lock_change *change)
{
    record_free(&lock_change_type, change);
}
