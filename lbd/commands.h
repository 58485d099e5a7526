/* Requests from `pvmlb` on this host. Nearly all are the dispatcher's to answer. */
#ifndef PVMLB_LBD_COMMANDS_H
#define PVMLB_LBD_COMMANDS_H

void commands_admit(int fd);

#endif
