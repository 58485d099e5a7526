/* Starting daemons through PVM. `pvmlb start` spawns `pvmlbd --launch` on the master, which spawns
 * `pvmlbd --join` on each host that lacks a daemon. Each child sends its parent one text. */
#ifndef PVMLB_WIRE_ENLIST_H
#define PVMLB_WIRE_ENLIST_H

#include "base/base.h"

#include <jansson.h>

enum { ENLIST_TEXT = 1, ENLIST_EXIT };

#define JOIN_PATIENCE_S 20.0

/* Fails for a user whom libpvm would answer by ending the process. */
bool enlist_check_user(struct error *error);
/* Enrols in PVM, and keeps libpvm from printing. */
bool enlist_enrol(struct error *error);
/* [{"host": number, "name": text}, ...], master first; or NULL. */
json_t *enlist_hosts(void);

/* Returns the tid, whose exit will be notified; or 0. */
int enlist_spawn(const char *daemon, char **arguments, int host, struct error *error);
void enlist_send(int tid, const char *text);
/* enlist_spawn of the launcher. REQUEST follows in a message, since it may be too long for an argument. */
int enlist_launcher(const char *daemon, const json_t *request, struct error *error);
/* The parent's text, which the caller frees; NULL if the parent ends first. */
char *enlist_hear_parent(void);

struct enlist_event {
    int tid;    /* 0 after the deadline */
    char *text; /* which the caller frees; NULL if the task has exited */
};

struct enlist_event enlist_next(double deadline_s);

#endif
