/* This task's page, through which its host's daemon knows it. */
#ifndef PVMLB_PVMHOOK_REGISTRATION_H
#define PVMLB_PVMHOOK_REGISTRATION_H

#include <stdbool.h>

void registration_enrolled(int tid);
/* The task has asked for notice of that host's deletion. */
void registration_watch_host(int host);

/* Brackets a wait that libpvm repeats after EINTR, in which the daemon may therefore signal the task. */
bool registration_begin_wait(bool only_polls);
void registration_end_wait(void);

#endif
