/* timbred: the command line, and what must be settled for the whole process. */
#include <event2/event.h>
#include <malloc.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "common/base/memory.h"
#include "common/console/command.h"
#include "common/console/text.h"
#include "server/daemon.h"
#include "server/store/admin_token.h"
#include "server/store/move.h"
#include "server/store/state_dir.h"
#include "server/transport/http/openapi.h"

/* Socket buffers hold audio and tokens. */
static void wipe_and_free(void *memory)
{
    memory_wipe_free(memory, malloc_usable_size(memory));
}

static void secure_process(void)
{
    umask(077);
    /* A core would hold keys and voices. Linux ignores a limit of 0 when it pipes cores to a
     * program, but not a limit of 1; that is refused only where the limit is 0 already. */
    setrlimit(RLIMIT_CORE, &(struct rlimit){1, 1});
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    event_set_mem_functions(malloc, realloc, wipe_and_free);
}

static bool reset_admin_token(const Config *config, Error *error)
{
    bool running;
    if (!admin_token_request(config, &running, error))
        return false;
    printf("The old admin token %s, and the new one %s in %s\n",
           running ? "is revoked" : "will be revoked when timbred starts",
           running ? "is" : "will then be", TEXT_ESCAPED(state_path(config, TOKEN_FILE).text));
    return true;
}

static bool print_openapi(Error *error)
{
    char *document = openapi_document(error);
    const bool printed = document && puts(document) >= 0;
    free(document);
    return printed;
}

static bool run(Invocation *invocation, Error *error)
{
    const Launch *launch = invocation->settings;
    Config config;
    if (launch->print_config) {
        config_print_reference(stdout);
        return true;
    }
    if (launch->print_openapi)
        return print_openapi(error);
    if (!launch_configure(launch, &config, error))
        return false;
    if (launch->check)
        return daemon_check(&config, error) &&
               puts("The settings, the model and any certificates are sound.") >= 0;
    secure_process();
    if (launch->move_to_postgresql)
        return move_to_postgresql(&config, stdout, error);
    return launch->reset_admin_token ? reset_admin_token(&config, error)
                                     : daemon_run(launch, &config, error);
}

#define OPTION(word, argument, kind, field)                                                        \
    .name = (word), .value = (argument), .type = OPTION_##kind, .offset = offsetof(Launch, field)

static const Option OPTIONS[] = {
    {OPTION("config", "FILE", TEXT, config_file), .help = "Read settings from FILE"},
    {OPTION("listen", "HOST:PORT", TEXT, listen),
     .help = "Listen here, or on unix:PATH (default: 127.0.0.1:7410)"},
    {OPTION("state-dir", "DIR", TEXT, state_dir),
     .help = "Keep the database, key and admin token here (default: /var/lib/timbre)"},
    {OPTION("model", "FILE", TEXT, model), .help = "Enroll with this model, not the shipped one"},
    {OPTION("set", "KEY=VALUE", TEXTS, settings), .help = "Override a setting; may be repeated"},
    {OPTION("check", NULL, FLAG, check),
     .help = "Check the settings, model and certificates, and exit"},
    {OPTION("print-config", NULL, FLAG, print_config),
     .help = "Print every setting with its default, and exit"},
    {OPTION("print-openapi", NULL, FLAG, print_openapi),
     .help = "Print the OpenAPI document of the HTTP API, and exit"},
    {OPTION("reset-admin-token", NULL, FLAG, reset_admin_token),
     .help = "Replace a lost DIR/admin.token, and exit"},
    {OPTION("move-to-postgresql", NULL, FLAG, move_to_postgresql),
     .help = "Copy a stopped daemon's SQLite database to store.url, check the copy, and exit"},
    {0},
};

static const Command COMMAND = {
    .name = "",
    .summary = "Verify callers by their voices",
    .details = "SIGHUP reloads the model and the certificates. SIGTERM lets open calls finish, "
               "then stops.",
    .options = OPTIONS,
    .settings_size = sizeof(Launch),
    .run = run,
};

int main(int argc, char **argv)
{
    const Program program = {.name = "timbred",
                             .summary = COMMAND.summary,
                             .commands = (const Command *const[]){&COMMAND, NULL}};
    return program_main(&program, argc, argv, NULL);
}
