/* How the daemon was started, which a reload goes over again. */
#pragma once

#include "common/console/option.h"
#include "server/runtime/config.h"

typedef struct {
    const char *config_file; /* the texts may be NULL */
    const char *listen;
    const char *state_dir;
    const char *model;
    TextList settings; /* KEY=VALUE */
    bool check;
    bool print_config;
    bool print_openapi;
    bool reset_admin_token;
    bool move_to_postgresql;
} Launch;

/* The defaults, then the file, then the command line. */
MUST_CHECK bool launch_configure(const Launch *launch, Config *config, Error *error);
