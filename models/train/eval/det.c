#include "models/train/eval/det.h"

#include <math.h>
#include <string.h>

#include "common/base/file.h"
#include "common/base/memory.h"
#include "common/console/text.h"

/* In pixels. */
enum {
    LEFT = 64,
    TOP = 16,
    SIDE = 560,
    WIDTH = LEFT + SIDE + 24,
    LEGEND_TOP = TOP + SIDE + 70,
    LEGEND_STEP = 20,
    NAME_BYTES = 56,
};

static const double tick_percents[] = {0.001, 0.01, 0.1, 0.5, 1, 2, 5, 10, 20, 40, 60, 80, 90, 95};

/* Okabe and Ito's colours, which colour-blind readers tell apart. */
static const char *const colours[] = {"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                                      "#e69f00", "#56b4e9", "#000000"};
static const char *const dashes[] = {"none", "7 4", "2 3"};

typedef struct {
    double low; /* in probits */
    double high;
} Axis;

typedef struct {
    FILE *out;
    Axis across;
    Axis up;
} Plot;

static double along(Axis axis, double rate)
{
    return SIDE * (probit(rate) - axis.low) / (axis.high - axis.low);
}

static double plot_x(const Plot *plot, double false_accept_rate)
{
    return LEFT + along(plot->across, false_accept_rate);
}

static double plot_y(const Plot *plot, double miss_rate)
{
    return TOP + SIDE - along(plot->up, miss_rate);
}

/* From the tick at or below `low` to the one at or above `high`, where there are such. */
static Axis axis_around(double low, double high)
{
    size_t first = 0;
    size_t last = COUNT_OF(tick_percents) - 1;
    while (first + 2 < last && tick_percents[first + 1] <= 100 * low)
        first++;
    while (last > first + 1 && tick_percents[last - 1] >= 100 * high)
        last--;
    return (Axis){probit(tick_percents[first] / 100), probit(tick_percents[last] / 100)};
}

/* Down to the rates that the trials can show, and up to where the curves enter. */
static void choose_axes(Plot *plot, const Report *reports, size_t count)
{
    double least_miss = 0.01;
    double least_false_accept = 0.01;
    double most_miss = 0.4;
    double most_false_accept = 0.4;
    for (size_t i = 0; i < count; i++) {
        const Summary *all = &reports[i].by_sex[SEX_UNKNOWN];
        least_miss = fmin(least_miss, 5 / (double)all->target_count);
        least_false_accept = fmin(least_false_accept, 5 / (double)all->nontarget_count);
        most_miss = fmax(most_miss, all->figures[FIGURE_MIN_DCF].value);
        most_miss = fmax(most_miss, all->figures[FIGURE_MISS_AT_TENTH_PERCENT].value);
        most_false_accept = fmax(most_false_accept, 1.5 * all->figures[FIGURE_EER].value);
    }
    plot->across = axis_around(least_false_accept, most_false_accept);
    plot->up = axis_around(least_miss, most_miss);
}

static bool is_shown(Axis axis, double rate)
{
    return probit(rate) >= axis.low && probit(rate) <= axis.high;
}

static void draw_axes(const Plot *plot)
{
    for (size_t i = 0; i < COUNT_OF(tick_percents); i++) {
        const double rate = tick_percents[i] / 100;
        const double x = plot_x(plot, rate);
        const double y = plot_y(plot, rate);
        if (is_shown(plot->across, rate))
            fprintf(plot->out,
                    "<path d='M%.1f %dv%d' stroke='#ddd'/>"
                    "<text x='%.1f' y='%d' text-anchor='middle'>%g</text>\n",
                    x, TOP, SIDE, x, TOP + SIDE + 18, tick_percents[i]);
        if (is_shown(plot->up, rate))
            fprintf(plot->out,
                    "<path d='M%d %.1fh%d' stroke='#ddd'/>"
                    "<text x='%d' y='%.1f' text-anchor='end'>%g</text>\n",
                    LEFT, y, SIDE, LEFT - 7, y + 4, tick_percents[i]);
    }
    fprintf(
        plot->out,
        "<path d='M%.1f %.1fL%.1f %.1f' stroke='#aaa' clip-path='url(#frame)'/>\n"
        "<use href='#box' fill='none' stroke='#444'/>\n"
        "<text x='%d' y='%d' text-anchor='middle'>False accepts (%%)</text>\n"
        "<text transform='translate(18 %d) rotate(-90)' text-anchor='middle'>Misses (%%)</text>\n",
        plot_x(plot, 1e-6), plot_y(plot, 1e-6), plot_x(plot, 0.99), plot_y(plot, 0.99),
        LEFT + SIDE / 2, TOP + SIDE + 42, TOP + SIDE / 2);
}

/* Whether a rate has moved by about a pixel, which is cheaper to ask than its probit. */
static bool has_moved(double rate, double drawn_rate)
{
    return fabs(rate - drawn_rate) > 0.01 * fmin(rate, 1 - rate);
}

static void draw_curve(const Plot *plot, const Summary *summary)
{
    Sweep sweep =
        sweep_start(summary->trials, summary->target_count + summary->nontarget_count, NULL);
    Sweep drawn = sweep;
    fprintf(plot->out, "<polyline clip-path='url(#frame)' points='%.1f,%.1f", plot_x(plot, 0),
            plot_y(plot, 1));
    while (sweep_next(&sweep)) {
        if (!has_moved(sweep.miss_rate, drawn.miss_rate) &&
            !has_moved(sweep.false_accept_rate, drawn.false_accept_rate))
            continue;
        fprintf(plot->out, " %.1f,%.1f", plot_x(plot, sweep.false_accept_rate),
                plot_y(plot, sweep.miss_rate));
        drawn = sweep;
    }
    fprintf(plot->out, "'/>\n");
}

static void print_xml_text(const char *text, FILE *out)
{
    for (; *text; text++)
        if (strchr("<>&'\"", *text))
            fprintf(out, "&#%d;", *text);
        else
            fputc(*text, out);
}

static void draw_report(const Plot *plot, const Report *report, size_t index)
{
    const Summary *all = &report->by_sex[SEX_UNKNOWN];
    const double eer = all->figures[FIGURE_EER].value;
    const char *colour = colours[index % COUNT_OF(colours)];
    const size_t y = LEGEND_TOP + index * LEGEND_STEP;
    char name[NAME_BYTES];
    fprintf(plot->out, "<g fill='none' stroke='%s' stroke-width='2' stroke-dasharray='%s'>\n",
            colour, dashes[index / COUNT_OF(colours) % COUNT_OF(dashes)]);
    draw_curve(plot, all);
    fprintf(plot->out,
            "<path d='M%d %zuh28'/></g>\n"
            "<circle cx='%.1f' cy='%.1f' r='4' fill='%s' clip-path='url(#frame)'/>\n"
            "<text x='%d' y='%zu' text-anchor='end'>EER %.1f%%, minDCF %.2f</text>\n"
            "<text x='%d' y='%zu'>",
            LEFT, y - 4, plot_x(plot, eer), plot_y(plot, eer), colour, LEFT + SIDE, y, 100 * eer,
            all->figures[FIGURE_MIN_DCF].value, LEFT + 36, y);
    print_xml_text(text_escape(name, sizeof name, report->name), plot->out);
    fprintf(plot->out, "</text>\n");
}

static void draw_plot(Plot *plot, const Report *reports, size_t count)
{
    const size_t height = LEGEND_TOP + count * LEGEND_STEP;
    choose_axes(plot, reports, count);
    fprintf(
        plot->out,
        "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%zu' viewBox='0 0 %d %zu' "
        "font-family='sans-serif' font-size='13'>\n"
        "<title>Detection error trade-off</title>\n"
        "<rect width='100%%' height='100%%' fill='white'/>\n"
        "<clipPath id='frame'><rect id='box' x='%d' y='%d' width='%d' height='%d'/></clipPath>\n",
        WIDTH, height, WIDTH, height, LEFT, TOP, SIDE, SIDE);
    draw_axes(plot);
    for (size_t i = 0; i < count; i++)
        draw_report(plot, &reports[i], i);
    fprintf(plot->out, "</svg>\n");
}

bool det_write(const char *path, const Report *reports, size_t count, Error *error)
{
    char *text = NULL;
    size_t size = 0;
    Plot plot = {.out = open_memstream(&text, &size)};
    if (plot.out)
        draw_plot(&plot, reports, count);
    const bool written = plot.out && fclose(plot.out) == 0
                             ? file_replace(path, text, size, 0644, error)
                             : error_set(error, "%s: out of memory", path);
    free(text);
    return written;
}
