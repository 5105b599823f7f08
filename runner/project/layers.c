/* A side's VM is a stack: the image, the packages, the tools, one layer for each `install`, and the
 * checkout. One loop builds it, and the same loop runs the default branch's steps, which learn the
 * hosts that the sides may use. plan.c has the table of what each kind of step sees and reaches.
 *
 * Whatever a learning VM reaches is then open to the pull request's code, so nothing of the pull
 * request is in it. `download` runs no code of the project or of a dependency, and its hosts serve
 * all steps and checks. `install_hosts` does run the dependencies' scripts, so its hosts serve
 * `install` alone. It costs a whole install, and so runs only once a side has been refused a host.
 * That side decides only when it runs, and nothing of what it learns. */
#include "runner/project/layers.h"

#include "base/task.h"
#include "base/text.h"
#include "runner/project/cached_step.h"

#include <stdatomic.h>
#include <stdlib.h>

/* The written hosts, and some learned ones. */
struct network {
    struct network_policy policy; /* owns `learned`, and borrows the rest from the settings */
    struct gate *gate;            /* NULL, for the sandbox's own, while none has been learned */
};

/* What a tree's cached steps came to. */
struct stack {
    struct box_spec spec; /* owns `env` */
    char *path;
    const struct toolchain *toolchain; /* or NULL */
    struct step_failure failure;
    bool was_refused; /* an `install` asked for a host that it was not granted */
    struct network_log asked;
};

struct layers {
    const struct project *project;
    pthread_mutex_t lock; /* one side at a time, as the second mostly reuses the first's work */
    struct cached_steps done;
    struct stack stacks[TREE_COUNT];
    struct network networks[NETWORK_PUBLIC];
    bool has_learned;
    bool needs_install_hosts;
    atomic_bool met_outage;
};

static void stack_free(struct stack *stack)
{
    strings_free(&stack->spec.env);
    free(stack->path);
    step_failure_free(&stack->failure);
    network_log_free(&stack->asked);
    *stack = (struct stack){0};
}

static void add_hosts(struct strings *to, const struct strings *hosts)
{
    list_each (host, hosts)
        strings_add_once(to, *host);
    list_sort(to, text_compare_at);
}

struct layers *layers_new(const struct project *project)
{
    struct layers *layers = xcalloc(1, sizeof *layers);
    layers->project = project;
    pthread_mutex_init(&layers->lock, NULL);
    for (size_t i = 0; i < COUNT_OF(layers->networks); i++) {
        layers->networks[i].policy = project->settings.sandbox.network;
        layers->networks[i].policy.learned = (struct strings){0};
        add_hosts(&layers->networks[i].policy.learned, &project->plan.hosts);
    }
    return layers;
}

/* How many steps from `first` on share its VM: those that only learn what one install needs, and
 * those for which the VM has no more devices. The last device is for the baseline's layer. */
static size_t count_sharing(const struct project_plan *plan, const struct step *first,
                            const struct stack *stack)
{
    bool shares = first->kind == STEP_INSTALL_HOSTS ||
                  (first->cache == CACHE_LAYER && stack->spec.layer_count == BOX_LAYERS_MAX - 2);
    const struct step *end = first + 1;
    while (shares && end < plan->steps.items + plan->steps.count && end->kind == first->kind &&
           end->tree == first->tree)
        end++;
    return (size_t)(end - first);
}

static struct cached_request request_for(const struct layers *layers, const struct step *step,
                                         const struct stack *stack)
{
    const struct project *project = layers->project;
    struct cached_request request = {step, count_sharing(&project->plan, step, stack), stack->spec,
                                     &project->settings.sandbox.network,
                                     step->kind == STEP_INSTALL_HOSTS &&
                                         !layers->needs_install_hosts};
    /* A shared layer takes nothing from one repository's files. */
    if (step->cache == CACHE_SHARED)
        request.below.env = (struct strings){0};
    if (step->network != NETWORK_PUBLIC) {
        request.below.gate = layers->networks[step->network].gate;
        request.policy = &layers->networks[step->network].policy;
    }
    return request;
}

/* The default branch's steps have public downloads, where a recipe's `env` could name a host. */
static const struct strings *env_for(const struct project_plan *plan, enum tree tree)
{
    return tree == TREE_TRUSTED ? &plan->public_env : &plan->env;
}

static void add_result(struct layers *layers, struct stack *stack, const struct step *step,
                       const struct cached_step *result)
{
    struct strings *learned = &layers->networks[NETWORK_PROJECT].policy.learned;
    const struct step_failure *of_learning = &layers->stacks[TREE_TRUSTED].failure;
    /* A failed download matters only if it left the install without a host. */
    if (step->kind == STEP_INSTALL && result->failure.step && learned->count == 0 &&
        text_equal(of_learning->step, step_kind_names[STEP_DOWNLOAD]))
        step_failure_keep(&stack->failure, of_learning);
    step_failure_keep(&stack->failure, &result->failure);
    if (result->is_for_this_run && !result->failure.step)
        layers->met_outage = true;
    stack->was_refused |= step->kind == STEP_INSTALL && result->was_refused;
    list_each (record, &result->network)
        network_log_add(&stack->asked, record);
    if (result->layer)
        stack->spec.layers[stack->spec.layer_count++] = result->layer;

    add_hosts(&layers->networks[NETWORK_INSTALL].policy.learned, &result->hosts);
    if (step->kind == STEP_DOWNLOAD)
        add_hosts(learned, &result->hosts);
    if (step->kind != STEP_TOOLS || result->failure.step)
        return;
    stack->toolchain = &result->toolchain;
    stack->spec.path = result->layer ? TOOLCHAIN_PREFIX "/bin" : NULL;
    list_each (variable, &result->toolchain.env)
        variables_set(&stack->spec.env, *variable);
    list_each (variable, env_for(&layers->project->plan, step->tree))
        variables_set(&stack->spec.env, *variable);
}

