/* Getting a pvmd to work with. */
#ifndef PVMLB_CLI_PVMD_H
#define PVMLB_CLI_PVMD_H

#include "cli/hostfile.h"

/* Stale: it has died, and left its address file. */
enum pvmd_state { PVMD_DOWN, PVMD_STALE, PVMD_UP };
enum pvmd_state pvmd_state(void);

/* Also removes the address file of a pvmd that has died, which would keep a new one from starting. */
bool pvmd_is_up(void);

/* Starts pvmd unless it is up, and enrols. HOSTFILE may be NULL. */
bool pvmd_ensure(const struct hostfile *hostfile, bool *started, struct error *error);

/* Adds those of the hosts that PVM lacks. Complains of each that is left out. */
bool pvmd_add_hosts(const struct hostfile *hostfile);

/* Waits until pvmd has finished adding the hosts that it was started with. */
void pvmd_await_hosts(void);

/* Makes a pvmd that we started look for tasks in FOLDER. False for any other pvmd. */
bool pvmd_look_in(const char *folder);

#endif
