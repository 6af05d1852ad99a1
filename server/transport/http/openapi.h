/* The OpenAPI 3 document of the HTTP port, from the routes and the protocol's descriptors. */
#pragma once

#include "common/base/error.h"

/* The caller frees it. */
MUST_CHECK char *openapi_document(Error *error);
