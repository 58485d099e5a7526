/* A file of times and states, read as any trace is. */
#ifndef PVMLB_TRACE_STATES_H
#define PVMLB_TRACE_STATES_H

#include "predict/timeline.h"
#include "trace/trace.h"

/* Each step gets the state that lasted longest in it. A row holds until the next, unless the rows are evenly
 * spaced and some are missing there. The last step is known. IN_OWN_STEPS takes that spacing for STEP_S,
 * which serves only timeline_metrics. */
bool states_load(const char *path, struct trace_hints hints, bool in_own_steps, struct timeline *timeline,
                 struct error *error);

#endif
