#include "tests/unit/unit.h"

#include <complex.h>
#include <string.h>

#include "common/base/memory.h"
#include "common/base/rng.h"
#include "models/evidence/recipe.h"
#include "models/speech/caller/caller.h"
#include "models/speech/features/detector.h"
#include "models/speech/features/dynamics.h"
#include "models/speech/features/front_end.h"
#include "models/speech/features/sources.h"
#include "tests/unit/engine/speech.h"

#define EVERY_KIND                                                                                 \
    "[front_end]\nfeatures = cep0-12 d.cep1-3 dd.cep2 lpcc1-12 energy d.energy pitch voicing\n"

static FrontEndPlan *plan_of(const char *text)
{
    Recipe recipe;
    Error error;
    require(recipe_parse(&recipe, (Span){(const uint8_t *)text, strlen(text)}, "test", &error));
    FrontEndPlan *plan = front_end_plan_new(&recipe.front_end, gate_builtin_weights(), &error);
    require(plan);
    return plan;
}

static void use_isa(FrontEndPlan *plan, Isa isa)
{
    plan->spectrum = spectrum_kernels(isa);
    plan->analysis = analysis_kernels(isa);
}

static void plain_taper(const int16_t *samples, double frame[240])
{
    double mean = 0;
    for (size_t i = 0; i < 240; i++)
        mean += samples[i] / 240.0;
    for (size_t i = 0; i < 240; i++)
        frame[i] = (samples[i] - mean - 0.97 * (samples[i ? i - 1 : 0] - mean)) *
                   (0.54 - 0.46 * cos(2 * M_PI * (double)i / 239));
}

/* 24 mel bands from 200 to 3700 Hz, as the textbooks have it. */
static void plain_mfcc(const double frame[240], double cepstra[13])
{
    const double low = 2595 * log10(1 + 200 / 700.0), high = 2595 * log10(1 + 3700 / 700.0);
    double bands[24] = {0};
    for (size_t bin = 0; bin <= 128; bin++) {
        double complex sum = 0;
        for (size_t i = 0; i < 240; i++)
            sum += frame[i] * cexp(-2 * M_PI * I * (double)(bin * i) / 256);
        const double place =
            (2595 * log10(1 + (double)bin * 31.25 / 700) - low) / (high - low) * 25;
        for (size_t b = 0; b < 24; b++)
            bands[b] += fmax(0, 1 - fabs(place - (double)b - 1)) * pow(cabs(sum), 2);
    }
    for (size_t c = 0; c < 13; c++) {
        cepstra[c] = 0;
        for (size_t b = 0; b < 24; b++)
            cepstra[c] += log(bands[b] + 1) * cos(M_PI * (double)c * ((double)b + 0.5) / 24) *
                          sqrt((c ? 2 : 1) / 24.0);
    }
}

/* The predictor by Gaussian elimination, and its cepstrum from its log spectrum. */
static void plain_lpcc(const double frame[240], double cepstra[12])
{
    double lags[13] = {0}, system[12][13];
    for (size_t lag = 0; lag <= 12; lag++)
        for (size_t i = lag; i < 240; i++)
            lags[lag] += frame[i] * frame[i - lag];
    lags[0] = lags[0] * 1.0001 + 1;
    for (int i = 0; i < 12; i++)
        for (int j = 0; j <= 12; j++)
            system[i][j] = lags[j < 12 ? abs(i - j) : i + 1];
    for (int i = 0; i < 12; i++)
        for (int other = 0; other < 12; other++)
            for (int j = 12; other != i && j >= i; j--)
                system[other][j] -= system[other][i] / system[i][i] * system[i][j];
    memset(cepstra, 0, 12 * sizeof *cepstra);
    for (int bin = 0; bin < 1024; bin++) {
        double complex inverse = 1;
        for (int i = 0; i < 12; i++)
            inverse -= system[i][12] / system[i][i] * cexp(-2 * M_PI * I * bin * (i + 1) / 1024);
        for (int n = 0; n < 12; n++)
            cepstra[n] -= 2 * log(cabs(inverse)) * cos(2 * M_PI * bin * (n + 1) / 1024) / 1024;
    }
}

