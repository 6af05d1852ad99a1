#include "common/console/command.h"

#include <assert.h>
#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <string.h>

#include "common/base/memory.h"
#include "common/console/help.h"
#include "common/console/text.h"

enum {
    MAX_OPTIONS = 64,
    CODE_WORD = 1,    /* getopt's code for what is not an option */
    CODE_FIRST = 256, /* the code of the first option, if it has no letter */
};

typedef struct {
    const Option *option;
    void *settings;
} Binding;

typedef struct {
    size_t binding;
    const char *text;
} Value;

/* One reading of the command line, against the program's options and one command's. */
typedef struct {
    int argc;
    char **argv;
    struct option long_options[MAX_OPTIONS + 1];
    char letters[2 * MAX_OPTIONS + 3];
    Binding bindings[MAX_OPTIONS];
    size_t option_count;
    Value *values; /* of the options that take one, in order */
    size_t value_count;
    bool given[MAX_OPTIONS];
    char **words;
    size_t word_count;
} Reading;

enum {
    BUILTIN_HELP,
    BUILTIN_VERSION,
    BUILTIN_COUNT
};

static const Option builtin_options[] = {{.name = "help", .letter = 'h'}, {.name = "version"}, {0}};

static void add_options(Reading *reading, const Option *options, void *settings)
{
    for (const Option *option = options; option && option->name; option++) {
        const size_t index = reading->option_count++;
        assert(index < MAX_OPTIONS);
        const bool has_value = option->type != OPTION_FLAG;
        const int code = option->letter ? option->letter : CODE_FIRST + (int)index;
        reading->bindings[index] = (Binding){option, settings};
        reading->long_options[index] = (struct option){option->name, has_value, NULL, code};
        char *end = reading->letters + strlen(reading->letters);
        if (option->letter) {
            end[0] = option->letter;
            end[1] = has_value ? ':' : '\0';
        }
    }
}

static size_t find_code(const Reading *reading, int code)
{
    size_t index = 0;
    while (index < reading->option_count && reading->long_options[index].val != code)
        index++;
    return index;
}

static bool explain_refusal(const Reading *reading, int code, const char *word, Error *error)
{
    const size_t index = find_code(reading, optopt);
    if (index == reading->option_count) /* what follows "=" may be a secret */
        return error_set(error, "unknown option '%.*s'", (int)strcspn(word, "="), word);
    const Option *option = reading->bindings[index].option;
    if (code == ':')
        return error_set(error, "--%s needs a value (%s)", option->name, option->value);
    return error_set(error, "--%s takes no value", option->name);
}

static void note_option(Reading *reading, size_t binding, const char *text)
{
    reading->given[binding] = true;
    if (text)
        reading->values[reading->value_count++] = (Value){binding, text};
}

/* Sorts the command line into words and options, as far as it can; sets nothing. */
static bool scan(Reading *reading, const Program *program, const Command *command,
                 const Invocation *invocation, Error *error)
{
    *reading = (Reading){reading->argc, reading->argv, .letters = "-:", .values = reading->values,
                         .words = reading->words};
    add_options(reading, builtin_options, NULL);
    add_options(reading, program->options, invocation->globals);
    add_options(reading, command ? command->options : NULL, invocation->settings);
    optind = 0;
    for (int code = 0; code != -1;) {
        const char *word = reading->argv[MAX(optind, 1)];
        code = getopt_long(reading->argc, reading->argv, reading->letters, reading->long_options,
                           NULL);
        if (code == '?' || code == ':')
            return explain_refusal(reading, code, word, error);
        if (code == CODE_WORD)
            reading->words[reading->word_count++] = optarg;
        else if (code != -1)
            note_option(reading, find_code(reading, code), optarg);
    }
    while (optind < reading->argc)
        reading->words[reading->word_count++] = reading->argv[optind++];
    return true;
}

/* Takes `name` off the front of the words, if they start with it. */
static bool take_name(Reading *reading, const char *name)
{
    size_t taken = 0;
    for (; *name; taken++) {
        const size_t length = strcspn(name, " ");
        if (taken == reading->word_count || strlen(reading->words[taken]) != length ||
            strncmp(reading->words[taken], name, length) != 0)
            return false;
        name += length + (name[length] == ' ');
    }
    reading->word_count -= taken;
    memmove(reading->words, reading->words + taken, reading->word_count * sizeof *reading->words);
    return true;
}

static bool wants_help(Reading *reading)
{
    return take_name(reading, "help") || reading->given[BUILTIN_HELP];
}

/* Only a command's own options tell its words from their values, so each command has a try. The
 * longest name wins. */
static const Command *find_command(Reading *reading, const Program *program)
{
    const Command *found = NULL;
    for (const Command *const *command = program->commands; *command; command++) {
        Error ignored;
        scan(reading, program, *command, &(Invocation){0}, &ignored);
        wants_help(reading);
        if (take_name(reading, (*command)->name) &&
            (!found || strlen((*command)->name) > strlen(found->name)))
            found = *command;
    }
    return found;
}

