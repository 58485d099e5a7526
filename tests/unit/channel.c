#include "tests/unit/unit.h"

#include "wire/channel.h"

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

/* Over loopback. The loop ends when both ends have closed. */
static json_t *ask_with_key(const struct key *key, const char *type, json_t *message)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    assert_true(bind(listener, (struct sockaddr *)&address, size) == 0 && listen(listener, 1) == 0 &&
                getsockname(listener, (struct sockaddr *)&address, &size) == 0);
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
      cmocka_unit_test(a_frame_cannot_be_altered_replayed_or_reflected));
