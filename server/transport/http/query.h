/* The parameters of a URL, decoded. Every name and value is text that the protocol allows. */
#pragma once

#include "server/transport/http/http.h"

typedef bool (*ParameterVisit)(void *context, const char *name, const char *value, Error *error);

/* Stops at the first failure. */
MUST_CHECK bool query_visit(const Http *http, ParameterVisit visit, void *context, Error *error);

/* For a parameter that is a segment of the path. */
MUST_CHECK bool segment_visit(const char *name, Span segment, ParameterVisit visit, void *context,
                              Error *error);
