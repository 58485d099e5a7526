/* The short-lived helpers that put a host to sleep and wake it, since PVM's calls and the user's commands
 * block. ORDER is JSON: {"name", "entry", "suspend", "resume", "timeout"}. Each sends a struct error, empty
 * on success, to descriptor 3, and returns an exit status. */
#ifndef PVMLB_LBD_POWER_H
#define PVMLB_LBD_POWER_H

int power_sleep(const char *order);
int power_wake(const char *order);

#endif
