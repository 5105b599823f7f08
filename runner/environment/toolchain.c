/* The VM that installs tools may download from any public host, and its layer is shared by all
 * repositories. Both are safe because it gets no file of any repository: only names and versions
 * that passed config/tools.h, and the settings' `env`, which is part of the key. */
#include "runner/environment/toolchain.h"

#include "base/embed.h"
#include "base/log.h"
#include "base/text.h"
#include "runner/environment/inputs.h"
#include "runner/environment/version.h"

#include <stdlib.h>
#include <string.h>

EMBED_TEXT(installer, "runner/environment/install_tools.py");

#define STAGING "/tmp/glovebox-tools"
#define PROBE_MS (5 * MINUTE_MS)
#define VERSIONS_MAX (256 * KIB)

static const char install_script[] =
    "python3 -c 'import pip, sys; sys.exit(sys.version_info < (3, 10))' 2>/dev/null ||\n"
    "    { echo 'installing tools needs Python 3.10 or later with pip in the image'; exit 1; }\n"
    "python3 -m pip install --quiet --no-cache-dir --no-compile --no-deps --only-binary :all: "
    "--target " STAGING "/client 'py-rattler==0.30.*'\n"
    "PYTHONPATH=" STAGING "/client python3 -B " STAGING "/install.py " TOOLCHAIN_PREFIX
    " \"$(cat " STAGING "/request.json)\"\n"
    "rm -rf " STAGING "\n";

/* Any other name is its own package and program, and answers to --version. */
static const struct known_tool {
    const char *name;
    const char *package;
    const char *probe;     /* prints the version that the image has */
    size_t series;         /* how many parts of a version name a series of compatible releases */
    const char *companion; /* a package to install with it, or NULL */
    const char *variable;  /* NAME=VALUE, or NULL */
} known_tools[] = {
    {"node", "nodejs", "node --version", 1, NULL, NULL},
    {"python", "python", "python3 --version", 2, "pip", NULL},
    /* The package `go` alone would bring a C compiler of several hundred MB. */
    {"go", "go-nocgo", "GOTOOLCHAIN=local go version", 2, NULL, NULL},
    {"rust", "rust", "command -v cargo >/dev/null && rustc --version", 2, NULL, NULL},
    /* Java 8 calls itself 1.8. */
    {"java", "openjdk", "javac -version 2>&1 | sed -n 's/^javac \\(1\\.\\)\\{0,1\\}//p' | grep .",
     1, NULL, "JAVA_HOME=" TOOLCHAIN_PREFIX "/lib/jvm"},
    {"maven", "maven", "mvn --batch-mode --version", 1, NULL, NULL},
    {"dotnet", "dotnet", "dotnet --version", 1, NULL,
     "DOTNET_ROOT=" TOOLCHAIN_PREFIX "/lib/dotnet"},
    {"ruby", "ruby", "ruby --version", 2, NULL, NULL},
};

static struct known_tool known_tool(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(known_tools); i++)
        if (text_equal(known_tools[i].name, name))
            return known_tools[i];
    return (struct known_tool){.name = name, .package = name, .series = 1};
}

/* What the layer's note holds. */
static const struct field note_fields[] = {
    FIELD(struct toolchain, tools, FIELD_LIST, .record = &tool_summary_type),
    FIELD(struct toolchain, env, FIELD_STRINGS),
};
static const struct record_type note_type = RECORD_TYPE(struct toolchain, note_fields);

static bool is_written(const struct step_context *context, const char *name)
{
    return tool_versions_get(&context->settings->tools, name) != NULL;
}

struct digest toolchain_key(const struct step_context *context, const struct tool_versions *wanted)
{
    cleanup_strings struct strings tools = {0};
    list_each (tool, wanted)
        *list_add(&tools) = xasprintf("%s %s", tool->name, tool->version);
    struct hasher *hasher = hasher_new();
    hasher_add_text(hasher, install_script);
    hasher_add_text(hasher, installer);
    step_hash_set(hasher, &tools);
    step_hash_set(hasher, &context->settings->sandbox.env);
    step_hash_credentials(hasher, &context->settings->sandbox.network.credentials);
    return hasher_finish(hasher);
}

/* Adds the tool's summary, with `installed` set if the image's own will not do. */
static int probe(struct toolchain *toolchain, struct box *box, const struct tool_version *tool,
                 struct error *err)
{
    cleanup_free char *usual = xasprintf("%s --version", tool->name);
    const char *script = text_or(known_tool(tool->name).probe, usual);
    struct box_command command = {.argv = (const char *const[]){"/bin/sh", "-c", script, NULL},
                                  .timeout_ms = PROBE_MS,
                                  .output_max = 4 * KIB};
    cleanup_box_result struct box_result result = {0};
    if (box_run(box, &command, &result, err) < 0)
        return -1;
    bool present = result.ending == BOX_EXITED && result.exit_code == 0;
    cleanup_free char *version = present ? version_in_text(result.output) : NULL;
    bool suits = version && version_satisfies(version, tool->version);
    *list_add(&toolchain->tools) = (struct tool_summary){
        xstrdup(tool->name), xstrdup(tool->version), suits ? TAKE(version) : NULL, !suits};
    return 0;
}

static void add_spec(json_t *specs, const struct tool_summary *tool, size_t parts)
{
    cleanup_free char *version = version_for_conda(tool->wanted, parts);
    json_array_append_new(specs, json_sprintf("%s %s", known_tool(tool->name).package, version));
}

