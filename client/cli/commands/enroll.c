#include "client/cli/audio_input.h"
#include "client/cli/bulk.h"
#include "client/cli/commands/commands.h"
#include "client/cli/verdict.h"

typedef struct {
    InputSettings input;
    TimbreEnroll enroll;
    bool add, replace, include_erased;
    const char *list;
    size_t jobs;
} EnrollSettings;

static const Option OPTIONS[] = {
    INPUT_FILE_OPTIONS,
    INPUT_CALL_OPTIONS,
    {"add", NULL,
     "Add the audio to ID's voiceprint; this is no check of the caller, so verify first",
     .offset = offsetof(EnrollSettings, add)},
    {"replace", NULL,
     "Replace any voiceprint that ID has; its consent stays unless --consent is given",
     .offset = offsetof(EnrollSettings, replace)},
    {"allow-staff", NULL, "Enroll the voice even if it is, or sounds like, one on the staff list",
     .offset = offsetof(EnrollSettings, enroll.allow_staff)},
    {"consent", "TEXT", "Where the customer's consent is on record", OPTION_TEXT,
     .offset = offsetof(EnrollSettings, enroll.consent)},
    {"reference", "TEXT", "The call's name in the audit log (default: a fresh one)", OPTION_TEXT,
     .offset = offsetof(EnrollSettings, enroll.reference)},
    {"sex", "auto|f|m", "For models that have a background model per sex", OPTION_CHOICE,
     .offset = offsetof(EnrollSettings, enroll.sex)},
    {"from", "LIST", "Enroll every speaker in a list, instead of ID", OPTION_TEXT,
     .offset = offsetof(EnrollSettings, list)},
    {"include-erased", NULL, "With --from, also enroll ids whose voiceprints have been erased",
     .offset = offsetof(EnrollSettings, include_erased)},
    {"jobs", "N", "With --from, enroll this many at once", OPTION_COUNT,
     offsetof(EnrollSettings, jobs), .least = 1, .most = 256},
    {0},
};

static bool claim(TimbreCall *call, const Invocation *invocation, TimbreError *failure)
{
    EnrollSettings *settings = invocation->settings;
    settings->enroll.id = invocation->arguments[0];
    return timbre_call_enroll(call, &settings->enroll, failure);
}

static bool enroll_list(Invocation *invocation, const EnrollSettings *settings, Error *error)
{
    if (invocation->argument_count || settings->input.call)
        return error_set(error, "--from takes the place of ID, FILE and --call");
    if (settings->add)
        return error_set(error, "--add cannot go with --from: a second run would add the same "
                                "audio again");
    const BulkPlan plan = {settings->list, settings->enroll, input_audio_options(&settings->input),
                           settings->jobs};
    return input_check_settings(&settings->input, 1, error) &&
           bulk_enroll(invocation, &plan, error);
}

static bool run(Invocation *invocation, Error *error)
{
    EnrollSettings *settings = invocation->settings;
    if (settings->add && settings->replace)
        return error_set(error, "give --add or --replace, not both");
    settings->enroll.mode = settings->add       ? TIMBRE_ENROLL_ADD
                            : settings->replace ? TIMBRE_ENROLL_REPLACE
                                                : TIMBRE_ENROLL_NEW;
    settings->enroll.unless_erased = settings->list && !settings->include_erased;
    if (settings->list)
        return enroll_list(invocation, settings, error);
    if (!invocation->argument_count)
        return error_set(error, "enroll needs ID FILE..., or --from LIST");
    const TimbreCall *call = input_run_enrollment(
        invocation, "ID", "give --replace for a new voiceprint, or --add to add to it", claim,
        error);
    if (call)
        verdict_report(invocation, call, invocation->arguments[0],
                       settings->add ? "extended" : "enrolled");
    return call != NULL;
}

const Command enroll_command = {
    .name = "enroll",
    .arguments = "ID FILE...",
    .summary = "Make a voiceprint from 15 s of one person's speech, or 8 s with a network",
    .details = INPUT_FILE_HELP
    "\n\nA LIST has a header and the columns id and path, and may have consent, gender, "
    "channel, far_channel, start and end. Paths are relative to the list, and rows with one id "
    "make one voiceprint. Ids that are already enrolled or have been erased are skipped, so run it "
    "again to resume.\n\n"
    "Exit status: 0 enrolled, 1 on the watchlist, 2 error, 3 refused for its audio.",
    .most_arguments = ANY_NUMBER,
    .options = OPTIONS,
    .defaults = &(const EnrollSettings){.input.raw = NOT_RAW, .jobs = 8},
    .settings_size = sizeof(EnrollSettings),
    .run = run,
};
