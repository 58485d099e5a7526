#include "cli/pvmd.h"

#include "cli/commands.h"
#include "sense/procfs.h"
#include "wire/advice.h"
#include "wire/checkup.h"
#include "wire/control.h"
#include "wire/enlist.h"
#include "wire/rundir.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include <pvm3.h>

enum pvmd_state pvmd_state(void)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (getenv("PVMSOCK"))
        return PVMD_UP;
    procfs_read(address.sun_path, sizeof address.sun_path, "%s", rundir_pvmd_file().text);
    address.sun_path[strcspn(address.sun_path, "\n")] = '\0';
    /* An empty file is that of a pvmd which is just starting. */
    if (*address.sun_path != '/')
        return access(rundir_pvmd_file().text, F_OK) == 0 ? PVMD_UP : PVMD_DOWN;
    /* A datagram socket is told whether anyone listens, without pvmd seeing a connection. */
    int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    bool dead = connect(fd, (struct sockaddr *)&address, sizeof address) != 0 &&
                (errno == ECONNREFUSED || errno == ENOENT);
    close(fd);
    return dead ? PVMD_STALE : PVMD_UP;
}

bool pvmd_is_up(void)
{
    enum pvmd_state state = pvmd_state();
    return state == PVMD_UP || (state == PVMD_STALE && unlink(rundir_pvmd_file().text) != 0);
}

static bool point_link_at(const char *folder)
{
    char name[32];
    snprintf(name, sizeof name, "link.%d", getpid());
    struct rundir_path fresh = rundir_path(name);
    return symlink(folder, fresh.text) == 0 && rename(fresh.text, rundir_path(RUNDIR_BESIDE).text) == 0;
}

static bool is_ours(void)
{
    char target[2];
    return rundir_is_private() && readlink(rundir_path(RUNDIR_BESIDE).text, target, sizeof target) > 0;
}

bool pvmd_look_in(const char *folder)
{
    return is_ours() && point_link_at(folder);
}

static bool write_hostfile(const struct hostfile *hostfile, const char *path, struct error *error)
{
    FILE *file = fopen(path, "we");
    bool written = file && fputs(hostfile->text, file) >= 0;
    return (file && fclose(file) == 0 && written) ||
           error_set(error, "cannot write %s: %s", path, strerror(errno));
}

/* PVM's own places come first, so that what stock PVM would find is still what is found. pvmgs is in
 * /usr/bin. */
static int start_with_search_path(char *hostfile_path)
{
    const char *given = getenv("PVM_PATH");
    const char *programs = getenv("PATH");
    char *saved = given ? must(strdup(given)) : NULL;
    char *path = format_text("%s:%s:%s:/usr/bin", given ? given : PVM_DEFAULT_PATH,
                             rundir_path(RUNDIR_BESIDE).text, programs ? programs : "/bin");
    setenv("PVM_PATH", path, true);
    pvm_setopt(PvmAutoErr, 0);
    int result = pvm_start_pvmd(hostfile_path != NULL, &hostfile_path, false);
    if (saved)
        setenv("PVM_PATH", saved, true);
    else
        unsetenv("PVM_PATH");
    unsetenv("PVMSOCK");
    free(saved);
    free(path);
    return result;
}

static bool start(const struct hostfile *hostfile, struct error *error)
{
    struct rundir_path copy = rundir_path(RUNDIR_HOSTFILE);
    if (hostfile && !write_hostfile(hostfile, copy.text, error))
        return false;
    /* Adding a host would fail, or even end the new pvmd. */
    if (hostfile && hostfile->count > 1 && !strstr(hostfile->text, "ip=") && checkup_name()) {
        unlink(copy.text);
        return error_set(error, "this host: %s; " CURE_LOOPBACK, checkup_name());
    }
    /* pvmd writes no log while the last one is there. */
    char *kept = format_text("%s.old", rundir_pvmd_log().text);
    rename(rundir_pvmd_log().text, kept);
    free(kept);
    point_link_at("/nonexistent");
    int result = start_with_search_path(hostfile ? copy.text : NULL);
    if (result == 0)
        pvmd_await_hosts();
    else
        unlink(rundir_path(RUNDIR_BESIDE).text);
    if (result != 0)
        unlink(copy.text);
    return result == 0 || result == PvmDupHost ||
           (checkup_name()
                ? error_set(error, "pvmd did not start on this host: %s; " CURE_LOOPBACK, checkup_name())
                : error_set(error,
                            "pvmd did not start; `pvmlb doctor`, or running `pvmd` by hand, shows why"));
}

bool pvmd_ensure(const struct hostfile *hostfile, bool *started, struct error *error)
{
    if (!enlist_check_user(error))
        return false;
    if (pvmd_is_up())
        return enlist_enrol(error);
    int lock = rundir_lock(error);
    if (lock < 0)
        return false;
    *started = !pvmd_is_up();
    bool up = !*started || start(hostfile, error);
    close(lock);
    return up && enlist_enrol(error);
}

void pvmd_await_hosts(void)
{
    /* pvmd adds one batch of hosts at a time, and says so before it looks at the names. */
    struct pvmhostinfo *hosts = NULL;
    while (pvm_config(NULL, NULL, &hosts) >= 0 && pvm_addhosts(&hosts->hi_name, 1, NULL) == PvmAlready)
        usleep(10000);
}

static bool is_member(const char *entry)
{
    int count = 0;
    struct pvmhostinfo *hosts = NULL;
    size_t length = strcspn(entry += *entry == '$', " ");
    pvm_config(&count, NULL, &hosts);
    for (int i = 0; i < count; i++)
        if (strlen(hosts[i].hi_name) == length && strncmp(hosts[i].hi_name, entry, length) == 0)
            return true;
    return false;
}

bool pvmd_add_hosts(const struct hostfile *hostfile)
{
    char **lacking = allocate((size_t)hostfile->count, sizeof *lacking);
    int *results = allocate((size_t)hostfile->count, sizeof *results);
    int count = 0;
    for (int i = 0; i < hostfile->count; i++)
        if (!is_member(hostfile->entries[i]))
            lacking[count++] = hostfile->entries[i];
    if (count > 0)
        pvm_addhosts(lacking, count, results);
    bool all = true;
    for (int i = 0; i < count; i++) {
        if (results[i] > 0 || results[i] == PvmDupHost)
            continue;
        all = false;
        complain(1, "%.*s: %s", (int)strcspn(lacking[i], " "), lacking[i],
                 results[i] == PvmNoHost ? "there is no such host"
                                         : "PVM cannot start its pvmd; `add` in the `pvm` console shows why");
    }
    if (!all && checkup_name())
        complain(1, "this host: %s; " CURE_LOOPBACK, checkup_name());
    free(results);
    free(lacking);
    return all;
}

int command_yield(const struct options *options)
{
    (void)options;
    struct error error;
    int hosts = 0;
    int tasks = 0;
    if (!is_ours() || !enlist_enrol(&error))
        return 1;
    if (pvm_config(&hosts, NULL, NULL) < 0 || pvm_tasks(0, &tasks, NULL) < 0 || hosts > 1 || tasks > 1) {
        pvm_exit();
        return 1;
    }
    signal(SIGTERM, SIG_IGN);
    pvm_halt();
    for (int ms = 0; ms < 3000 && access(rundir_path("").text, F_OK) == 0; ms++)
        usleep(1000);
    return 0;
}
