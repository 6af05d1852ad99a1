/* Time is cut into ticks of a millisecond, and each line sends on every packet_ms-th one. The
 * schedule never waits for the daemon or for us: latency counts from the tick at which the deciding
 * packet was due, so a stall on either side shows in full. */
#include "client/cli/bench/load.h"

#include <errno.h>
#include <math.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "client/cli/bench/pbx.h"
#include "common/base/clock.h"
#include "common/base/memory.h"
#include "common/console/progress.h"

enum {
    RETRY_PAUSE_MS = 1000,
    FDS_PER_CLIENT = 3,
    SPARE_FDS = 32,
    SAMPLES_PER_MS = AUDIO_RATE_HZ / 1000
};

/* Carries one call after another. */
typedef struct {
    TimbreClient *client;
    TimbreCall *call;
    const int16_t *samples;
    size_t samples_sent;
    size_t start_tick; /* of the call, or the earliest for the next */
    bool taken_up;
    bool dialled;
    int pbx_fd; /* while dialled */
} Line;

typedef struct {
    const BenchPlan *plan;
    const Voices *voices;
    Report *report;
    Line *lines;
    Pbx pbx;
    int epoll_fd;
    Rng rng;
    double start_ms;
    size_t tick, steady_tick, last_tick;
    size_t open_calls, taken_calls;
    double ramp_cpu_ms, ramp_end_ms;
    bool interrupted;
    Progress progress;
} Load;

