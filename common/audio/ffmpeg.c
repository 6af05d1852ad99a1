#include "common/audio/ffmpeg.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

/* Only formats that hold their own audio: a playlist could name other files. */
static const char DEMUXERS[] =
    "aac,ac3,aiff,amr,ape,asf,au,avi,caf,flac,flv,g722,g723_1,g726le,g729,ilbc,matroska,mov,mp3,"
    "mpegts,nistsphere,ogg,voc,w64,wav,wv";

static int spawn(pid_t *pid, const int fds[3], const char *const *options)
{
    /* Every audio track is mapped, so that a file with several fails instead of losing some. */
    /* clang-format off */
    static const char *const REST[] = {
        "-protocol_whitelist", "file", "-format_whitelist", DEMUXERS, "-err_detect", "crccheck",
        "-i", "file:/dev/stdin",
        "-map", "0:a", "-af", "asetpts=N/SR/TB", "-map_metadata", "-1", "-f", "wav", "pipe:1",
        NULL};
    /* clang-format on */
    const char *arguments[32] = {"ffmpeg", "-nostdin", "-v", "level+error"};
    const char **next = arguments + 4;
    while (options && *options)
        *next++ = *options++;
    memcpy(next, REST, sizeof REST);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    int cause = 0;
    for (int i = 0; i < 3 && !cause; i++)
        cause = posix_spawn_file_actions_adddup2(&actions, fds[i], i);
    if (!cause)
        cause = posix_spawnp(pid, "ffmpeg", &actions, NULL, (char *const *)arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    return cause;
}

bool ffmpeg_start(Ffmpeg *ffmpeg, int input, const char *const *options, int *output, Error *error)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return error_set(error, "cannot run ffmpeg: %s", strerror(errno));
    ffmpeg->log_fd = memfd_create("ffmpeg", MFD_CLOEXEC);
    const int cause = spawn(&ffmpeg->pid, (int[]){input, ends[1], ffmpeg->log_fd}, options);
    close(ends[1]);
    *output = ends[0];
    if (!cause)
        return true;
    close(ends[0]);
    close(ffmpeg->log_fd);
    ffmpeg->pid = 0;
    return cause == ENOENT ? error_set(error, "install ffmpeg, which reads many more")
                           : error_set(error, "cannot run ffmpeg: %s", strerror(cause));
}

/* The text of ffmpeg's first error, or NULL. Its own lines name their level. Others come from its
 * libraries, such as libgcrypt's warning where memory cannot be locked. */
static const char *first_error(char *log)
{
    for (char *line; (line = strsep(&log, "\n"));) {
        const char *level = strstr(line, "[error] ");
        if (level || (level = strstr(line, "[fatal] ")))
            return strchr(level, ' ') + 1;
    }
    return NULL;
}

bool ffmpeg_finish(Ffmpeg *ffmpeg, Error *error)
{
    if (!ffmpeg->pid)
        return true;
    int status = 0;
    char log[4096] = "";
    TEMP_FAILURE_RETRY(waitpid(ffmpeg->pid, &status, 0));
    const bool has_log = pread(ffmpeg->log_fd, log, sizeof log - 1, 0) >= 0;
    close(ffmpeg->log_fd);
    ffmpeg->pid = 0;
    const char *cause = first_error(log);
    return (has_log && !cause && status == 0) ||
           error_set(error, "ffmpeg cannot read it: %s", cause ? cause : "it gave no reason");
}

void ffmpeg_stop(Ffmpeg *ffmpeg)
{
    if (!ffmpeg->pid)
        return;
    kill(ffmpeg->pid, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(ffmpeg->pid, NULL, 0));
    close(ffmpeg->log_fd);
}
