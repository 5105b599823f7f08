/* The parts that were detected: how to pass them between programs, and to find and name them. */
#include "runner/project/detect/detection.h"

#include "base/text.h"
#include "runner/common/pattern.h"
#include "runner/config/glob.h"
#include "runner/project/detect/paths.h"
#include "sandbox/image/debian.h"

enum { DESCRIBED_MAX = 4 };

static const struct field tool_fields[] = {
    FIELD(struct tool_version, name, FIELD_TEXT, .required = true),
    FIELD(struct tool_version, version, FIELD_TEXT, .required = true),
};
static const struct record_type tool_type = RECORD_TYPE(struct tool_version, tool_fields);

static const struct field check_fields[] = {
    FIELD(struct check_setting, name, FIELD_TEXT, .required = true),
    FIELD(struct check_setting, run, FIELD_TEXT, .required = true),
    FIELD(struct check_setting, dir, FIELD_TEXT),
    FIELD(struct check_setting, results, FIELD_STRINGS),
};
static const struct record_type check_type = RECORD_TYPE(struct check_setting, check_fields);

#define PART(member, ...) FIELD(struct project_part, member, __VA_ARGS__)
static const struct field part_fields[] = {
    PART(dir, FIELD_TEXT),
    PART(ecosystem, FIELD_TEXT, .required = true),
    PART(workspace, FIELD_OPTIONAL),
    PART(packages, FIELD_STRINGS),
    PART(tools, FIELD_LIST, .record = &tool_type),
    PART(download, FIELD_RECORD, .record = &install_setting_type),
    PART(install, FIELD_RECORD, .record = &install_setting_type),
    PART(setup, FIELD_TEXT),
    PART(build, FIELD_TEXT),
    PART(env, FIELD_STRINGS),
    PART(path, FIELD_STRINGS),
    PART(checks, FIELD_LIST, .record = &check_type),
    PART(naming_options, FIELD_TEXT),
    PART(one_test, FIELD_TEXT),
    PART(languages, FIELD_TEXT),
    PART(needs, FIELD_STRINGS),
    PART(is_prerequisite, FIELD_BOOL),
    PART(skips_nested, FIELD_BOOL),
    PART(tests_members, FIELD_BOOL),
    PART(members_option, FIELD_TEXT),
    PART(members_build, FIELD_TEXT),
};
static const struct record_type part_type = RECORD_TYPE(struct project_part, part_fields);

static const struct field detection_fields[] = {
    FIELD(struct detection, parts, FIELD_LIST, .record = &part_type),
    FIELD(struct detection, image, FIELD_TEXT),
    FIELD(struct detection, unreadable, FIELD_STRINGS),
    FIELD(struct detection, is_partial, FIELD_BOOL),
};
static const struct record_type detection_type = RECORD_TYPE(struct detection, detection_fields);

char *detection_print(const struct detection *detection)
{
    cleanup_json json_t *json = record_to_json(&detection_type, detection);
    return json_print(json, 0);
}

static bool are_globs(const struct strings *globs)
{
    struct error ignored;
    list_each (glob, globs)
        if (glob_check(*glob, &ignored) < 0)
            return false;
    return true;
}

static bool is_sound_step(const struct install_setting *step, const struct project_part *part)
{
    return !step->run || (text_equal(step->dir, part->dir) && are_globs(&step->files));
}

static bool is_sound_part(const struct detection *detection, const struct project_part *part)
{
    struct error ignored;
    if (part->workspace >= part - detection->parts.items ||
        (part->dir && !path_may_hold_part(part->dir)))
        return false;
    const struct project_part *root = detection_workspace(detection, part);
    bool sound = is_sound_step(&part->download, part) && is_sound_step(&part->install, part) &&
                 (!root || (part->dir && !text_equal(part->dir, root->dir) &&
                            path_is_in(part->dir, root->dir)));
    list_each (package, &part->packages)
        sound &= debian_package_check(*package, &ignored) == 0;
    list_each (tool, &part->tools)
        sound &= tool_name_check(tool->name, &ignored) == 0 &&
                 tool_version_check(tool->version, &ignored) == 0;
    list_each (variable, &part->env)
        sound &= pattern_occurs("^[A-Z_]+=", *variable);
    list_each (check, &part->checks)
        sound &= text_equal(check->dir, part->dir) && are_globs(&check->results);
    return sound;
}

int detection_parse(struct detection *out, const char *bytes, size_t length, struct error *err)
{
    cleanup_json json_t *json = NULL;
    *out = (struct detection){0};
    if (json_parse(&json, bytes, length, err) < 0 ||
        record_from_json(&detection_type, out, json, err) < 0)
        return error_wrap(err, "its reply");
    bool sound = out->parts.count <= DETECTED_PARTS_MAX &&
                 out->unreadable.count <= UNREADABLE_FILES_MAX &&
                 (!out->image || pattern_occurs(IMAGE_PATTERN, out->image));
    list_each (part, &out->parts)
        sound = sound && is_sound_part(out, part);
    if (sound)
        return 0;
    detection_free(out);
    return error_set(err, 0, "its reply is malformed");
}

struct project_part *detection_workspace(const struct detection *detection,
                                         const struct project_part *part)
{
    return part->workspace == NO_VALUE ? NULL : &detection->parts.items[part->workspace];
}

const struct project_part *detection_find(const struct detection *detection, const char *dir,
                                          const char *ecosystem)
{
    list_each (part, &detection->parts)
        if (text_equal(part->dir, dir) && text_equal(part->ecosystem, ecosystem))
            return part;
    return NULL;
}

char *project_part_describe(const struct project_part *part)
{
    struct buf text = {.max = 4 * KIB};
    buf_printf(&text, "%s%s%s", part->ecosystem, part->dir ? " in " : "", text_or(part->dir, ""));
    size_t shown = 0;
    list_each (tool, &part->tools)
        if (!text_equal(tool->version, TOOL_ANY_VERSION))
            buf_printf(&text, "%s%s %s", shown++ ? ", " : " (", tool->name, tool->version);
    buf_add_text(&text, shown ? ")" : "");
    return buf_take(&text);
}

char *detection_describe(const struct detection *detection)
{
    size_t count = 0;
    list_each (part, &detection->parts)
        count += part->selected;
    struct buf text = {.max = 32 * KIB};
    size_t shown = 0;
    list_each (part, &detection->parts) {
        if (!part->selected || shown == DESCRIBED_MAX)
            continue;
        cleanup_free char *description = project_part_describe(part);
        shown++;
        buf_printf(&text, "%s%s", shown == 1 ? "" : shown == count ? " and " : ", ", description);
    }
    if (shown < count)
        buf_printf(&text, " and %zu more", count - shown);
    return count ? buf_take(&text) : NULL;
}

void project_part_free(struct project_part *part)
{
    record_free(&part_type, part);
}

void detection_free(struct detection *detection)
{
    record_free(&detection_type, detection);
}
