#include "server/launch.h"

#include <string.h>

#include "common/base/memory.h"
#include "server/media/allow_list.h"
#include "server/store/pg_connect.h"
#include "server/transport/sockets.h"

static bool check_addresses(const char *value, Error *error)
{
    Address addresses[ADDRESSES_MAX];
    return addresses_parse(value, addresses, &(size_t){0}, error);
}

static bool check_addresses_or_off(const char *value, Error *error)
{
    return sockets_setting_is_off(value) || check_addresses(value, error);
}

static bool check_allow_list(const char *value, Error *error)
{
    return allow_list_parse(value, &(AllowList){0}, error);
}

static bool check_url(const char *value, Error *error)
{
    return !*value || pg_check_url(value, error);
}

static bool check_value(const char *key, const char *value, Error *error)
{
    static const struct {
        const char *key;
        bool (*check)(const char *value, Error *error);
    } CHECKS[] = {
        {"listen", check_addresses},
        {"audiosocket.listen", check_addresses_or_off},
        {"audiosocket.allow", check_allow_list},
        {"metrics.listen", check_addresses_or_off},
        {"store.url", check_url},
    };
    for (size_t i = 0; i < COUNT_OF(CHECKS); i++)
        if (strcasecmp(CHECKS[i].key, key) == 0 && !CHECKS[i].check(value, error))
            return error_wrap(error, "%s", CHECKS[i].key);
    return true;
}

static bool apply_setting(Config *config, const char *setting, Error *error)
{
    const char *equals = strchr(setting, '=');
    if (!equals)
        return error_set(error, "--set takes KEY=VALUE");
    ConfigText key;
    snprintf(key, sizeof key, "%.*s", (int)(equals - setting), setting);
    return config_set(config, key, equals + 1, error) && check_value(key, equals + 1, error);
}

bool launch_configure(const Launch *launch, Config *config, Error *error)
{
    config_init(config);
    if (launch->config_file && !config_read(config, launch->config_file, check_value, error))
        return false;
    for (size_t i = 0; i < launch->settings.count; i++)
        if (!apply_setting(config, launch->settings.items[i], error))
            return false;
    return (!launch->listen || config_set(config, "listen", launch->listen, error)) &&
           (!launch->state_dir || config_set(config, "state_dir", launch->state_dir, error)) &&
           (!launch->model || config_set(config, "model", launch->model, error)) &&
           config_finish(config, error);
}
