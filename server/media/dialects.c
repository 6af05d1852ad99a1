#include "server/media/dialects.h"

#include "server/media/asterisk.h"
#include "server/media/audiohook.h"
#include "server/media/jambonz.h"
#include "server/media/twilio.h"

static const SocketDialect RAW = {{"/v1/media/raw", NULL, socket_call_accept},
                                  .size = sizeof(SocketCall)};

const SocketRoute *const MEDIA_ROUTES[] = {&RAW.route,     &ASTERISK.route, &AUDIOHOOK.route,
                                           &JAMBONZ.route, &TWILIO.route,   NULL};
