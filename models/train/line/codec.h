/* What the network's codecs do to a call. All work in place and add no delay. */
#pragma once

#include "common/base/error.h"
#include "common/base/rng.h"
#include "models/train/line/signal.h"

/* The rounding of G.711: four bits of mantissa. */
void codec_compand(Signal signal);

/* GSM full rate. */
MUST_CHECK bool codec_gsm(Signal signal, Error *error);

/* Imitates the low-rate predictive codecs (AMR, G.729, SILK), which would cost more than the rest
 * of training: noise under the spectral envelope, and a postfilter that deepens its valleys. */
void codec_predictive(Rng *rng, Signal signal);

/* Loses some 20 ms packets, and covers each with a fading copy of the one before. */
void codec_lose_packets(Rng *rng, Signal signal);
