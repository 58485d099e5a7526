/* Tasks that keep checking their messages and PVM's view of them, until the first is told to stop. */
#include "tests/programs/support.h"

enum { TAG_DATA = 100, TAG_MORE, TAG_RESULT, TAG_EXIT, TAG_HANDLED, WORKERS = 3 };

static bool is_leader(void)
{
    return pvm_parent() == PvmNoParent;
}

/* The leader passes on whether there is to be another round. */
static bool go_on(int *tids, int count)
{
    if (!is_leader())
        return receive_int(pvm_parent(), TAG_MORE);
    int more = !told_to_stop();
    REQUIRE(pvm_initsend(PvmDataDefault) >= 0 && pvm_pkint(&more, 1, 1) >= 0 &&
            pvm_mcast(tids, count, TAG_MORE) >= 0);
    return more;
}

/* A worker that has failed a check has ended, and the leader would wait for it for ever. */
static int on_worker_exit(int buffer)
{
    (void)buffer;
    REQUIRE(told_to_stop());
    return 0;
}

static void start_workers(int count, int *tids)
{
    pvm_catchout(stderr);
    spawn_copies(count, tids,
                 scenario_arguments[0] && strncmp(scenario_arguments[0], "node", 4) == 0
                     ? scenario_arguments[0]
                     : NULL);
    REQUIRE(pvm_addmhf(-1, TAG_EXIT, -1, on_worker_exit) >= 0 &&
            pvm_notify(PvmTaskExit, TAG_EXIT, count, tids) >= 0);
}

static int find_peer(void)
{
    int peer = pvm_parent();
    if (is_leader())
        start_workers(1, &peer);
    return peer;
}

static void send_pattern(int tid, int number, int words, int *memory)
{
    for (int i = 0; i < words; i++)
        memory[i] = number ^ i;
    REQUIRE(pvm_initsend(PvmDataRaw) >= 0 && pvm_pkint(memory, words, 1) >= 0 &&
            pvm_send(tid, TAG_DATA) >= 0);
}

static void receive_pattern(int tid, int number, int words, int *memory)
{
    int bytes = -1;
    REQUIRE(pvm_bufinfo(pvm_recv(tid, TAG_DATA), &bytes, NULL, NULL) >= 0 &&
            bytes == words * (int)sizeof(int));
    REQUIRE(pvm_upkint(memory, words, 1) >= 0);
    for (int i = 0; i < words; i++)
        REQUIRE(memory[i] == (number ^ i));
}

/* Stock PVM may reorder messages that are on their way while a route opens, so none are. */
static void open_direct_route(int peer)
{
    if (is_leader()) {
        receive_int(peer, TAG_RESULT);
        pvm_setopt(PvmRoute, PvmRouteDirect);
        send_int(peer, TAG_RESULT, 0);
    } else {
        send_int(peer, TAG_RESULT, 0);
        receive_int(peer, TAG_RESULT);
    }
}

/* Both ends send a batch before either reads, so queues are full in both directions. */
static void exchange(const int *sizes, int count, int direct_from_round)
{
    int peer = find_peer();
    int *memory = malloc((size_t)sizes[count - 1] * sizeof *memory);
    REQUIRE(memory);
    for (int round = 0; round == 0 || go_on(&peer, 1); round++) {
        if (round == direct_from_round)
            open_direct_route(peer);
        for (int i = 0; i < count; i++)
            send_pattern(peer, round * count + i, sizes[i], memory);
        burn(2000);
        for (int i = 0; i < count; i++)
            receive_pattern(peer, round * count + i, sizes[i], memory);
        REQUIRE(pvm_nrecv(peer, TAG_DATA) == 0);
    }
    free(memory);
}

static const int mixed_sizes[] = {0, 1, 0, 7, 1000, 1011, 1012, 1024, 3, 20000, 1, 300000};
static const int huge_size[] = {16 << 20};

static void through_pvmd(void)
{
    exchange(mixed_sizes, sizeof mixed_sizes / sizeof *mixed_sizes, -1);
}

static void direct(void)
{
    exchange(mixed_sizes, sizeof mixed_sizes / sizeof *mixed_sizes, 0);
}

static void direct_later(void)
{
    exchange(mixed_sizes, sizeof mixed_sizes / sizeof *mixed_sizes, 5);
}

static void direct_on_cue(void)
{
    int peer = find_peer();
    if (is_leader())
        await_file("go");
    open_direct_route(peer);
    while (go_on(&peer, 1))
        burn(1000);
}

static void huge(void)
{
    exchange(huge_size, 1, 1);
}

static int handled;

static int on_handled(int buffer)
{
    int value = 0;
    REQUIRE(buffer > 0 && pvm_upkint(&value, 1, 1) >= 0 && value == handled++);
    return 0;
}

static void use_mailbox_and_context(int round, int next, int previous)
{
    char name[32];
    int value = -1;
    snprintf(name, sizeof name, "box%x", pvm_mytid());
    REQUIRE(pvm_initsend(PvmDataDefault) >= 0 && pvm_pkint(&round, 1, 1) >= 0 &&
            pvm_putinfo(name, pvm_getsbuf(), PvmMboxOverWritable) >= 0);
    send_int(next, TAG_HANDLED, round);
    int context = pvm_newcontext();
    send_int(previous, TAG_DATA, context);
    int old = pvm_setcontext(receive_int(next, TAG_DATA));
    send_int(next, TAG_DATA, round);
    pvm_setcontext(context);
    REQUIRE(receive_int(previous, TAG_DATA) == round && pvm_setcontext(old) == context &&
            handled == round + 1);
    snprintf(name, sizeof name, "box%x", previous);
    REQUIRE(pvm_recvinfo(name, 0, PvmMboxDefault) > 0 && pvm_upkint(&value, 1, 1) >= 0 && value == round);
    REQUIRE(pvm_freecontext(context) >= 0);
}

