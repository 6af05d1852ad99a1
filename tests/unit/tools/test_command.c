#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "common/base/file.h"
#include "common/base/memory.h"
#include "common/console/command.h"
#include "tests/unit/tools/scratch.h"

typedef struct {
    const char *output;
    size_t width;
    double rate;
    int method;
    TextList sets;
} Settings;

/* The program's options, and a record of what ran. */
typedef struct {
    const char *server;
    bool json;
    Settings settings;
    char arguments[256];
} Globals;

static bool record(Invocation *invocation, Error *error)
{
    (void)error;
    Globals *globals = invocation->globals;
    globals->settings = *(Settings *)invocation->settings;
    for (size_t i = 0, used = 0; i < invocation->argument_count; i++)
        used += sprintf(globals->arguments + used, "[%s]", invocation->arguments[i]);
    invocation->exit_status = 3;
    return true;
}

static bool refuse(Invocation *invocation, Error *error)
{
    (void)invocation;
    return error_set(error, "listing failed");
}

static const Option FIT_OPTIONS[] = {
    {"output", "FILE", "Write here", OPTION_TEXT, offsetof(Settings, output), .letter = 'o',
     .required = true},
    {"width", "N|all", "Search this many", OPTION_COUNT, offsetof(Settings, width), 1, 64,
     .zero_word = "all"},
    {"rate", "RATE", "Accept this often", OPTION_NUMBER, offsetof(Settings, rate), .most = 0.5},
    {"method", "aco|ga", "Search thus", OPTION_CHOICE, .offset = offsetof(Settings, method)},
    {"set-one-of-the-settings", "KEY=VALUE", "Override", OPTION_TEXTS,
     .offset = offsetof(Settings, sets)},
    {0},
};

static const Command FIT = {
    "watchlist fit",
    "ID [FILE]",
    "Fit something",
    "These words run on for longer than one line of a terminal can hold, so they are wrapped.\n\n"
    "  this   line stays",
    1,
    2,
    FIT_OPTIONS,
    &(const Settings){.width = 8},
    sizeof(Settings),
    record};
static const Command LIST = {.name = "list", .summary = "List things", .run = refuse};

static const Program PROGRAM = {
    .name = "tool",
    .summary = "Do things",
    .options = (const Option[]){{"server", "HOST", "Call it", OPTION_TEXT,
                                 offsetof(Globals, server), .environment = "TOOL_SERVER"},
                                {"json", NULL, "Print JSON", OPTION_FLAG,
                                 .offset = offsetof(Globals, json)},
                                {0}},
    .commands = (const Command *const[]){&LIST, &FIT, NULL},
};

typedef struct {
    char line[256];
    Globals globals;
    Error error;
    int status;
} Run;

static void run_line(const char *line, Run *run)
{
    *run = (Run){0};
    snprintf(run->line, sizeof run->line, "tool %s", line);
    char *argv[32] = {0};
    int argc = 0;
    for (char *rest = run->line, *word; (word = strtok_r(rest, " ", &rest));)
        argv[argc++] = word;
    const bool ran = program_run(&PROGRAM, argc, argv, &run->globals, &run->status, &run->error);
    assert_int_equal(ran, run->status != EXIT_ERROR);
}

static void options_go_anywhere(void **state)
{
    (void)state;
    const char *lines[] = {
        "watchlist fit a - -o list --json --rate 0.25 --method GA",
        "--output list --json --rate=.25 --method=ga watchlist fit a -",
        "watchlist -olist fit --rate 25e-2 a --method ga --json -- -",
    };
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        Run run;
        run_line(lines[i], &run);
        assert_int_equal(run.status, 3);
        assert_string_equal(run.globals.arguments, "[a][-]");
        assert_string_equal(run.globals.settings.output, "list");
        assert_true(run.globals.json);
        assert_near(run.globals.settings.rate, 0.25, 0);
        assert_int_equal(run.globals.settings.method, 1);
        assert_int_equal(run.globals.settings.width, 8);
    }
}

