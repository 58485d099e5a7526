/* The measuring half of bench/migration and bench/commands: a plain PVM program.
 *
 *   probe hold MB            keeps memory and prints the milliseconds that each change of CPU took
 *   probe sink MB            receives plain TCP copies into touched memory
 *   probe copy MB HOST       prints the milliseconds that one took
 *   probe compute            on each cue, prints the seconds that a fixed loop took
 *   probe talk ROUTE HOST    on each cue, prints round trip (us) and bandwidth (MB/s) to a peer on HOST
 *   probe spawn COUNT        prints the milliseconds that pvm_spawn took
 *   probe crowd COUNT        spawns tasks that wait for ever
 *
 * A cue is a line on standard input. */
#include "tests/programs/support.h"

#include <netdb.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#define PORT "7700"

enum { TAG_PING = 1, TAG_END, BULK_BYTES = 1 << 20, MOST_TASKS = 256 };

static size_t wanted_bytes(void)
{
    return (size_t)strtol(scenario_arguments[0], NULL, 10) * 1000000;
}

static char *touched_memory(void)
{
    static char *volatile memory;
    memory = malloc(wanted_bytes());
    REQUIRE(memory);
    return memset(memory, 1, wanted_bytes());
}

/* The monotonic clock is adjusted at a move, so it is only used to learn the rate of this one. */
static double ticks(void)
{
#ifdef __x86_64__
    return (double)__builtin_ia32_rdtsc();
#else
    return seconds_on(CLOCK_MONOTONIC);
#endif
}

static unsigned current_cpu(void)
{
    unsigned cpu = 0;
    syscall(SYS_getcpu, &cpu, NULL, NULL);
    return cpu;
}

static void hold(void)
{
    double start_s = seconds_on(CLOCK_MONOTONIC);
    double start = ticks();
    touched_memory();
    burn(20000);
    double ms_per_tick = (seconds_on(CLOCK_MONOTONIC) - start_s) * 1e3 / (ticks() - start);
    unsigned cpu = current_cpu();
    puts("ready");
    /* The move lies between the start of the last turn that saw the old CPU, and now. */
    for (double previous = ticks();;) {
        double turn = ticks();
        if (current_cpu() != cpu) {
            printf("%.3f\n", (ticks() - previous) * ms_per_tick);
            cpu = current_cpu();
        }
        previous = turn;
    }
}

static int open_socket(const char *host, int (*attach)(int, __CONST_SOCKADDR_ARG, socklen_t))
{
    struct addrinfo *address = NULL;
    REQUIRE(getaddrinfo(host, PORT, &(struct addrinfo){.ai_family = AF_INET, .ai_flags = AI_PASSIVE},
                        &address) == 0);
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    REQUIRE(attach(fd, address->ai_addr, address->ai_addrlen) == 0);
    freeaddrinfo(address);
    return fd;
}

static void sink(void)
{
    char *memory = touched_memory();
    int listener = open_socket(NULL, bind);
    REQUIRE(listen(listener, 1) == 0);
    puts("ready");
    for (bool more = true; more;) {
        int fd = accept(listener, NULL, NULL);
        more =
            recv(fd, memory, wanted_bytes(), MSG_WAITALL) == (ssize_t)wanted_bytes() && write(fd, "", 1) == 1;
        close(fd);
    }
}

static void copy(void)
{
    char *memory = touched_memory();
    int fd = open_socket(scenario_arguments[1], connect);
    usleep(2000);
    double start_s = seconds_on(CLOCK_MONOTONIC);
    REQUIRE(write(fd, memory, wanted_bytes()) == (ssize_t)wanted_bytes() && read(fd, memory, 1) == 1);
    printf("%.3f\n", (seconds_on(CLOCK_MONOTONIC) - start_s) * 1e3);
}

/* Waits inside PVM, where a task can be moved. */
static bool await_cue(void)
{
    char letter = 0;
    for (fd_set input;; pvm_trecv(-1, TAG_END, &(struct timeval){0, 5000})) {
        FD_ZERO(&input);
        FD_SET(STDIN_FILENO, &input);
        if (select(1, &input, NULL, NULL, &(struct timeval){0}) > 0)
            return read(STDIN_FILENO, &letter, 1) == 1;
    }
}

static void compute(void)
{
    printf("t%x\n", pvm_mytid());
    while (await_cue()) {
        double start_s = seconds_on(CLOCK_MONOTONIC);
        burn(200000);
        printf("%.5f\n", seconds_on(CLOCK_MONOTONIC) - start_s);
    }
}

static void send_bytes(int tid, int bytes)
{
    static char payload[BULK_BYTES];
    REQUIRE(pvm_initsend(PvmDataRaw) >= 0 && pvm_pkbyte(payload, bytes, 1) >= 0 &&
            pvm_send(tid, TAG_PING) >= 0);
}

static double round_trip_s(int peer, int bytes, int count)
{
    double start_s = seconds_on(CLOCK_MONOTONIC);
    for (int i = 0; i < count; i++) {
        send_bytes(peer, bytes);
        REQUIRE(pvm_recv(peer, TAG_PING) > 0);
    }
    return (seconds_on(CLOCK_MONOTONIC) - start_s) / count;
}

static void talk(void)
{
    int peer = pvm_parent();
    int bytes = 0;
    while (peer > 0 && pvm_bufinfo(pvm_recv(peer, TAG_PING), &bytes, NULL, NULL) >= 0)
        send_bytes(peer, bytes);
    spawn_copies(1, &peer, scenario_arguments[1]);
    if (strcmp(scenario_arguments[0], "direct") == 0)
        pvm_setopt(PvmRoute, PvmRouteDirect);
    round_trip_s(peer, 1, 10);
    printf("t%x\n", pvm_mytid());
    while (await_cue()) {
        double latency_s = round_trip_s(peer, 1, 2000);
        printf("%.2f %.1f\n", latency_s * 1e6, 2.0 * BULK_BYTES / round_trip_s(peer, BULK_BYTES, 15) / 1e6);
    }
    pvm_kill(peer);
}

static void spawn(void)
{
    int tids[MOST_TASKS];
    int count = (int)strtol(scenario_arguments[0], NULL, 10);
    if (pvm_parent() > 0)
        return;
    double start_s = seconds_on(CLOCK_MONOTONIC);
    spawn_copies(count, tids, NULL);
    printf("%.3f\n", (seconds_on(CLOCK_MONOTONIC) - start_s) * 1e3);
    pvm_notify(PvmTaskExit, TAG_END, count, tids);
    while (count-- > 0)
        pvm_recv(-1, TAG_END);
}

static void crowd(void)
{
    int count = (int)strtol(scenario_arguments[0], NULL, 10);
    int tids[100];
    for (int left = pvm_parent() > 0 ? 0 : count; left > 0; left -= 100)
        spawn_copies(left < 100 ? left : 100, tids, NULL);
    if (pvm_parent() < 0 && puts("spawned") >= 0)
        fflush(stdout);
    pvm_recv(-1, TAG_END);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"hold", hold}, {"sink", sink},   {"copy", copy},   {"compute", compute},
        {"talk", talk}, {"spawn", spawn}, {"crowd", crowd}, {0},
    };
    (void)argc;
    return run_scenario(argv, scenarios);
}
