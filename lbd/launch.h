/* The short-lived PVM tasks that start the daemons; see wire/enlist.h. Each returns an exit status. */
#ifndef PVMLB_LBD_LAUNCH_H
#define PVMLB_LBD_LAUNCH_H

enum { REVIVAL_REQUEST_FD = 3 };

/* On the master. Its parent sends {"settings", "apply", "retry"}, and is told {"problems", "error"?}. */
int launch_cluster(void);
/* On a host that has lost the dispatcher: has the master run launch_cluster, with the request in a file. */
int launch_revive(void);
/* For the dispatcher, which has heard of a host without a daemon. */
int launch_extend(void);
/* On any other host. The arguments say how to reach and recognise the dispatcher. */
int launch_join(const char *version, const char *port, const char *key);

/* On any host, for `pvmlb doctor`. REQUEST is JSON: {"path", "programs"}. Tells its parent {"version",
 * "protocol", "hostfile", "findings"}. */
int launch_examine(const char *request);

#endif