static void reads_repeats_words_and_what_follows_two_dashes(void **state)
{
    (void)state;
    Run run;
    run_line("watchlist fit -o x --set a=1 --width all --set b=2 -- --help -5", &run);
    assert_string_equal(run.globals.arguments, "[--help][-5]");
    assert_int_equal(run.globals.settings.width, 0);
    assert_int_equal(run.globals.settings.sets.count, 2);
    assert_string_equal(run.globals.settings.sets.items[1], "b=2");
}

static void an_option_outranks_its_variable(void **state)
{
    (void)state;
    Run run;
    setenv("TOOL_SERVER", "far", 1);
    run_line("watchlist fit a -o x", &run);
    assert_string_equal(run.globals.server, "far");
    run_line("watchlist fit a -o x --server near", &run);
    assert_string_equal(run.globals.server, "near");
    unsetenv("TOOL_SERVER");
}

static void errors_name_the_cause(void **state)
{
    (void)state;
    const char *cases[][2] = {
        {"", "no command given; see 'tool --help'"},
        {"lisp", "unknown command 'lisp'"},
        {"watchlist", "'watchlist' needs a second word"},
        {"watchlist fix", "unknown command 'watchlist fix'; see 'tool watchlist --help'"},
        {"--token=secret list", "unknown option '--token';"},
        {"list --width 3", "unknown option '--width'; see 'tool list --help'"},
        {"list -x", "unknown option '-x'"},
        {"list more", "unexpected argument 'more'"},
        {"list --json=yes", "--json takes no value"},
        {"list", "listing failed"},
        {"watchlist fit -o x", "too few arguments"},
        {"watchlist fit a", "--output FILE is required"},
        {"watchlist fit a -o", "--output needs a value (FILE)"},
        {"watchlist fit a --output=", "--output needs a value (FILE), and it is empty"},
        {"watchlist fit a -o x --width 0",
         "--width must be a whole number or all, from 1 to 64, not \"0\""},
        {"watchlist fit a -o x --width -1",
         "--width must be a whole number or all, from 1 to 64, not \"-1\""},
        {"watchlist fit a -o x --rate nan", "--rate must be a number, from 0 to 0.5, not \"nan\""},
        {"watchlist fit a -o x --method g", "--method must be one of aco|ga, not \"g\""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Run run;
        run_line(cases[i][0], &run);
        assert_int_equal(run.status, EXIT_ERROR);
        assert_contains(run.error.message, cases[i][1]);
    }
}

static void run_into(const char *line, const char *path, Run *run)
{
    fflush(stdout);
    const int saved = dup(STDOUT_FILENO);
    const int file = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    dup2(file, STDOUT_FILENO);
    run_line(line, run);
    clearerr(stdout);
    dup2(saved, STDOUT_FILENO);
    close(file);
    close(saved);
}

static void help_comes_from_the_tables(void **state)
{
    (void)state;
    const char *cases[][2] = {
        {"--help", "\n  watchlist fit ID [FILE]    Fit something\n"},
        {"help", "\n  --server HOST              Call it; also $TOOL_SERVER\n"},
        {"watchlist -h", "Commands:\n  watchlist fit"},
        {"help watchlist fit", "Usage: tool watchlist fit ID [FILE] --output FILE [OPTION]...\n"},
        {"watchlist fit --width 0 -h", "Search this many (default 8)\n"},
        {"watchlist fit -h", "KEY=VALUE\n                             Override\n"},
        {"watchlist fit -h", "so they are\nwrapped.\n\n  this   line stays\n"},
        {"--version", "tool " TIMBRE_VERSION "\n"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Run run;
        run_into(cases[i][0], "out", &run);
        assert_int_equal(run.status, 0);
        char *text = (char *)file_read("out", 4096, &(size_t){0}, &run.error);
        require(text);
        assert_contains(text, cases[i][1]);
        free(text);
    }
}

static void lost_output_is_a_failure(void **state)
{
    (void)state;
    Run run;
    run_into("--help", "/dev/full", &run);
    assert_contains(run.error.message, "cannot write the output");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(options_go_anywhere),
        cmocka_unit_test(reads_repeats_words_and_what_follows_two_dashes),
        cmocka_unit_test(an_option_outranks_its_variable),
        cmocka_unit_test(errors_name_the_cause),
        scratch_test(help_comes_from_the_tables),
        cmocka_unit_test(lost_output_is_a_failure),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
