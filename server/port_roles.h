/* The kinds of port that the daemon can serve, and the checks of their settings. */
#pragma once

#include "server/transport/connection.h"

typedef enum {
    ROLE_API,
    ROLE_HTTP,
    ROLE_AUDIOSOCKET,
    ROLE_METRICS,
    ROLE_COUNT
} Role;

typedef struct {
    const char *name; /* a socket unit's FileDescriptorName */
    const char *key;
    size_t offset;
    const char *activity; /* for the log */
    const Protocol *protocol;
    bool uses_tls;
    bool takes_media;
} RoleInfo;

extern const RoleInfo ROLES[ROLE_COUNT];

/* Whether the settings give the role any address. */
bool role_is_on(const Config *config, Role role);
MUST_CHECK bool role_addresses(const Config *config, Role role, Address addresses[ADDRESSES_MAX],
                               size_t *count, Error *error);

/* Refuses an address beyond loopback that would have neither TLS nor a list of allowed peers. */
MUST_CHECK bool role_check_exposure(const Config *config, Role role, const Address *address,
                                    Error *error);

/* Checks the syntax of `value`, if `key` is one of the ports' settings. */
MUST_CHECK bool ports_check_setting(const char *key, const char *value, Error *error);

/* Checks the addresses and the certificates without using them. */
MUST_CHECK bool ports_check(const Config *config, Error *error);
