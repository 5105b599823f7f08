#include "runner/project/portable.h"

#include "base/task.h"
#include "base/text.h"
#include "runner/config/secrets.h"
#include "sandbox/image/image.h"
#include "sandbox/inspect.h"
#include "sandbox/vm/blueprint.h"

#include <string.h>

#define LAYER_ENTRY "layers/%s"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct strings entries;
static bool is_started; /* before any other thread */

void portable_start(void)
{
    is_started = true;
}

PRINTF_LIKE(1, 2) static void add(const char *format, ...)
{
    cleanup_free char *entry = FORMAT_ARGUMENTS(format);
    LOCK_SCOPE(&lock);
    if (is_started)
        strings_add_once(&entries, entry);
}

void portable_add_value(struct digest key)
{
    add("baseline/%s", key.hex);
}

void portable_list(struct strings *out)
{
    LOCK_SCOPE(&lock);
    strings_add_all(out, &entries);
}

/* Any other image may have been pulled with the operator's login, and may hold more of them. */
static bool has_public_image(const struct project *project)
{
    const struct sandbox_options *machine = &project->machine;
    if (image_name_is_valid(machine->image))
        return text_starts_with(sandbox_blueprint(project->sandbox)->image.source, "Debian ");
    return machine->image_untrusted && !machine->private_images.count;
}

static void add_stored(const struct stored *stored)
{
    if (!stored->bundled)
        add("images/%s.json", stored->name);
}

void portable_add_images(const struct project *project)
{
    const struct blueprint *blueprint = sandbox_blueprint(project->sandbox);
    add_stored(&blueprint->kernel);
    add_stored(&blueprint->modules);
    if (has_public_image(project))
        add_stored(&blueprint->image);
}

bool portable_may_have_logged_in(const struct project *project, const struct network_log *requests)
{
    list_each (credential, &project->settings.sandbox.network.credentials)
        list_each (request, requests)
            if (credential->value && (strcasestr(credential->url, request->host) ||
                                      strchr(request->host, ':') || /* has several spellings */
                                      text_equal(request->host, NETWORK_OTHER_HOSTS) ||
                                      text_equal(request->reason, REASON_GATE_FAILED)))
                return true;
    return false;
}

static bool may_be_private(const struct project *project, struct layer_sources sources)
{
    const struct settings *settings = &project->settings;
    list_each (credential, &settings->sandbox.network.credentials)
        if (sources.logins && credential->value)
            return true;
    /* Written in the settings, submodules are fetched with the job's token, which may be a
     * person's. */
    if (sources.repository && settings->git.submodules &&
        repository_has_submodule_files(project->repository))
        return true;
    cleanup_strings struct strings secrets = {0};
    settings_find_secrets(settings, &secrets);
    return secrets.count || !has_public_image(project);
}

static bool has_layer(const struct layer *layer)
{
    cleanup_free char *entry = xasprintf(LAYER_ENTRY, layer_key(layer));
    LOCK_SCOPE(&lock);
    return strings_contain(&entries, entry);
}

void portable_add_layer(const struct project *project, const struct layer *layer,
                        const struct box_spec *below, struct layer_sources sources)
{
    if (!is_started || may_be_private(project, sources))
        return;
    for (size_t i = 0; i < below->layer_count; i++)
        if (!has_layer(below->layers[i]))
            return;
    add(LAYER_ENTRY, layer_key(layer));
}
