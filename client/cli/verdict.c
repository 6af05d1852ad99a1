#include "client/cli/verdict.h"

#include <stdio.h>

#include "client/cli/output.h"
#include "common/console/text.h"

static const struct {
    const char *word;
    int exit_status;
} DECISIONS[] = {
    [TIMBRE_INCONCLUSIVE] = {"inconclusive", EXIT_INCONCLUSIVE},
    [TIMBRE_ACCEPT] = {"accept", 0},
    [TIMBRE_REJECT] = {"reject", EXIT_REJECT},
};

int verdict_exit_status(TimbreDecision decision)
{
    return DECISIONS[decision].exit_status;
}

static void print_evidence(const TimbreResult *result)
{
    if (result->scored)
        printf("score %.2f against a threshold of %.2f (%g%% false accepts), on %.1f s of speech\n",
               result->score, result->threshold, 100 * result->false_accept_rate,
               result->speech_seconds);
    if (*result->watchlist_entry)
        printf("The voice matches %s on the watchlist: %.2f against a threshold of %.2f.\n",
               TEXT_ESCAPED(result->watchlist_entry), result->watchlist_score,
               result->watchlist_threshold);
    if (result->locked_until_ms)
        printf("Locked until %s; 'timbre unlock' lifts that.\n",
               output_time(result->locked_until_ms).text);
    if (result->outdated && !result->migrated)
        puts("The voiceprint is of an earlier model; see --migrate.");
    if (result->retried)
        puts("This is the recorded answer to an earlier call with the same reference.");
}

static void print_for_people(const TimbreResult *result, const char *subject, const char *stored)
{
    if (stored && result->decision == TIMBRE_ACCEPT) {
        printf("%s %s, with %.1f s of speech\n", stored, TEXT_ESCAPED(subject),
               result->speech_seconds);
        return;
    }
    printf("%s (%s): %s\n", stored ? "refused" : DECISIONS[result->decision].word, result->reason,
           TEXT_ESCAPED(result->message));
    if (!stored)
        print_evidence(result);
}

void verdict_report(Invocation *invocation, const TimbreCall *call, const char *subject,
                    const char *stored)
{
    const Session *session = invocation->globals;
    const TimbreResult *result = timbre_call_result(call);
    invocation->exit_status = verdict_exit_status(result->decision);
    if (session->json)
        output_json(result_to_json(session->reply->result, subject, result->reference));
    else
        print_for_people(result, subject, stored);
}
