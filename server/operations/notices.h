/* What `status` and `reload` tell an operator about the deployment without being asked. */
#pragma once

#include "server/streams/service.h"

typedef struct {
    double strictest_rate; /* of the current model */
    char **warnings;
    size_t count;
} Notices;

MUST_CHECK bool notices_read(const Service *service, Db *db, Notices *notices, Error *error);
