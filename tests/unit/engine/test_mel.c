/* The mel bands that a network gets. */
#include "tests/unit/unit.h"

#include <complex.h>

#include "common/base/rng.h"
#include "models/engine/model.h"
#include "models/engine/model_parts.h"
#include "models/speech/features/sources.h"
#include "tests/unit/engine/speech.h"

enum {
    TONES = 600,
    SAMPLES = (LANES + 3) * 80
};

static int set_up(void **state)
{
    Model *model = *state = model_load(SHIPPED_MODEL, &(Error){0});
    return !model || !front_end_plan_add_mel(model->plan, &(Error){0});
}

static int tear_down(void **state)
{
    model_free(*state);
    return 0;
}

static double mel_of(double hz)
{
    return 1127 * log(1 + hz / 700);
}

/* Kaldi's compute-fbank-feats on one frame at 16 kHz, by a plain Fourier transform. */
static void kaldi_bands(const double *samples, double *bands)
{
    double mean = 0;
    for (size_t i = 0; i < 400; i++)
        mean += samples[i] / 400;
    const double step = (mel_of(8000) - mel_of(20)) / 81;
    double energies[MEL_BANDS] = {0};
    for (int bin = 0; bin < 256; bin++) {
        double complex sum = 0;
        for (int i = 1; i < 400; i++)
            sum += (samples[i] - mean - 0.97 * (samples[i - 1] - mean)) *
                   pow(0.5 - 0.5 * cos(2 * M_PI * i / 399), 0.85) *
                   cexp(-2 * M_PI * I * bin * i / 512);
        for (int b = 0; b < MEL_BANDS; b++)
            energies[b] += creal(sum * conj(sum)) *
                           fmax(1 - fabs((mel_of(bin * 31.25) - mel_of(20)) / step - b - 1), 0);
    }
    for (int b = 0; b < MEL_BANDS; b++)
        bands[b] = log(energies[b]);
}

static void they_are_kaldis_at_16_khz_but_for_a_gain_in_each(void **state)
{
    double wide[2 * SAMPLES] = {0};
    Rng rng = rng_new(1, 0);
    for (int tone = 0; tone < TONES; tone++) {
        const double hz = rng_uniform(&rng, 20, 3900), phase = rng_uniform(&rng, 0, 2 * M_PI);
        for (int i = 0; i < 2 * SAMPLES; i++)
            wide[i] += 200 * sin(2 * M_PI * hz * i / 16000 + phase);
    }
    int16_t narrow[SAMPLES];
    for (size_t i = 0; i < SAMPLES; i++)
        narrow[i] = (int16_t)lround(wide[2 * i]);
    float ours[LANES][MEL_STRIDE];
    double theirs[LANES][MEL_BANDS];
    sources_measure_mel(((Model *)*state)->plan, narrow, (float *)ours);
    for (size_t f = 0; f < LANES; f++)
        kaldi_bands(wide + 160 * f, theirs[f]);
    double squares = 0;
    for (size_t b = 0; b < MEL_BANDS; b++) {
        double gain = 0;
        for (size_t f = 0; f < LANES; f++)
            gain += (ours[f][b] - theirs[f][b]) / LANES;
        for (size_t f = 0; f < LANES; f++)
            squares += pow(ours[f][b] - theirs[f][b] - gain, 2);
    }
    assert_near(sqrt(squares / (LANES * MEL_BANDS)), 0, 0.1); /* the bands vary by about 1 */
}

/* A frame's first cepstrum is its loudness. It follows that frame's bands best. */
static void they_stay_with_their_frames_when_pauses_are_dropped(void **state)
{
    const FrontEndPlan *plan = ((Model *)*state)->plan;
    const Audio audio = speech_of(ENGLISH, 0, 20);
    float *rows = NULL, *mel = NULL;
    size_t frames = 0, mel_frames = 0;
    require(front_end_run(plan, audio.samples, audio.count, &rows, &frames, &(Error){0}));
    require(front_end_run_mel(plan, audio.samples, audio.count, &mel, &mel_frames, &(Error){0}));
    assert_int_equal(frames, mel_frames);
    assert_in_range(frames, 1000, 1900);
    double agreement[3] = {0};
    for (size_t f = 2; f + 1 < frames; f++)
        for (size_t shift = 0; shift < 3; shift++)
            for (size_t b = 0; b < MEL_BANDS; b++)
                agreement[shift] +=
                    (rows[f * plan->stride] - rows[(f - 1) * plan->stride]) *
                    (mel[(f + shift - 1) * MEL_STRIDE + b] - mel[(f + shift - 2) * MEL_STRIDE + b]);
    assert_true(agreement[1] > 1.2 * fmax(fabs(agreement[0]), fabs(agreement[2])));
    free(rows);
    free(mel);
    free(audio.samples);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(they_are_kaldis_at_16_khz_but_for_a_gain_in_each),
        cmocka_unit_test(they_stay_with_their_frames_when_pauses_are_dropped),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
