#include "lbd/newcomers.h"

#include "lbd/daemon.h"
#include "lbd/roster.h"
#include "lbd/tasks.h"
#include "sense/process.h"
#include "wire/control.h"

#include <math.h>

#define WATCH_S 0.25
#define LAUNCH_PAUSE_S 5.0

static enum { NO_SIGN, SUSPECTED, WANTED } state;
static double excused_s = -INFINITY;
static double faults_seen;

static void launch_if_wanted(void)
{
    static double launched_s = -INFINITY;
    if (state != WANTED || self.stopping || monotonic_s() - launched_s < LAUNCH_PAUSE_S || rundir_is_locked())
        return;
    state = NO_SIGN;
    launched_s = monotonic_s();
    roster_extend();
}

void newcomers_look_for(void)
{
    state = WANTED;
    launch_if_wanted();
}

void newcomers_follow_up(void)
{
    if (state == SUSPECTED)
        newcomers_look_for();
}

void newcomers_forget(void)
{
    state = NO_SIGN;
    faults_seen = process_faults_of_children(self.pvmd_pid);
}

void newcomers_excuse_child(void)
{
    excused_s = monotonic_s();
}

/* The master's pvmd forks a child to add hosts. Its other children are tasks. */
static void watch(int fd, short what, void *context)
{
    (void)fd, (void)what, (void)context;
    double faults = process_faults_of_children(self.pvmd_pid);
    if (faults != faults_seen) {
        tasks_remove_dead_pages();
        if (state == NO_SIGN && monotonic_s() - excused_s > 1.5 * WATCH_S)
            state = SUSPECTED;
    }
    faults_seen = faults;
    for (int number = 1; state == SUSPECTED && number < cluster->limit; number++)
        if (cluster->at[number].report.homed > 0)
            state = WANTED;
    launch_if_wanted();
}

void newcomers_start(void)
{
    newcomers_forget();
    daemon_timer(WATCH_S, EV_PERSIST, watch, NULL);
}
