#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "client/cli/bench/load.h"
#include "client/cli/commands/commands.h"
#include "common/base/memory.h"

#define DEFAULT_RECORDING "/usr/share/asterisk/sounds/en_US_f_Allison/demo-instruct.wav"

static const Option OPTIONS[] = {
    {"calls", "N", "Keep this many calls live", OPTION_COUNT, offsetof(BenchPlan, calls),
     .least = 1, .most = 100000},
    {"seconds", "SECONDS", "Hold the load this long, after building it up", OPTION_NUMBER,
     offsetof(BenchPlan, seconds), .least = 0.1, .most = 86400},
    {"calls-per-connection", "N", "Share each connection among this many calls", OPTION_COUNT,
     offsetof(BenchPlan, calls_per_connection), .least = 1, .most = 100000},
    {"call-seconds", "SECONDS", "End a call that is undecided after this much audio", OPTION_NUMBER,
     offsetof(BenchPlan, call_seconds), .least = 0.1, .most = 600},
    {"packet-ms", "MS", "Send this much audio at a time", OPTION_COUNT,
     offsetof(BenchPlan, packet_ms), .least = 1, .most = 1000},
    {"speakers", "N", "Enroll this many speakers (default: one for each FILE, and at least 20)",
     OPTION_COUNT, offsetof(BenchPlan, speakers), .least = 1, .most = 1e7},
    {"audiosocket", "HOST:PORT",
     "Send the audio there as a PBX would, and only the claims to the server", OPTION_TEXT,
     .offset = offsetof(BenchPlan, audiosocket)},
    {"keep", NULL, "Leave the speakers enrolled, and use those that an earlier run left",
     .offset = offsetof(BenchPlan, keep)},
    INPUT_FILE_OPTIONS,
    {0},
};

static bool load_voices(const Invocation *invocation, Voices *voices, Error *error)
{
    const BenchPlan *plan = invocation->settings;
    if (invocation->argument_count)
        return voices_load(voices, invocation->arguments, invocation->argument_count, plan, error);
    if (access(DEFAULT_RECORDING, R_OK) != 0)
        return error_set(error, "name a FILE of speech, or install asterisk-core-sounds-en-wav");
    return voices_load(voices, &(char *){(char[]){DEFAULT_RECORDING}}, 1, plan, error);
}

static bool measure(Invocation *invocation, const Voices *voices, int stop_fd, Error *error)
{
    Session *session = invocation->globals;
    Report report = {0};
    const bool ran =
        load_run(invocation->settings, voices, session->client, stop_fd, &report, error);
    if (ran) {
        report_print(&report, session->json);
        session->printed = true;
        invocation->exit_status = report.failed ? EXIT_ERROR : 0;
    }
    free(report.latencies_ms);
    return ran;
}

/* An interrupt ends the test early, and its speakers are still erased. */
static bool run_with_voices(Invocation *invocation, Voices *voices, Error *error)
{
    Session *session = invocation->globals;
    const BenchPlan *plan = invocation->settings;
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    const int stop_fd = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
    if (stop_fd < 0)
        return error_set(error, "%s", strerror(errno));
    sigprocmask(SIG_BLOCK, &signals, NULL);
    const bool ran = voices_enroll(voices, session, plan->keep, stop_fd, error) &&
                     measure(invocation, voices, stop_fd, error);
    while (read(stop_fd, &(struct signalfd_siginfo){0}, sizeof(struct signalfd_siginfo)) > 0)
        continue;
    sigprocmask(SIG_UNBLOCK, &signals, NULL);
    close(stop_fd);
    Error later;
    return (plan->keep || voices_erase(voices, session, ran ? error : &later)) && ran;
}

static bool run(Invocation *invocation, Error *error)
{
    Session *session = invocation->globals;
    const BenchPlan *plan = invocation->settings;
    session->options.load_test = true;
    session->options.no_resend = true;
    Voices voices = {0};
    const bool ran = input_check_settings(&plan->input, 1, error) &&
                     load_voices(invocation, &voices, error) && session_client(session, error) &&
                     run_with_voices(invocation, &voices, error);
    voices_free(&voices);
    return ran;
}

const Command bench_command = {
    .name = "bench",
    .arguments = "[FILE...]",
    .summary = "Measure how many live calls a daemon can carry",
    .details =
        "Each FILE is 40 s or more of one voice; the default is one from Debian's "
        "asterisk-core-sounds-en-wav. Its first 28 s are enrolled, and calls play the rest at the "
        "pace of real time, each followed at once by another. Latency runs from when the deciding "
        "packet was due to the verdict, and is measured at full load. Speakers who share a "
        "recording count once in the cohort, so give over 128 FILEs to measure a full one.\n\n"
        "It needs the admin right. Its speakers are apart from the real ones, but its calls take "
        "real capacity and leave marked audit rows. The exit status is 2 if any call failed; a "
        "call refused at the daemon's limit is no failure.",
    .most_arguments = ANY_NUMBER,
    .options = OPTIONS,
    .defaults = &(const BenchPlan){.input.raw = NOT_RAW,
                                   .calls = 100,
                                   .calls_per_connection = 1,
                                   .packet_ms = 20,
                                   .seconds = 20,
                                   .call_seconds = 12},
    .settings_size = sizeof(BenchPlan),
    .run = run,
};
