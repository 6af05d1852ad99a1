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

#include "models/engine/call_score.h"
#include "models/engine/staff.h"
#include "models/engine/takeover.h"
#include "models/evidence/replay/fingerprint.h"

#define SEARCH_WIDTH_ALL SIZE_MAX

typedef struct {
    /* Voices claimed from the start. They must outlive the call; the array need not. */
    const Voiceprint *const *claims;
    size_t claim_count;
    bool live;           /* stop at each look, and let the verdict at the end allow for them */
    bool open;           /* stop at looks without end; the last gets the whole of any rate */
    bool watch_speaker;  /* stop at a change of speaker, and forget the speech before it */
    bool will_enroll;    /* check the speech as an enrollment, for call_enroll */
    bool keeps_voice;    /* keep what call_voiceprint needs, with no such checks */
    bool will_match;     /* keep what call_match needs */
    Sex sex;             /* picks an enrollment's UBM; unknown leaves it to the likelihood */
    size_t search_width; /* Gaussians searched per frame; 0 is the model's own */
    double max_speech_seconds; /* later speech is ignored; 0 for no limit */
} CallOptions;

MUST_CHECK Call *call_new(const Model *model, const CallOptions *options, Error *error);

/* Wipes it. Takes NULL. */
void call_free(Call *call);

/* Before any samples: has the caller's speech fingerprinted. The fingerprinter, which may be NULL,
 * must last until the call has taken its last samples and looks. */
void call_set_fingerprinter(Call *call, Fingerprinter *fingerprinter);

/* Has these voices left out at each look. They must outlive the call. */
void call_set_staff(Call *call, Staff staff);

/* Takes 8 kHz samples and returns how many it used: all, unless a look fell due or the speaker
 * changed. `far` is the other leg at the same instants, whose echo is left out, or NULL. */
MUST_CHECK size_t call_push(Call *call, const int16_t *samples, const int16_t *far, size_t count);

/* Fewer samples than this cannot bring a look, so holding them back delays no verdict. It is
 * SIZE_MAX if no look is to come. */
size_t call_samples_to_look(const Call *call);

/* Marks the start of another recording of the same speaker, which may be over another line. */
void call_next_recording(Call *call);

/* It falls when earlier speech turns out not to be the caller's. */
double call_speech_seconds(const Call *call);

/* A live call stops at fixed amounts of speech, and takes no more samples until call_look. */
bool call_look_due(const Call *call);

/* Sums up the speech so far, for call_verdict and call_match. */
void call_look(Call *call);

/* Takes a look that is not scheduled. Its thresholds are those of the next scheduled one. */
void call_look_now(Call *call);

/* Ends the audio and takes the last look. It may be called while a look is due, to decide on the
 * samples used so far. */
void call_finish(Call *call);

/* For the user, if a finished enrollment held some speech more than once; otherwise NULL. */
const char *call_repeats_note(const Call *call);

SpeakerChanges call_speaker_changes(const Call *call);

/* Does what a call that watches does at a change: forgets the speech before that block, and starts
 * the looks again. */
void call_change_speaker(Call *call, size_t position);

/* After a look: leaves out the blocks from position `first` up to `end`. Then call_look_again takes
 * the same look at what is left. */
void call_leave_out(Call *call, size_t first, size_t end);
void call_look_again(Call *call);
