#include "lbd/power.h"

#include "lbd/launch.h"
#include "lbd/messages.h"
#include "wire/control.h"
#include "wire/enlist.h"
#include "wire/hook_protocol.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include <pvm3.h>

enum { OUTCOME_FD = 3, MOST_WORDS = 128 };

/* The command's words, and then the host's name. No shell sees either. */
static bool run_command(const char *command, const char *host, double deadline_s, struct error *error)
{
    char *text = must(strdup(command));
    char *words[MOST_WORDS + 2] = {0};
    int count = 0;
    for (char *rest = NULL, *word = strtok_r(text, " \t", &rest); word && count < MOST_WORDS;
         word = strtok_r(NULL, " \t", &rest))
        words[count++] = word;
    words[count] = (char *)host;
    posix_spawnattr_t attributes;
    sigset_t all;
    sigfillset(&all);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF);
    pid_t child = 0;
    int failure = count > 0 ? posix_spawnp(&child, words[0], NULL, &attributes, words, environ) : ENOENT;
    posix_spawnattr_destroy(&attributes);
    free(text);
    if (failure)
        return error_set(error, "cannot run `%s`: %s", command, strerror(failure));
    int status = 0;
    for (; waitpid(child, &status, WNOHANG) == 0; usleep(10000)) {
        if (monotonic_s() > deadline_s) {
            kill(-child, SIGKILL);
            return error_set(error, "`%s` did not end within standby.timeout", command);
        }
    }
    return status == 0 || error_set(error, "`%s` ended with status %d", command,
                                    WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
}

/* The group server neither spawns nor asks for notice of hosts. */
static json_t *list_other_tasks(void)
{
    int count = 0;
    struct pvmtaskinfo *tasks = NULL;
    if (pvm_tasks(0, &count, &tasks) < 0)
        return NULL;
    json_t *tids = json_array();
    for (int i = 0; i < count; i++)
        if (tasks[i].ti_tid != pvm_mytid() && strcmp(basename(tasks[i].ti_a_out), "pvmgs") != 0)
            json_array_append_new(tids, json_sprintf("%x", tasks[i].ti_tid));
    return tids;
}

/* pvm_delhosts only begins it. A host that fell silent before the end would hold up all of PVM for minutes.
 */
static bool delete_to_the_end(const char *name, int tid)
{
    return pvm_notify(PvmHostDelete, ENLIST_EXIT, 1, &tid) == 0 &&
           pvm_delhosts((char **)&name, 1, NULL) == 1 &&
           enlist_next(monotonic_s() + JOIN_PATIENCE_S).tid == tid;
}

static bool delete_host(const char *name, struct error *error)
{
    int count = 0;
    struct pvmhostinfo *hosts = NULL;
    pvm_config(&count, NULL, &hosts);
    while (count > 0 && strcmp(hosts->hi_name, name) != 0)
        count--, hosts++;
    int task_count = 0;
    json_t *tids = count > 0 && pvm_tasks(hosts->hi_tid, &task_count, NULL) >= 0 && task_count == 0
                       ? list_other_tasks()
                       : NULL;
    if (!tids)
        return error_set(error, "it has tasks");
    json_t *leave = control_call(
        "sleep", json_pack("{s:s,s:i,s:o}", "name", name, "speed", hosts->hi_speed, "tids", tids), 10, error);
    json_decref(leave);
    return leave && (delete_to_the_end(name, hosts->hi_tid) || error_set(error, "PVM did not delete it"));
}

static bool add_host(const char *entry, struct error *error)
{
    int result = 0;
    pvm_addhosts((char **)&entry, 1, &result);
    return result > 0 || result == PvmDupHost ||
           error_set(error, "PVM could not add it within standby.timeout (error %d)", result);
}

/* Under the lock on starting things, so that no other helper is taken for a task. */
static bool in_pvm(bool (*act)(const char *host, struct error *error), const char *host, struct error *error)
{
    int lock = rundir_lock(error);
    bool done = lock >= 0 && enlist_enrol(error) && act(host, error);
    pvm_exit();
    if (lock >= 0)
        close(lock);
    return done;
}

static int conclude(json_t *order, bool done, struct error *error)
{
    json_decref(order);
    if (done)
        *error = (struct error){""};
    return write(OUTCOME_FD, error, sizeof *error) < 0 || !done;
}

static json_t *begin(const char *text)
{
    fcntl(OUTCOME_FD, F_SETFD, FD_CLOEXEC);
    return json_loads(text, 0, NULL);
}

static double deadline_of(const json_t *order)
{
    return monotonic_s() + json_number_value(json_object_get(order, "timeout"));
}

int power_sleep(const char *text)
{
    struct error error = {""};
    json_t *order = begin(text);
    const char *name = message_text(order, "name");
    return conclude(order,
                    in_pvm(delete_host, name, &error) &&
                        run_command(message_text(order, "suspend"), name, deadline_of(order), &error),
                    &error);
}

int power_wake(const char *text)
{
    struct error error = {""};
    json_t *order = begin(text);
    double deadline_s = deadline_of(order);
    bool is_up = false;
    bool is_resumed =
        run_command(message_text(order, "resume"), message_text(order, "name"), deadline_s, &error);
    while (is_resumed && !(is_up = in_pvm(add_host, message_text(order, "entry"), &error)) &&
           monotonic_s() < deadline_s)
        sleep(1);
    if (is_up)
        launch_extend();
    return conclude(order, is_up, &error);
}
