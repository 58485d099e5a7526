/* Spawns, and prints what a program can observe of that. */
#include "tests/programs/support.h"

enum { TAG_REPORT = 1, TAG_GO, MOST_TASKS = 256 };

static int number_argument(int position)
{
    return (int)strtol(scenario_arguments[position], NULL, 0);
}

static const char *host_name(int tid)
{
    int count = 0;
    struct pvmhostinfo *hosts = NULL;
    REQUIRE(pvm_config(&count, NULL, &hosts) >= 0);
    while (count-- > 0)
        if (hosts[count].hi_tid == pvm_tidtohost(tid))
            return hosts[count].hi_name;
    return "?";
}

/* Says what it was given, and computes until its parent lets it go. */
static void child(void)
{
    int *siblings = NULL;
    int count = pvm_siblings(&siblings);
    int parent = pvm_parent();
    char folder[PATH_MAX];
    char report[2 * PATH_MAX];
    const char *exported = getenv("EXPORTED");
    bool listed = false;
    for (int i = 0; i < count; i++)
        listed |= siblings[i] == pvm_mytid();
    REQUIRE(getcwd(folder, sizeof folder));
    snprintf(report, sizeof report,
             "siblings=%d listed=%d context=%d folder=%s exported=%s arguments=[%s][%s]", count, listed,
             pvm_getcontext() != 0, strrchr(folder, '/'), exported ? exported : "-", scenario_arguments[0],
             scenario_arguments[1]);
    printf("output of a child\n");
    if (parent == PvmParentNotSet)
        return;
    REQUIRE(pvm_initsend(PvmDataDefault) >= 0 && pvm_pkstr(report) >= 0 && pvm_send(parent, TAG_REPORT) >= 0);
    while (pvm_nrecv(parent, TAG_GO) == 0)
        burn(5);
}

static int never_match(int buffer, int tid, int tag)
{
    (void)buffer, (void)tid, (void)tag;
    return 0;
}

/* The spawn must leave alone the buffers, options, matcher and host list that the program holds. */
static int spawn_amid_state(char *file, int flags, char *where, int count, int *tids)
{
    char *arguments[] = {"child", "two words", "", NULL};
    struct pvmhostinfo *hosts = NULL;
    send_int(pvm_mytid(), TAG_GO, 41);
    int receiving = pvm_recv(pvm_mytid(), TAG_GO);
    int sending = pvm_initsend(PvmDataDefault);
    int context = pvm_getcontext();
    pvm_config(NULL, NULL, &hosts);
    pvm_recvf(never_match);
    int started = pvm_spawn(file, arguments, flags, where, count, tids);
    int value = 0;
    REQUIRE((void *)pvm_recvf(NULL) == (void *)never_match && pvm_getopt(PvmResvTids) == 0 &&
            pvm_getcontext() == context);
    REQUIRE(pvm_getsbuf() == sending && pvm_getrbuf() == receiving && pvm_upkint(&value, 1, 1) >= 0 &&
            value == 41);
    REQUIRE(strcmp(hosts->hi_name, "node1") == 0);
    return started;
}

/* FILE FLAGS WHERE COUNT [FILE-TO-AWAIT]. Prints the result, then a line for each task. */
static void spawn(void)
{
    int tids[MOST_TASKS] = {0};
    int count = number_argument(3);
    int flags = number_argument(1);
    pvm_setopt(PvmAutoErr, 0);
    pvm_setcontext(pvm_newcontext());
    int started = spawn_amid_state(scenario_arguments[0], flags, scenario_arguments[2], count, tids);
    printf("result %d\n", started);
    for (int i = 0; i < count; i++) {
        char report[2 * PATH_MAX] = "";
        if (tids[i] > 0 && !(flags & PvmNoSpawnParent))
            REQUIRE(pvm_recv(tids[i], TAG_REPORT) > 0 && pvm_upkstr(report) >= 0);
        if (tids[i] > 0)
            printf("%s %s\n", host_name(tids[i]), report);
        else
            printf("error %d\n", tids[i]);
    }
    while (scenario_arguments[4] && access(scenario_arguments[4], F_OK) != 0)
        REQUIRE(pvm_trecv(-1, TAG_GO, &(struct timeval){0, 20000}) == 0);
    for (int i = 0; i < started; i++)
        send_int(tids[i], TAG_GO, 0);
}

static void spawn_with_output(void)
{
    pvm_catchout(stdout);
    pvm_setopt(PvmShowTids, 0);
    spawn();
}

/* COUNT spawns of one task each, without a pause. Prints their hosts. */
static void burst(void)
{
    int tids[MOST_TASKS] = {0};
    char *arguments[] = {"child", "", "", NULL};
    for (int i = 0; i < number_argument(0); i++)
        REQUIRE(pvm_spawn(program_invocation_name, arguments, PvmTaskDefault, NULL, 1, &tids[i]) == 1);
    for (int i = 0; i < number_argument(0); i++) {
        puts(host_name(tids[i]));
        send_int(tids[i], TAG_GO, 0);
    }
}

static void count_tasks(void)
{
    int count = 0;
    REQUIRE(pvm_tasks(0, &count, NULL) >= 0);
    printf("%d\n", count);
}

static int tid_of_host(const char *name)
{
    int count = 0;
    struct pvmhostinfo *hosts = NULL;
    REQUIRE(pvm_config(&count, NULL, &hosts) >= 0);
    while (count > 0 && strcmp(hosts->hi_name, name) != 0)
        count--, hosts++;
    REQUIRE(count > 0);
    return hosts->hi_tid;
}

static void require_no_notice(void)
{
    REQUIRE(pvm_trecv(-1, TAG_GO, &(struct timeval){0, 100000}) == 0);
}

/* HOST: asks for notice of its deletion, and fails if that comes. */
static void watch(void)
{
    int tid = tid_of_host(scenario_arguments[0]);
    REQUIRE(pvm_notify(PvmHostDelete, TAG_GO, 1, &tid) == 0);
    touch("watching");
    while (!told_to_stop())
        require_no_notice();
}

/* HOST: asks for notice by a tid from long before, and takes that back, which makes pvmd send it. */
static void watch_late(void)
{
    int tid = tid_of_host(scenario_arguments[0]);
    touch("listed");
    await_file("go");
    REQUIRE(pvm_notify(PvmHostDelete, TAG_GO, 1, &tid) == 0);
    require_no_notice();
    REQUIRE(pvm_notify(PvmHostDelete | PvmNotifyCancel, TAG_GO, 1, &tid) == 0);
    REQUIRE(pvm_trecv(-1, TAG_GO, &(struct timeval){20, 0}) > 0);
}

/* HOST */
static void delete_host(void)
{
    REQUIRE(pvm_delhosts(scenario_arguments, 1, NULL) == 1);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"child", child},
        {"spawn", spawn},
        {"watch", watch},
        {"catch", spawn_with_output},
        {"burst", burst},
        {"count", count_tasks},
        {"delete", delete_host},
        {"watch-late", watch_late},
        {0},
    };
    (void)argc;
    return run_scenario(argv, scenarios);
}
