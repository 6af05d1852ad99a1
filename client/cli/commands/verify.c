#include "client/cli/audio_input.h"
#include "client/cli/commands/commands.h"
#include "client/cli/verdict.h"

typedef struct {
    InputSettings input;
    TimbreVerify verify;
} VerifySettings;

static const Option OPTIONS[] = {
    INPUT_FILE_OPTIONS,
    INPUT_CALL_OPTIONS,
    {"at-end", NULL, "Score all of the audio instead of deciding as soon as possible",
     .offset = offsetof(VerifySettings, verify.decide_at_end)},
    {"false-accept-rate", "RATE", "Be stricter than the daemon, as in 0.1% or 0.001", OPTION_RATE,
     offsetof(VerifySettings, verify.false_accept_rate), .least = 1e-9, .most = 1},
    {"reference", "TEXT", "The call's name in the audit log (default: a fresh one)", OPTION_TEXT,
     .offset = offsetof(VerifySettings, verify.reference)},
    {"migrate", NULL,
     "Move the speaker to the current model if the call is long and sure enough; needs the enroll "
     "right",
     .offset = offsetof(VerifySettings, verify.migrate)},
    {0},
};

static bool claim(TimbreCall *call, const Invocation *invocation, TimbreError *failure)
{
    VerifySettings *settings = invocation->settings;
    settings->verify.id = invocation->arguments[0];
    return timbre_call_verify(call, &settings->verify, failure);
}

static bool run(Invocation *invocation, Error *error)
{
    const TimbreCall *call = input_run(invocation, 1, claim, error);
    if (call)
        verdict_report(invocation, call, invocation->arguments[0], NULL);
    return call != NULL;
}

const Command verify_command = {
    .name = "verify",
    .arguments = "ID [FILE]",
    .summary = "Decide whether a caller is the speaker enrolled as ID",
    .details = INPUT_FILE_HELP " A live pipe of WAV, AU or --raw audio is decided without waiting "
                               "for its end.\n\n"
                               "Exit status: 0 accept, 1 reject, 2 error, 3 inconclusive.",
    .least_arguments = 1,
    .most_arguments = 2,
    .options = OPTIONS,
    .defaults = &(const VerifySettings){.input.raw = NOT_RAW},
    .settings_size = sizeof(VerifySettings),
    .run = run,
};
