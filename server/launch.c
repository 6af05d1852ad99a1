#include "server/launch.h"

#include <string.h>

#include "server/port_roles.h"
#include "server/store/pg_connect.h"

static bool check_value(const char *key, const char *value, Error *error)
{
    if (strcasecmp(key, "store.url") != 0)
        return ports_check_setting(key, value, error);
    return !*value || pg_check_url(value, error) || error_wrap(error, "store.url");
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
