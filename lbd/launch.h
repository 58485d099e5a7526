/* The short-lived PVM tasks that start the daemons; see wire/enlist.h. Each returns an exit status. */
#ifndef PVMLB_LBD_LAUNCH_H
#define PVMLB_LBD_LAUNCH_H

/* On the master. REQUEST is JSON: {"settings", "apply", "retry"}. Tells its parent {"problems", "error"?}. */
int launch_cluster(const char *request);
/* On a host that has lost the dispatcher: has the master run launch_cluster. */
int launch_revive(char *request);
/* For the dispatcher, which has heard of a host without a daemon. */
int launch_extend(void);
/* On any other host. The arguments say how to reach and recognise the dispatcher. */
int launch_join(const char *version, const char *port, const char *key);

/* On any host, for `pvmlb doctor`. REQUEST is JSON: {"path", "programs"}. Tells its parent {"version",
 * "protocol", "hostfile", "findings"}. */
int launch_examine(const char *request);

#endif
