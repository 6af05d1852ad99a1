#include "server/port_roles.h"

#include <string.h>

#include "server/media/audiosocket.h"
#include "server/media/media_call.h"
#include "server/transport/http/api.h"
#include "server/transport/http/monitor.h"
#include "server/transport/protobuf.h"
#include "server/transport/tls.h"

const RoleInfo ROLES[ROLE_COUNT] = {
    [ROLE_API] = {"api", "listen", offsetof(Config, listen), "listening", &PROTOBUF_PROTOCOL,
                  .uses_tls = true},
    [ROLE_HTTP] = {"http", "http.listen", offsetof(Config, http.listen), "serving HTTP",
                   &API_PROTOCOL, .uses_tls = true, .takes_media = true},
    [ROLE_AUDIOSOCKET] = {"audiosocket", "audiosocket.listen", offsetof(Config, audiosocket.listen),
                          "taking AudioSocket calls", &AUDIOSOCKET_PROTOCOL, .takes_media = true},
    [ROLE_METRICS] = {"metrics", "metrics.listen", offsetof(Config, metrics.listen),
                      "serving metrics", &MONITOR_PROTOCOL},
};

/* The protocol's own port is never off. */
static bool is_off(Role role, const char *text)
{
    return role != ROLE_API && (!*text || strcasecmp(text, "off") == 0);
}

static const char *setting_of(const Config *config, Role role)
{
    return (const char *)config + ROLES[role].offset;
}

static bool read_addresses(Role role, const char *text, Address addresses[ADDRESSES_MAX],
                           size_t *count, Error *error)
{
    *count = 0;
    return is_off(role, text) || addresses_parse(text, addresses, count, error) ||
           error_wrap(error, "%s", ROLES[role].key);
}

bool role_is_on(const Config *config, Role role)
{
    return !is_off(role, setting_of(config, role));
}

bool role_addresses(const Config *config, Role role, Address addresses[ADDRESSES_MAX],
                    size_t *count, Error *error)
{
    return read_addresses(role, setting_of(config, role), addresses, count, error);
}

bool ports_check_setting(const char *key, const char *value, Error *error)
{
    for (Role role = 0; role < ROLE_COUNT; role++)
        if (strcasecmp(key, ROLES[role].key) == 0)
            return read_addresses(role, value, (Address[ADDRESSES_MAX]){0}, &(size_t){0}, error);
    return strcasecmp(key, "audiosocket.allow") != 0 ||
           allow_list_parse(value, &(AllowList){0}, error) || error_wrap(error, "%s", key);
}

bool role_check_exposure(const Config *config, Role role, const Address *address, Error *error)
{
    if (address_is_local(address))
        return true;
    if (ROLES[role].uses_tls && !*config->tls.certificate)
        return error_set(error,
                         "%s is beyond loopback, which needs TLS: set tls.certificate and tls.key",
                         address_text(address).text);
    return role != ROLE_AUDIOSOCKET || strpbrk(config->audiosocket.allow, ".:") ||
           error_set(error,
                     "%s is beyond loopback, and AudioSocket has no authentication: list the "
                     "PBX's addresses in audiosocket.allow",
                     address_text(address).text);
}

bool ports_check(const Config *config, Error *error)
{
    for (Role role = 0; role < ROLE_COUNT; role++) {
        Address addresses[ADDRESSES_MAX];
        size_t count;
        if (!role_addresses(config, role, addresses, &count, error))
            return false;
        for (size_t i = 0; i < count; i++)
            if (!role_check_exposure(config, role, &addresses[i], error))
                return false;
    }
    Tls tls = TLS_NONE;
    Media *media = media_new(config, error);
    const bool sound = media && tls_load(&tls, config, error);
    media_free(media);
    tls_clear(&tls);
    return sound;
}
