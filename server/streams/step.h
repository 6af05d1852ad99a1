/* What the operations' steps have in common. */
#pragma once

#include "server/streams/stream.h"

/* Writes an audit row under the caller's credential, unless it names another. */
MUST_CHECK bool stream_audit(const Stream *stream, Db *db, AuditEntry entry, Error *error);

/* That, and the reply "done". */
MUST_CHECK bool stream_done(Stream *stream, Db *db, AuditEntry entry, Error *error);

/* Checks an id, name or reference. `what` is as in "the id". */
MUST_CHECK bool stream_check_name(Stream *stream, const char *what, const char *name, bool required,
                                  Error *error);

/* Gives the daemon's false-accept rate, or the stricter one in `asked` unless that is NULL. */
MUST_CHECK bool choose_rate(const Config *config, TenantPolicy policy, const double *asked,
                            double *rate, Error *error);

/* Fails if the model's calibration cannot hold the rate. */
MUST_CHECK bool check_rate(const Model *model, double rate, Error *error);

/* Checks the id, and reads that speaker of the caller's tenant. */
MUST_CHECK bool stream_read_speaker(Stream *stream, Db *db, const char *name,
                                    SpeakerRecord *speaker, Error *error);

/* Refuses a speaker who is not enrolled. */
MUST_CHECK bool stream_check_enrolled(Stream *stream, Db *db, const SpeakerRecord *speaker,
                                      Error *error);

/* The laxest false-accept rate that a tenant's calls may have. */
double policy_rate(const Config *config, TenantPolicy policy);

/* A hook for on_commit: has revocations and the like followed up at once. */
void stream_wake_upkeep(Stream *stream);
