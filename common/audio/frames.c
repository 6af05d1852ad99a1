#include "common/audio/frames.h"

#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "common/audio/sample.h"
#include "common/base/memory.h"

static sf_count_t view_length(void *context)
{
    const Container *container = &((Frames *)context)->container;
    return (sf_count_t)(container->end - MIN(container->start, container->end));
}

static sf_count_t view_tell(void *context)
{
    return ((Frames *)context)->position;
}

static sf_count_t view_seek(sf_count_t offset, int whence, void *context)
{
    Frames *frames = context;
    const sf_count_t origin = whence == SEEK_SET   ? 0
                              : whence == SEEK_CUR ? frames->position
                                                   : view_length(frames);
    sf_count_t position;
    if (__builtin_add_overflow(origin, offset, &position) || position < 0)
        return -1;
    return frames->position = position;
}

/* Puts the four bytes that belong at `offset` into those that were read from `at`. */
static void overlay(uint8_t *bytes, uint64_t at, size_t size, uint64_t offset, const void *four)
{
    for (uint64_t i = MAX(at, offset); i < MIN(at + size, offset + 4); i++)
        bytes[i - at] = ((const uint8_t *)four)[i - offset];
}

static sf_count_t view_read(void *bytes, sf_count_t wanted, void *context)
{
    Frames *frames = context;
    const Container *container = &frames->container;
    const uint64_t at = container->start + (uint64_t)frames->position;
    wanted = MIN(wanted, view_length(frames) - frames->position);
    const size_t size = wanted > 0 ? source_read(&frames->source, at, bytes, (size_t)wanted) : 0;
    if (container->length_offset)
        overlay(bytes, at, size, container->length_offset, &container->length);
    if (container->rf64) /* libsndfile takes more codecs in WAV, which differs only in lengths */
        overlay(bytes, at, size, container->start, "RIFF");
    frames->position += (sf_count_t)size;
    return (sf_count_t)size;
}

static ssize_t view_read_mp3(void *context, void *bytes, size_t size)
{
    return view_read(bytes, (sf_count_t)size, context);
}

static bool open_sndfile(Frames *frames)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* an open writes to globals */
    SF_VIRTUAL_IO io = {view_length, view_seek, view_read, NULL, view_tell};
    frames->info = (SF_INFO){.samplerate = (int)frames->container.raw_rate_hz,
                             .channels = 1,
                             .format = frames->container.raw_format};
    frames->position = 0;
    pthread_mutex_lock(&lock);
    frames->file = sf_open_virtual(&io, SFM_READ, &frames->info, frames);
    pthread_mutex_unlock(&lock);
    const int codec = frames->info.format & SF_FORMAT_SUBMASK;
    /* Version 1.2.0 writes out of bounds on a short block of NMS ADPCM. */
    if (frames->file && codec >= SF_FORMAT_NMS_ADPCM_16 && codec <= SF_FORMAT_NMS_ADPCM_32) {
        sf_close(frames->file);
        frames->file = NULL;
    }
    double peak = 1; /* floating point may be on any scale, and is turned down, not clipped */
    if (frames->file && (codec == SF_FORMAT_FLOAT || codec == SF_FORMAT_DOUBLE))
        sf_command(frames->file, SFC_CALC_SIGNAL_MAX, &peak, sizeof peak);
    frames->gain /= (float)fmax(peak, 1);
    return frames->file != NULL;
}

/* Puts ffmpeg's output in the place of the source. */
static bool open_ffmpeg(Frames *frames, Error *error)
{
    Source *source = &frames->source;
    const Container *container = &frames->container;
    int output;
    if (!source_fill(source, SOURCE_ALL, error) ||
        !ffmpeg_start(&frames->ffmpeg, source->fd, container->ffmpeg_options, &output, error))
        return false;
    source_close(source);
    if (!source_open(source, output, error) || !source_fill(source, 1, error) ||
        (source->ended && !ffmpeg_finish(&frames->ffmpeg, error)))
        return false;
    return container_detect(source, "", &(AudioOptions){0}, &frames->container, error) &&
           (open_sndfile(frames) || error_set(error, "ffmpeg's output cannot be read"));
}

