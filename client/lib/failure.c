#include "client/lib/failure.h"

#include <stdio.h>

#include "common/base/memory.h"

bool failure_set(TimbreError *failure, TimbreErrorCode code, const char *message)
{
    if (failure) {
        failure->code = code;
        failure->retryable = code == TIMBRE_ERROR_UNREACHABLE || code == TIMBRE_ERROR_TIMEOUT ||
                             code == TIMBRE_ERROR_DISCONNECTED;
        snprintf(failure->message, sizeof failure->message, "%s", message);
    }
    return false;
}

/* A new field takes its room from `reserved`; a change of size needs a new soname. */
_Static_assert(sizeof(TimbreOptions) == 208 && sizeof(TimbreAudio) == 80 &&
                   sizeof(TimbreVerify) == 176 && sizeof(TimbreEnroll) == 184 &&
                   sizeof(TimbreListen) == 160 && sizeof(TimbreClaim) == 88,
               "the ABI has changed");

bool failure_unless_zero(const uint64_t *words, size_t size, TimbreError *failure)
{
    for (size_t i = 0; i < size / sizeof *words; i++)
        if (words[i])
            return failure_set(
                failure, TIMBRE_ERROR_UNSUPPORTED,
                "a struct's `reserved` is not zero: start it zeroed, or install a newer libtimbre");
    return true;
}

const char *timbre_error_name(TimbreErrorCode code)
{
    static const char *const NAMES[] = {
        [TIMBRE_ERROR_MALFORMED] = "malformed",
        [TIMBRE_ERROR_TOO_LARGE] = "too_large",
        [TIMBRE_ERROR_OUT_OF_ORDER] = "out_of_order",
        [TIMBRE_ERROR_UNSUPPORTED] = "unsupported",
        [TIMBRE_ERROR_INVALID] = "invalid",
        [TIMBRE_ERROR_UNAUTHENTICATED] = "unauthenticated",
        [TIMBRE_ERROR_FORBIDDEN] = "forbidden",
        [TIMBRE_ERROR_NOT_FOUND] = "not_found",
        [TIMBRE_ERROR_ALREADY_EXISTS] = "already_exists",
        [TIMBRE_ERROR_OPTED_OUT] = "opted_out",
        [TIMBRE_ERROR_CONSENT_REQUIRED] = "consent_required",
        [TIMBRE_ERROR_CONFLICT] = "conflict",
        [TIMBRE_ERROR_BUSY] = "busy",
        [TIMBRE_ERROR_UNAVAILABLE] = "unavailable",
        [TIMBRE_ERROR_TIMEOUT] = "timeout",
        [TIMBRE_ERROR_CANCELLED] = "cancelled",
        [TIMBRE_ERROR_ERASED] = "erased",
        [TIMBRE_ERROR_ELSEWHERE] = "elsewhere",
        [TIMBRE_ERROR_UNREACHABLE] = "unreachable",
        [TIMBRE_ERROR_DISCONNECTED] = "disconnected",
        [TIMBRE_ERROR_SYSTEM] = "system",
    };
    return (size_t)code < COUNT_OF(NAMES) && NAMES[code] ? NAMES[code] : "unknown";
}
