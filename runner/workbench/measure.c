#include "runner/workbench/measure.h"

#include "base/embed.h"
#include "base/text.h"
#include "runner/common/paths.h"
#include "runner/finding/follow.h"
#include "runner/finding/lines.h"
#include "runner/git/checkout.h"
#include "runner/project/detect/paths.h"
#include "runner/report/lines_run.h"
#include "runner/results/coverage.h"
#include "runner/workbench/checks.h"
#include "runner/workbench/junit_files.h"

#include <string.h>
#include <sys/stat.h>

EMBED_TEXT(measure_shell, "runner/workbench/measure/measure.sh");
EMBED_TEXT(measure_python, "runner/workbench/measure/measure.py");
EMBED_TEXT(measure_node, "runner/workbench/measure/measure.cjs");

#define FOLDER "/tmp/.glovebox-lines"
#define LOAD "lines=" FOLDER "; . " FOLDER "/measure.sh; "
#define COMMANDS(name) LOAD "start_" name, LOAD "finish_" name
#define FINISH_MS (2 * MINUTE_MS)

enum { FILES_MAX = 1000, REPORTS_MAX = 200, REASON_MAX = 200, EXIT_NEEDS_SEPARATE_RUN = 3 };

static const struct method {
    const char *ecosystems;
    const char *languages;
    const char *start;
    const char *finish;
    bool instruments; /* the check's own run */
    const char *hook_path;
    const char *hook;
} methods[] = {
    {"pip uv Poetry", "py", COMMANDS("python"), true, FOLDER "/measure.py", measure_python},
    {"npm pnpm Yarn", "js jsx mjs cjs ts tsx mts cts", COMMANDS("node"), true,
     FOLDER "/measure.cjs", measure_node},
    {"Go", "go", COMMANDS("go"), .instruments = true},
    {"CMake Meson Autotools Make", "c cc cpp cxx h hh hpp hxx", COMMANDS("native"),
     .instruments = false},
    {"Cargo", "rs", COMMANDS("rust"), .instruments = false},
    {"Maven Gradle", "java kt", COMMANDS("java"), .instruments = false},
};

bool file_ought_to_run(const struct changed_file *file)
{
    return file->version[SIDE_HEAD].path && (file->added || file->kind != PATCH_TEXT) &&
           path_language(file->path) && !path_is_test(file->path) && !path_is_auxiliary(file->path);
}

static bool is_measured(const struct measuring *measuring, const struct changed_file *file)
{
    if (!file->added || !S_ISREG(file->version[SIDE_HEAD].mode) || strpbrk(file->path, "\t\r\n") ||
        !check_concerns(measuring->check, file))
        return false;
    if (!measuring->method)
        return file_role_of(file->path) == FILE_SOURCE;
    return file_ought_to_run(file) &&
           words_contain(measuring->method->languages, path_language(file->path)) &&
           project_plan_covers(&sides_project(measuring->sides)->plan, measuring->check,
                               file->path);
}

bool measuring_plan(struct measuring *out, struct sides *sides, const struct check_setting *check)
{
    const struct project *project = sides_project(sides);
    const struct project_part *part =
        check->detected && !check->coverage.count ? project_plan_part(&project->plan, check) : NULL;
    *out = (struct measuring){.sides = sides, .check = check};
    for (size_t i = 0; part && i < COUNT_OF(methods); i++)
        if (words_contain(methods[i].ecosystems, part->ecosystem))
            out->method = &methods[i];
    list_each (file, change_as_tested(&project->change))
        if ((out->method || check->coverage.count) && out->paths.count < FILES_MAX &&
            is_measured(out, file))
            strings_add(&out->paths, file->path);
    return out->paths.count > 0;
}

static bool put(struct box *box, const char *path, const char *text)
{
    struct error ignored;
    return box_write_file(box, path, text, strlen(text), &ignored) == 0;
}

const char *measuring_start(const struct measuring *measuring, struct box *box, bool is_separate)
{
    const struct method *method = measuring->method;
    cleanup_buf struct buf paths = {.max = BOX_FILE_MAX};
    list_each (path, &measuring->paths)
        buf_printf(&paths, CHECKOUT_FOLDER "/%s\n", *path);
    return method && put(box, FOLDER "/paths", buf_text(&paths)) &&
                   (!method->hook || put(box, method->hook_path, method->hook)) &&
                   (!is_separate || put(box, FOLDER "/separate", "")) &&
                   put(box, FOLDER "/measure.sh", measure_shell) &&
                   (is_separate || method->instruments)
               ? method->start
               : NULL;
}

static int add_report(struct buf *reports, struct box *box, const char *name, const char *path,
                      struct error *err)
{
    cleanup_buf struct buf text = {.max = BOX_FILE_MAX};
    if (box_read_file(box, path, &text, err) < 0)
        return -1;
    buf_add(reports, name, strlen(name) + 1);
    buf_add(reports, buf_text(&text), strlen(buf_text(&text)) + 1);
    return text.overflowed || reports->overflowed ? error_set(err, 0, "its reports are too large")
                                                  : 0;
}