static double clock_ms(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static double elapsed_ms(const Load *load)
{
    return clock_ms(CLOCK_MONOTONIC) - load->start_ms;
}

static bool is_steady(const Load *load, size_t tick)
{
    return tick >= load->steady_tick && tick < load->last_tick;
}

static void hang_up(Line *line)
{
    if (line->dialled)
        close(line->pbx_fd);
    line->dialled = false;
}

static bool start_call(Load *load, Line *line, Error *error)
{
    const size_t speaker = rng_below(&load->rng, load->voices->speakers);
    const BenchId id = voices_id(speaker);
    char uuid[UUID_STR_LEN];
    if (load->plan->audiosocket && (line->pbx_fd = pbx_dial(&load->pbx, uuid, error)) < 0)
        return false;
    line->dialled = load->plan->audiosocket != NULL;
    const TimbreVerify claim = {.id = id.text, .audio.call_uuid = line->dialled ? uuid : NULL};
    TimbreError failure;
    line->call = timbre_verify(line->client, &claim, &failure);
    if (!line->call) {
        hang_up(line);
        report_add_failure(load->report, &failure);
        line->start_tick = load->tick + RETRY_PAUSE_MS;
        return true;
    }
    timbre_call_set_context(line->call, line);
    line->samples = voices_pick(load->voices, speaker, &load->rng);
    line->start_tick = load->tick;
    load->open_calls++;
    return true;
}

/* When we are behind, overdue packets go together, so that we catch up and the test ends on time.
 */
static void send_due_packets(const Load *load, Line *line, size_t now_tick)
{
    const size_t packet_ms = load->plan->packet_ms, total = load->voices->call_samples;
    const size_t packets = (now_tick - line->start_tick) / packet_ms + 1;
    const size_t due = MIN(packets * packet_ms * SAMPLES_PER_MS, total);
    const int16_t *samples = line->samples + line->samples_sent;
    const size_t count = due - line->samples_sent;
    line->samples_sent = due;
    if (!load->plan->audiosocket) {
        timbre_call_send(line->call, samples, count * sizeof *samples);
        if (due == total)
            timbre_call_end(line->call);
    } else if (line->dialled && (!pbx_send(line->pbx_fd, samples, count) || due == total)) {
        hang_up(line);
    }
}

/* Against real time, which the ticks may be behind. */
static void measure_cores(Load *load)
{
    const double cpu_ms = clock_ms(CLOCK_PROCESS_CPUTIME_ID), now_ms = elapsed_ms(load);
    if (now_ms < (double)load->steady_tick || load->tick == 0) {
        load->ramp_cpu_ms = cpu_ms;
        load->ramp_end_ms = now_ms;
    } else {
        load->report->cores = (cpu_ms - load->ramp_cpu_ms) / (now_ms - load->ramp_end_ms);
    }
}

static void measure_tick(Load *load)
{
    Report *report = load->report;
    report->seconds = (double)++report->ticks / 1e3;
    report->call_seconds += (double)load->taken_calls / 1e3;
    report->late_ticks += elapsed_ms(load) - (double)load->tick > LATE_MS;
}

static bool run_tick(Load *load, size_t now_tick, Error *error)
{
    const BenchPlan *plan = load->plan;
    for (size_t i = load->tick % plan->packet_ms; i < plan->calls; i += plan->packet_ms) {
        Line *line = &load->lines[i];
        if (!line->call && line->start_tick <= load->tick && load->tick < load->last_tick &&
            !start_call(load, line, error))
            return false;
        if (line->call)
            send_due_packets(load, line, now_tick);
    }
    if (load->tick <= load->last_tick)
        measure_cores(load);
    if (is_steady(load, load->tick))
        measure_tick(load);
    if (++load->tick <= load->last_tick)
        progress_advance(&load->progress, 1);
    return true;
}

/* Only verdicts that fell due at full load are timed, however late they come. */
static bool time_verdict(const Load *load, const Line *line, Error *error)
{
    const size_t packet_ms = load->plan->packet_ms;
    const double audio_seconds = timbre_call_result(line->call)->audio_seconds;
    const size_t samples = MIN((size_t)llround(audio_seconds * AUDIO_RATE_HZ), line->samples_sent);
    const size_t packet = (MAX(samples, 1) - 1) / (packet_ms * SAMPLES_PER_MS);
    const size_t due_tick = line->start_tick + packet * packet_ms;
    return !is_steady(load, due_tick) ||
           report_add_latency(load->report, elapsed_ms(load) - (double)due_tick, error);
}

static bool finish_call(Load *load, Line *line, Error *error)
{
    const TimbreResult *result = timbre_call_result(line->call);
    if (result)
        load->report->decisions[result->decision]++;
    else
        report_add_failure(load->report, timbre_call_error(line->call));
    if (result && !time_verdict(load, line, error))
        return false;
    load->open_calls--;
    load->taken_calls -= line->taken_up;
    timbre_call_free(line->call);
    hang_up(line);
    *line = (Line){line->client,
                   .start_tick = (size_t)elapsed_ms(load) + (result ? 0 : RETRY_PAUSE_MS)};
    return true;
}

static bool serve_client(Load *load, TimbreClient *client, Error *error)
{
    timbre_process(client);
    for (TimbreCall *call; (call = timbre_next_update(client));) {
        Line *line = timbre_call_context(call);
        load->taken_calls += !line->taken_up;
        line->taken_up = true;
        if (timbre_call_finished(call) && !finish_call(load, line, error))
            return false;
    }
    return true;
}

/* Takes replies until the next tick is due. */
static bool serve_replies(Load *load, Error *error)
{
    struct epoll_event events[256];
    const double wait_ms = fmax((double)load->tick - elapsed_ms(load), 0);
    const struct timespec wait = {.tv_nsec = (long)(wait_ms * 1e6)};
    const int count = epoll_pwait2(load->epoll_fd, events, COUNT_OF(events), &wait, NULL);
    if (count < 0 && errno != EINTR)
        return error_set(error, "cannot wait for replies: %s", strerror(errno));
    for (int i = 0; i < count; i++)
        if (!events[i].data.ptr)
            load->interrupted = true;
        else if (!serve_client(load, events[i].data.ptr, error))
            return false;
    return true;
}

static bool drive(Load *load, Error *error)
{
    bool going = true;
    progress_start(&load->progress, "Calling", load->last_tick);
    load->start_ms = clock_ms(CLOCK_MONOTONIC);
    while (going && !load->interrupted && (load->tick < load->last_tick || load->open_calls)) {
        going = serve_replies(load, error);
        const size_t now_tick = (size_t)elapsed_ms(load);
        if (going && now_tick >= load->tick)
            going = run_tick(load, now_tick, error);
    }
    progress_finish(&load->progress);
    return going;
}

static bool allow_connections(const BenchPlan *plan, Error *error)
{
    const size_t connections = howmany(plan->calls, plan->calls_per_connection);
    struct rlimit limit;
    const rlim_t needed =
        FDS_PER_CLIENT * connections + (plan->audiosocket ? plan->calls : 0) + SPARE_FDS;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_max >= needed &&
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max}) == 0)
        return true;
    return error_set(error,
                     "%zu connections need %zu descriptors; raise 'ulimit -Hn', or give "
                     "--calls-per-connection",
                     connections, (size_t)needed);
}

