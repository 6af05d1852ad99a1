/* Enrolled speakers, and those who have opted out. The store sees a voiceprint as opaque bytes. */
#pragma once

#include "common/base/sex.h"
#include "server/store/db.h"

typedef struct {
    const char *id;
    int64_t revision; /* 0 if not enrolled; no two voiceprints ever share one */
    const char *model;
    double speech_seconds;
    int64_t recordings;
    const char *consent;
    Sex sex; /* as an enrollment gave it */
    int64_t enrolled_ms;
    int64_t updated_ms;
    int64_t used_ms;
    int64_t last_fingerprint; /* its slot */
    int64_t failures;         /* scored attempts since the last accept */
    int64_t locks;            /* likewise */
    int64_t locked_until_ms;  /* 0 unless locked now */
    int64_t locking_attempt;  /* the id of the attempt that caused the lock */
    const char *listed_as;    /* the watchlist entry that matched the voiceprint, or "" */
} SpeakerRecord;

void speaker_read_ahead(Db *db, const char *id);
MUST_CHECK bool speaker_read(Db *db, const char *id, SpeakerRecord *speaker, Error *error);

/* Those whose names follow `after`, in order. */
MUST_CHECK bool speakers_list(Db *db, TenantId tenant, const char *after, size_t limit,
                              SpeakerRecord **speakers, size_t *count, Error *error);

/* A random number that changes whenever one of the tenant's voiceprints is saved or erased. */
MUST_CHECK bool speakers_version(Db *db, TenantId tenant, int64_t *version, Error *error);
void speakers_version_ahead(Db *db, TenantId tenant);

/* A fixed, unbiased sample of a model's speakers: those whose names have the lowest text_hash. The
 * records have only an id, a revision and a model. */
MUST_CHECK SpeakerRecord *speakers_sample(Db *db, TenantId tenant, const char *model, size_t limit,
                                          size_t *count, Error *error);

/* Start it zeroed. */
typedef struct {
    int64_t enrolled_ms;
    SpeakerId id;
} SpeakerCursor;

/* The next of a model's speakers, from the most recently enrolled back. It advances the cursor. The
 * records have only an id, a revision, a model and that time. */
MUST_CHECK SpeakerRecord *speakers_list_newest(Db *db, TenantId tenant, const char *model,
                                               SpeakerCursor *after, int64_t limit, size_t *count,
                                               Error *error);

/* It stops counting at `most`. */
MUST_CHECK bool speakers_count(Db *db, TenantId tenant, const char *model, int64_t most,
                               int64_t *count, Error *error);
MUST_CHECK bool speakers_count_all(Db *db, TenantId tenant, int64_t *count, Error *error);

/* `voiceprint->bytes` is NULL if the speaker has been erased or enrolled anew since being read. */
MUST_CHECK bool speaker_voiceprint(Db *db, const SpeakerRecord *speaker, Span *voiceprint,
                                   Error *error);
void speaker_voiceprint_ahead(Db *db, const SpeakerRecord *speaker);

/* Stores a voiceprint with the record's model, speech, recordings, consent and time of enrollment,
 * in place of any other, and sets the record's revision. A lock and the fingerprints stay, and an
 * index entry does not. */
MUST_CHECK bool speaker_save(Db *db, SpeakerRecord *speaker, Span voiceprint, Error *error);

/* Leaves nothing of the speaker but audit rows. */
MUST_CHECK bool speaker_erase(Db *db, const char *id, Error *error);

/* `*time_ms` is 0 unless the speaker has opted out. */
MUST_CHECK bool speaker_opted_out(Db *db, const char *id, int64_t *time_ms, Error *error);
MUST_CHECK bool speaker_set_opt_out(Db *db, const char *id, bool opted_out, Error *error);

/* The ids, one to a row and in order from `from`, of speakers unused for `retention_ms`. */
MUST_CHECK bool speakers_find_expired(Db *db, int64_t retention_ms, const char *from, size_t limit,
                                      Rows *ids, Error *error);
MUST_CHECK bool speaker_is_expired(Db *db, int64_t retention_ms, const char *id, bool *expired,
                                   Error *error);