static int fetch_written_reports(struct buf *reports, const struct check_setting *check,
                                 struct box *box, const char *dir, struct error *err)
{
    cleanup_strings struct strings paths = {0};
    if (written_files_list(&paths, box, check, &check->coverage, err) < 0)
        return -1;
    if (!paths.count || paths.count > REPORTS_MAX)
        return error_set(err, 0, "it wrote %s that `coverage` matches",
                         paths.count ? "too many files" : "no file");
    list_each (path, &paths) {
        cleanup_free char *whole = xasprintf(CHECKOUT_FOLDER "/%s%s", dir, *path);
        if (add_report(reports, box, whole + strlen(CHECKOUT_FOLDER "/"), whole, err) < 0)
            return -1;
    }
    return 0;
}

static int fetch_own_report(struct buf *reports, struct measure *out,
                            const struct measuring *measuring, struct box *box, const char *dir,
                            struct error *err)
{
    cleanup_free char *text = xasprintf(": >" FOLDER "/report; %s", measuring->method->finish);
    struct shell_script script = {text, FINISH_MS / SECOND_MS, 4 * KIB, .dir = dir};
    cleanup_shell_result struct shell_result result = {0};
    if (shell_run(box, &script, sides_project(measuring->sides)->deadline, &result, err) < 0)
        return -1;
    out->needs_separate_run = shell_exit(&result.box) == EXIT_NEEDS_SEPARATE_RUN;
    if (out->needs_separate_run)
        return 0;
    if (shell_passed(&result.box))
        return add_report(reports, box, dir, FOLDER "/report", err);
    cleanup_free char *output = text_trim(result.box.output);
    const char *last = strrchr(output, '\n') ? strrchr(output, '\n') + 1 : output;
    return error_set(err, 0, "%s", *last ? last : "the counts could not be collected");
}

static int make_request(json_t **out, const struct measuring *measuring, const char *dir,
                        struct error *err)
{
    cleanup_strings struct strings all = {0};
    if (repository_list_files(sides_project(measuring->sides)->repository, TREE_HEAD,
                              LISTED_FILES_MAX, &all, err) < 0)
        return -1;
    cleanup_json json_t *names = json_object();
    json_t *files = json_object();
    list_each (path, &measuring->paths) {
        json_object_set_new(names, basename(*path), json_true());
        json_object_set_new(files, *path, json_true());
    }
    list_each (path, &all)
        if (json_object_get(names, basename(*path)) && !json_object_get(files, *path))
            json_object_set_new(files, *path, json_false());
    *out = json_pack("{s:s,s:o,s:o}", "root", CHECKOUT_FOLDER "/", "dir", json_text(dir), "files",
                     files);
    return 0;
}

void measuring_finish(struct measure *out, const struct measuring *measuring, struct box *box)
{
    cleanup_free char *dir = folder_of_check(measuring->check);
    cleanup_buf struct buf reports = {.max = COVERAGE_REPORTS_BYTES_MAX};
    cleanup_json json_t *request = NULL;
    struct error err;
    int result = measuring->method
                     ? fetch_own_report(&reports, out, measuring, box, dir, &err)
                     : fetch_written_reports(&reports, measuring->check, box, dir, &err);
    /* An empty report of our own is only its name, which is `dir`, and two NULs. */
    bool has_report = reports.length > strlen(dir) + 2;
    if (result < 0 || (has_report && (make_request(&request, measuring, dir, &err) < 0 ||
                                      coverage_read(&out->files, request, &reports,
                                                    deadline_in(FINISH_MS), &err) < 0)))
        out->failure = text_repair(err.message, strnlen(err.message, REASON_MAX));
}

void measuring_free(struct measuring *measuring)
{
    strings_free(&measuring->paths);
}

json_t *measure_changed_lines(const struct measure *measure, const struct source *source,
                              const struct changed_file *file)
{
    const char *marks =
        json_string_value(json_object_get(measure->files, text_or(file->merged_path, file->path)));
    if (!marks || file->kind != PATCH_TEXT || !file->patch ||
        (file->version[SIDE_HEAD].facts.flags & CONTENT_REWRITTEN))
        return NULL;
    int64_t length = (int64_t)strlen(marks);
    cleanup_free char *incoming = source_incoming_patch(source, file->path);
    cleanup_lines struct lines lines = lines_of_patch(file->patch, SIDE_HEAD);
    json_t *coverage = incoming ? json_pack("{s:[],s:[]}", "run", "not_run") : NULL;
    list_each (line, &lines) {
        int64_t first = line->number;
        int64_t last = first;
        if (coverage && line->block && line_may_be_code(line->text, line->length) &&
            patch_renumber(incoming, SIDE_BASE, &first, &last) && first >= 1 && first <= length &&
            marks[first - 1] != MARK_NO_CODE)
            json_array_append_new(
                json_at(coverage, marks[first - 1] == MARK_RUN ? "run" : "not_run"),
                json_integer(line->number));
    }
    return coverage;
}
