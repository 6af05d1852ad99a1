/* Normalising and stats real speech, as the supervector scorer does. */
#include "tests/unit/unit.h"

#include <string.h>

#include "common/base/memory.h"
#include "models/engine/model.h"
#include "models/engine/model_parts.h"
#include "models/evidence/supervector/frame_stats.h"
#include "models/train/supervector/views.h"
#include "tests/unit/engine/speech.h"

enum {
    STRIDE = 48,
    CEPSTRA = 28,
    SPECTRAL = 45,
    FRAMES = 3001
};

typedef struct {
    Model *model;
    View views[TREATMENTS];
    Background background;
    float rows[ROUND_UP(FRAMES, LANES)][STRIDE];
} Fixture;

/* The first frames, as a line with that much tilt would give them. Free the rows. */
static FrameSet frames_of(const Fixture *fixture, size_t count, float tilt)
{
    float *rows = calloc(count + LANES, sizeof *fixture->rows);
    require(rows);
    for (size_t f = 0; f < count; f++)
        for (size_t d = 0; d < STRIDE; d++)
            rows[f * STRIDE + d] = fixture->rows[f][d] + (d < CEPSTRA ? tilt / (float)(d + 1) : 0);
    return (FrameSet){rows, count, STRIDE};
}

static FrameSet treated(const Fixture *fixture, Treatment treatment, FrameSet frames)
{
    normaliser_apply(fixture->background.normaliser, treatment, frames.rows, frames.count);
    return frames;
}

static int set_up(void **state)
{
    static Fixture fixture;
    Error error;
    Model *model = fixture.model = model_load(SHIPPED_MODEL, &error);
    require(model && model->plan->stride == STRIDE);
    Audio audio = speech_of(ENGLISH, 0, 45);
    float *rows = NULL;
    size_t count = 0;
    require(front_end_run(model->plan, audio.samples, audio.count, &rows, &count, &error));
    require(count > FRAMES);
    memcpy(fixture.rows, rows, FRAMES * sizeof *fixture.rows);
    free(rows);
    free(audio.samples);

    fixture.background = (Background){model->plan,   normaliser_new(model->plan, 18, &error),
                                      model->ubms,   TREATMENTS,
                                      fixture.views, recipe_search(&model->recipe)};
    const FrameSet sample = treated(&fixture, TREATMENT_FLOORED, frames_of(&fixture, FRAMES, 0));
    for (Treatment t = 0; t < TREATMENTS; t++)
        views_fit(model->plan, (FrameSet[]){sample, sample}, t, &fixture.views[t]);
    free(sample.rows);
    *state = &fixture;
    return 0;
}

static int tear_down(void **state)
{
    Fixture *fixture = *state;
    free((void *)fixture->background.normaliser);
    model_free(fixture->model);
    return 0;
}

static void a_line_changes_nothing_and_pitch_is_kept(void **state)
{
    const Fixture *fixture = *state;
    for (Treatment t = 0; t < TREATMENTS; t++) {
        for (size_t count = 21; count < 1200; count = count * 5 + 2) {
            const FrameSet plain = treated(fixture, t, frames_of(fixture, count, 0));
            const FrameSet tilted = treated(fixture, t, frames_of(fixture, count, 9));
            for (size_t i = 0; i < count * STRIDE; i++) {
                assert_near(tilted.rows[i], plain.rows[i], 0.01);
                if (i % STRIDE >= SPECTRAL)
                    assert_near(plain.rows[i], fixture->rows[i / STRIDE][i % STRIDE], 0);
            }
            free(plain.rows);
            free(tilted.rows);
        }
    }
}

/* One frame in ten is made 40 dB quieter, and then 60: levelling shows that, and the floor hides
 * it.
 */
static void the_floor_hides_what_is_quiet(void **state)
{
    for (Treatment t = 0; t < TREATMENTS; t++) {
        FrameSet quiet[2];
        for (size_t i = 0; i < 2; i++) {
            quiet[i] = frames_of(*state, 500, 0);
            for (size_t f = 0; f < 500; f += 10)
                quiet[i].rows[f * STRIDE] -= (float)((i ? 60 : 40) * M_LN10 / 10 * sqrt(48));
            treated(*state, t, quiet[i]);
        }
        double largest = 0;
        for (size_t f = 0; f < 500; f++)
            largest = fmax(largest, fabsf(quiet[0].rows[f * STRIDE] - quiet[1].rows[f * STRIDE]));
        double sizes[STRIDE];
        views_deviations(quiet[0], sizes);
        assert_int_equal(largest / sizes[0] < 0.1, t == TREATMENT_FLOORED);
        free(quiet[0].rows);
        free(quiet[1].rows);
    }
}