static int run_steps(struct layers *layers, enum tree tree, struct error *err)
{
    const struct project_plan *plan = &layers->project->plan;
    struct stack *stack = &layers->stacks[tree];
    stack_free(stack);
    strings_add_all(&stack->spec.env, env_for(plan, tree));
    for (size_t i = 0; i < plan->steps.count && !step_failure_stops(&stack->failure); i++) {
        const struct step *step = &plan->steps.items[i];
        if (step->tree != tree || step->cache == CACHE_NOTHING)
            continue;
        struct cached_request request = request_for(layers, step, stack);
        const struct cached_step *result;
        if (cached_step_run(&result, &layers->done, layers->project, &request, err) < 0)
            return -1;
        if (result)
            add_result(layers, stack, step, result);
        i += request.count - 1;
    }
    return 0;
}

/* Runs the default branch's steps, and gives each network a gate for its hosts. */
static int learn_hosts(struct layers *layers, struct error *err)
{
    struct sandbox *sandbox = layers->project->sandbox;
    struct network *project = &layers->networks[NETWORK_PROJECT];
    struct network *install = &layers->networks[NETWORK_INSTALL];
    if (run_steps(layers, TREE_TRUSTED, err) < 0 ||
        (project->policy.learned.count && !project->gate &&
         sandbox_add_gate(&project->gate, sandbox, &project->policy, err) < 0))
        return -1;
    install->gate = project->gate;
    if (install->policy.learned.count > project->policy.learned.count &&
        sandbox_add_gate(&install->gate, sandbox, &install->policy, err) < 0)
        return -1;
    layers->has_learned = true;
    return 0;
}

static int build_stack(struct layers *layers, enum tree tree, struct error *err)
{
    const struct project_plan *plan = &layers->project->plan;
    if ((!layers->has_learned && learn_hosts(layers, err) < 0) || run_steps(layers, tree, err) < 0)
        return -1;
    if (!layers->stacks[tree].was_refused || layers->needs_install_hosts ||
        !project_plan_find(plan, STEP_INSTALL_HOSTS, TREE_TRUSTED))
        return 0;
    /* If no host is added, each step has the same key as before, and none runs again. */
    layers->needs_install_hosts = true;
    layers->has_learned = false;
    return learn_hosts(layers, err) < 0 ? -1 : run_steps(layers, tree, err);
}

int layers_stack(struct layers *layers, enum side side, struct box_spec *spec,
                 struct step_failure *failure, struct error *err)
{
    struct stack *stack = &layers->stacks[tree_of(side)];
    if (mutex_wait(&layers->lock, err) < 0)
        return -1;
    CLEANUP(mutex_release) pthread_mutex_t *held = &layers->lock;
    if (build_stack(layers, tree_of(side), err) < 0)
        return -1;
    struct buf path = {.max = BOX_COMMAND_MAX};
    list_each (folder, &layers->project->plan.path)
        buf_printf(&path, "%s%s", path.length ? ":" : "", *folder);
    if (stack->spec.path)
        buf_printf(&path, "%s%s", path.length ? ":" : "", stack->spec.path);
    *spec = stack->spec;
    spec->path = stack->path = buf_take(&path);
    spec->gate = layers->networks[NETWORK_PROJECT].gate;
    step_failure_keep(failure, &stack->failure);
    return 0;
}

const struct network_log *layers_asked(const struct layers *layers, enum side side)
{
    return &layers->stacks[tree_of(side)].asked;
}

bool layers_met_outage(const struct layers *layers)
{
    return layers->met_outage;
}

void layers_summarize(const struct layers *layers, struct environment_summary *out)
{
    const struct toolchain *toolchain = layers->stacks[TREE_HEAD].toolchain;
    if (toolchain)
        list_each (tool, &toolchain->tools)
            record_copy(&tool_summary_type, list_add(&out->tools), tool);
    strings_add_all(&out->hosts, &layers->networks[NETWORK_PROJECT].policy.learned);
    list_each (host, &layers->networks[NETWORK_INSTALL].policy.learned)
        if (!strings_contain(&out->hosts, *host))
            strings_add(&out->install_hosts, *host);
}

void layers_free(struct layers *layers)
{
    for (enum tree tree = 0; tree < TREE_COUNT; tree++)
        stack_free(&layers->stacks[tree]);
    for (size_t i = 0; i < COUNT_OF(layers->networks); i++)
        strings_free(&layers->networks[i].policy.learned);
    cached_steps_free(&layers->done);
    pthread_mutex_destroy(&layers->lock);
    free(layers);
}
