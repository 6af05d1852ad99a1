#include "models/simd/analysis.h"

#include "models/simd/vector.h"

static void autocorrelate(const Lanes *frames, size_t length, size_t order, Lanes *lags)
{
    for (size_t lag = 0; lag <= order; lag++) {
        Floats sum[VECTORS] = {0};
        for (size_t i = lag; i < length; i++) {
            UNROLL
            for (int v = 0; v < VECTORS; v++)
                sum[v] += load(frames[i].lane + v * WIDTH) * load(frames[i - lag].lane + v * WIDTH);
        }
        for (int v = 0; v < VECTORS; v++)
            store(lags[lag].lane + v * WIDTH, sum[v]);
    }
}

/* Levinson's recursion. White noise 40 dB down keeps it stable on tones and on silence. */
static void fit_predictor(const Lanes *lags, size_t lane, size_t order, Floats *a)
{
    Floats residual = load(lags[0].lane + lane) * 1.0001F + 1;
    for (size_t m = 1; m <= order; m++) {
        Floats k = load(lags[m].lane + lane);
        for (size_t i = 1; i < m; i++)
            k -= a[i] * load(lags[m - i].lane + lane);
        k = minimum(maximum(k / residual, splat(-0.9999F)), splat(0.9999F));
        for (size_t i = 1; i <= m / 2; i++) {
            const Floats low = a[i];
            const Floats high = a[m - i];
            a[i] = low - k * high;
            a[m - i] = high - k * low;
        }
        a[m] = k;
        residual *= 1 - k * k;
    }
}

static void lpc_cepstra(const Lanes *frames, size_t length, size_t order, Lanes *cepstra)
{
    Lanes lags[LPC_MAX_ORDER + 1];
    autocorrelate(frames, length, order, lags);
    for (size_t lane = 0; lane < LANES; lane += WIDTH) {
        Floats a[LPC_MAX_ORDER + 1] = {0};
        fit_predictor(lags, lane, order, a);
        for (size_t n = 1; n <= order; n++) {
            Floats sum = a[n];
            for (size_t k = 1; k < n; k++)
                sum += (float)k / (float)n * load(cepstra[k - 1].lane + lane) * a[n - k];
            store(cepstra[n - 1].lane + lane, sum);
        }
    }
}

static void roots_of(const Lanes *values, size_t count, Lanes *roots)
{
    for (size_t i = 0; i < count; i++)
        for (size_t lane = 0; lane < LANES; lane += WIDTH)
            store(roots[i].lane + lane, square_root(load(values[i].lane + lane)));
}

static void peak(const Lanes *curve, size_t count, Lanes *position, Lanes *height)
{
    for (size_t lane = 0; lane < LANES; lane += WIDTH) {
        Floats best = splat(0);
        Floats at = splat((float)(count - 1) / 2);
        Floats slope = splat(0);
        Floats bend = splat(1);
        for (size_t i = 1; i + 1 < count; i++) {
            const Floats left = load(curve[i - 1].lane + lane);
            const Floats middle = load(curve[i].lane + lane);
            const Floats right = load(curve[i + 1].lane + lane);
            const Ints higher = (middle > maximum(best, left)) & (middle >= right);
            best = choose(higher, middle, best);
            at = choose(higher, splat((float)i), at);
            slope = choose(higher, right - left, slope);
            bend = choose(higher, (middle - left) + (middle - right), bend);
        }
        store(position->lane + lane, at + 0.5F * slope / bend);
        store(height->lane + lane, best);
    }
}

static void filter(const float *series, const float *taps, size_t tap_count, Lanes *out)
{
    Floats sum[VECTORS] = {0};
    for (size_t i = 0; i < tap_count; i++) {
        UNROLL
        for (int v = 0; v < VECTORS; v++)
            sum[v] += taps[i] * load(series + i + v * WIDTH);
    }
    UNROLL
    for (int v = 0; v < VECTORS; v++)
        store(out->lane + v * WIDTH, sum[v]);
}

static void normalise(Moments *moments, float *rows, size_t count, size_t stride)
{
    moments->count += count;
    for (size_t d = 0; d < stride; d += WIDTH) {
        Floats sum = {0};
        Floats squares = {0};
        for (size_t i = 0; i < count; i++) {
            const Floats x = load(rows + i * stride + d);
            sum += x;
            squares += x * x;
        }
        sum += load(moments->sums + d);
        squares += load(moments->squares + d);
        store(moments->sums + d, sum);
        store(moments->squares + d, squares);

        const Floats mean = sum / (float)moments->count;
        const Floats variance =
            maximum(squares / (float)moments->count - mean * mean, splat(1e-6F));
        const Floats shift = mean * load(moments->centre_mask + d);
        const Floats scale =
            choose(load(moments->scale_mask + d) > 0, 1 / square_root(variance), splat(1));
        for (size_t i = 0; i < count; i++)
            store(rows + i * stride + d, (load(rows + i * stride + d) - shift) * scale);
    }
}

INLINE Floats power_of(const float *level)
{
    return exponential(minimum(load(level), splat(60)));
}

static void add_powers(const Lanes *levels, size_t count, size_t lanes, Lanes *powers)
{
    for (size_t lane = 0; lane < LANES && lane < lanes; lane += WIDTH) {
        const Ints used = lane_numbers() < (int32_t)(lanes < LANES ? lanes - lane : LANES);
        for (size_t i = 0; i < count; i++)
            store(powers[i].lane + lane,
                  load(powers[i].lane + lane) +
                      choose(used, power_of(levels[i].lane + lane), splat(0)));
    }
}

static void raise_floors(const float *floors, size_t count, Lanes *levels, Lanes *slopes)
{
    for (size_t i = 0; i < count; i++) {
        for (size_t lane = 0; lane < LANES; lane += WIDTH) {
            const Floats power = power_of(levels[i].lane + lane);
            store(levels[i].lane + lane, logarithm(power + floors[i]));
            store(slopes[i].lane + lane,
                  load(slopes[i].lane + lane) * (power / (power + floors[i])));
        }
    }
}

const AnalysisKernels ISA_TABLE(analysis_kernels) = {
    .lpc_cepstra = lpc_cepstra,
    .square_root = roots_of,
    .peak = peak,
    .filter = filter,
    .normalise = normalise,
    .add_powers = add_powers,
    .raise_floors = raise_floors,
};
