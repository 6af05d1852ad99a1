/* One caller's audio on its way to a verdict or a voiceprint: a front end, and the analysers that
 * it feeds. A call has a fixed size, is used by one thread at a time, and gives the same results
 * however its samples are cut into chunks.
 *
 *     while (samples remain) {
 *         used = call_push(call, samples, NULL, count);
 *         if (call_look_due(call)) { call_look(call); verdict = call_verdict(call, claim, rate); }
 *     }
 *     call_finish(call); verdict = call_verdict(call, claim, rate);
 *
 * Any step may take milliseconds, so none belongs on an event loop. */
#pragma once

#include "models/decision/policy.h"
#include "models/engine/customer_cohort.h"
#include "models/engine/staff.h"
#include "models/evidence/replay/fingerprint.h"

#define SEARCH_WIDTH_ALL SIZE_MAX

typedef struct Call Call;

typedef struct {
    /* The voices that are claimed from the start. They must outlive the call; the array need not.
     */
    const Voiceprint *const *claims;
    size_t claim_count;
    bool live;           /* stop at each look, and let the verdict at the end allow for them */
    bool open;           /* stop at looks without end; the last gets the whole of any rate */
    bool watch_speaker;  /* stop at a change of speaker, and forget the speech before it */
    bool will_enroll;    /* keep what call_enroll needs */
    bool will_match;     /* keep what call_match needs */
    Sex sex;             /* picks an enrollment's UBM; unknown leaves it to the likelihood */
    size_t search_width; /* Gaussians searched per frame; 0 is the model's own */
    double max_speech_seconds; /* later speech is ignored; 0 for no limit */
} CallOptions;

MUST_CHECK Call *call_new(const Model *model, const CallOptions *options, Error *error);

/* Wipes it. Takes NULL. */
void call_free(Call *call);

/* Lets other customers raise the call's thresholds. The call must be one that will match, and the
 * cohort, which may be NULL, must outlive it. */
void call_set_cohort(Call *call, const CustomerCohort *cohort);

/* Before any samples: has the caller's speech fingerprinted. The fingerprinter, which may be NULL,
 * must last until the call has taken its last samples and looks. */
void call_set_fingerprinter(Call *call, Fingerprinter *fingerprinter);

/* Has these voices left out at each look. They must outlive the call. */
void call_set_staff(Call *call, Staff staff);

/* Takes 8 kHz samples and returns how many it used: all, unless a look fell due or the speaker
 * changed. `far` is the other leg at the same instants, whose echo is left out, or NULL. */
MUST_CHECK size_t call_push(Call *call, const int16_t *samples, const int16_t *far, size_t count);

/* Fewer samples than this bring no more speech, so holding them back delays nothing. */
size_t call_wanted_samples(const Call *call);

/* Marks the start of another recording of the same speaker, which may be over another line. */
void call_next_recording(Call *call);

/* It falls when earlier speech turns out not to be the caller's. */
double call_speech_seconds(const Call *call);

/* A live call stops at fixed amounts of speech, and takes no more samples until call_look. */
bool call_look_due(const Call *call);

/* Sums up the speech so far, for call_verdict and call_match. */
void call_look(Call *call);

/* The speech at which the next look falls due; INFINITY if none will. */
double call_next_look_seconds(const Call *call);

/* Takes a look that is not scheduled. Its thresholds are those of the next scheduled one. */
void call_look_now(Call *call);

/* Ends the audio and takes the last look. It may be called while a look is due, to decide on the
 * samples used so far. */
void call_finish(Call *call);

typedef struct {
    size_t count;
    size_t position; /* of the first block after the latest */
} SpeakerChanges;

SpeakerChanges call_speaker_changes(const Call *call);

/* Does what a call that watches does at a change: forgets the speech before that block, and starts
 * the looks again. */
void call_change_speaker(Call *call, size_t position);

/* Whether the speech at the positions of a ReplaySearch's repeat is not the claimed voice. */
MUST_CHECK bool call_part_is_another(Call *call, size_t first, size_t end,
                                     const Voiceprint *claimed, bool *another, Error *error);

/* The same of the latest 7 s. It is false unless there is earlier speech too. */
MUST_CHECK bool call_latest_is_another(Call *call, const Voiceprint *claimed, bool *another,
                                       Error *error);

/* After a look: leaves out such speech. Then
 * call_look_again takes the same look at what is left. */
void call_leave_out(Call *call, size_t first, size_t end);
void call_look_again(Call *call);

/* Fails if an analyser has. The evidence then says so, and leads to no score and no accept. */
MUST_CHECK bool call_check(const Call *call, Error *error);

/* What the latest look found, for decide(). It scores `claimed` unless that is NULL: one of the
 * options' claims or, in a call that will match, any voiceprint of the model. After call_enroll it
 * includes the check against the previous voiceprint. */
Evidence call_evidence(const Call *call, const Voiceprint *claimed);

Policy call_policy(const Call *call, Question question, double false_accept_rate);

/* decide() on the audio alone, at the latest look; always settled after call_finish. Over all of
 * its looks a call accepts at most `false_accept_rate` of same-sex impostors. The rate must be
 * within the model's range. To save time, the threshold allows for the cohort only where that
 * matters. */
Verdict call_verdict(const Call *call, const Voiceprint *claimed, double false_accept_rate);

/* Scores any voiceprint of the call's model at the latest look, in a few microseconds; several
 * threads may do so at once. Returns -INFINITY when the audio cannot be scored. */
double call_match(const Call *call, const Voiceprint *voiceprint);

/* The call_match score that a familiar same-sex stranger's voiceprint reaches with probability
 * `false_match_rate` over all of the call's looks. Any rate in (0, 0.5) will do: below the model's
 * range the impostors' tail is extrapolated. */
double call_match_threshold(const Call *call, double false_match_rate);

/* A score as a calibrated log-likelihood ratio, which is one scale for all models. */
double call_llr(const Call *call, double score);

/* That threshold, as raised for one voiceprint by its margin and the cohort. It takes as long as a
 * hundred matches, so ask only of one that has reached call_match_threshold. */
double call_threshold(const Call *call, const Voiceprint *voiceprint, double false_match_rate);

/* How many of the cohort would accept this call, which is known to be from `caller`. */
ImpostorTrials call_impostor_trials(const Call *call, const Voiceprint *caller,
                                    double false_accept_rate);

/* Makes a voiceprint of the speech at the latest look, with none of call_enroll's checks. */
MUST_CHECK Voiceprint *call_voiceprint(const Call *call, const Voiceprint *previous, Error *error);

/* Makes a voiceprint after call_finish, on top of `previous` unless that is NULL. Audio that will
 * not do is no error: `*voiceprint` is NULL and the verdict is inconclusive, with the reason.
 * Otherwise the verdict is an accept and the caller owns the voiceprint. */
MUST_CHECK bool call_enroll(Call *call, const Voiceprint *previous, Voiceprint **voiceprint,
                            Verdict *verdict, Error *error);
