#pragma once

#include "common/base/bytes.h"

/* Decodes into `bytes`, which needs room for whole groups of three. The result is empty, and points
 * to NULL, if the text is not base64 or does not fit. */
Span base64_decode(Span text, uint8_t *bytes, size_t room);
