/* Whether this host is drained, and on whose behalf. The dispatcher then moves its tasks away. */
#ifndef PVMLB_LBD_DRAIN_H
#define PVMLB_LBD_DRAIN_H

#include "wire/channel.h"

enum drainer { DRAINER_USER, DRAINER_OWNER, DRAINER_STANDBY, DRAINERS };

/* Takes up a drain that the user had ordered of the daemon before. */
void drain_start(void);
/* A REASON of NULL ends that drainer's drain. */
void drain_set(enum drainer drainer, const char *reason);
bool drain_is_by(enum drainer drainer);
/* NULL unless it is drained. */
const char *drain_reason(void);

/* {"by", "reason"?}. Answers with the {"reason"?} that holds now. */
channel_handler drain_order;

#endif
