/* A side's VM is a stack: the image, the tools, one layer for each `install`, and the checkout.
 * Three kinds of VM build it, and each gets only what it needs:
 *
 *     tools      no repository                        downloads from any public host
 *     download   the default branch's `files`         downloads from any public host
 *     install    one side's `files`                   the written and the learned hosts
 *
 * The last network is also that of setup, build and the checks. A model gets the written hosts
 * only. */
#include "runner/environment/environment.h"

#include "base/task.h"
#include "base/text.h"
#include "runner/environment/hosts.h"
#include "runner/environment/install.h"
#include "runner/environment/toolchain.h"

#include <stdlib.h>

/* Not counting the tools' layer. With more steps than this, the last ones share a layer. */
enum { INSTALL_LAYERS_MAX = 6 };
_Static_assert((int)INSTALL_LAYERS_MAX < (int)BOX_LAYERS_MAX, "every layer needs a device");

struct environment {
    struct step_context context;
    const struct recipe *recipe;
    pthread_mutex_t lock; /* one side at a time, as the second mostly reuses the first's work */
    struct toolchain toolchains[TREE_COUNT];
    const struct toolchain *toolchain_of[TREE_COUNT]; /* trees that want the same share one */
    struct strings env[TREE_COUNT];                   /* of the toolchain, then the recipe */
    char *path[SIDE_COUNT];
    bool hosts_known;
    struct strings hosts;
    struct step_failure download_failure;
    struct network_policy policy; /* owns `learned`, and borrows the rest from the settings */
    struct gate *gate;            /* NULL if no host was learned */
    struct installs installs;
};

struct environment *environment_new(const struct step_context *context, const struct recipe *recipe)
{
    struct environment *environment = xcalloc(1, sizeof *environment);
    environment->context = *context;
    environment->recipe = recipe;
    environment->policy = context->settings->sandbox.network;
    environment->policy.learned = (struct strings){0};
    pthread_mutex_init(&environment->lock, NULL);
    return environment;
}

static int open_toolchain(struct environment *environment, enum tree tree, struct error *err)
{
    const struct step_context *context = &environment->context;
    const struct recipe *recipe = environment->recipe;
    struct digest key = toolchain_key(context, &recipe->trees[tree].tools);
    for (enum tree other = 0; other < TREE_COUNT; other++) {
        if (environment->toolchain_of[other] &&
            text_equal(key.hex, toolchain_key(context, &recipe->trees[other].tools).hex)) {
            environment->toolchain_of[tree] = environment->toolchain_of[other];
            return 0;
        }
    }
    struct toolchain *toolchain = &environment->toolchains[tree];
    struct toolchain_request request = {&recipe->trees[tree].tools, tree, recipe->grants_tools};
    if (toolchain_open(toolchain, context, &request, err) < 0) {
        toolchain_free(toolchain);
        return -1;
    }
    environment->toolchain_of[tree] = toolchain;
    return 0;
}

/* Starts a spec with the tree's tools and variables. */
static int open_spec(struct box_spec *out, struct environment *environment, enum tree tree,
                     struct error *err)
{
    if (!environment->toolchain_of[tree]) {
        if (open_toolchain(environment, tree, err) < 0)
            return -1;
        strings_add_all(&environment->env[tree], &environment->toolchain_of[tree]->env);
        list_each (variable, &environment->recipe->env)
            variables_set(&environment->env[tree], *variable);
    }
    const struct layer *tools = environment->toolchain_of[tree]->layer;
    *out = (struct box_spec){.layers = {tools},
                             .layer_count = tools ? 1 : 0,
                             .env = environment->env[tree],
                             .path = tools ? TOOLCHAIN_PREFIX "/bin" : NULL};
    return 0;
}

