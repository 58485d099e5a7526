/* Lets a program that calls pvm_start_pvmd have the pvmd that it asks for, not the one that `pvmlb run`
 * has just started for it. */
#ifndef PVMLB_PVMHOOK_OWN_PVMD_H
#define PVMLB_PVMHOOK_OWN_PVMD_H

/* Starts the daemons, if this enrolment is with a pvmd that the program has started. */
void own_pvmd_enrolled(void);

#endif
