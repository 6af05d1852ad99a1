/* The encrypted records that this daemon has found unreadable. Any thread notes them, whatever its
 * connection, and upkeep writes each to the audit log once. */
#pragma once

#include <stddef.h>

#include "common/base/error.h"

#define DAMAGE_NOTICE                                                                              \
    "damaged records found since the start: %zu; timbre audit --action damaged_record names them"

typedef struct {
    const char *owner;
    int kind; /* a SecretKind */
} DamagedRecord;

typedef struct Damage Damage;

MUST_CHECK Damage *damage_new(Error *error);

/* Takes NULL. */
void damage_free(Damage *damage);

/* Copies the record, unless it is already noted or the list is full. */
void damage_note(Damage *damage, DamagedRecord record);

size_t damage_count(const Damage *damage);

/* In the order noted. The record lasts as long as `damage`. */
DamagedRecord damage_record(const Damage *damage, size_t index);
