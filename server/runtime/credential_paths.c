#include "server/runtime/credential_paths.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/memory.h"

#define PREFIX "credential:"

static bool resolve(ConfigText path, Error *error)
{
    if (strncmp(path, PREFIX, strlen(PREFIX)) != 0)
        return true;
    const char *directory = getenv("CREDENTIALS_DIRECTORY");
    if (!directory)
        return error_set(error,
                         "%s needs $CREDENTIALS_DIRECTORY, which systemd sets for a unit with "
                         "LoadCredential; by hand, set it to /etc/credstore",
                         path);
    ConfigText whole;
    if (snprintf(whole, sizeof whole, "%s/%s", directory, path + strlen(PREFIX)) >=
        CONFIG_TEXT_BYTES)
        return error_set(error, "the path of %s is too long", path);
    memcpy(path, whole, sizeof whole);
    return true;
}

bool credential_paths_resolve(Config *config, Error *error)
{
    char *const paths[] = {config->tls.certificate, config->tls.key, config->tls.client_ca,
                           config->store.key_file, config->store.password_file};
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        if (!resolve(paths[i], error))
            return false;
    return true;
}
