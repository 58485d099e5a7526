/* Readies a host that the program names: one on standby is woken and stays for it, and one that is to be
 * deleted is cleared of visitors. */
#ifndef PVMLB_PVMHOOK_CLAIM_H
#define PVMLB_PVMHOOK_CLAIM_H

#include <stdbool.h>

/* WHERE is as for pvm_spawn, or "" for all hosts. False unless standby is in use. */
bool claim_hosts(const char *where);
/* For a request to delete hosts, in the active send buffer. */
void claim_vacate_hosts(void);

#endif
