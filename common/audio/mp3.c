#include "common/audio/mp3.h"

mpg123_handle *mp3_open(ssize_t (*read)(void *context, void *bytes, size_t size), void *context,
                        int *rate_hz, int *channels)
{
    mpg123_handle *mp3 = mpg123_new(NULL, NULL);
    long rate = 0;
    mpg123_param(mp3, MPG123_ADD_FLAGS,
                 MPG123_QUIET | MPG123_FORCE_FLOAT | MPG123_NO_RESYNC | MPG123_SEEKBUFFER, 0);
    /* Fixing the format converts any later part of a joined file to that of the first. */
    if (mpg123_replace_reader_handle(mp3, read, NULL, NULL) || mpg123_open_handle(mp3, context) ||
        mpg123_getformat(mp3, &rate, channels, NULL) || mpg123_format_none(mp3) ||
        mpg123_format(mp3, rate, *channels, MPG123_ENC_FLOAT_32)) {
        mpg123_delete(mp3);
        return NULL;
    }
    *rate_hz = (int)rate;
    return mp3;
}

bool mp3_read(mpg123_handle *mp3, float *samples, size_t most, size_t *count)
{
    int channels = 1;
    mpg123_getformat(mp3, NULL, &channels, NULL);
    const size_t frame_bytes = (size_t)channels * sizeof *samples;
    size_t size = 0;
    int status = mpg123_read(mp3, samples, most * frame_bytes, &size);
    *count = size / frame_bytes;
    if (status == MPG123_ERR && mpg123_errcode(mp3) == MPG123_OUT_OF_SYNC) {
        /* Bytes that are not audio do no harm at the end. */
        mpg123_param(mp3, MPG123_REMOVE_FLAGS, MPG123_NO_RESYNC, 0);
        mpg123_param(mp3, MPG123_RESYNC_LIMIT, -1, 0);
        float next[2];
        mpg123_read(mp3, next, sizeof next, &size);
        return size == 0;
    }
    return status == MPG123_OK || status == MPG123_DONE;
}
