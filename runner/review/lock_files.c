#include "runner/review/lock_files.h"

#include "base/log.h"
#include "base/text.h"
#include "runner/project/detect/locks.h"
#include "runner/review/dependency_uses.h"

#include <string.h>
#include <sys/stat.h>

#define ALL_LOCKS_MS (3 * MINUTE_MS)

enum { DEPENDENCIES_MAX = 20000, PROBLEMS_NOTED_MAX = 5 };

static int compare_sides(struct lock_change *out, struct lock_files *locks,
                         const struct changed_file *file, struct error *err)
{
    if (locks->spent_ms >= ALL_LOCKS_MS)
        return error_set(err, 0, "the time for lock files ran out");
    int64_t started_ms = clock_ms();
    struct buf contents[SIDE_COUNT] = {{.max = LOCK_FILE_MAX}, {.max = LOCK_FILE_MAX}};
    int result = 0;
    for (enum side side = 0; side < SIDE_COUNT && result == 0; side++)
        result = repository_read_file(locks->repository, diff_tree_of(side), file->path,
                                      &contents[side], err);
    if (result == 0)
        result = lock_compare(out, lock_format_of(file->path), contents,
                              deadline_in(ALL_LOCKS_MS - locks->spent_ms), err);
    for (enum side side = 0; side < SIDE_COUNT; side++)
        buf_free(&contents[side]);
    locks->spent_ms += clock_ms() - started_ms;
    return result;
}

/* What several lock files say alike is listed once. */
static void add_dependency(struct lock_files *locks, struct report *report,
                           const struct dependency *dependency, const char *path)
{
    cleanup_free char *description = dependency_describe(dependency);
    cleanup_free char *key = xasprintf("%s %s", dependency->ecosystem, description);
    if (!locks->places)
        locks->places = json_object();
    if (!json_object_get(locks->places, key)) {
        json_object_set_new_nocheck(locks->places, key,
                                    json_integer((json_int_t)report->dependencies.count));
        record_copy(&dependency_type, list_add(&report->dependencies), dependency);
    }
    json_int_t place = json_integer_value(json_object_get(locks->places, key));
    strings_add(&report->dependencies.items[place].files, path);
}

struct lock_reading lock_files_read(struct lock_files *locks, struct report *report,
                                    const struct changed_file *file, bool is_generated)
{
    const struct file_version *head = &file->version[SIDE_HEAD];
    const struct file_version *base = &file->version[SIDE_BASE];
    if (!lock_format_of(file->path) || !text_equal(head->path, file->path) ||
        !text_equal(base->path, file->path) || !S_ISREG(head->mode) || head->mode != base->mode)
        return (struct lock_reading){0};
    CLEANUP(lock_change_free) struct lock_change change = {0};
    struct error err;
    const char *problem =
        compare_sides(&change, locks, file, &err) < 0 ? err.message : change.problem;
    struct lock_reading reading = {.is_routine = true};
    list_each (dependency, &change.dependencies) {
        if (report->dependencies.count == DEPENDENCIES_MAX) {
            problem = "too many packages change";
            break;
        }
        add_dependency(locks, report, dependency, file->path);
        reading.has_list = true;
        reading.is_routine &= dependency->concerns.count == 0;
    }
    reading.is_routine &= !problem;
    if (problem && is_generated && locks->problems++ < PROBLEMS_NOTED_MAX)
        report_note(report, "The list of dependencies does not account for all of `%.200s`: %s.",
                    file->path, problem);
    return reading;
}

/* A long list is cut, and a new package must not hide behind many routine moves. */
static int rank_of(const struct dependency *dependency)
{
    return 8 * !dependency->concerns.count + 4 * !dependency->used_in.count +
           (!dependency->from ? 0
            : dependency->to  ? 1
                              : 2);
}

static int compare_dependencies(const void *left, const void *right)
{
    const struct dependency *a = left;
    const struct dependency *b = right;
    int order = rank_of(a) != rank_of(b) ? rank_of(a) - rank_of(b) : strcmp(a->name, b->name);
    return order ? order : strcmp(text_or(a->to, ""), text_or(b->to, ""));
}

void lock_files_finish(struct lock_files *locks, struct report *report)
{
    struct error err;
    if (report->dependencies.count &&
        dependency_uses_find(&report->dependencies, locks->repository, &err) < 0)
        log_info("the uses of the changed dependencies are not known: %s", err.message);
    list_sort(&report->dependencies, compare_dependencies);
}

void lock_files_free(struct lock_files *locks)
{
    json_decref(locks->places);
}

char *lock_files_describe(const struct report *report, const struct strings *paths, size_t max)
{
    struct buf text = {.max = 2 * max + 64 * KIB};
    const char *last_file = NULL;
    size_t left_out = 0;
    list_each (dependency, &report->dependencies) {
        const char *file = NULL;
        list_each (path, &dependency->files)
            file = !file && (!paths || strings_contain(paths, *path)) ? *path : file;
        left_out += file && text.length >= max;
        if (!file || text.length >= max)
            continue;
        if (!text_equal(file, last_file))
            buf_printf(&text, "In %s:\n", last_file = file);
        cleanup_free char *line = dependency_describe(dependency);
        buf_printf(&text, "- %s", line);
        /* The places must leave room for the other packages. */
        for (size_t i = 0; i < dependency->used_in.count && text.length < max / 2; i++)
            buf_printf(&text, "%s%s", i ? ", " : ", used in ", dependency->used_in.items[i]);
        buf_add_char(&text, '\n');
    }
    if (left_out)
        buf_printf(&text, "And %zu more, which the lock files' diffs show.\n", left_out);
    return buf_take(&text);
}
