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
    if (result->watchlist_threshold != 0)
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

void verdict_report_stored(const Session *session, const char *subject, const char *reference,
                           const char *stored)
{
    const Timbre__V1__Result *result = session->reply->result;
    if (session->json) {
        output_json(result_to_json(result, subject, reference));
        return;
    }
    printf("%s %s, with %.1f s of speech\n", stored, TEXT_ESCAPED(subject), result->speech_seconds);
    if (result->n_same_voice || result->different_voice)
        printf("Flagged: %s.\n", TEXT_ESCAPED(result->message));
}

void verdict_report(Invocation *invocation, const TimbreCall *call, const char *subject,
                    const char *stored)
{
    const Session *session = invocation->globals;
    const TimbreResult *result = timbre_call_result(call);
    invocation->exit_status = verdict_exit_status(result->decision);
    if (stored && result->decision == TIMBRE_ACCEPT) {
        verdict_report_stored(session, subject, result->reference, stored);
    } else if (session->json) {
        output_json(result_to_json(session->reply->result, subject, result->reference));
    } else {
        printf("%s (%s): %s\n", stored ? "refused" : DECISIONS[result->decision].word,
               result->reason, TEXT_ESCAPED(result->message));
        if (!stored)
            print_evidence(result);
    }
}
