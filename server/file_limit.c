#include "server/file_limit.h"

#include <sys/resource.h>

#include "common/base/memory.h"
#include "server/streams/shares.h"

enum {
    RESERVED_FILES = 48, /* for the store, logs, listeners and the metrics port */
    RESERVED_FILES_PER_THREAD = 8
};

void file_limit_fit(Config *config, const Log *log)
{
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) != 0)
        return;
    if (setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max}) == 0)
        files.rlim_cur = files.rlim_max;
    const int64_t reserved = RESERVED_FILES + RESERVED_FILES_PER_THREAD * config->threads;
    int64_t room = MAX((int64_t)MIN(files.rlim_cur, INT32_MAX) - reserved, 4);
    config->audiosocket.calls = MIN(config->audiosocket.calls, room / 2);
    room -= config->audiosocket.calls;
    const int64_t connections = config->limits.connections;
    if (connections + shares_reserve(connections) + config->limits.handshakes <= room)
        return;
    config->limits.handshakes = MIN(config->limits.handshakes, room / 4);
    room -= config->limits.handshakes;
    config->limits.connections = MIN(connections, MAX(room - shares_reserve(room), 1));
    log_write(log, LEVEL_WARNING, "the limit of %llu open files leaves room for %lld connections",
              (unsigned long long)files.rlim_cur, (long long)config->limits.connections);
}
