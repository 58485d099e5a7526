/* Requests from hooked tasks on this host. */
#ifndef PVMLB_LBD_HOOK_SERVER_H
#define PVMLB_LBD_HOOK_SERVER_H

void hook_server_admit(int fd);

#endif