static int learn_hosts(struct environment *environment, struct error *err)
{
    const struct step_context *context = &environment->context;
    list_each (download, &environment->recipe->downloads) {
        struct box_spec tools = {0};
        cleanup_step_failure struct step_failure failure = {0};
        if (open_spec(&tools, environment, TREE_TRUSTED, err) < 0 ||
            hosts_learn(&environment->hosts, &failure, context, download, &tools, err) < 0)
            return -1;
        step_failure_keep(&environment->download_failure, &failure);
    }
    strings_free(&environment->policy.learned);
    strings_add_all(&environment->policy.learned, &context->settings->sandbox.network.learned);
    strings_add_all(&environment->policy.learned, &environment->hosts);
    if (environment->hosts.count > 0 &&
        sandbox_add_gate(&environment->gate, context->sandbox, &environment->policy, err) < 0)
        return -1;
    environment->hosts_known = true;
    return 0;
}

static int add_installs(struct environment *environment, enum tree tree, struct box_spec *spec,
                        struct step_failure *failure, struct error *err)
{
    const struct install_steps *steps = &environment->recipe->trees[tree].install;
    struct install_request request = {.tree = tree,
                                      .detected = environment->recipe->install_detected,
                                      .policy = &environment->policy};
    for (size_t i = 0; i < steps->count && !step_failure_stops(failure); i += request.count) {
        request.steps = &steps->items[i];
        request.count = i + 1 < INSTALL_LAYERS_MAX ? 1 : steps->count - i;
        if (install_add(spec, failure, &environment->installs, &environment->context, &request,
                        err) < 0)
            return -1;
    }
    return 0;
}

/* `last` may be NULL. */
static char *join_path(const struct strings *folders, const char *last)
{
    struct buf path = {.max = BOX_COMMAND_MAX};
    list_each (folder, folders)
        buf_printf(&path, "%s%s", path.length ? ":" : "", *folder);
    if (last)
        buf_printf(&path, "%s%s", path.length ? ":" : "", last);
    return buf_take(&path);
}

static int prepare(struct environment *environment, enum tree tree, struct box_spec *spec,
                   struct step_failure *failure, struct error *err)
{
    if (open_spec(spec, environment, tree, err) < 0 ||
        (!environment->hosts_known && learn_hosts(environment, err) < 0))
        return -1;
    spec->gate = environment->gate;
    step_failure_keep(failure, &environment->toolchain_of[tree]->failure);

    cleanup_step_failure struct step_failure install = {0};
    if (!step_failure_stops(failure) && add_installs(environment, tree, spec, &install, err) < 0)
        return -1;
    /* A failed download matters only if it left the install without a host. */
    if (install.step && environment->hosts.count == 0)
        step_failure_keep(failure, &environment->download_failure);
    step_failure_keep(failure, &install);
    replace_text(&environment->path[tree], join_path(&environment->recipe->path, spec->path));
    spec->path = environment->path[tree];
    return 0;
}

int environment_prepare(struct environment *environment, enum side side, struct box_spec *spec,
                        struct step_failure *failure, struct error *err)
{
    if (mutex_wait(&environment->lock, err) < 0)
        return -1;
    int result = prepare(environment, tree_of(side), spec, failure, err);
    pthread_mutex_unlock(&environment->lock);
    return result;
}

void environment_summarize(const struct environment *environment, struct environment_summary *out)
{
    const struct toolchain *toolchain = environment->toolchain_of[TREE_HEAD];
    if (toolchain && !toolchain->failure.step)
        list_each (tool, &toolchain->tools)
            record_copy(&tool_summary_type, list_add(&out->tools), tool);
    strings_add_all(&out->hosts, &environment->hosts);
}

void environment_free(struct environment *environment)
{
    installs_free(&environment->installs);
    for (enum tree tree = 0; tree < TREE_COUNT; tree++) {
        toolchain_free(&environment->toolchains[tree]);
        strings_free(&environment->env[tree]);
    }
    for (enum side side = 0; side < SIDE_COUNT; side++)
        free(environment->path[side]);
    strings_free(&environment->hosts);
    strings_free(&environment->policy.learned);
    step_failure_free(&environment->download_failure);
    pthread_mutex_destroy(&environment->lock);
    free(environment);
}