static bool set_from_elsewhere(const Binding *binding, bool given, Error *error)
{
    const Option *option = binding->option;
    const char *text = option->environment ? getenv(option->environment) : NULL;
    if (given)
        return option->type != OPTION_FLAG || option_set(option, "", binding->settings, error);
    if (text && *text)
        return option_set(option, text, binding->settings, error) ||
               error_wrap(error, "$%s", option->environment);
    return !option->required ||
           error_set(error, "--%s %s is required", option->name, option->value);
}

static bool set_options(const Reading *reading, Error *error)
{
    for (size_t i = 0; i < reading->value_count; i++) {
        const Binding *binding = &reading->bindings[reading->values[i].binding];
        Error cause;
        if (!option_set(binding->option, reading->values[i].text, binding->settings, &cause))
            return error_set(error, "--%s %s", binding->option->name, cause.message);
    }
    for (size_t i = BUILTIN_COUNT; i < reading->option_count; i++)
        if (!set_from_elsewhere(&reading->bindings[i], reading->given[i], error))
            return false;
    return true;
}

static bool check_arguments(const Reading *reading, const Command *command, Error *error)
{
    if (reading->word_count < command->least_arguments)
        return error_set(error, "too few arguments: %s needs %s", command->name,
                         command->arguments);
    if (reading->word_count > command->most_arguments)
        return error_set(error, "unexpected argument '%s'",
                         reading->words[command->most_arguments]);
    return true;
}

static bool point_to_help(const Program *program, const char *command_name, Error *error)
{
    const Error cause = *error;
    return error_set(error, "%s; see '%s %s%s--help'", cause.message, program->name, command_name,
                     *command_name ? " " : "");
}

static bool print_version(const Program *program)
{
    printf("%s %s\n", program->name, TIMBRE_VERSION);
    return true;
}

/* Whether `word` is the first of some command's two. */
static bool is_group(const Program *program, const char *word)
{
    const size_t length = strlen(word);
    for (const Command *const *command = program->commands; *command; command++)
        if (strncmp((*command)->name, word, length) == 0 && (*command)->name[length] == ' ')
            return true;
    return false;
}

static bool run_without_command(Reading *reading, const Program *program, void *globals,
                                Error *error)
{
    const bool scanned = scan(reading, program, NULL, &(Invocation){0}, error);
    const bool help = wants_help(reading);
    const char *word = reading->word_count ? reading->words[0] : NULL;
    const char *group = word && is_group(program, word) ? word : "";
    if (reading->given[BUILTIN_VERSION])
        return print_version(program);
    if (help && (!word || *group)) {
        help_print_program(program, group, globals);
        return true;
    }
    if (*group && reading->word_count > 1)
        error_format(error, "unknown command '%s %s'", word, reading->words[1]);
    else if (*group)
        error_format(error, "'%s' needs a second word to say what to do", word);
    else if (word)
        error_format(error, "unknown command '%s'", word);
    else if (scanned)
        error_format(error, "no command given");
    return point_to_help(program, group, error);
}

static bool run_command(Reading *reading, const Program *program, const Command *command,
                        Invocation *invocation, Error *error)
{
    const bool scanned = scan(reading, program, command, invocation, error);
    if (wants_help(reading)) {
        help_print_command(program, command, invocation->globals);
        return true;
    }
    if (reading->given[BUILTIN_VERSION])
        return print_version(program);
    take_name(reading, command->name);
    if (command->defaults)
        memcpy(invocation->settings, command->defaults, command->settings_size);
    if (!scanned || !check_arguments(reading, command, error) || !set_options(reading, error))
        return point_to_help(program, command->name, error);
    invocation->arguments = reading->words;
    invocation->argument_count = reading->word_count;
    return command->run(invocation, error);
}

static bool dispatch(Reading *reading, const Program *program, Invocation *invocation, Error *error)
{
    const Command *command = find_command(reading, program);
    if (!command)
        return run_without_command(reading, program, invocation->globals, error);
    void *settings = memory_new(1, command->settings_size, error);
    invocation->settings = settings;
    const bool ran = settings && run_command(reading, program, command, invocation, error);
    free(settings);
    return ran;
}

bool program_run(const Program *program, int argc, char **argv, void *globals, int *exit_status,
                 Error *error)
{
    Invocation invocation = {.globals = globals};
    Value *values = memory_new((size_t)argc, sizeof *values, error);
    char **words = memory_new((size_t)argc, sizeof *words, error);
    Reading reading = {argc, argv, .values = values, .words = words};
    bool ran = values && words && dispatch(&reading, program, &invocation, error);
    if (ran && (fflush(stdout) != 0 || ferror(stdout)))
        ran = error_set(error, "cannot write the output: %s", strerror(errno));
    *exit_status = ran ? invocation.exit_status : EXIT_ERROR;
    free(values);
    free(words);
    return ran;
}

int program_main(const Program *program, int argc, char **argv, void *globals)
{
    Error error = {""};
    int exit_status = EXIT_ERROR;
    if (!program_run(program, argc, argv, globals, &exit_status, &error))
        fprintf(stderr, "%s: %s\n", program->name, TEXT_ESCAPED(error.message));
    return exit_status;
}
