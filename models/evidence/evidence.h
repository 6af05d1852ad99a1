/* All that is known of a call at one look. Analysers supply what the audio shows, the daemon adds
 * what its store knows, and decide() weighs it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "models/evidence/least_speech.h"

/* Why a call was decided as it was. */
typedef enum {
    REASON_NONE,
    REASON_MATCH,
    REASON_WATCHLIST,
    REASON_REPLAY,
    REASON_MISMATCH,
    REASON_UNCERTAIN,
    REASON_LOCKED,
    REASON_NOT_ENROLLED,
    REASON_TOO_LITTLE_SPEECH,
    REASON_WRONG_FORMAT, /* the bytes are not audio in the declared encoding */
    REASON_TOO_NOISY,
    REASON_CLIPPED,
    REASON_TWO_VOICES,      /* an enrollment holds more than one speaker */
    REASON_DIFFERENT_VOICE, /* added audio is not the voiceprint's speaker */
    REASON_SHARED_SOUND,    /* a few customers sound alike, and are too few to allow for it */
    REASON_STAFF_VOICE,     /* too little is left without the bank's own voices */
} Reason;

/* How far a call has got. */
typedef struct {
    double speech_seconds;
    size_t earlier_looks;
    bool ended;
    double share;    /* of the error rate that this look may spend; 0 for the schedule's */
    bool by_network; /* a network hears the speech, and needs less of it */
} Stage;

typedef struct {
    double raw;
    double normalised; /* finite, whatever the audio and the cohort */
} Score;

/* What the other customers say about one claim; see models/decision/cohort.h. Zeros say nothing. */
typedef struct {
    size_t others;
    double nearest; /* with few: the typical score of a nearest neighbour */

    /* With enough. */
    double prediction; /* of an impostor's score */
    double spread;     /* about that */
    double rival;      /* the score below which the caller is some other customer */
} CohortFit;

/* Whether the audio so far is, sample for sample, that of a request that has been answered. */
typedef enum {
    RESEND_NONE,
    RESEND_OF_ACCEPT,
    RESEND_OF_REPLAY, /* and all of that request's audio is in */
    RESEND_OF_OTHER,
} Resend;

typedef struct {
    Stage stage;
    bool failed;          /* an analyser did, so nothing can be concluded */
    Reason audio_problem; /* REASON_NONE if the audio is fit to use */

    /* Against the claimed voiceprint. */
    Score score;
    double margin; /* what that voiceprint adds to the threshold */
    CohortFit cohort;
    bool different_voice; /* in audio to add, or in the latest speech of a claim made late */

    bool two_voices; /* in an enrollment */

    /* From the store. */
    bool watchlisted;       /* the voice matches a watchlist entry */
    bool screening_pending; /* some entry's model has yet to hear enough speech */
    bool screening_failed;  /* some entry could not be compared with the audio */
    bool replay;
    Resend resend;
    bool unknown_id; /* the claimed id is not enrolled */
    bool locked;     /* the claimed id is locked, and not by this attempt */
    bool counted;    /* this attempt already counts towards a lock */
} Evidence;
