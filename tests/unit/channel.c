#include "tests/unit/unit.h"

#include "wire/channel.h"

#include <event2/buffer.h>
#include <string.h>
#include <unistd.h>

static struct event_base *events;
static struct key cluster_key;
static int requests_served;

static void serve_echo(struct channel *channel, json_t *message, struct reply *reply)
{
    (void)channel;
    requests_served++;
    reply_send(reply, json_incref(message));
}

static bool find_secret(const struct key *identity, struct key *secret)
{
    (void)identity;
    *secret = cluster_key;
    return true;
}

static const struct channel_route routes[] = {{"echo", serve_echo}, {0}};
static const struct channel_role role = {.routes = routes, .find_secret = find_secret};

struct exchange {
    struct channel *client;
    json_t *answer;
};

static void on_answer(json_t *answer, void *context)
{
    struct exchange *exchange = context;
    exchange->answer = json_incref(answer);
    channel_close(exchange->client);
}

static int listen_on_loopback(struct sockaddr_in *address)
{
    *address = (struct sockaddr_in){.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof *address;
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    assert_true(bind(listener, (struct sockaddr *)address, size) == 0 && listen(listener, 1) == 0 &&
                getsockname(listener, (struct sockaddr *)address, &size) == 0);
    return listener;
}

/* The loop ends when both ends have closed. */
static json_t *ask_with_key(const struct key *key, const char *type, json_t *message)
{
    struct sockaddr_in address;
    int listener = listen_on_loopback(&address);
    events = event_base_new();
    requests_served = 0;
    struct exchange exchange = {channel_connect(events, &address, &(struct key){{0}}, key, &role), NULL};
    channel_accept(events, accept(listener, NULL, NULL), &role);
    channel_request(exchange.client, type, message, 30, on_answer, &exchange);
    event_base_dispatch(events);
    event_base_free(events);
    close(listener);
    return exchange.answer;
}

TEST(only_the_holder_of_the_key_is_served)
{
    struct key other = key_random();
    cluster_key = key_random();
    json_t *answer = ask_with_key(&cluster_key, "echo", json_pack("{s:i}", "value", 5));
    assert_int_equal(json_integer_value(json_object_get(answer, "value")), 5);
    json_decref(answer);
    answer = ask_with_key(&cluster_key, "unknown", json_object());
    assert_non_null(json_object_get(answer, "error"));
    json_decref(answer);
    assert_null(ask_with_key(&other, "echo", json_object()));
    assert_int_equal(requests_served, 0);
}

TEST(a_stranger_cannot_send_much)
{
    char padding[STRANGER_LIMIT_BYTES] = "";
    memset(padding, 'x', sizeof padding - 1);
    assert_null(ask_with_key(&cluster_key, "echo", json_pack("{s:s}", "padding", padding)));
    assert_int_equal(requests_served, 0);
}

/* Passes on what is waiting, and adds it to RECORD unless that is NULL. */
static void pass_on(int from, int to, struct evbuffer *record)
{
    char bytes[1024];
    event_base_loop(events, EVLOOP_NONBLOCK);
    ssize_t count = recv(from, bytes, sizeof bytes, MSG_DONTWAIT);
    if (count > 0 && write(to, bytes, (size_t)count) == count && record)
        evbuffer_add(record, bytes, (size_t)count);
}

static int accept_pair(void)
{
    int ends[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    channel_accept(events, ends[0], &role);
    return ends[1];
}

TEST(a_recorded_conversation_is_worth_nothing)
{
    struct sockaddr_in address;
    struct evbuffer *record = evbuffer_new();
    int listener = listen_on_loopback(&address);
    events = event_base_new();
    requests_served = 0;
    channel_send(channel_connect(events, &address, &(struct key){{0}}, &cluster_key, &role), "echo",
                 json_object());
    int client = accept(listener, NULL, NULL);
    int server = accept_pair();
    while (requests_served == 0) {
        pass_on(server, client, NULL);
        pass_on(client, server, record);
    }
    size_t bytes = evbuffer_get_length(record);
    const unsigned char *recorded = evbuffer_pullup(record, -1);
    size_t hello_bytes = 2 * sizeof(struct key);
    /* The frame again on the same connection, and all of it on a new one. Both are then closed. */
    int second = accept_pair();
    assert_true(write(server, recorded + hello_bytes, bytes - hello_bytes) > 0 &&
                write(second, recorded, bytes) > 0);
    close(client);
    event_base_dispatch(events);
    assert_int_equal(requests_served, 1);
    event_base_free(events);
    evbuffer_free(record);
    close(second);
    close(server);
    close(listener);
}

struct frame {
    unsigned char bytes[CIPHER_TAG_BYTES + 8];
};

static bool opens(struct cipher cipher, struct frame frame)
{
    return cipher_open(&cipher, frame.bytes, sizeof frame.bytes);
}

TEST(a_frame_cannot_be_altered_replayed_or_reflected)
{
    struct key secret = key_random();
    struct key ours = key_random();
    struct key theirs = key_random();
    struct key later = key_random();
    struct cipher client = cipher_start(&secret, &ours, &theirs, true);
    struct cipher server = cipher_start(&secret, &theirs, &ours, false);
    struct frame frame = {{0}};
    cipher_seal(&client, frame.bytes, sizeof frame.bytes);
    assert_true(opens(server, frame));
    for (size_t i = 0; i < sizeof frame.bytes; i++) {
        struct frame altered = frame;
        altered.bytes[i] ^= 1;
        assert_false(opens(server, altered));
    }
    server.received++;
    assert_false(opens(server, frame));
    assert_false(opens(cipher_start(&secret, &later, &ours, false), frame));

    struct cipher echoed = cipher_start(&secret, &ours, &ours, true);
    cipher_seal(&echoed, frame.bytes, sizeof frame.bytes);
    assert_false(opens(echoed, frame));
}

SUITE(channel, cmocka_unit_test(only_the_holder_of_the_key_is_served),
      cmocka_unit_test(a_stranger_cannot_send_much),
      cmocka_unit_test(a_recorded_conversation_is_worth_nothing),
      cmocka_unit_test(a_frame_cannot_be_altered_replayed_or_reflected));