static void cepstra_match_doubles(void **state)
{
    (void)state;
    FrontEndPlan *plan = plan_of("[front_end]\nfeatures = cep0-12 lpcc1-12");
    Audio speech = speech_of(ENGLISH, 0.5, 1);
    for (Isa isa = ISA_BASELINE; isa <= isa_best(); isa++) {
        Lanes sources[25], levels;
        use_isa(plan, isa);
        sources_measure(plan, speech.samples, sources, &levels);
        for (size_t f = 0; f < LANES; f += 3) {
            double frame[240], expected[25];
            plain_taper(speech.samples + 120 * f, frame);
            plain_mfcc(frame, expected);
            plain_lpcc(frame, expected + 13);
            for (size_t i = 0; i < 25; i++)
                assert_near(sources[i].lane[f], expected[i], i < 13 ? 2e-3 : 1e-2);
        }
    }
    free(speech.samples);
    front_end_plan_free(plan);
}

static void pitch_follows_a_voice_without_its_fundamental(void **state)
{
    (void)state;
    FrontEndPlan *plan = plan_of("[front_end]\nfeatures = pitch voicing\nframe_ms = 32");
    int16_t samples[4096];
    for (int hz = 100; hz < 330; hz += 37) {
        for (size_t i = 0; i < COUNT_OF(samples); i++) {
            double sum = 0;
            for (int harmonic = 2; harmonic * hz < 3400; harmonic++)
                sum += 4000 * sin(2 * M_PI * harmonic * hz * (double)i / 8000) / harmonic;
            samples[i] = (int16_t)sum;
        }
        for (Isa isa = ISA_BASELINE; isa <= isa_best(); isa++) {
            Lanes sources[2], levels;
            use_isa(plan, isa);
            sources_measure(plan, samples, sources, &levels);
            assert_near(sources[0].lane[5], log2(hz / 62.5), 0.05);
        }
    }
    front_end_plan_free(plan);
}

static void deltas_are_slopes_and_rasta_forgets_a_constant(void **state)
{
    (void)state;
    FrontEndPlan *plain = plan_of("[front_end]\nfeatures = cep1 d.cep1 dd.cep1\nrasta_pole = 0");
    FrontEndPlan *rasta = plan_of("[front_end]\nfeatures = cep1");
    Series series[3] = {0};
    float rows[3][LANES * LANES];
    for (size_t block = 0; block < 3; block++) {
        Lanes square, shifted;
        for (size_t t = 0; t < LANES; t++)
            shifted.lane[t] = 50 + (square.lane[t] = powf((float)(block * LANES + t), 2));
        dynamics_advance(plain, &series[0], &square, LANES, block == 0);
        dynamics_advance(rasta, &series[1], &square, LANES, block == 0);
        dynamics_advance(rasta, &series[2], &shifted, LANES, block == 0);
    }
    for (size_t i = 0; i < 3; i++)
        dynamics_features(i ? rasta : plain, &series[i], rows[i]);
    for (size_t t = 0; t < LANES; t++) {
        assert_near(rows[0][t * LANES + 1], 2.0 * (double)(LANES + t), 1e-3);
        assert_near(rows[0][t * LANES + 2], 2, 1e-3);
        assert_near(rows[1][t * LANES], rows[2][t * LANES], 1e-2);
        if (t > 0)
            assert_near(rows[1][t * LANES] - 0.98 * rows[1][(t - 1) * LANES],
                        2.0 * (double)(LANES + t - 2), 1e-2);
    }
    front_end_plan_free(plain);
    front_end_plan_free(rasta);
}

static void check_frames(FrontEnd *front_end, size_t stride, const float *whole, size_t total,
                         size_t *at)
{
    for (Frames frames; (frames = front_end_read(front_end)).count > 0; *at += frames.count) {
        require(*at + frames.count <= total);
        assert_memory_equal(frames.rows, whole + *at * stride,
                            frames.count * stride * sizeof *whole);
    }
}

