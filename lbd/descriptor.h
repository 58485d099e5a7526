/* What this host is and has, for the dispatcher's registry. */
#ifndef PVMLB_LBD_DESCRIPTOR_H
#define PVMLB_LBD_DESCRIPTOR_H

/* {"cpu", "memory", "disk", "system", "stability", "version", "programs"}. The last has a member for each
 * required program that is installed. */
void descriptor_send(void);

#endif
