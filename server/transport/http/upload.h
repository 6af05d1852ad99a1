/* A request's body as audio, while it arrives: WAV of PCM, floating point or G.711, or samples
 * without a header. Only the header is read here, so that the daemon needs no decoder of files. */
#pragma once

#include "server/transport/http/audio_parameters.h"
#include "server/transport/http/sample_layout.h"

typedef enum {
    UPLOAD_RIFF_HEADER,
    UPLOAD_CHUNK_HEADER,
    UPLOAD_FORMAT_CHUNK,
    UPLOAD_SAMPLES
} UploadStage;

/* Set the parameters, and zero the rest. */
typedef struct {
    AudioParameters parameters;
    UploadStage stage;
    SampleLayout layout; /* at the last stage */
    uint8_t header[28];
    size_t header_bytes;
    size_t format_bytes; /* to read of the format chunk */
    uint64_t skip_bytes;
    uint64_t left_bytes; /* of samples */
} Upload;

/* Advances `*body` past the header, as far as it has come. It fails on a format that it cannot
 * read. */
MUST_CHECK bool upload_read_header(Upload *upload, Span *body, Error *error);

/* Replaces the piece with its tracks, as layout_split does. */
MUST_CHECK bool upload_read_samples(Upload *upload, Span *piece, TrackBuffer *buffer, Error *error);

/* Once, when the header is over: applies the parameters. `*early` gets the first bytes of
 * headerless audio, which were read in case they were a header. */
MUST_CHECK bool upload_start_samples(Upload *upload, Span *early, Error *error);
