/* The dispatcher's bounded memory of decisions, of where tasks have run, and of the hosts' loads.
 * Times are in seconds since 1970, by the master's clock. */
#ifndef PVMLB_LBD_CHRONICLE_H
#define PVMLB_LBD_CHRONICLE_H

#include "wire/channel.h"

void chronicle_start(void);

/* From lbd/journal.h. */
channel_handler chronicle_record;
channel_handler chronicle_whereabouts;

/* {"after"?, "most"?}. Answers {"entries", "last", "now"}: the latest that are numbered above "after". */
channel_handler chronicle_log;
/* {"since"?}. Answers {"now", "last", "step", "hosts": [{"name", "load", "forecast"}]}, in hundredths of a
 * thread per CPU or null, ending at "last". */
channel_handler chronicle_loads;
/* Answers {"entries"}, each with "time", "tid", "name" and "host". */
channel_handler chronicle_stints;

/* The task's last move; or NULL. */
json_t *chronicle_last_move(int tid);
/* Of events with that name, ever. */
json_t *chronicle_counts(void);

#endif