static void group(void)
{
    enum { SIZE = WORKERS + 1 };
    int tids[WORKERS];
    REQUIRE(pvm_addmhf(-1, TAG_HANDLED, -1, on_handled) >= 0);
    int rank = pvm_joingroup("group");
    if (is_leader())
        start_workers(WORKERS, tids);
    REQUIRE(rank >= 0 && pvm_barrier("group", SIZE) >= 0);
    for (int round = 0; go_on(tids, WORKERS); round++) {
        int sum = rank + round;
        burn(2000);
        REQUIRE(pvm_reduce(PvmSum, &sum, 1, PVM_INT, TAG_RESULT, "group", 0) >= 0);
        REQUIRE(rank > 0 || sum == SIZE * round + SIZE * (SIZE - 1) / 2);
        use_mailbox_and_context(round, pvm_gettid("group", (rank + 1) % SIZE),
                                pvm_gettid("group", (rank + SIZE - 1) % SIZE));
        REQUIRE(pvm_barrier("group", SIZE) >= 0);
    }
    REQUIRE(pvm_barrier("group", SIZE) >= 0 && pvm_lvgroup("group") >= 0);
}

static volatile sig_atomic_t signals_caught;

static void count_signal(int signal)
{
    (void)signal;
    signals_caught++;
}

static void be_relative(void)
{
    int *siblings = NULL;
    signal(SIGUSR1, count_signal);
    for (int round = 0;; round++) {
        REQUIRE(pvm_siblings(&siblings) == 2 && (siblings[0] == pvm_mytid() || siblings[1] == pvm_mytid()));
        send_int(pvm_parent(), TAG_RESULT, getpid());
        while (signals_caught == round)
            burn(500);
        REQUIRE(signals_caught == round + 1);
    }
}

/* Each round, the leader spawns two tasks, signals them a while and kills them. */
static void family(void)
{
    if (!is_leader())
        be_relative();
    while (!told_to_stop()) {
        int tids[2];
        spawn_copies(2, tids, NULL);
        REQUIRE(pvm_notify(PvmTaskExit, TAG_EXIT, 2, tids) >= 0);
        for (int i = 0; i < 80; i++) {
            int count = 0;
            struct pvmtaskinfo *task = NULL;
            int pid = receive_int(tids[i % 2], TAG_RESULT);
            REQUIRE(pvm_tasks(tids[i % 2], &count, &task) >= 0 && count == 1 && task->ti_pid == pid &&
                    task->ti_ptid == pvm_mytid());
            REQUIRE(pvm_sendsig(tids[i % 2], SIGUSR1) >= 0 && pvm_nrecv(-1, TAG_EXIT) == 0);
            burn(2000);
        }
        for (int i = 0; i < 2; i++)
            REQUIRE(pvm_kill(tids[i]) >= 0 && receive_int(-1, TAG_EXIT) == tids[i]);
    }
}

/* Numbered lines, alternately on both streams, for the test to check. */
static void output(void)
{
    int peer = pvm_parent();
    int line = 0;
    if (is_leader()) {
        pvm_setopt(PvmShowTids, 0);
        pvm_catchout(stdout);
        spawn_copies(1, &peer, NULL);
    }
    while (go_on(&peer, 1)) {
        if (is_leader()) {
            line = receive_int(peer, TAG_RESULT);
            continue;
        }
        for (int i = 0; i < 10; i++)
            fprintf(line % 2 ? stdout : stderr, "%d\n", line + 1), line++;
        burn(2000);
        send_int(peer, TAG_RESULT, line);
    }
    if (is_leader())
        fprintf(stderr, "%d\n", line);
}

static void enrol_again(void)
{
    for (int tid = pvm_mytid(); !told_to_stop();) {
        burn(60000);
        int old = tid;
        REQUIRE(pvm_exit() >= 0);
        burn(2000);
        REQUIRE((tid = pvm_mytid()) > 0 && tid != old && pvm_tidtohost(tid) == pvm_tidtohost(old));
        send_int(tid, TAG_DATA, old);
        REQUIRE(receive_int(tid, TAG_DATA) == old);
    }
}

/* The worker sends without pvm_exit and ends. The leader prints how many messages came. */
static void last_words(void)
{
    enum { COUNT = 3000 };
    int peer = pvm_parent();
    if (!is_leader()) {
        await_file("go");
        for (int i = 0; i < COUNT; i++)
            send_int(peer, TAG_DATA, i);
        exit(0);
    }
    spawn_copies(1, &peer, "node1");
    REQUIRE(pvm_notify(PvmTaskExit, TAG_EXIT, 1, &peer) >= 0 && receive_int(-1, TAG_EXIT) == peer);
    int count = 0;
    while (pvm_nrecv(peer, TAG_DATA) > 0)
        count++;
    printf("%d\n", count);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"through-pvmd", through_pvmd},
        {"direct", direct},
        {"direct-later", direct_later},
        {"direct-on-cue", direct_on_cue},
        {"huge", huge},
        {"group", group},
        {"family", family},
        {"output", output},
        {"enrol-again", enrol_again},
        {"last-words", last_words},
        {0},
    };
    (void)argc;
    return run_scenario(argv, scenarios);
}
