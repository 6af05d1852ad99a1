#include "server/runtime/config.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/file.h"
#include "common/base/memory.h"
#include "common/base/parallel.h"

#define CREDENTIAL_PREFIX "credential:"

enum {
    CALLS_PER_THREAD = 2000,
    FILE_MAX_BYTES = 1 << 20,
    REFERENCE_COLUMNS = 96
};

bool config_set(Config *config, const char *key, const char *value, Error *error)
{
    return settings_set(&(SettingsReader){.table = SETTINGS, .target = config}, key, value, error);
}

void config_init(Config *config)
{
    *config = (Config){0};
    settings_fill_defaults(&(SettingsReader){.table = SETTINGS, .target = config});
}

bool config_read(Config *config, const char *path, SettingCheck check, Error *error)
{
    size_t size = 0;
    uint8_t *text = file_read(path, FILE_MAX_BYTES, &size, error);
    SettingsReader reader = {.table = SETTINGS, .target = config, .check = check};
    const bool read = text && settings_read(&reader, (Span){text, size}, path, error);
    memory_wipe_free(text, size);
    return read;
}

static bool set_path(ConfigText path, const char *directory, const char *name, Error *error)
{
    if (snprintf(path, CONFIG_TEXT_BYTES, "%s%s", directory, name) >= CONFIG_TEXT_BYTES)
        return error_set(error, "the path of the state directory is too long");
    return true;
}

/* Turns credential:NAME into the path of that secret of systemd's. */
static bool resolve_credential(ConfigText path, Error *error)
{
    if (strncmp(path, CREDENTIAL_PREFIX, strlen(CREDENTIAL_PREFIX)) != 0)
        return true;
    const char *directory = getenv("CREDENTIALS_DIRECTORY");
    if (!directory)
        return error_set(error,
                         "%s needs $CREDENTIALS_DIRECTORY, which systemd sets for a unit with "
                         "LoadCredential; by hand, set it to /etc/credstore",
                         path);
    ConfigText whole;
    if (snprintf(whole, sizeof whole, "%s/%s", directory, path + strlen(CREDENTIAL_PREFIX)) >=
        CONFIG_TEXT_BYTES)
        return error_set(error, "the path of %s is too long", path);
    memcpy(path, whole, sizeof whole);
    return true;
}

bool config_finish(Config *config, Error *error)
{
    if (!*config->tls.certificate != !*config->tls.key)
        return error_set(error, "tls.certificate and tls.key must be set together");
    if (*config->tls.client_ca && !*config->tls.certificate)
        return error_set(error, "tls.client_ca needs tls.certificate and tls.key");
    if (config->lockout.first_ms > config->lockout.longest_ms)
        return error_set(error, "lockout.duration is longer than lockout.max_duration");
    if (config->threads == 0)
        config->threads = (int64_t)parallel_cores();
    if (config->limits.calls == 0)
        config->limits.calls = CALLS_PER_THREAD * config->threads;
    if (config->audiosocket.calls == 0)
        config->audiosocket.calls = config->limits.calls;
    char *const paths[] = {config->tls.certificate,     config->tls.key,
                           config->tls.client_ca,       config->store.key_file,
                           config->store.password_file, config->twilio.auth_token_file,
                           config->genesys.secret_file};
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        if (!resolve_credential(paths[i], error))
            return false;
    const char *given = getenv("STATE_DIRECTORY");
    return (*config->state_dir ||
            set_path(config->state_dir, given ? given : "/var/lib/timbre", "", error)) &&
           (*config->store.key_file ||
            set_path(config->store.key_file, config->state_dir, "/voiceprint.keys", error));
}

static void print_comment(FILE *out, const char *text)
{
    while (*text) {
        size_t length = strlen(text);
        if (length > REFERENCE_COLUMNS)
            length = (size_t)((const char *)memrchr(text, ' ', REFERENCE_COLUMNS) - text);
        fprintf(out, "# %.*s\n", (int)length, text);
        text += length + (text[length] == ' ');
    }
}

void config_print_reference(FILE *out)
{
    print_comment(out, "The settings of timbred, each at its default. On the command line, "
                       "--set SECTION.KEY=VALUE overrides one. Check a change with timbred "
                       "--config FILE --check. It takes a restart, unless it says otherwise.");
    for (const Setting *setting = SETTINGS; setting->key; setting++) {
        const int section = setting_new_section(SETTINGS, setting);
        if (section)
            fprintf(out, "\n[%.*s]\n", section, setting->key);
        fputc('\n', out);
        print_comment(out, setting->help);
        if (setting->rule.most > 0)
            fprintf(out, "# From %s.\n", value_range(&setting->rule).text);
        if (setting->reloads)
            print_comment(out, "A reload applies it.");
        fprintf(out, "#%s =%s%s\n", setting_name(setting), *setting->standard ? " " : "",
                setting->standard);
    }
}

const char *config_next_needing_restart(const Config *running, const Config *read, size_t *index)
{
    while (SETTINGS[*index].key) {
        const Setting *setting = &SETTINGS[(*index)++];
        const char *a = (const char *)running + setting->offset;
        const char *b = (const char *)read + setting->offset;
        const int order = setting->parse ? strcmp(a, b)
                                         : strcmp(value_format(&setting->rule, a).text,
                                                  value_format(&setting->rule, b).text);
        if (order != 0 && !setting->reloads)
            return setting->key;
    }
    return NULL;
}
