/* The VM that installs tools may download from any public host, and its layer is shared by all
 * repositories. Both are safe because it gets no file of any repository: only names and versions
 * that passed config/tools.h, and the settings' `env`, which is part of the key. */
#include "runner/project/toolchain.h"

#include "base/embed.h"
#include "base/text.h"
#include "runner/project/version.h"

#include <stdlib.h>
#include <string.h>

EMBED_TEXT(installer, "runner/project/install_tools.py");

#define STAGING "/tmp/glovebox-tools"
#define PROBE_MS (5 * MINUTE_MS)
#define VERSIONS_MAX (256 * KIB)

const char toolchain_script[] =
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
    cleanup_free char *version = shell_passed(&result) ? version_in_text(result.output) : NULL;
    bool suits = version && version_satisfies(version, tool->version);
    *list_add(&toolchain->tools) = (struct tool_summary){
        xstrdup(tool->name), xstrdup(tool->version), suits ? TAKE(version) : NULL, !suits};
    return 0;
}

static void add_spec(json_t *specs, const char *package, const char *wanted, size_t parts)
{
    cleanup_free char *version = version_for_conda(wanted, parts);
    json_array_append_new(specs, json_sprintf("%s %s", package, version));
}

/* The request for install_tools.py, with two attempts. conda-forge skips some patch releases, so
 * the second lets a bare version match any of its series; the report says which was installed. A
 * version with `==` is never widened. */
static char *print_request(const struct toolchain *toolchain)
{
    json_t *exact = json_array();
    json_t *near = json_array();
    json_t *as_in_image = json_array();
    json_t *as_wanted = json_array();
    list_each (tool, &toolchain->tools) {
        struct known_tool known = known_tool(tool->name);
        if (!tool->installed) {
            /* Another tool may bring its own copy of this one, which hides the image's. Left to
             * itself that would be the newest, for which many packages are not yet built. */
            add_spec(as_in_image, known.package, tool->version, known.series);
            add_spec(as_wanted, known.package, tool->wanted, known.series);
            continue;
        }
        add_spec(exact, known.package, tool->wanted, 0);
        add_spec(near, known.package, tool->wanted, known.series);
        if (known.companion) {
            json_array_append_new(exact, json_text(known.companion));
            json_array_append_new(near, json_text(known.companion));
        }
    }
    cleanup_json json_t *request = json_pack("{s:[o,o],s:[o,o]}", "attempts", exact, near,
                                             "constraints", as_in_image, as_wanted);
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

void toolchain_hash(struct hasher *hasher, const struct tool_versions *wanted)
{
    cleanup_strings struct strings tools = {0};
    list_each (tool, wanted)
        *list_add(&tools) = xasprintf("%s %s", tool->name, tool->version);
    hasher_add_text(hasher, installer);
    step_hash_set(hasher, &tools);
}

int toolchain_install(struct toolchain *out, const struct project *project, struct box *box,
                      const struct step *step, struct step_outcome *outcome, struct error *err)
{
    list_each (tool, &step->tools)
        if (probe(out, box, tool, err) < 0)
            return -1;
    /* The step is shown, and judged, by the tools that the image lacks. */
    struct step lacking = *step;
    cleanup_buf struct buf title = {.max = 4 * KIB};
    lacking.origin = ORIGIN_DETECTED;
    list_each (tool, &out->tools) {
        if (!tool->installed)
            continue;
        buf_printf(&title, "%s%s %s", title.length ? ", " : "", tool->name, tool->wanted);
        if (tool_versions_get(&project->settings.tools, tool->name))
            lacking.origin = ORIGIN_WRITTEN;
    }
    if (!title.length)
        return 0;
    lacking.title = title.data;
    cleanup_free char *request = print_request(out);
    if (box_write_file(box, STAGING "/install.py", installer, strlen(installer), err) < 0 ||
        box_write_file(box, STAGING "/request.json", request, strlen(request), err) < 0 ||
        step_run(project, box, &lacking, outcome, err) < 0)
        return -1;
    return outcome->failure.step ? 0 : read_versions(out, box, err);
}

bool toolchain_has_files(const struct toolchain *toolchain)
{
    list_each (tool, &toolchain->tools)
        if (tool->installed)
            return true;
    return false;
}
