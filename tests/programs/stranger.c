/* Tries the daemons' doors. Unlike the other programs here, it knows pvmlb. */
#include "tests/programs/support.h"

#include "lbd/daemon.h"
#include "wire/hook_protocol.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <sys/un.h>

static struct sockaddr_un address_of(const char *path)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s", path);
    return address;
}

static void knock(const char *path, int type, const void *request, size_t bytes)
{
    struct sockaddr_un address = address_of(path);
    int fd = socket(AF_UNIX, type, 0);
    REQUIRE(connect(fd, (struct sockaddr *)&address, sizeof address) == 0);
    send(fd, request, bytes, MSG_NOSIGNAL);
    puts(recv(fd, (char[1]){0}, 1, 0) > 0 ? "answered" : "refused");
}

/* CONTROL-SOCKET HOOK-SOCKET */
static void ask_locally(void)
{
    static const char frame[] = "\0\0\0\x18{\"type\":\"status\",\"id\":1}";
    struct hook_request claim = {PROTOCOL_VERSION, .kind = HOOK_CLAIM};
    knock(scenario_arguments[0], SOCK_STREAM, frame, sizeof frame - 1);
    knock(scenario_arguments[1], SOCK_SEQPACKET, &claim, sizeof claim);
}

/* PATH: a socket that keeps whoever connects waiting. */
static void squat(void)
{
    struct sockaddr_un address = address_of(scenario_arguments[0]);
    int fd = socket(AF_UNIX, SOCK_SEQPACKET, 0);
    REQUIRE(bind(fd, (struct sockaddr *)&address, sizeof address) == 0 && listen(fd, 0) == 0 &&
            connect(socket(AF_UNIX, SOCK_SEQPACKET, 0), (struct sockaddr *)&address, sizeof address) == 0);
    pause();
}

/* MEMORY-FILE ADDRESS-OF-SELF: prints the cluster's key and the daemon's secret one, as only root could. */
static void read_keys(void)
{
    struct daemon daemon;
    REQUIRE(pread(open(scenario_arguments[0], O_RDONLY), &daemon, sizeof daemon,
                  strtoll(scenario_arguments[1], NULL, 0)) == sizeof daemon);
    printf("%s %s\n", key_to_text(&daemon.cluster_key).hex, key_to_text(&daemon.keys.secret_key).hex);
}

static void on_answer(json_t *answer, void *context)
{
    (void)context;
    puts(answer ? "answered" : "refused");
    exit(0);
}

/* ADDRESS PORT KEY */
static void ping(void)
{
    static const struct channel_role role = {0};
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons((uint16_t)strtol(scenario_arguments[1], NULL, 10))};
    struct key key;
    struct event_base *events = event_base_new();
    REQUIRE(sodium_init() >= 0 && inet_pton(AF_INET, scenario_arguments[0], &address.sin_addr) == 1 &&
            key_from_text(&key, scenario_arguments[2]));
    channel_request(channel_connect(events, &address, &(struct key){{0}}, &key, &role), "ping", json_object(),
                    10, on_answer, NULL);
    event_base_dispatch(events);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"ask", ask_locally}, {"squat", squat}, {"keys", read_keys}, {"ping", ping}, {0}};
    (void)argc;
    choose_scenario(argv, scenarios)->run();
    return 0;
}
