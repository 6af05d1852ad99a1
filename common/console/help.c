#include "common/console/help.h"

#include <stdio.h>
#include <string.h>

#include "common/base/memory.h"

enum {
    LINE_COLUMNS = 80,
    TERM_COLUMNS = 29,
    TEXT_BYTES = 1024
};

/* Prints one line of `text`, wrapped between words, from `column` and under `indent`. Returns the
 * rest of the text. */
static const char *print_wrapped(const char *text, int column, int indent)
{
    for (bool first = true; *text && *text != '\n'; first = false) {
        const int length = (int)strcspn(text, " \n");
        const bool fits = first ? column <= indent : column + 1 + length <= LINE_COLUMNS;
        if (!fits) {
            putchar('\n');
            column = 0;
        }
        column += printf("%*s%.*s", fits && !first ? 1 : indent - column, "", length, text);
        text += length + (text[length] == ' ');
    }
    putchar('\n');
    return text + (*text == '\n');
}

static void print_entry(const char *term, const char *description)
{
    const int column = printf("  %s", term);
    print_wrapped(description, column < TERM_COLUMNS - 1 ? column : LINE_COLUMNS, TERM_COLUMNS);
}

static void print_details(const char *details)
{
    putchar('\n');
    while (*details) {
        if (*details == ' ')
            details += printf("%.*s", (int)strcspn(details, "\n"), details);
        details = print_wrapped(details, 0, 0);
    }
}

static void describe_default(const Option *option, const void *defaults, char *out, size_t size)
{
    const void *field = (const char *)defaults + option->offset;
    if (option->type == OPTION_TEXT && *(const char *const *)field)
        snprintf(out, size, " (default %s)", *(const char *const *)field);
    else if (option->type == OPTION_COUNT && *(const size_t *)field)
        snprintf(out, size, " (default %zu)", *(const size_t *)field);
    else if (option->type == OPTION_NUMBER && *(const double *)field > 0)
        snprintf(out, size, " (default %g)", *(const double *)field);
    else if (option->type == OPTION_RATE && *(const double *)field > 0)
        snprintf(out, size, " (default %g%%)", 100 * *(const double *)field);
}

static void print_options(const Option *options, const void *defaults)
{
    for (const Option *option = options; option && option->name; option++) {
        const char letter[] = {'-', option->letter, ',', ' ', '\0'};
        const char *variable = option->environment;
        char term[TEXT_BYTES];
        char fallback[TEXT_BYTES / 2] = "";
        char description[TEXT_BYTES];
        snprintf(term, sizeof term, "%s--%s%s%s", option->letter ? letter : "", option->name,
                 option->value ? " " : "", option->value ? option->value : "");
        if (defaults && !strstr(option->help, "default"))
            describe_default(option, defaults, fallback, sizeof fallback);
        snprintf(description, sizeof description, "%s%s%s%s", option->help, fallback,
                 variable ? "; also $" : "", variable ? variable : "");
        print_entry(term, description);
    }
}

static void print_ending(const Program *program, const void *globals, const char *details)
{
    print_options(program->options, globals);
    print_entry("-h, --help", "Show this help");
    print_entry("--version", "Show the version");
    if (details)
        print_details(details);
}

static void print_group_usage(const Program *program, const char *group)
{
    const size_t length = strlen(group);
    char separator = ' ';
    printf("Usage: %s %s", program->name, group);
    for (const Command *const *command = program->commands; *command; command++)
        if (strncmp((*command)->name, group, length) == 0 && (*command)->name[length] == ' ') {
            printf("%c%s", separator, (*command)->name + length + 1);
            separator = '|';
        }
    puts(" [ARGUMENT]... [OPTION]...");
}

void help_print_program(const Program *program, const char *prefix, const void *globals)
{
    if (*prefix)
        print_group_usage(program, prefix);
    else
        printf("Usage: %s COMMAND [OPTION]...\n%s.\n", program->name, program->summary);
    printf("\nCommands:\n");
    for (const Command *const *command = program->commands; *command; command++) {
        char term[TEXT_BYTES];
        snprintf(term, sizeof term, "%s %s", (*command)->name,
                 (*command)->arguments ? (*command)->arguments : "");
        if (strncmp(term, prefix, strlen(prefix)) == 0)
            print_entry(term, (*command)->summary);
    }
    printf("\nOptions:\n");
    print_ending(program, globals, program->details);
    printf("\n'%s COMMAND --help' shows a command's own options.\n", program->name);
}

void help_print_command(const Program *program, const Command *command, const void *globals)
{
    printf("Usage: %s%s%s", program->name, *command->name ? " " : "", command->name);
    if (command->arguments && *command->arguments)
        printf(" %s", command->arguments);
    for (const Option *option = command->options; option && option->name; option++)
        if (option->required)
            printf(" --%s %s", option->name, option->value);
    printf(" [OPTION]...\n%s.\n\nOptions:\n", command->summary);
    print_options(command->options, command->defaults);
    print_ending(program, globals, command->details);
}
