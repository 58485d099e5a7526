/* One HTML page, with nothing outside it: the loads, which task ran where, and the moves. */
#ifndef PVMLB_CLI_REPORT_H
#define PVMLB_CLI_REPORT_H

#include "base/base.h"

/* Only an earlier report is replaced. */
bool report_may_write(const char *path, struct error *error);
/* Of the time since SINCE_S, by the dispatcher's clock, or as far back as that remembers. */
bool report_write(const char *path, const char *title, double since_s, struct error *error);

#endif
