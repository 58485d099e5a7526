/* Keeps standby from a program's notice: a host that the program names is woken first, and stays for it. */
#ifndef PVMLB_PVMHOOK_CLAIM_H
#define PVMLB_PVMHOOK_CLAIM_H

#include <stdbool.h>

/* WHERE is as for pvm_spawn, or "" for all hosts. False unless standby is in use. */
bool claim_hosts(const char *where);

#endif
