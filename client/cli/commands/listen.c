/* Calls that stay open: listening to one, claiming it again, and looking up its events. */
#include "client/cli/audio_input.h"
#include "client/cli/commands/commands.h"
#include "client/cli/output.h"
#include "common/console/text.h"

typedef struct {
    InputSettings input;
    TextList ids;
    TimbreClaim claim;
    TimbreListen listen;
    CallWatcher watcher;
    Session *session;
    bool claimed, suspect, accepted, lost_event;
} ListenSettings;

/* clang-format off */
#define RATE_OPTION                                                                                \
    {"false-accept-rate", "RATE", "Be stricter than the daemon, as in 0.1% or 0.001", OPTION_RATE, \
     offsetof(ListenSettings, claim.false_accept_rate), .least = 1e-9, .most = 1}
/* clang-format on */

static const Option LISTEN_OPTIONS[] = {
    INPUT_FILE_OPTIONS,
    INPUT_CALL_OPTIONS,
    {"claim", "ID", "Decide whether the caller is ID; give several for a joint account",
     OPTION_TEXTS, .offset = offsetof(ListenSettings, ids)},
    RATE_OPTION,
    {"reference", "TEXT", "The call's name in the audit log (default: CALL, or a fresh one)",
     OPTION_TEXT, .offset = offsetof(ListenSettings, listen.reference)},
    {0},
};

static const Option CLAIM_OPTIONS[] = {RATE_OPTION, {0}};

static void print_event(const Timbre__V1__Event *event, bool json)
{
    const Timbre__V1__Result *result = event->result;
    const Timbre__V1__Score *score = result ? result->score : event->score;
    if (json) {
        output_json(event_to_json(event));
        return;
    }
    printf("%6.1f s  ", event->audio_seconds);
    if (result)
        printf("%s %s (%s)",
               wire_label(&timbre__v1__decision__descriptor, (int)result->decision).text,
               TEXT_ESCAPED(event->id),
               wire_label(&timbre__v1__reason__descriptor, (int)result->reason).text);
    else
        fputs(wire_label(&timbre__v1__event_kind__descriptor, (int)event->kind).text, stdout);
    printf(": %s", TEXT_ESCAPED(event->message));
    if (score)
        printf(" [score %.2f, threshold %.2f]", score->score, score->threshold);
    putchar('\n');
}

static void take_events(CallWatcher *watcher, TimbreCall *call)
{
    ListenSettings *settings =
        (ListenSettings *)((char *)watcher - offsetof(ListenSettings, watcher));
    Session *session = settings->session;
    for (const TimbreEvent *event; (event = timbre_call_next_event(call));) {
        const bool withdrawn = settings->accepted && event->kind == TIMBRE_EVENT_SPEAKER_CHANGE;
        settings->claimed |= event->result != NULL;
        settings->accepted = event->accepted_count > 0;
        settings->suspect |= withdrawn || event->kind == TIMBRE_EVENT_WATCHLIST ||
                             event->kind == TIMBRE_EVENT_REPLAY ||
                             (event->result && event->result->decision == TIMBRE_REJECT);
        if (session_unpack(session, call, &(Error){""}))
            print_event(session->reply->event, session->json);
        else
            settings->lost_event = true;
        fflush(stdout);
    }
}

static bool start(TimbreCall *call, const Invocation *invocation, TimbreError *failure)
{
    ListenSettings *settings = invocation->settings;
    settings->claim.ids = settings->ids.items;
    settings->claim.id_count = settings->ids.count;
    settings->claimed = settings->ids.count > 0;
    settings->session = invocation->globals;
    settings->watcher.notice = take_events;
    timbre_call_set_context(call, &settings->watcher);
    return timbre_call_listen(call, &settings->listen, failure) &&
           (!settings->claimed || timbre_call_finished(call) ||
            timbre_call_claim(call, &settings->claim, failure));
}

static bool run_listen(Invocation *invocation, Error *error)
{
    const ListenSettings *settings = invocation->settings;
    if (settings->claim.false_accept_rate != 0 && !settings->ids.count)
        return error_set(error, "--false-accept-rate goes with --claim");
    if (!input_run(invocation, 0, start, error))
        return false;
    if (!settings->accepted && (settings->suspect || settings->claimed))
        invocation->exit_status = settings->suspect ? EXIT_REJECT : EXIT_INCONCLUSIVE;
    return !settings->lost_event || error_set(error, "out of memory: an event was not printed");
}

static bool run_claim(Invocation *invocation, Error *error)
{
    const double rate = ((const ListenSettings *)invocation->settings)->claim.false_accept_rate;
    Timbre__V1__Claim *claim =
        MESSAGE(Claim, claim, .call = invocation->arguments[0], .ids = invocation->arguments + 1,
                .n_ids = invocation->argument_count - 1, .false_accept_rate = rate);
    if (rate != 0)
        claim->policy_case = PB(CLAIM__POLICY_FALSE_ACCEPT_RATE);
    return session_change(invocation->globals, REQUEST(CLAIM, .claim = claim), claim->call,
                          "claimed", error);
}

static bool run_events(Invocation *invocation, Error *error)
{
    Session *session = invocation->globals;
    const Reply *reply =
        session_ask(session, REQUEST(CALL_STATE, .call_state = NAME(invocation->arguments[0])),
                    REPLY(CALL_STATE), error);
    if (!reply)
        return false;
    const Timbre__V1__CallState *state = reply->call_state;
    if (session->json) {
        output_json(message_to_json(&state->base));
        return true;
    }
    for (size_t i = 0; i < state->n_events; i++)
        print_event(state->events[i], false);
    puts(state->ended       ? "The call has ended."
         : state->listening ? "The call goes on."
                            : "The call has not ended, but this daemon is not listening to it.");
    return true;
}

const Command listen_command = {
    .name = "listen",
    .arguments = "[FILE]",
    .summary = "Follow a whole call, and print its decisions and findings as they come",
    .details = INPUT_FILE_HELP
    "\n\nEach line is an event: decision, watchlist, replay, speaker_change or end. A change of "
    "speaker withdraws an accept.\n\n"
    "Exit status: 0 if an accept stands at the end, or nothing was claimed or found; 1 after a "
    "reject, a finding of fraud or a withdrawn accept; 2 error; 3 inconclusive.",
    .most_arguments = 1,
    .options = LISTEN_OPTIONS,
    .defaults = &(const ListenSettings){.input.raw = NOT_RAW},
    .settings_size = sizeof(ListenSettings),
    .run = run_listen,
};

const Command claim_command = {
    .name = "claim",
    .arguments = "CALL ID...",
    .summary = "Claim a call that is being listened to, or ask again",
    .details = "CALL is its id or reference. The decision goes to those who listen, and 'timbre "
               "events' shows it.",
    .least_arguments = 2,
    .most_arguments = ANY_NUMBER,
    .options = CLAIM_OPTIONS,
    .settings_size = sizeof(ListenSettings),
    .run = run_claim,
};

const Command events_command = {
    .name = "events",
    .arguments = "CALL",
    .summary = "Show a call's events so far, by its id or reference",
    .least_arguments = 1,
    .most_arguments = 1,
    .run = run_events,
};