static void chunks_and_restarts_change_nothing(void **state)
{
    (void)state;
    Error error;
    FrontEndPlan *plan = plan_of(EVERY_KIND);
    Audio speech = speech_of(FRENCH, 0, 15.123);
    float *whole = NULL;
    size_t total = 0;
    FrontEnd *front_end = front_end_new(plan, &error);
    require(front_end && front_end_run(plan, speech.samples, speech.count, &whole, &total, &error));
    assert_in_range(total, 400, 900);
    Rng rng = rng_new(1, 0);
    for (size_t largest = 1; largest < 100000; largest *= 40) {
        size_t at = 0;
        CallerSpeech *caller = caller_speech_new(plan->gate, 64, &error);
        for (size_t used = 0; used < speech.count;) {
            const size_t chunk = 1 + rng_below(&rng, largest);
            used += caller_speech_push(caller, speech.samples + used, NULL,
                                       MIN(chunk, speech.count - used));
        }
        caller_speech_finish(caller);
        for (const SpeechBlock *block; (block = caller_speech_read(caller));) {
            front_end_add(front_end, block);
            check_frames(front_end, plan->stride, whole, total, &at);
        }
        caller_speech_free(caller);
        assert_in_range(total - at, 0, 3 * LANES); /* the look-ahead */
        front_end_finish(front_end);
        check_frames(front_end, plan->stride, whole, total, &at);
        assert_int_equal(at, total);
        front_end_restart(front_end);
    }
    front_end_free(front_end);
    free(whole);
    free(speech.samples);
    front_end_plan_free(plan);
}

static void a_short_recording_has_zero_mean_and_unit_variance(void **state)
{
    (void)state;
    Error error;
    FrontEndPlan *plan = plan_of("[recipe]\nname = paper");
    Audio speech = speech_of(ITALIAN, 0, 5);
    for (Isa isa = ISA_BASELINE; isa <= isa_best(); isa++) {
        float *rows = NULL;
        size_t count = 0;
        use_isa(plan, isa);
        require(front_end_run(plan, speech.samples, speech.count, &rows, &count, &error));
        for (size_t d = 0; d < plan->stride; d++) {
            double mean = 0, square = 0;
            for (size_t f = 0; f < count; f++) {
                mean += rows[f * plan->stride + d] / (double)count;
                square += powf(rows[f * plan->stride + d], 2) / (double)count;
            }
            assert_near(mean, 0, 1e-4);
            assert_near(square, d < plan->dimensions, 1e-3);
        }
        free(rows);
    }
    free(speech.samples);
    front_end_plan_free(plan);
}

static void the_detector_parts_two_levels(void **state)
{
    (void)state;
    Detector detector = {0};
    Rng rng = rng_new(2, 0);
    for (int i = 0; i < 3000; i++)
        detector_add(&detector, (float)((i % 3 == 0   ? 0
                                         : i % 3 == 1 ? 30
                                                      : 60) +
                                        (i % 3 ? 4 * rng_normal(&rng) : 0)));
    Detector copy = detector;
    assert_near(detector_threshold_db(&detector, &(FrontEndConfig){.detector = DETECT_BI_GAUSSIAN}),
                45, 2);
    assert_near(detector_threshold_db(
                    &copy, &(FrontEndConfig){.detector = DETECT_LOUDNESS, .loudness_range_db = 30}),
                35, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cepstra_match_doubles),
        cmocka_unit_test(pitch_follows_a_voice_without_its_fundamental),
        cmocka_unit_test(deltas_are_slopes_and_rasta_forgets_a_constant),
        cmocka_unit_test(chunks_and_restarts_change_nothing),
        cmocka_unit_test(a_short_recording_has_zero_mean_and_unit_variance),
        cmocka_unit_test(the_detector_parts_two_levels),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
