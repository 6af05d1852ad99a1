/* libtimbre against a peer that the test plays itself, on a Unix socket. */
#include "tests/unit/unit.h"

#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "client/lib/state.h"
#include "common/base/memory.h"
#include "common/base/rng.h"

typedef struct {
    char directory[32];
    Endpoint server;
    int listener, fd;
    TimbreClient *client;
} Peer;

static bool parse(const char *text, Endpoint *server)
{
    return endpoints_parse(text, "7410", server, 1, &(size_t){0}, &(Error){""});
}

static int set_up(void **state)
{
    static Peer peer;
    peer = (Peer){"/tmp/timbre-peer-XXXXXX", .listener = socket(AF_UNIX, SOCK_STREAM, 0), .fd = -1};
    require(mkdtemp(peer.directory));
    char path[64];
    snprintf(path, sizeof path, "%s/socket", peer.directory);
    require(parse(path, &peer.server));
    require(bind(peer.listener, (struct sockaddr *)&peer.server.socket_path,
                 sizeof peer.server.socket_path) == 0);
    require(listen(peer.listener, 8) == 0);
    peer.client = timbre_client_new(
        &(TimbreOptions){path, "secret", .connect_timeout_ms = 60000, .timeout_ms = 100}, NULL);
    require(peer.client);
    *state = &peer;
    return 0;
}

static int tear_down(void **state)
{
    Peer *peer = *state;
    timbre_client_free(peer->client);
    close(peer->fd);
    close(peer->listener);
    return unlink(peer->server.name) | rmdir(peer->directory);
}

static void say(const Peer *peer, Reply *reply)
{
    uint8_t frame[256];
    wire_write_frame(&reply->base, frame);
    for (size_t i = 0; i < wire_frame_bytes(&reply->base); i++) {
        require(write(peer->fd, frame + i, 1) == 1);
        timbre_process(peer->client);
    }
}

#define SAY(peer, KIND, ...)                                                                       \
    say(peer, MESSAGE(ServerMessage, server_message, .body_case = REPLY(KIND), __VA_ARGS__))

static void welcome(Peer *peer)
{
    peer->fd = accept(peer->listener, NULL, NULL);
    require(peer->fd >= 0);
    SAY(peer, WELCOME, .welcome = MESSAGE(Welcome, welcome, .version = 1));
}

static size_t drain(const Peer *peer, uint8_t *bytes, size_t size)
{
    const ssize_t got = recv(peer->fd, bytes, size, MSG_DONTWAIT);
    return (size_t)MAX(got, 0);
}

static void hang_up(Peer *peer)
{
    close(peer->fd);
    peer->fd = -1;
    timbre_process(peer->client);
}

static TimbreCall *start_verify(const Peer *peer)
{
    TimbreCall *call = timbre_verify(peer->client, &(TimbreVerify){.id = "alice"}, NULL);
    require(call);
    return call;
}

static TimbreErrorCode failure_of(TimbreCall *call)
{
    TimbreError error;
    assert_false(timbre_call_wait(call, &error));
    assert_null(timbre_call_result(call));
    return error.code;
}

static void only_an_accept_accepts(void **state)
{
    Peer *peer = *state;
    const int sent[] = {0, 1, 2, 3, 99};
    const TimbreDecision seen[] = {TIMBRE_INCONCLUSIVE, TIMBRE_ACCEPT, TIMBRE_REJECT,
                                   TIMBRE_INCONCLUSIVE, TIMBRE_INCONCLUSIVE};
    for (size_t i = 0; i < COUNT_OF(sent); i++) {
        TimbreCall *call = start_verify(peer);
        if (i == 0)
            welcome(peer);
        SAY(peer, RESULT, .stream = call->stream,
            .result = MESSAGE(Result, result, .decision = sent[i], .reason = 77));
        assert_ptr_equal(timbre_next_update(peer->client), call);
        assert_null(timbre_next_update(peer->client));
        assert_int_equal(timbre_call_result(call)->decision, seen[i]);
        assert_string_equal(timbre_call_result(call)->reason, "unknown");
        assert_false(timbre_call_send(call, "late", 4));
    }
    TimbreCall *call = start_verify(peer);
    SAY(peer, DONE, .stream = call->stream, .done = EMPTY);
    assert_int_equal(failure_of(call), TIMBRE_ERROR_MALFORMED);
}

