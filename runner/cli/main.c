#include "base/json.h"
#include "base/log.h"
#include "base/task.h"
#include "base/text.h"
#include "base/version.h"
#include "runner/cli/commands.h"
#include "runner/cli/flags.h"
#include "runner/model/model.h"
#include "runner/net/http.h"

#include <malloc.h>
#include <stdio.h>
#include <string.h>

struct command {
    const char *name;
    const char *purpose;
    int (*run)(int argc, char **argv);
};

static int command_version(int argc, char **argv)
{
    static const struct usage_text usage = {
        .command = "version", .synopsis = "usage: glovebox version\n\nPrints the version."};
    if (argc > 1 && text_equal(argv[1], "--help"))
        return flags_parse(&usage, NULL, 0, NULL, argc, argv);
    puts("glovebox " GLOVEBOX_VERSION);
    return EXIT_CLEAN;
}

static const struct command commands[] = {
    {"init", "try a project's tests, and write its settings and workflow", command_init},
    {"prepare", "run the default branch, so that reviews need run only a change", command_prepare},
    {"restore", "add a baseline that another machine saved to the cache", command_restore},
    {"review", "review a pull request, a branch or two local revisions", command_review},
    {"publish", "merge reports and post them to a pull request", command_publish},
    {"findings", "list a pull request's open findings and broken tests", command_findings},
    {"replay", "run a finding's reproducer again, also on your fix, or open a shell",
     command_replay},
    {"exec", "run one command in the sandbox", command_exec},
    {"shell", "open a shell in the sandbox, in a copy of a repository", command_shell},
    {"cost", "total what reports spent, by month, repository and model", command_cost},
    {"validate", "check a settings file", command_validate},
    {"check", "test that the sandbox isolates its guest", command_check},
    {"image", "build, list and prune guest images", command_image},
    {"version", "print the version", command_version},
};

static void print_help(FILE *stream)
{
    fputs("Glovebox reviews a change by running it in a disposable microVM.\n\n"
          "usage: glovebox COMMAND [OPTION]...\n\n",
          stream);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        fprintf(stream, "  %-9s %s\n", commands[i].name, commands[i].purpose);
    fputs("\n`glovebox COMMAND --help` lists a command's options.\n", stream);
}

static int prepare_process(struct error *err)
{
    /* One thread fills libgit2's caches and another replaces their entries. With an arena for
     * each thread, the memory that was freed in the first would never be reused. */
    mallopt(M_ARENA_MAX, 1);
    json_setup();
    secret_add(text_from_environment("GITHUB_TOKEN"));
    model_hide_keys();
    return cancel_on_signals(err) < 0 ? -1 : http_setup(err);
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        print_help(stderr);
        return EXIT_USAGE;
    }
    if (text_index((const char *const[]){"--help", "-h", "help", NULL}, argv[1]) >= 0) {
        print_help(stdout);
        return EXIT_CLEAN;
    }
    struct error err;
    if (prepare_process(&err) < 0) {
        log_error("%s", err.message);
        return EXIT_INCOMPLETE;
    }

    const char *wanted = strcmp(argv[1], "--version") == 0 ? "version" : argv[1];
    const char *names[COUNT_OF(commands) + 1] = {0};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (strcmp(commands[i].name, wanted) == 0)
            return commands[i].run(argc - 1, argv + 1);
        names[i] = commands[i].name;
    }
    log_error("unknown command %s; did you mean %s? (see `glovebox --help`)", wanted,
              text_nearest(names, wanted));
    return EXIT_USAGE;
}
