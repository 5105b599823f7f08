/* The subcommands. Each gets argv from its own name on, and returns the exit code. */
#pragma once

#include "runner/common/exit_code.h"

int command_init(int argc, char **argv);
int command_prepare(int argc, char **argv);
int command_restore(int argc, char **argv);
int command_review(int argc, char **argv);
int command_publish(int argc, char **argv);
int command_findings(int argc, char **argv);
int command_replay(int argc, char **argv);
int command_exec(int argc, char **argv);
int command_shell(int argc, char **argv);
int command_cost(int argc, char **argv);
int command_validate(int argc, char **argv);
int command_check(int argc, char **argv);
int command_image(int argc, char **argv);
