/* What ties a listed voice to customers' ids. A link goes when its voice does. */
#pragma once

#include "server/store/voices.h"

/* These numbers are stored. */
typedef enum {
    LINK_ENROLLED, /* the voice matched that id's voiceprint */
    LINK_CLAIMED,  /* it failed against the id in the call that it was kept from */
    LINK_TRIED,    /* it did so in that call or in another of the same day */
} LinkKind;

/* One voice's links of one kind. Names and ids are in their stored form. */
typedef struct {
    VoiceList list;
    const char *name;
    LinkKind kind;
} Links;

/* Adding a link again does nothing. */
MUST_CHECK bool links_add(Db *db, Links links, const char *id, Error *error);
MUST_CHECK bool links_copy(Db *db, Links from, Links to, Error *error);

/* In order, and without their tenant's prefix. */
MUST_CHECK bool links_read(Db *db, Links links, char ***ids, size_t *count, Error *error);

/* Forgets that any voice matched the speaker's voiceprint. */
MUST_CHECK bool speaker_unlink(Db *db, const char *id, Error *error);

/* Deletes all links to the id, and the voices kept from failed calls that may be that person's. */
MUST_CHECK bool links_erase_speaker(Db *db, const char *id, Error *error);
