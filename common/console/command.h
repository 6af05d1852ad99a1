/* A program's command line, from tables. Options go anywhere among the command and its arguments,
 * and "--" ends them. --help, --version and "help COMMAND" come with every program. */
#pragma once

#include "common/console/command_table.h"

/* Reads the command line and runs its command. `globals` holds the defaults of the program's
 * options, and may be NULL if it has none. Output that could not be written is a failure. */
MUST_CHECK bool program_run(const Program *program, int argc, char **argv, void *globals,
                            int *exit_status, Error *error);

/* program_run for main to return: a failure goes to standard error, and gives EXIT_ERROR. */
int program_main(const Program *program, int argc, char **argv, void *globals);
