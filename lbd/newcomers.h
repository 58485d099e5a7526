/* Notices that hosts may have been added to PVM, and has daemons launched on them. Only a task can ask pvmd
 * for its hosts, and programs count the tasks, so that is never done on the off chance. */
#ifndef PVMLB_LBD_NEWCOMERS_H
#define PVMLB_LBD_NEWCOMERS_H

/* For the dispatcher. */
void newcomers_start(void);
/* A host is known to lack a daemon. */
void newcomers_look_for(void);
/* The user is asking after the hosts, so a suspicion is followed up even though no task runs. */
void newcomers_follow_up(void);
/* PVM's hosts have just been listed. */
void newcomers_forget(void);
/* A child of this host's pvmd ends about now, and is a task. */
void newcomers_excuse_child(void);

#endif
