/* The subcommands. Each gets argv from its own name on, and returns the exit code. */
#pragma once

enum exit_code {
    EXIT_CLEAN = 0,
    EXIT_FINDINGS = 1,
    EXIT_USAGE = 2, /* also bad settings and missing prerequisites */
    EXIT_INCOMPLETE = 3,
};

int command_review(int argc, char **argv);
int command_publish(int argc, char **argv);
int command_replay(int argc, char **argv);
int command_exec(int argc, char **argv);
int command_check(int argc, char **argv);
int command_image(int argc, char **argv);