static void frames_that_never_change_stay_finite(void **state)
{
    for (Treatment t = 0; t < TREATMENTS; t++) {
        for (size_t count = 1; count < 40; count += 19) {
            const FrameSet frames = frames_of(*state, count, 0);
            for (size_t i = 0; i < count * STRIDE; i++)
                frames.rows[i] = i % 2 ? 255 : -255;
            treated(*state, t, frames);
            for (size_t i = 0; i < count * STRIDE; i++)
                assert_true(isfinite(frames.rows[i]));
            free(frames.rows);
        }
    }
}

/* Two recordings of the same frames, the second over a line with that tilt. */
static void gather_twice(const Fixture *fixture, float tilt, size_t chunk, size_t ubm,
                         Totals *totals)
{
    Error error;
    FrameStats *stats = frame_stats_new(fixture->background, &error);
    require(stats);
    for (int recording = 0; recording < 2; recording++) {
        const FrameSet frames = frames_of(fixture, FRAMES, recording ? tilt : 0);
        for (size_t f = 0; f < FRAMES; f += chunk)
            frame_stats_add(
                stats, (Frames){frames.rows + f * STRIDE, MIN(chunk, FRAMES - f), .first = f == 0});
        free(frames.rows);
    }
    frame_stats_sum(stats, ubm, totals);
    frame_stats_free(stats);
}

static void every_frame_counts_once_whatever_its_chunk_or_line(void **state)
{
    const Fixture *fixture = *state;
    static Totals whole, chunked, tilted;
    const size_t gaussians = fixture->model->recipe.ubm.gaussians;
    for (size_t u = 0; u < TREATMENTS; u++) {
        gather_twice(fixture, 0, FRAMES, u, &whole);
        gather_twice(fixture, 0, 7, u, &chunked);
        gather_twice(fixture, 9, FRAMES, u, &tilted);
        assert_memory_equal(&whole, &chunked, sizeof whole);
        double frames = 0, moved = 0, pitch = 0;
        for (size_t g = 0; g < gaussians; g++) {
            frames += whole.counts[g];
            moved += fabsf(whole.counts[g] - tilted.counts[g]);
            pitch += whole.sums[g * STRIDE + SPECTRAL];
        }
        assert_near(frames, 2 * FRAMES, 1);
        assert_near(moved / frames, 0, 0.01);
        for (size_t f = 0; f < FRAMES; f++)
            pitch -= 2 * fixture->rows[f][SPECTRAL];
        assert_near(pitch / frames, 0, 0.001);
    }
}

static void floor_kernels_match_doubles(void **state)
{
    (void)state;
    const float floors[2] = {0.01F, 30};
    for (Isa isa = ISA_BASELINE; isa <= isa_best(); isa++) {
        Lanes levels[2], slopes[2], powers[2] = {0};
        for (size_t i = 0; i < 2 * LANES; i++) {
            levels[i / LANES].lane[i % LANES] = (float)(i % LANES) - 8;
            slopes[i / LANES].lane[i % LANES] = 2;
        }
        analysis_kernels(isa)->add_powers(levels, 2, 11, powers);
        analysis_kernels(isa)->raise_floors(floors, 2, levels, slopes);
        for (size_t i = 0; i < 2 * LANES; i++) {
            const size_t band = i / LANES, lane = i % LANES;
            const double power = exp((double)lane - 8);
            assert_near(powers[band].lane[lane] / power, lane < 11, 1e-5);
            assert_near(levels[band].lane[lane], log(power + floors[band]), 1e-5);
            assert_near(slopes[band].lane[lane], 2 * power / (power + floors[band]), 1e-5);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_line_changes_nothing_and_pitch_is_kept),
        cmocka_unit_test(the_floor_hides_what_is_quiet),
        cmocka_unit_test(frames_that_never_change_stay_finite),
        cmocka_unit_test(every_frame_counts_once_whatever_its_chunk_or_line),
        cmocka_unit_test(floor_kernels_match_doubles),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