bool frames_open(Frames *frames, const char *path, const AudioOptions *options, Error *error)
{
    const int fd = strcmp(path, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                          : open(path, O_RDONLY | O_CLOEXEC);
    frames->gain = SAMPLE_FULL_SCALE;
    if (!source_open(&frames->source, fd, error) ||
        !container_detect(&frames->source, path, options, &frames->container, error))
        return false;
    const Container container = frames->container;
    if (container.decoder == DECODE_WITH_MPG123)
        frames->mp3 =
            mp3_open(view_read_mp3, frames, &frames->info.samplerate, &frames->info.channels);
    if (frames->mp3 || (container.decoder == DECODE_WITH_SNDFILE && open_sndfile(frames)) ||
        open_ffmpeg(frames, error))
        return true;
    return error_wrap(error, container.recognised
                                 ? "damaged, or in a less common codec"
                                 : "not a common audio format (without a header, give --raw "
                                   "ulaw|alaw|s16le and --rate)");
}

void frames_close(Frames *frames)
{
    if (frames->file)
        sf_close(frames->file);
    mpg123_delete(frames->mp3);
    ffmpeg_stop(&frames->ffmpeg);
    source_close(&frames->source);
}

/* libsndfile would make up audio for a block that is cut short. */
static uint64_t frames_ready(const Frames *frames)
{
    const Container *container = &frames->container;
    if (!container->block_bytes)
        return UINT64_MAX;
    const uint64_t end = MAX(MIN(frames->source.size, container->end), container->audio_start);
    return (end - container->audio_start) / container->block_bytes * container->block_frames -
           frames->count;
}

bool frames_need_input(const Frames *frames)
{
    const Source *source = &frames->source;
    return !source->ended && source->size < frames->container.end && frames_ready(frames) == 0;
}

static bool check_whole(Frames *frames, Error *error)
{
    const Container *container = &frames->container;
    const sf_count_t declared = frames->info.frames;
    char next[4] = "";
    if (container->next_file >= container->end)
        source_read(&frames->source, container->next_file, next, sizeof next);
    if (memcmp(next, "RIFF", sizeof next) == 0)
        return error_set(error, "it is several WAV files joined; give them one by one");
    if (container->too_long && frames->source.size >= container->end)
        return error_set(error, "more than the limit of 2 GiB of samples");
    if (container->block_bytes && frames_ready(frames))
        return error_set(error, "it is damaged: its header does not fit its audio");
    if (!container->block_bytes && declared != SF_COUNT_MAX && frames->count < (uint64_t)declared)
        return error_set(error, "it is damaged: only %.1f s of %.1f s can be decoded",
                         (double)frames->count / frames->info.samplerate,
                         (double)declared / frames->info.samplerate);
    return ffmpeg_finish(&frames->ffmpeg, error) ||
           error_wrap(error, "it is damaged, or is several files joined");
}

bool frames_read(Frames *frames, float *samples, size_t most, size_t *count, Error *error)
{
    Source *source = &frames->source;
    *count = 0;
    if (frames_need_input(frames)) {
        source_discard(source, frames->container.start + (uint64_t)frames->position);
        return source_fill(source, source->size + 1, error);
    }
    if (frames->file)
        *count = (size_t)sf_readf_float(frames->file, samples,
                                        (sf_count_t)MIN(most, frames_ready(frames)));
    const bool decoded =
        frames->file ? !sf_error(frames->file) : mp3_read(frames->mp3, samples, most, count);
    frames->count += *count;
    frames->ended = *count == 0;
    if (source->read_errno)
        return error_set(error, "%s", strerror(source->read_errno));
    if (!decoded)
        return error_set(error, "it is damaged after %.1f s, or is not %s",
                         (double)frames->count / frames->info.samplerate,
                         frames->file ? "what its header says"
                                      : "MP3 (without a header, give --raw)");
    return !frames->ended || check_whole(frames, error);
}
