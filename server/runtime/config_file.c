/* The configuration file. */
#include <string.h>

#include "common/base/file.h"
#include "common/base/memory.h"
#include "common/settings/ini_text.h"
#include "server/runtime/config.h"

enum {
    FILE_MAX_BYTES = 1 << 20,
    MAX_KEYS = 128, /* more than there are settings, and any other key ends the reading */
    KEY_BYTES = 128
};

typedef struct {
    Config config;
    ConfigCheck check;
    char keys[MAX_KEYS][KEY_BYTES];
    size_t key_count;
} Reading;

static bool take(void *context, const char *section, const char *name, const char *value,
                 Error *error)
{
    Reading *reading = context;
    char *key = reading->keys[reading->key_count];
    snprintf(key, KEY_BYTES, "%s%s%s", section, *section ? "." : "", name);
    for (size_t i = 0; i < reading->key_count; i++)
        if (strcasecmp(reading->keys[i], key) == 0)
            return error_set(error, "%s is set twice", key);
    reading->key_count++;

    const char *comment = strstr(value, " #");
    size_t length = comment ? (size_t)(comment - value) : strlen(value);
    while (length && value[length - 1] == ' ')
        length--;
    const int quoted = length >= 2 && strchr("\"'", *value) && value[length - 1] == *value;
    ConfigText bare;
    snprintf(bare, sizeof bare, "%.*s", (int)length - 2 * quoted, value + quoted);
    return config_set(&reading->config, key, bare, error) &&
           (!reading->check || reading->check(key, bare, error));
}

bool config_read(Config *config, const char *path, ConfigCheck check, Error *error)
{
    size_t size;
    uint8_t *text = file_read(path, FILE_MAX_BYTES, &size, error);
    if (!text)
        return false;
    Reading reading = {.config = *config, .check = check};
    const bool read = ini_read((Span){text, size}, path, take, &reading, error);
    if (read)
        *config = reading.config;
    memory_wipe_free(text, size);
    return read;
}
