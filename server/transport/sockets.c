#include "server/transport/sockets.h"

#include <stdlib.h>
#include <string.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

#include "server/media/audiosocket.h"

static const struct {
    const char *name; /* a socket unit's FileDescriptorName */
    const char *key;
    size_t offset;
} ROLES[ROLE_COUNT] = {
    [ROLE_API] = {"api", "listen", offsetof(Config, listen)},
    [ROLE_AUDIOSOCKET] = {"audiosocket", "audiosocket.listen",
                          offsetof(Config, audiosocket.listen)},
    [ROLE_METRICS] = {"metrics", "metrics.listen", offsetof(Config, metrics.listen)},
};

bool sockets_setting_is_off(const char *text)
{
    return !*text || strcasecmp(text, "off") == 0;
}

/* NULL if the role is off, which the protocol's never is. */
static const char *setting_of(const Config *config, Role role)
{
    const char *text = (const char *)config + ROLES[role].offset;
    return role == ROLE_API || !sockets_setting_is_off(text) ? text : NULL;
}

static bool read_addresses(const Config *config, Role role, Address addresses[ADDRESSES_MAX],
                           size_t *count, Error *error)
{
    const char *text = setting_of(config, role);
    *count = 0;
    return !text || addresses_parse(text, addresses, count, error) ||
           error_wrap(error, "%s", ROLES[role].key);
}

bool sockets_check(const Config *config, Error *error)
{
    Address addresses[ADDRESSES_MAX];
    size_t count;
    if (!read_addresses(config, ROLE_AUDIOSOCKET, addresses, &count, error))
        return false;
    for (size_t i = 0; i < count; i++)
        if (!audiosocket_check(config, &addresses[i], error))
            return false;
    return true;
}

static bool inherit(Sockets *sockets, int fd, const char *name, Error *error)
{
    Role role = 0;
    while (role < ROLE_COUNT && strcmp(ROLES[role].name, name) != 0)
        role++;
    if (role == ROLE_COUNT)
        return error_set(error,
                         "systemd passed a socket named \"%s\"; its FileDescriptorName must be "
                         "api, audiosocket or metrics",
                         name);
    if (sd_is_socket(fd, AF_UNSPEC, SOCK_STREAM, 1) <= 0)
        return error_set(error, "the socket \"%s\" needs ListenStream, and Accept=no", name);
    if (sockets->counts[role] == ADDRESSES_MAX)
        return error_set(error, "there are more than %d sockets named %s", ADDRESSES_MAX, name);
    sockets->fds[role][sockets->counts[role]++] = fd;
    return true;
}

bool sockets_inherit(Sockets *sockets, Error *error)
{
    char **names = NULL;
    const int count = sd_listen_fds_with_names(1, &names);
    bool sound = count >= 0 ||
                 error_set(error, "cannot take the sockets from systemd: %s", strerror(-count));
    for (int i = 0; i < count; i++) {
        sound = sound && inherit(sockets, SD_LISTEN_FDS_START + i, names[i], error);
        free(names[i]);
    }
    free(names);
    return sound;
}

bool sockets_serve(const Sockets *sockets, const Config *config, Role role)
{
    return sockets->counts[role] || setting_of(config, role);
}

bool sockets_open(Sockets *sockets, const Config *config, Error *error)
{
    for (Role role = 0; role < ROLE_COUNT; role++) {
        Address addresses[ADDRESSES_MAX];
        size_t count = 0;
        if (!sockets->counts[role] && !read_addresses(config, role, addresses, &count, error))
            return false;
        for (size_t i = 0; i < count; i++, sockets->counts[role]++)
            if (!address_listen(&addresses[i], &sockets->fds[role][i], error))
                return false;
    }
    return true;
}

int sockets_take(Sockets *sockets, Role role)
{
    int *fds = sockets->fds[role];
    const int fd = fds[0];
    memmove(fds, fds + 1, --sockets->counts[role] * sizeof *fds);
    return fd;
}

void sockets_close(Sockets *sockets)
{
    for (Role role = 0; role < ROLE_COUNT; role++)
        while (sockets->counts[role])
            close(sockets_take(sockets, role));
}
