/* Keeps a number of calls live, at the pace of real time. */
#pragma once

#include "client/cli/bench/report.h"
#include "client/cli/bench/voices.h"

/* Starts the calls over the length of the longest, holds them for the plan's time, and lets the
 * last ones finish. It stops at once if `stop_fd` has input. The caller frees
 * `report->latencies_ms`. */
MUST_CHECK bool load_run(const BenchPlan *plan, const Voices *voices, TimbreClient *pattern,
                         int stop_fd, Report *report, Error *error);
