/* Detection error trade-off curves. On their probit axes, normal scores give straight lines. */
#pragma once

#include "models/train/eval/report.h"

/* Draws one curve for each report, in an SVG file. */
MUST_CHECK bool det_write(const char *path, const Report *reports, size_t count, Error *error);
