#include "client/cli/commands/commands.h"
#include "client/cli/new_file.h"
#include "client/cli/output.h"
#include "client/cli/session.h"
#include "common/console/progress.h"
#include "common/console/text.h"

enum {
    SNAPSHOT_TIMEOUT_SECONDS = 3600
};

static const Timbre__V1__BackupPart *ask_part(Session *session, uint64_t offset, Error *error)
{
    Timbre__V1__Backup *backup = MESSAGE(Backup, backup, .offset = offset);
    const Reply *reply =
        session_ask(session, REQUEST(BACKUP, .backup = backup), REPLY(BACKUP), error);
    return reply ? reply->backup : NULL;
}

static bool download(Session *session, FILE *stream, uint64_t *size, Error *error)
{
    const Timbre__V1__BackupPart *part = ask_part(session, 0, error);
    if (!part)
        return false;
    const uint64_t total = part->total_bytes;
    Progress progress;
    progress_start(&progress, "Copying", total);
    while (part && part->data.len && fwrite(part->data.data, part->data.len, 1, stream) == 1) {
        *size += part->data.len;
        progress_advance(&progress, part->data.len);
        if (*size >= total)
            break;
        part = ask_part(session, *size, error);
    }
    progress_finish(&progress);
    return part && (*size == total || ferror(stream) ||
                    error_set(error, "the daemon sent %zu of %zu bytes", *size, total));
}

static bool run(Invocation *invocation, Error *error)
{
    Session *session = invocation->globals;
    const char *path = invocation->arguments[0];
    if (session->timeout_seconds == 0)
        session->timeout_seconds = SNAPSHOT_TIMEOUT_SECONDS;
    NewFile file;
    uint64_t size = 0;
    const bool saved = new_file_open(&file, path, error) &&
                       download(session, file.stream, &size, error) &&
                       new_file_commit(&file, error);
    new_file_close(&file);
    if (saved && session->json)
        output_json(
            json_pack("{s:s, s:I}", "path", TEXT_ESCAPED(path), "total_bytes", (json_int_t)size));
    else if (saved)
        printf("saved %s (%.1f MiB); restoring it needs the daemon's key file\n",
               TEXT_ESCAPED(path), (double)size / (1 << 20));
    return saved;
}

const Command backup_command = {
    .name = "backup",
    .arguments = "FILE",
    .summary = "Copy the daemon's database to a new file, while it serves",
    .details = "FILE appears only once it is whole and on disk. It never holds the encryption key. "
               "The default --timeout is an hour here.",
    .least_arguments = 1,
    .most_arguments = 1,
    .run = run,
};