static void a_lost_verification_is_sent_again_unchanged(void **state)
{
    Peer *peer = *state;
    TimbreCall *call = start_verify(peer);
    timbre_call_send(call, "before", 6);
    welcome(peer);
    timbre_call_send(call, "after", 5);
    uint8_t first[512], second[512];
    const size_t size = drain(peer, first, sizeof first);
    assert_non_null(memmem(first, size, "after", 5));
    hang_up(peer);
    welcome(peer);
    assert_int_equal(drain(peer, second, sizeof second), size);
    assert_memory_equal(first, second, size);
    hang_up(peer);
    assert_int_equal(failure_of(call), TIMBRE_ERROR_DISCONNECTED);
}

static void a_change_that_may_have_been_made_is_not_sent_again(void **state)
{
    Peer *peer = *state;
    TimbreCall *enroll = timbre_enroll(peer->client, &(TimbreEnroll){.id = "alice"}, NULL);
    TimbreCall *erase = timbre_delete(peer->client, "bob", NULL);
    timbre_call_end(enroll);
    peer->client->settings->timeout_ms = 60000;
    welcome(peer);
    hang_up(peer);
    assert_int_equal(failure_of(enroll), TIMBRE_ERROR_DISCONNECTED);
    assert_int_equal(failure_of(erase), TIMBRE_ERROR_DISCONNECTED);
    assert_int_equal(poll(&(struct pollfd){peer->listener, POLLIN, 0}, 1, 0), 0);
}

static void a_change_is_not_sent_again_after_the_store_failed(void **state)
{
    Peer *peer = *state;
    peer->client->settings->timeout_ms = 60000;
    TimbreCall *erase = timbre_delete(peer->client, "alice", NULL);
    const TimbreCall *show = timbre_show(peer->client, "alice", NULL);
    Timbre__V1__Failure *failure =
        MESSAGE(Failure, failure, .code = PB(CODE__CODE_UNAVAILABLE), .retryable = true);
    welcome(peer);
    SAY(peer, FAILURE, .stream = erase->stream, .failure = failure);
    SAY(peer, FAILURE, .stream = show->stream, .failure = failure);
    assert_int_equal(failure_of(erase), TIMBRE_ERROR_UNAVAILABLE);
    assert_false(timbre_call_finished(show));
}

static void a_draining_daemon_keeps_its_calls_and_gets_no_more(void **state)
{
    Peer *peer = *state;
    TimbreCall *early = start_verify(peer);
    welcome(peer);
    SAY(peer, DRAINING, .draining = EMPTY);
    const TimbreCall *late = start_verify(peer);
    assert_ptr_not_equal(early->connection, late->connection);
    SAY(peer, RESULT, .stream = early->stream, .result = MESSAGE(Result, result, .decision = 1));
    assert_int_equal(timbre_call_result(early)->decision, TIMBRE_ACCEPT);
    assert_false(timbre_call_finished(late));
}

static void an_idle_connection_that_was_closed_costs_no_call(void **state)
{
    Peer *peer = *state;
    TimbreCall *call = start_verify(peer);
    welcome(peer);
    timbre_call_free(call);
    close(peer->fd);
    peer->client->settings->timeout_ms = 60000;
    call = timbre_delete(peer->client, "alice", NULL);
    welcome(peer);
    SAY(peer, DONE, .stream = call->stream, .done = EMPTY);
    assert_true(timbre_call_wait(call, NULL));
}

static void silence_and_a_full_socket_time_out(void **state)
{
    Peer *peer = *state;
    TimbreCall *call = timbre_show(peer->client, "alice", NULL);
    welcome(peer);
    assert_int_equal(failure_of(call), TIMBRE_ERROR_TIMEOUT);
    hang_up(peer);

    static const uint8_t audio[5 << 20];
    call = start_verify(peer);
    welcome(peer);
    timbre_call_send(call, audio, sizeof audio);
    assert_true(timbre_call_backlog_bytes(call) > sizeof audio / 2);
    assert_int_equal(failure_of(call), TIMBRE_ERROR_DISCONNECTED);

    peer->client->settings->connect_timeout_ms = 20;
    assert_int_equal(failure_of(start_verify(peer)), TIMBRE_ERROR_UNREACHABLE);
}

static void garbage_never_becomes_a_result(void **state)
{
    Peer *peer = *state;
    peer->client->settings->resend = false;
    for (uint64_t seed = 0; seed < 200; seed++) {
        TimbreCall *call = start_verify(peer);
        welcome(peer);
        Rng rng = rng_new(seed, 0);
        uint8_t bytes[44] = {0, 0, 0, 40};
        for (size_t i = seed % 2 ? 0 : 4; i < sizeof bytes; i++)
            bytes[i] = (uint8_t)rng_next(&rng);
        require(write(peer->fd, bytes, sizeof bytes) == sizeof bytes);
        hang_up(peer);
        assert_int_equal(failure_of(call), TIMBRE_ERROR_DISCONNECTED);
        timbre_call_free(call);
    }
}

