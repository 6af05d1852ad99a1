/* Where a media source meets the backend that attaches to its call, by the call's tenant and id, in
 * either order and from any threads. */
#pragma once

#include "server/calls/audio_buffer.h"
#include "server/store/tenant_id.h"

typedef struct Switchboard Switchboard;

/* One call's place on the switchboard. It lasts while either side holds it. */
typedef struct Tap Tap;

MUST_CHECK Switchboard *switchboard_new(Error *error);

/* Once every tap is let go. Takes NULL. */
void switchboard_free(Switchboard *board);

/* Whether any backend is waiting for its source to connect. */
bool switchboard_awaits(const Switchboard *board);

typedef struct {
    char text[WIRE_MAX_NAME_BYTES + 1];
} CallId;

/* The usual form, in lower case. */
CallId call_id_of_uuid(const uint8_t uuid[WIRE_UUID_BYTES]);

/* The source's side. It fails if another source has had the id. Ids must fit a CallId. */
MUST_CHECK Tap *tap_connect(Switchboard *board, TenantId tenant, const char *id, Error *error);
void tap_disconnect(Tap *tap);

/* The backend's side. It fails if another backend is attached. */
MUST_CHECK Tap *tap_attach(Switchboard *board, TenantId tenant, const char *id, Error *error);
void tap_detach(Tap *tap);

/* Whether its source has yet to connect. */
bool tap_is_awaited(const Tap *tap);

AudioBuffer *tap_audio(const Tap *tap);
