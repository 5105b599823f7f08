#include "base/task.h"
#include "sandbox/inspect.h"
#include "sandbox/vm/accel.h"
#include "sandbox/vm/host.h"
#include "sandbox/vm/memory_watch.h"
#include "sandbox/vm/vmm.h"

#include <stdlib.h>

struct sandbox {
    struct sandbox_options options; /* a shallow copy */
    struct blueprint *blueprint;
    bool sealed; /* the blueprint is borrowed */
    struct gate *gate;
    LIST_OF(struct gate *) added_gates;
    pthread_mutex_t lock; /* of that list */
    char *gate_path;
    char *jail_path;
    char *image_path;
};

static int start_gate(struct gate **out, const struct sandbox *sandbox,
                      const struct network_policy *policy, int canary_port, struct error *err)
{
    struct gate_options options = {
        .program = sandbox->gate_path, .policy = policy, .canary_port = canary_port};
    return gate_start(out, &options, err);
}

static int find_helpers(struct sandbox *sandbox, struct error *err)
{
    if (program_find_helper(&sandbox->jail_path, "glovebox-jail", err) < 0)
        return -1;
    return program_find_helper(&sandbox->gate_path, "glovebox-gate", err);
}

int sandbox_open(struct sandbox **out, const struct sandbox_options *options,
                 const struct workdir *workdir, struct error *err)
{
    CLEANUP(sandbox_close_at) struct sandbox *sandbox = xcalloc(1, sizeof *sandbox);
    sandbox->options = *options;
    pthread_mutex_init(&sandbox->lock, NULL);
    /* The gate is jailed, so starting it also shows that the jail works on this machine. */
    if (find_helpers(sandbox, err) < 0 ||
        blueprint_open(&sandbox->blueprint, options, workdir, err) < 0 ||
        store_path(&sandbox->image_path, &sandbox->blueprint->image, err) < 0 ||
        start_gate(&sandbox->gate, sandbox, &options->network, 0, err) < 0 ||
        accel_choose(sandbox->blueprint, options->accel, err) < 0)
        return -1;
    struct blueprint *blueprint = sandbox->blueprint;
    blueprint->size = size_choose(options, size_of_host(workdir->path), blueprint->kvm);
    blueprint->reserved_mib = size_reserved_mib(options);
    *out = TAKE(sandbox);
    return 0;
}

int sandbox_open_sealed(struct sandbox **out, struct sandbox *model,
                        const struct network_policy *policy, int canary_port, struct error *err)
{
    CLEANUP(sandbox_close_at) struct sandbox *sandbox = xmalloc(sizeof *sandbox);
    *sandbox = (struct sandbox){
        .options = {.image = model->options.image, .snapshot = model->options.snapshot},
        .blueprint = model->blueprint,
        .sealed = true,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .image_path = xstrdup(model->image_path)};
    if (find_helpers(sandbox, err) < 0 ||
        start_gate(&sandbox->gate, sandbox, policy, canary_port, err) < 0)
        return -1;
    *out = TAKE(sandbox);
    return 0;
}

struct sandbox_facts sandbox_facts(const struct sandbox *sandbox)
{
    return (struct sandbox_facts){.vmm = sandbox->blueprint->vmm->name,
                                  .accel = sandbox->blueprint->kvm ? "kvm" : "tcg",
                                  .image = sandbox->options.image,
                                  .size = sandbox->blueprint->size};
}

size_t sandbox_vms_that_fit(const struct sandbox_options *options)
{
    int64_t each = size_reserved_mib(options);
    return (size_t)(host_memory("").free_mib / LARGER(each, memory_watch_peak_mib()));
}

int sandbox_admit_outsider(const struct sandbox *sandbox, const char *where, struct error *err)
{
    if (sandbox->blueprint->kvm || sandbox->options.accel == ACCEL_TCG)
        return 0;
    return error_set_kind(err, ERROR_USAGE,
                          "this machine has no working KVM, and code that may come from a fork or "
                          "Dependabot runs under emulation only by choice; use a machine with KVM, "
                          "or put `sandbox: {accel: tcg}` in %s",
                          where);
}

void sandbox_network_totals(struct sandbox *sandbox, struct network_log *out)
{
    gate_totals(sandbox->gate, out);
    LOCK_SCOPE(&sandbox->lock);
    list_each (gate, &sandbox->added_gates)
        gate_totals(*gate, out);
}

int sandbox_add_gate(struct gate **out, struct sandbox *sandbox,
                     const struct network_policy *policy, struct error *err)
{
    if (start_gate(out, sandbox, policy, 0, err) < 0)
        return -1;
    LOCK_SCOPE(&sandbox->lock);
    *list_add(&sandbox->added_gates) = *out;
    return 0;
}

static void add_program(struct hasher *hasher, const char *path)
{
    /* A program that cannot be read cannot run either, and so passes no check. */
    struct digest digest;
    struct error failure;
    hasher_add_text(hasher, digest_of_file(&digest, path, &failure) < 0 ? NULL : digest.hex);
}

struct digest sandbox_identity(const struct sandbox *sandbox)
{
    struct hasher *hasher = hasher_new();
    hasher_add_text(hasher, blueprint_identity(sandbox->blueprint).hex);
    add_program(hasher, sandbox->jail_path);
    add_program(hasher, sandbox->gate_path);
    return hasher_finish(hasher);
}

struct gate *sandbox_gate(struct sandbox *sandbox)
{
    return sandbox->gate;
}

const struct workdir *sandbox_workdir(const struct sandbox *sandbox)
{
    return sandbox->blueprint->workdir;
}

const struct blueprint *sandbox_blueprint(const struct sandbox *sandbox)
{
    return sandbox->blueprint;
}

const struct sandbox_options *sandbox_options(const struct sandbox *sandbox)
{
    return &sandbox->options;
}

const char *sandbox_image_path(const struct sandbox *sandbox)
{
    return sandbox->image_path;
}

void sandbox_close(struct sandbox *sandbox)
{
    gate_stop_at(&sandbox->gate);
    list_each (gate, &sandbox->added_gates)
        gate_stop(*gate);
    free(sandbox->added_gates.items);
    pthread_mutex_destroy(&sandbox->lock);
    if (!sandbox->sealed)
        blueprint_close_at(&sandbox->blueprint);
    free(sandbox->gate_path);
    free(sandbox->jail_path);
    free(sandbox->image_path);
    free(sandbox);
}
