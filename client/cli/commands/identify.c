#include "client/cli/audio_input.h"
#include "client/cli/commands/commands.h"
#include "client/cli/output.h"
#include "client/cli/verdict.h"

typedef struct {
    InputSettings input;
    size_t limit;
    char *reference;
} IdentifySettings;

static const Option OPTIONS[] = {
    INPUT_FILE_OPTIONS,
    {"limit", "N", "Show this many speakers", OPTION_COUNT, offsetof(IdentifySettings, limit),
     .least = 1, .most = PAGE_ROWS},
    {"reference", "TEXT", "The search's name in the audit log, such as a case number", OPTION_TEXT,
     .offset = offsetof(IdentifySettings, reference)},
    {0},
};

static const Field COLUMNS[] = {{"ID", "id"}, {"SCORE", "score"}, {"MATCH", "match"}, {0}};

static bool claim(TimbreCall *call, const Invocation *invocation, TimbreError *failure)
{
    const IdentifySettings *settings = invocation->settings;
    Timbre__V1__Identify *identify = MESSAGE(Identify, identify, .limit = (uint32_t)settings->limit,
                                             .reference = settings->reference);
    return session_claim(call, REQUEST(IDENTIFY, .identify = identify), failure);
}

static bool run(Invocation *invocation, Error *error)
{
    const Session *session = invocation->globals;
    const TimbreCall *call = input_run(invocation, 0, claim, error);
    if (!call)
        return false;
    if (timbre_call_result(call)->decision == TIMBRE_ACCEPT)
        listing_print(
            &(Listing){session->json, "candidates", COLUMNS, .if_empty = "No one is enrolled."},
            &session->reply->result->base);
    else
        verdict_report(invocation, call, "", NULL);
    return true;
}

const Command identify_command = {
    .name = "identify",
    .arguments = "FILE",
    .summary = "Rank the enrolled speakers by their likeness to a voice",
    .details = INPUT_FILE_HELP
    "\n\nMATCH means that the score reaches the threshold for a false-match rate of 1% over the "
    "whole ranking: a voice that is not enrolled matches someone in at most about one search in a "
    "hundred. The threshold rises with the number enrolled.",
    .least_arguments = 1,
    .most_arguments = 1,
    .options = OPTIONS,
    .defaults = &(const IdentifySettings){.input.raw = NOT_RAW, .limit = 10},
    .settings_size = sizeof(IdentifySettings),
    .run = run,
};