static bool watch(const Load *load, int fd, TimbreClient *client, Error *error)
{
    struct epoll_event event = {EPOLLIN, {.ptr = client}};
    return epoll_ctl(load->epoll_fd, EPOLL_CTL_ADD, fd, &event) == 0 ||
           error_set(error, "%s", strerror(errno));
}

static bool open_lines(Load *load, const TimbreClient *pattern, Error *error)
{
    const BenchPlan *plan = load->plan;
    if (!allow_connections(plan, error) ||
        (plan->audiosocket && !pbx_init(&load->pbx, plan->audiosocket, error)))
        return false;
    TimbreClient *client = NULL;
    for (size_t i = 0; i < plan->calls; i++) {
        const bool first = i % plan->calls_per_connection == 0;
        TimbreError failure;
        if (first)
            client = timbre_client_clone(pattern, &failure);
        if (!client)
            return error_set(error, "%s", failure.message);
        load->lines[i].client = client;
        if (first && !watch(load, timbre_fd(client), client, error))
            return false;
    }
    return true;
}

/* Of the calls that are live at a steady rate of arrival, the share that began within this time. */
static double share_begun_within(const CallLengths *lengths, double seconds)
{
    double within = 0, all = 0;
    for (size_t i = 0; i < TRIAL_CALLS; i++) {
        within += fmin(lengths->seconds[i], seconds);
        all += lengths->seconds[i];
    }
    return within < all ? within / all : 1;
}

/* Calls arrive at their final rate from the start, so lines join more slowly as the first ones take
 * their second calls. Joining evenly would send waves of verdicts through the whole test. */
static void plan_ramp(Load *load, CallLengths lengths)
{
    const size_t steady_ms = (size_t)(load->plan->seconds * 1e3), calls = load->plan->calls;
    size_t tick = 0;
    for (size_t joined = 0; joined < calls; tick++) {
        const double share = share_begun_within(&lengths, (double)tick / 1e3);
        while ((double)joined < share * (double)calls)
            load->lines[joined++].start_tick = tick;
    }
    load->steady_tick = tick;
    load->last_tick = tick + steady_ms;
}

bool load_run(const BenchPlan *plan, const Voices *voices, TimbreClient *pattern, int stop_fd,
              Report *report, Error *error)
{
    Load load = {
        plan,
        voices,
        report,
        .lines = memory_new(plan->calls, sizeof(Line), error),
        .epoll_fd = epoll_create1(EPOLL_CLOEXEC),
        .rng = rng_new((uint64_t)clock_steady_ms(), 0),
    };
    if (load.lines)
        plan_ramp(&load, voices_try_calls(voices, pattern));
    const bool ran = load.lines && watch(&load, stop_fd, NULL, error) &&
                     open_lines(&load, pattern, error) && drive(&load, error);
    for (size_t i = 0; load.lines && i < plan->calls; i += plan->calls_per_connection)
        timbre_client_free(load.lines[i].client);
    for (size_t i = 0; load.lines && i < plan->calls; i++)
        hang_up(&load.lines[i]);
    free(load.lines);
    close(load.epoll_fd);
    return ran;
}
