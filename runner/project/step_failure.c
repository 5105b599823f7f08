#include "runner/project/step_failure.h"

#include "base/text.h"
#include "runner/project/packages.h"

#include <stdlib.h>
#include <string.h>

#define SETTINGS_FILE ".github/glovebox.yml"

enum condition { ALWAYS, AS_RUNNER };

/* The first row whose `text` is in the output, or in the VM's note, gives the remedy. */
static const struct {
    const char *step; /* or NULL for any */
    enum condition condition;
    const char *text;
    const char *remedy;
} symptoms[] = {
    {NULL, ALWAYS, "disk is full", "raise `sandbox.disk_mib`"},
    {NULL, ALWAYS, "ran out of memory", "raise `sandbox.memory_mib`"},
    {NULL, ALWAYS, "Illegal instruction",
     "a program may need AVX, as Bun does, which an emulated VM lacks; use a runner with KVM"},
    {"tools", ALWAYS, "needs Python",
     "use the default image, or one that has these tools or Python 3.10 with pip"},
    {"tools", ALWAYS, "SolverError",
     "under `tools`, name versions that conda-forge has and that fit together"},
    {"tools", ALWAYS, "",
     "if this machine needs mirrors, set `PIP_INDEX_URL` and `CONDA_CHANNEL_ALIAS` under `env`"},
    {NULL, AS_RUNNER, "sudo: command not found", "the image has no sudo; set `user: root`"},
    {NULL, AS_RUNNER, "sudo: not found", "the image has no sudo; set `user: root`"},
    {NULL, AS_RUNNER, "Permission denied", "put `sudo` before the command, or set `user: root`"},
    {NULL, ALWAYS, ".h: No such file",
     "a library's headers are missing; add its Debian package (often libNAME-dev) to `packages`"},
    {"install", ALWAYS, "o such file",
     "`install` sees only its `files`; add the missing one there, or move the command to `setup`"},
};

static char *remedy_for_refusal(const struct failure_evidence *evidence)
{
    list_each (record, &evidence->result->network) {
        if (record->allowed && !text_equal(record->reason, REASON_LOGIN_DROPPED))
            continue;
        cleanup_free char *remedy = network_remedy(record);
        return xasprintf("%s was refused: %s%s", record->host, remedy,
                         evidence->has_network ? ""
                                               : "; or turn on `auto`, which learns the hosts");
    }
    return NULL;
}

char *failure_remedy(const struct failure_evidence *evidence)
{
    const struct box_result *result = evidence->result;
    if (result->ending == BOX_TIMED_OUT)
        return xstrdup("it ran out of time; raise `budget.minutes`, or use a runner with KVM");
    char *refusal = remedy_for_refusal(evidence);
    if (refusal)
        return refusal;
    char *of_apt = text_equal(evidence->step, "packages") ? packages_remedy(result->output) : NULL;
    if (of_apt)
        return of_apt;
    for (size_t i = 0; i < COUNT_OF(symptoms); i++)
        if ((!symptoms[i].step || text_equal(symptoms[i].step, evidence->step)) &&
            (symptoms[i].condition == ALWAYS || evidence->user == BOX_USER_RUNNER) &&
            (strstr(result->output, symptoms[i].text) ||
             strstr(text_or(result->note, ""), symptoms[i].text)))
            return xstrdup(symptoms[i].remedy);
    if (evidence->obstacle)
        return xstrdup(evidence->obstacle);
    if (text_equal(evidence->step, "download"))
        return xstrdup("list the registries' hosts under `network.allow` in " SETTINGS_FILE);
    if (evidence->detected)
        return xasprintf("this step was detected; write your own `%s` in " SETTINGS_FILE,
                         evidence->step);
    return xstrdup("try the step with `glovebox exec --repo . --config " SETTINGS_FILE
                   " --prepare -- true`");
}

void step_failure_keep(struct step_failure *first, const struct step_failure *failure)
{
    if (!failure->step || (first->step && (failure->detected || !first->detected)))
        return;
    step_failure_free(first);
    *first = *failure;
    first->output = xstrdup(failure->output);
    first->obstacle = xstrdup(failure->obstacle);
    first->remedy = xstrdup(failure->remedy);
}

bool step_failure_stops(const struct step_failure *failure)
{
    return failure->step && !failure->detected;
}

void step_failure_free(struct step_failure *failure)
{
    free(failure->output);
    free(failure->obstacle);
    free(failure->remedy);
    *failure = (struct step_failure){0};
}
