/* The one daemon in this process: what its parts share, and its life from start to end. */
#ifndef PVMLB_LBD_DAEMON_H
#define PVMLB_LBD_DAEMON_H

#include "config/configuration.h"
#include "wire/channel.h"

enum { MASTER_HOST = 1 };

struct daemon {
    int host;
    int pvmd_pid;
    char *daemon_path;
    char *restorer_path; /* NULL on a machine that cannot migrate */
    json_t *configuration;
    struct settings settings; /* for this host */
    struct key_pair keys;
    struct key cluster_key; /* made by the dispatcher; every other daemon gets it on joining */
    bool has_cluster_key;
    /* For joining. */
    struct sockaddr_in dispatcher_address;
    struct key dispatcher_key;

    struct event_base *events;
    int port;
    struct channel *uplink; /* to the dispatcher; NULL once that is lost */
    bool stopping;
};

extern struct daemon self;

/* Forks the daemon into a session of its own, outside the virtual machine. Returns once it is listening. */
bool daemon_start(struct error *error);

/* Takes on a configuration that is sound. NAME is this host's in PVM, or NULL while that is unknown. */
bool daemon_configure(json_t *configuration, const char *name, struct error *error);

/* Ends after the present event, but leaves the tasks' pages for the next daemon. */
void daemon_end(void);

/* Calls CALLBACK after DELAY_S, and again and again if FLAGS has EV_PERSIST. */
struct event *daemon_timer(double delay_s, short flags, event_callback_fn callback, void *context);

/* Calls TRY_ANSWER now, and then every PERIOD_S, until it says that it has answered. Once IS_LATE, it must.
 */
void daemon_answer_when_ready(struct reply *reply, bool (*try_answer)(struct reply *reply, bool is_late),
                              double period_s, double patience_s);

/* Starts a program with FDS as its descriptors from 3 on. PID may be NULL. Returns 0 or an errno. */
int daemon_spawn(char *const arguments[], const int *fds, int fd_count, int *pid);

void log_line(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
