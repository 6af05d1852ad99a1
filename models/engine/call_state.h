/* A call's fields, private to the engine. */
#pragma once

#include "models/engine/customer_cohort.h"
#include "models/engine/speech_feed.h"
#include "models/engine/staff.h"
#include "models/engine/takeover.h"
#include "models/evidence/quality/sample_rate.h"

struct Call {
    SpeechFeed feed;
    RateCheck *rate_check;
    bool enrolls;
    bool has_repeats;
    Staff staff;
    bool heard_staff;
    bool watches_speaker;
    Takeover takeover;
    SpeakerChanges changes;
    size_t looks; /* scheduled ones, since the latest change of speaker */
    size_t max_looks;
    bool ended;
    CohortScores cohort;
    const void *claim_views[];
};
