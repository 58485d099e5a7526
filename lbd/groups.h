/* The dispatcher's one part in the group policy: telling each host who is in its group. */
#ifndef PVMLB_LBD_GROUPS_H
#define PVMLB_LBD_GROUPS_H

/* After hosts or settings have changed. */
void groups_form_soon(void);

#endif
