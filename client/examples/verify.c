/* Verifies a caller whose 8 kHz mu-law audio arrives on standard input, from a poll() loop.
 *
 *     cc verify.c $(pkg-config --cflags --libs timbre) -o verify
 *     sox call.wav -r 8000 -t ul - | ./verify 127.0.0.1:7410 backend.token alice
 */
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

#include <timbre.h>

static void stream_audio(TimbreClient *client, TimbreCall *call)
{
    struct pollfd watched[] = {{timbre_fd(client), POLLIN, 0}, {STDIN_FILENO, POLLIN, 0}};
    while (!timbre_call_finished(call)) {
        poll(watched, 2, -1);
        if (watched[0].revents)
            timbre_process(client);
        if (!watched[1].revents)
            continue;
        char audio[4096];
        const ssize_t size = read(STDIN_FILENO, audio, sizeof audio);
        if (size > 0) {
            timbre_call_send(call, audio, (size_t)size);
        } else {
            timbre_call_end(call);
            watched[1].fd = -1;
        }
    }
}

static int verify(TimbreClient *client, const char *id, TimbreError *error)
{
    const TimbreVerify claim = {.id = id, .audio = {.encoding = TIMBRE_ULAW, .rate_hz = 8000}};
    TimbreCall *call = timbre_verify(client, &claim, error);
    if (!call)
        return 2;
    stream_audio(client, call);
    int status = 2;
    if (timbre_call_wait(call, error)) {
        const TimbreResult *result = timbre_call_result(call);
        printf("%s: %s\n", result->reason, result->message);
        status = result->decision == TIMBRE_ACCEPT ? 0 : result->decision == TIMBRE_REJECT ? 1 : 3;
    }
    timbre_call_free(call);
    return status;
}

int main(int argc, char **argv)
{
    if (argc != 4) {
        fprintf(stderr, "Usage: %s SERVER TOKEN_FILE ID < AUDIO\n", argv[0]);
        return 2;
    }
    TimbreError error;
    TimbreClient *client =
        timbre_client_new(&(TimbreOptions){.servers = argv[1], .token_file = argv[2]}, &error);
    const int status = client ? verify(client, argv[3], &error) : 2;
    if (status == 2)
        fprintf(stderr, "%s\n", error.message);
    timbre_client_free(client);
    return status;
}
