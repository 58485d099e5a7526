/* What a daemon has decided or seen happen. It goes into this host's log, and to the dispatcher for `pvmlb
 * log` and the report. */
#ifndef PVMLB_LBD_JOURNAL_H
#define PVMLB_LBD_JOURNAL_H

#include <jansson.h>

/* Takes over an object with "event", and any of "tid", "from", "to", "benefit", "cost", "bytes", "seconds"
 * and "note". The caller writes to the log itself. */
void journal_record(json_t *entry);
void journal_event(const char *event, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* A task whose home is here now runs on HOST; or with 0, has ended. */
void journal_whereabouts(int tid, const char *name, int host);

#endif
