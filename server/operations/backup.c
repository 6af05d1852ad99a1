/* A backup is a snapshot of the database, in a file that has no name once it is made. The session
 * holds it open while the client fetches the parts. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/memory.h"
#include "server/operations/operations.h"
#include "server/store/state_dir.h"

enum {
    PART_BYTES = WIRE_MAX_BYTES / 2
};

/* Only the background lane touches the file. */
struct Snapshot {
    atomic_size_t users;
    int fd;
};

static void discard(Snapshot *snapshot)
{
    if (snapshot->fd >= 0)
        close(snapshot->fd);
    snapshot->fd = -1;
}

void snapshot_release(Snapshot *snapshot)
{
    if (!snapshot || --snapshot->users > 0)
        return;
    discard(snapshot);
    free(snapshot);
}

static void leave(Stream *stream)
{
    snapshot_release(stream->carried);
}

bool backup_join(Stream *stream)
{
    Client *client = stream->client;
    Error error;
    if (!client->snapshot) {
        if (!(client->snapshot = memory_new(1, sizeof(Snapshot), &error))) {
            stream_fail(stream, CODE(BUSY), "%s", error.message);
            return false;
        }
        *client->snapshot = (Snapshot){.users = 1, .fd = -1};
    }
    client->snapshot->users++;
    stream->carried = client->snapshot;
    stream->release = leave;
    return true;
}

static bool send_part(Stream *stream, Db *db, Error *error)
{
    Snapshot *snapshot = stream->carried;
    const uint64_t offset = stream->request->backup->offset;
    struct stat status;
    if (snapshot->fd < 0 || fstat(snapshot->fd, &status) != 0 || offset >= (uint64_t)status.st_size)
        return stream_refuse(stream, OUT_OF_ORDER, error,
                             "no backup under way on this connection has that offset");
    Timbre__V1__BackupPart part = {MESSAGE(backup_part), .total_bytes = (uint64_t)status.st_size};
    part.data.len = MIN(PART_BYTES, part.total_bytes - offset);
    if (!(part.data.data = arena_take(&db->sql.arena, part.data.len, 1, error)))
        return false;
    if (pread(snapshot->fd, part.data.data, part.data.len, (off_t)offset) != (ssize_t)part.data.len)
        return error_set(error, "cannot read the snapshot: %s", strerror(errno));
    if (offset + part.data.len == part.total_bytes)
        discard(snapshot);
    return stream_reply(stream, REPLY(BACKUP, .backup = &part), error);
}

static bool take_snapshot(Stream *stream, Db *db, Error *error)
{
    const Path path = state_path(stream->service->config, SNAPSHOT_FILE);
    Snapshot *snapshot = stream->carried;
    discard(snapshot);
    const bool taken = db->sql.dialect->snapshot(&db->sql, path.text, error) &&
                       ((snapshot->fd = open(path.text, O_RDONLY | O_CLOEXEC)) >= 0 ||
                        error_set(error, "cannot open the snapshot: %s", strerror(errno)));
    state_remove_snapshot(stream->service->config);
    return taken && send_part(stream, db, error);
}

/* First, so that a restored audit log ends with the backup that it came from. */
static bool record(Stream *stream, Db *db, Error *error)
{
    return stream_audit(stream, db, (AuditEntry){.action = "backup"}, error) &&
           stream_continue(stream, LANE_BACKGROUND, take_snapshot);
}

bool serve_backup(Stream *stream, Db *db, Error *error)
{
    if (!db->sql.dialect->snapshot)
        return stream_refuse(stream, UNSUPPORTED, error, "back up a %s store with its own tools",
                             db->sql.dialect->name);
    return stream->request->backup->offset ? send_part(stream, db, error)
                                           : stream_continue(stream, LANE_WRITE, record);
}
