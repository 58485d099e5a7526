/* The private folder where one user's daemon, tasks and commands meet, for one virtual machine. */
#ifndef PVMLB_WIRE_RUNDIR_H
#define PVMLB_WIRE_RUNDIR_H

#include <stdbool.h>
#include <sys/un.h>

#define RUNDIR_CONTROL "control" /* socket for commands */
#define RUNDIR_HOOK "hook"       /* socket for tasks */
#define RUNDIR_HOSTFILE "hostfile"
#define RUNDIR_LOG "log"
#define RUNDIR_BESIDE "beside"   /* link to the folder of the program last run, on a pvmd of our starting */
#define RUNDIR_DRAINED "drained" /* holds the user's reason */
#define RUNDIR_STANDBY "standby" /* is there while hosts may be put to sleep */
#define RUNDIR_ASLEEP "asleep"   /* on the master: the hosts that have been */
#define RUNDIR_TASK_PREFIX "task."

/* Short enough to be a socket's address. */
struct rundir_path {
    char text[sizeof((struct sockaddr_un *)0)->sun_path];
};

/* NAME inside the folder, or the folder itself for "". Empty if $PVM_TMP is too long. */
struct rundir_path rundir_path(const char *name);

/* The file in which pvmd publishes its address. */
struct rundir_path rundir_pvmd_file(void);

struct rundir_path rundir_pvmd_log(void);

/* Fails with EPERM if it is a link, someone else's, or open to others. */
bool rundir_is_private(void);
/* The same, after making the folder if need be. */
bool rundir_ensure(void);

/* Connects to one of the daemon's sockets. Every wait on the result ends after TIMEOUT_MS. -1 on failure. */
int rundir_connect(const char *name, int type, int timeout_ms);

/* The process at the other end of a Unix socket, or 0 unless it belongs to this user. */
int rundir_trusted_peer(int fd);

#endif
