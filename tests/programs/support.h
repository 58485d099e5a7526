/* Shared by the test programs, which are plain PVM programs and know nothing of pvmlb. */
#ifndef PVMLB_TESTS_SUPPORT_H
#define PVMLB_TESTS_SUPPORT_H

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include <pvm3.h>

#define REQUIRE(condition) ((condition) ? (void)0 : give_up(#condition, __FILE__, __LINE__))

struct scenario {
    const char *name;
    void (*run)(void);
};

_Noreturn void give_up(const char *condition, const char *file, int line);

double seconds_on(clockid_t clock);
/* Computes for about so many microseconds, with no system call. */
void burn(long microseconds);
/* Whether the file "stop" exists yet in the folder that the program started in. */
bool told_to_stop(void);
void touch(const char *name);
/* Computes until the file exists. */
void await_file(const char *name);

/* Spawns this program with the same scenario, on WHERE unless that is NULL. */
void spawn_copies(int count, int *tids, const char *where);
void send_int(int tid, int tag, int value);
int receive_int(int tid, int tag);

/* The one named by the first argument. The list ends with a NULL name. */
const struct scenario *choose_scenario(char **argv, const struct scenario *scenarios);
/* Enrols, runs that and leaves PVM. */
int run_scenario(char **argv, const struct scenario *scenarios);
extern char **scenario_arguments; /* after its name */

#endif
