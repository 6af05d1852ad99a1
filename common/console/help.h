/* The text of --help, made from the tables. */
#pragma once

#include "common/console/command_table.h"

/* Lists the commands whose names start with `prefix`. */
void help_print_program(const Program *program, const char *prefix, const void *globals);

void help_print_command(const Program *program, const Command *command, const void *globals);
