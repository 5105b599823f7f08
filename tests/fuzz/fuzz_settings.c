/* A repository's settings file, and its patterns against the file's own text as a path. */
#include "runner/config/glob.h"
#include "runner/config/settings.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    cleanup_settings struct settings settings;
    settings_init(&settings);
    struct error err;
    if (settings_apply(&settings, "f", (const char *)data, size, SETTINGS_REPOSITORY, &err) < 0)
        return 0;
    const struct sandbox_options *sandbox = &settings.sandbox;
    fuzz_require(sandbox->network.tunnel.count == 0 && sandbox->network.private.count == 0);
    fuzz_require(sandbox->image && sandbox->accel == ACCEL_AUTO && sandbox->vmm == VMM_QEMU);
    fuzz_require(settings.budget.usd >= 0 && settings.budget.minutes > 0);

    cleanup_free char *path = xstrndup((const char *)data, SMALLER(size, 200));
    (void)glob_list_matches(&settings.paths.ignore, path);
    json_decref(settings_to_json(&settings));
    return 0;
}
