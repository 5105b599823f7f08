/* The briefing suggests only commands whose program the VM has. */
#include "base/text.h"
#include "runner/review/machine_facts.h"
#include "tests/unit/unit.h"

#include <stdlib.h>
#include <string.h>

#define OWN_IMAGE "registry.example.com/ci:1"
#define WITH_GO "cc: gcc 14\ngo: go version go1.26\nOther programs: git sudo\n"
#define WITH_CARGO "cc: gcc 14, without go \nOther programs: git cargo\n"

struct machine {
    const char *one_test;
    bool automatic;
    enum step_origin install;
    const char *image;    /* a written one, or NULL */
    const char *runtimes; /* NULL if the image gave no answer */
};

static char *describe(const struct machine *machine)
{
    struct project_part part = {.ecosystem = (char *)"go",
                                .workspace = NO_VALUE,
                                .install.run = (char *)"fetch",
                                .one_test = (char *)machine->one_test,
                                .selected = true};
    struct step install = {.kind = STEP_INSTALL,
                           .tree = TREE_HEAD,
                           .script = (char *)"fetch",
                           .origin = machine->install};
    cleanup_free struct review *review = xcalloc(1, sizeof *review);
    review->context.runtimes = (char *)machine->runtimes;
    review->project.settings.sandbox.user = BOX_USER_RUNNER;
    review->project.settings.sandbox.image =
        (char *)text_or(machine->image, SETTINGS_DEFAULT_IMAGE);
    review->project.plan = (struct project_plan){
        .steps = {&install, 1}, .automatic = machine->automatic, .detection.parts = {&part, 1}};
    cleanup_buf struct buf trusted = {.max = 4 * KIB};
    cleanup_buf struct buf untrusted = {.max = 4 * KIB};
    machine_facts_describe(&trusted, &untrusted, review);
    return buf_take(&trusted);
}

static void a_command_is_suggested_only_if_its_program_is_there(void **state)
{
    (void)state;
    static const struct {
        struct machine machine;
        bool suggests_test;
        bool suggests_sudo;
    } cases[] = {
        {{"go test NAME", true, ORIGIN_DETECTED, NULL, WITH_CARGO}, true, false},
        {{"go test NAME", false, ORIGIN_DETECTED, NULL, WITH_GO}, false, true},
        {{"go test NAME", true, ORIGIN_WRITTEN, NULL, WITH_GO}, false, true},
        {{"go test NAME", true, ORIGIN_MODEL, NULL, WITH_GO}, false, true},
        {{"go test NAME", true, ORIGIN_DETECTED, OWN_IMAGE, WITH_GO}, true, true},
        {{"go test NAME", true, ORIGIN_DETECTED, OWN_IMAGE, WITH_CARGO}, false, false},
        {{"cargo test NAME", true, ORIGIN_DETECTED, OWN_IMAGE, WITH_CARGO}, true, false},
        {{"go test NAME", true, ORIGIN_DETECTED, OWN_IMAGE, NULL}, false, false},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cleanup_free char *facts = describe(&cases[i].machine);
        if ((strstr(facts, cases[i].machine.one_test) != NULL) != cases[i].suggests_test ||
            (strstr(facts, "sudo") != NULL) != cases[i].suggests_sudo)
            fail_msg("case %zu: %s", i, facts);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_command_is_suggested_only_if_its_program_is_there),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
