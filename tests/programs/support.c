#include "tests/programs/support.h"

#include <fcntl.h>

char **scenario_arguments;

void give_up(const char *condition, const char *file, int line)
{
    fprintf(stderr, "FAILED %s:%d: %s (errno %d)\n", file, line, condition, errno);
    exit(1);
}

double seconds_on(clockid_t clock)
{
    struct timespec now;
    REQUIRE(clock_gettime(clock, &now) == 0);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

void burn(long microseconds)
{
    static volatile uint64_t sink = 1;
    uint64_t value = sink;
    for (long i = microseconds * 700; i > 0; i--)
        value = (value ^ value >> 29) * 0x9e3779b97f4a7c15U + 1;
    sink = value;
}

bool told_to_stop(void)
{
    return access("stop", F_OK) == 0;
}

void touch(const char *name)
{
    REQUIRE(close(creat(name, 0600)) == 0);
}

void await_file(const char *name)
{
    while (access(name, F_OK) != 0)
        burn(2000);
}

void spawn_copies(int count, int *tids, const char *where)
{
    REQUIRE(pvm_spawn(program_invocation_name, scenario_arguments - 1, where ? PvmTaskHost : PvmTaskDefault,
                      (char *)where, count, tids) == count);
}

void send_int(int tid, int tag, int value)
{
    REQUIRE(pvm_initsend(PvmDataDefault) >= 0 && pvm_pkint(&value, 1, 1) >= 0 && pvm_send(tid, tag) >= 0);
}

int receive_int(int tid, int tag)
{
    int value = 0;
    REQUIRE(pvm_recv(tid, tag) > 0 && pvm_upkint(&value, 1, 1) >= 0);
    return value;
}

const struct scenario *choose_scenario(char **argv, const struct scenario *scenarios)
{
    REQUIRE(argv[1] != NULL);
    while (scenarios->name && strcmp(scenarios->name, argv[1]) != 0)
        scenarios++;
    REQUIRE(scenarios->name != NULL);
    scenario_arguments = argv + 2;
    return scenarios;
}

int run_scenario(char **argv, const struct scenario *scenarios)
{
    const struct scenario *scenario = choose_scenario(argv, scenarios);
    setvbuf(stdout, NULL, _IOLBF, 0);
    REQUIRE(pvm_mytid() > 0);
    scenario->run();
    return pvm_exit() < 0;
}