static void events_come_in_order_and_are_never_repeated(void **state)
{
    Peer *peer = *state;
    const TimbreClaim claim = {(const char *[]){"alice", "bob"}, .id_count = 2};
    TimbreCall *calls[2];
    for (size_t i = 0; i < COUNT_OF(calls); i++) {
        require(calls[i] = timbre_listen(peer->client, &(TimbreListen){0}, NULL));
        assert_true(timbre_call_claim(calls[i], &claim, NULL));
    }
    welcome(peer);
    Timbre__V1__Event *accept =
        MESSAGE(Event, event, .kind = 1, .n_accepted = 1, .accepted = &(char *){"bob"},
                .result = MESSAGE(Result, result, .decision = 1));
    for (size_t i = 0; i < COUNT_OF(calls); i++)
        SAY(peer, EVENT, .stream = calls[i]->stream, .event = accept);
    SAY(peer, EVENT, .stream = calls[0]->stream, .event = MESSAGE(Event, event, .kind = 5));
    assert_true(timbre_call_wait(calls[0], NULL));
    const TimbreEvent *event = timbre_call_next_event(calls[0]);
    assert_true(event->result->decision == TIMBRE_ACCEPT && strcmp(event->accepted[0], "bob") == 0);
    event = timbre_call_next_event(calls[0]);
    assert_true(event->kind == TIMBRE_EVENT_END && !event->result && !event->accepted_count);
    assert_null(timbre_call_next_event(calls[0]));
    assert_false(timbre_call_claim(calls[0], &claim, NULL));
    hang_up(peer);
    assert_int_equal(failure_of(calls[1]), TIMBRE_ERROR_DISCONNECTED);
    assert_int_equal(poll(&(struct pollfd){peer->listener, POLLIN, 0}, 1, 0), 0);
}

static void options_of_a_later_version_are_refused(void **state)
{
    Peer *peer = *state;
    TimbreError errors[4];
    assert_null(timbre_client_new(&(TimbreOptions){.token = "a", .reserved[15] = 1}, &errors[0]));
    assert_null(timbre_open(peer->client, &(TimbreAudio){.reserved[0] = 1}, &errors[1]));
    assert_null(timbre_verify(peer->client, &(TimbreVerify){"a", .reserved[0] = 1}, &errors[2]));
    assert_null(timbre_enroll(peer->client, &(TimbreEnroll){"a", .reserved[0] = 1}, &errors[3]));
    for (size_t i = 0; i < COUNT_OF(errors); i++)
        assert_int_equal(errors[i].code, TIMBRE_ERROR_UNSUPPORTED);
}

static void addresses_decide_whether_tls_is_needed(void **state)
{
    (void)state;
    static const struct {
        const char *text, *host, *port;
        bool tls;
    } cases[] = {
        {"127.0.0.1:80", "127.0.0.1", "80", false},
        {" localhost ", "localhost", "7410", false},
        {"[::1]:1", "::1", "1", false},
        {"unix:/run/x", "", "", false},
        {"127.0.0.1.example:1", "127.0.0.1.example", "1", true},
        {"192.0.2.1", "192.0.2.1", "7410", true},
        {"[2001:db8::1]", "2001:db8::1", "7410", true},
    };
    Endpoint server;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        require(parse(cases[i].text, &server));
        assert_string_equal(server.host, cases[i].host);
        assert_string_equal(server.port, cases[i].port);
        assert_int_equal(settings_use_tls(&(Settings){0}, &server), cases[i].tls);
    }
    const char *bad[] = {"", ":1", "::1", "a:", "a:0", "a:65536", "a:b", "http://a:1", "unix:"};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_false(parse(bad[i], &server));
}

int main(void)
{
#define WITH_PEER(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)
    const struct CMUnitTest tests[] = {
        WITH_PEER(only_an_accept_accepts),
        WITH_PEER(a_lost_verification_is_sent_again_unchanged),
        WITH_PEER(a_change_that_may_have_been_made_is_not_sent_again),
        WITH_PEER(a_change_is_not_sent_again_after_the_store_failed),
        WITH_PEER(a_draining_daemon_keeps_its_calls_and_gets_no_more),
        WITH_PEER(an_idle_connection_that_was_closed_costs_no_call),
        WITH_PEER(silence_and_a_full_socket_time_out),
        WITH_PEER(garbage_never_becomes_a_result),
        WITH_PEER(events_come_in_order_and_are_never_repeated),
        WITH_PEER(options_of_a_later_version_are_refused),
        cmocka_unit_test(addresses_decide_whether_tls_is_needed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
