/* The check of an Ogg file's pages. libsndfile measures a file by the first and last pages that are
 * sound, so to it a file that is damaged at either end is merely shorter. */
#pragma once

#include "common/audio/source.h"

/* Fails unless the pages from `start` on are all whole. Anything may follow a stream's last page.
 * The source must have ended. */
MUST_CHECK bool ogg_check_pages(Source *source, uint64_t start, Error *error);
