#include "server/runtime/config.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/memory.h"
#include "common/base/parallel.h"
#include "server/runtime/credential_paths.h"
#include "server/runtime/log.h"
#include "server/runtime/settings.h"

enum {
    CALLS_PER_THREAD = 1200,
    REFERENCE_COLUMNS = 96
};

typedef struct {
    const char *word;
    double value;
} Word;

/* A value is a number followed by one of the words as its unit, or else one of the words alone. */
typedef struct {
    const char *expected;
    bool numeric;
    Word words[9];
} Syntax;

static const Syntax SYNTAXES[] = {
    [SETTING_COUNT] = {"a whole number", true, {{"", 1}}},
    [SETTING_DURATION] = {"a duration in ms, s, m, h, d or y",
                          true,
                          {{"ms", 1},
                           {"s", 1e3},
                           {"m", 6e4},
                           {"min", 6e4},
                           {"h", 36e5},
                           {"d", 864e5},
                           {"y", 365.25 * 864e5}}},
    [SETTING_AGE] =
        {"an age in ms, s, min, h, d or y (give months in days)",
         true,
         {{"ms", 1}, {"s", 1e3}, {"min", 6e4}, {"h", 36e5}, {"d", 864e5}, {"y", 365.25 * 864e5}}},
    [SETTING_SIZE] = {"a size in KiB, MiB or GiB",
                      true,
                      {{"KiB", 0x1p10},
                       {"MiB", 0x1p20},
                       {"GiB", 0x1p30},
                       {"K", 0x1p10},
                       {"M", 0x1p20},
                       {"G", 0x1p30}}},
    [SETTING_RATE] = {"a percentage or a fraction", true, {{"", 1}, {"%", 0.01}}},
    [SETTING_SWITCH] = {"on or off",
                        false,
                        {{"on", 1},
                         {"off", 0},
                         {"yes", 1},
                         {"no", 0},
                         {"true", 1},
                         {"false", 0},
                         {"1", 1},
                         {"0", 0}}},
    [SETTING_LEVEL] = {"error, warning, info or debug",
                       false,
                       {{"error", LEVEL_ERROR},
                        {"warning", LEVEL_WARNING},
                        {"info", LEVEL_INFO},
                        {"debug", LEVEL_DEBUG}}},
};

/* NAN if the text is not of this type. */
static double parse(SettingType type, const char *text)
{
    const Syntax *syntax = &SYNTAXES[type];
    double number = 1;
    if (syntax->numeric) {
        char *end;
        number = strtod(text, &end);
        if (end == text || (type == SETTING_COUNT && text[strspn(text, "0123456789")]))
            return NAN;
        text = end + strspn(end, " ");
        if (number == 0 && !*text)
            return 0;
    }
    for (const Word *word = syntax->words; word->word; word++)
        if (strcasecmp(text, word->word) == 0)
            return number * word->value;
    return NAN;
}

static bool set_number(const Setting *setting, const char *text, void *field, Error *error)
{
    const SettingType type = setting->type;
    const double value = parse(type, text);
    if (setting->least &&
        !(value >= parse(type, setting->least) && value <= parse(type, setting->most)))
        return error_set(error, "%s must be %s, from %s to %s, not \"%s\"", setting->key,
                         SYNTAXES[type].expected, setting->least, setting->most, text);
    if (isnan(value))
        return error_set(error, "%s must be %s, not \"%s\"", setting->key, SYNTAXES[type].expected,
                         text);
    if (type == SETTING_RATE)
        *(double *)field = value;
    else
        *(int64_t *)field = llround(value);
    return true;
}

bool config_set(Config *config, const char *key, const char *value, Error *error)
{
    const Setting *setting = SETTINGS;
    while (setting->key && strcasecmp(setting->key, key) != 0)
        setting++;
    if (!setting->key)
        return error_set(error, "unknown setting \"%s\"; timbred --print-config lists them", key);
    char *field = (char *)config + setting->offset;
    if (setting->type != SETTING_TEXT)
        return set_number(setting, value, field, error);
    if (strlen(value) >= CONFIG_TEXT_BYTES)
        return error_set(error, "%s is longer than %d bytes", key, CONFIG_TEXT_BYTES - 1);
    snprintf(field, CONFIG_TEXT_BYTES, "%s", value);
    return true;
}

void config_init(Config *config)
{
    *config = (Config){0};
    for (const Setting *setting = SETTINGS; setting->key; setting++)
        if (!config_set(config, setting->key, setting->standard, &(Error){0}))
            abort();
}

static bool set_path(ConfigText path, const char *directory, const char *name, Error *error)
{
    if (snprintf(path, CONFIG_TEXT_BYTES, "%s%s", directory, name) >= CONFIG_TEXT_BYTES)
        return error_set(error, "the path of the state directory is too long");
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
    const char *given = getenv("STATE_DIRECTORY");
    return credential_paths_resolve(config, error) &&
           (*config->state_dir ||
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
    const char *previous = "";
    for (const Setting *setting = SETTINGS; setting->key; previous = setting++->key) {
        const char *dot = strchr(setting->key, '.');
        const char *name = dot ? dot + 1 : setting->key;
        if (strncmp(previous, setting->key, (size_t)(name - setting->key)) != 0)
            fprintf(out, "\n[%.*s]\n", (int)(dot - setting->key), setting->key);
        fputc('\n', out);
        print_comment(out, setting->help);
        if (setting->least)
            fprintf(out, "# From %s to %s.\n", setting->least, setting->most);
        if (setting->reloads)
            print_comment(out, "A reload applies it.");
        fprintf(out, "#%s =%s%s\n", name, *setting->standard ? " " : "", setting->standard);
    }
}

const char *config_next_needing_restart(const Config *running, const Config *read, size_t *index)
{
    while (SETTINGS[*index].key) {
        const Setting *setting = &SETTINGS[(*index)++];
        const char *a = (const char *)running + setting->offset;
        const char *b = (const char *)read + setting->offset;
        const int order =
            setting->type == SETTING_TEXT ? strcmp(a, b) : memcmp(a, b, sizeof(int64_t));
        if (order != 0 && !setting->reloads)
            return setting->key;
    }
    return NULL;
}