/* The request for install_tools.py, with two attempts. conda-forge skips some patch releases, so
 * the second lets a bare version match any of its series; the report says which was installed. A
 * version with `==` is never widened. */
static char *print_request(const struct toolchain *toolchain)
{
    json_t *exact = json_array();
    json_t *near = json_array();
    json_t *constraints = json_array();
    list_each (tool, &toolchain->tools) {
        struct known_tool known = known_tool(tool->name);
        if (!tool->installed) {
            /* Another tool may bring its own copy of this one, which would hide the image's. */
            add_spec(constraints, tool, known.series);
            continue;
        }
        add_spec(exact, tool, 0);
        add_spec(near, tool, known.series);
        if (known.companion) {
            json_array_append_new(exact, json_text(known.companion));
            json_array_append_new(near, json_text(known.companion));
        }
    }
    cleanup_json json_t *request =
        json_pack("{s:[o,o],s:o}", "attempts", exact, near, "constraints", constraints);
    return json_print(request, 0);
}

static int read_versions(struct toolchain *toolchain, struct box *box, struct error *err)
{
    cleanup_buf struct buf text = {.max = VERSIONS_MAX};
    cleanup_json json_t *versions = NULL;
    if (box_read_file(box, TOOLCHAIN_PREFIX "/versions.json", &text, err) < 0 ||
        json_parse(&versions, buf_text(&text), text.length, err) < 0)
        return error_wrap(err, "read the versions of the tools");
    list_each (tool, &toolchain->tools) {
        const char *version = json_text_at(versions, known_tool(tool->name).package);
        if (version)
            replace_text(&tool->version, version_in_text(version));
    }
    for (size_t i = 0; i < COUNT_OF(known_tools); i++)
        if (known_tools[i].variable && json_at(versions, known_tools[i].package))
            strings_add(&toolchain->env, known_tools[i].variable);
    return 0;
}

static int install(struct toolchain *toolchain, struct box *box, const struct step_context *context,
                   enum tree tree, struct step_trace *trace, struct error *err)
{
    cleanup_buf struct buf title = {.max = 4 * KIB};
    bool detected = true;
    list_each (tool, &toolchain->tools) {
        if (!tool->installed)
            continue;
        buf_printf(&title, "%s%s %s", title.length ? ", " : "", tool->name, tool->wanted);
        detected = detected && !is_written(context, tool->name);
    }
    struct step step = {"tools", tree, install_script, buf_text(&title), NULL, detected};
    cleanup_free char *request = print_request(toolchain);
    if (box_write_file(box, STAGING "/install.py", installer, strlen(installer), err) < 0 ||
        box_write_file(box, STAGING "/request.json", request, strlen(request), err) < 0 ||
        step_run(context, box, &step, &toolchain->failure, trace, err) < 0)
        return -1;
    return toolchain->failure.step ? 0 : read_versions(toolchain, box, err);
}

static bool installs_any(const struct toolchain *toolchain)
{
    list_each (tool, &toolchain->tools)
        if (tool->installed)
            return true;
    return false;
}

static int build(struct toolchain *toolchain, struct layer *layer,
                 const struct step_context *context, const struct toolchain_request *request,
                 struct error *err)
{
    CLEANUP(drive_close_at) struct drive *empty = NULL;
    CLEANUP(box_stop_at) struct box *box = NULL;
    cleanup_step_trace struct step_trace trace = {0};
    if (inputs_pack(&empty, NULL, context->sandbox, err) < 0)
        return -1;
    struct box_spec spec = {.drive = empty};
    if ((request->grants_downloads && step_open_gate(&spec.gate, context, err) < 0) ||
        step_start_box(&box, context, &spec, BOX_TO_SAVE, err) < 0)
        return -1;
    list_each (tool, request->wanted)
        if (probe(toolchain, box, tool, err) < 0)
            return -1;
    if (installs_any(toolchain) && install(toolchain, box, context, request->tree, &trace, err) < 0)
        return -1;
    if (toolchain->failure.step)
        return 0;
    cleanup_json json_t *json = record_to_json(&note_type, toolchain);
    cleanup_free char *note = json_print(json, 0);
    if (!installs_any(toolchain))
        return layer_save_note(layer, note, err);
    bool cacheable = step_trace_is_cacheable(&trace, "the tools' layer");
    return layer_save(layer, TAKE(box), note, cacheable ? LAYER_CACHED : LAYER_FOR_THIS_RUN, err);
}

static int read_note(struct toolchain *toolchain, const char *note, struct error *err)
{
    cleanup_json json_t *json = NULL;
    if (json_parse(&json, note, strlen(note), err) < 0)
        return -1;
    return record_from_json(&note_type, toolchain, json, err);
}

int toolchain_open(struct toolchain *out, const struct step_context *context,
                   const struct toolchain_request *request, struct error *err)
{
    if (request->wanted->count == 0)
        return 0;
    struct layer_request wanted = {toolchain_key(context, request->wanted), &(struct box_spec){0},
                                   "tools", context->deadline};
    CLEANUP(layer_close_at) struct layer *layer = NULL;
    if (layer_open(&layer, context->sandbox, &wanted, err) < 0 ||
        (layer_is_ready(layer) ? read_note(out, layer_note(layer), err)
                               : build(out, layer, context, request, err)) < 0)
        return error_wrap(err, "tools");
    if (installs_any(out) && !out->failure.step)
        out->layer = TAKE(layer);
    return 0;
}

void toolchain_free(struct toolchain *toolchain)
{
    layer_close_at(&toolchain->layer);
    step_failure_free(&toolchain->failure);
    record_free(&note_type, toolchain);
}
