/* The dispatcher's answers to users' commands. */
#ifndef PVMLB_LBD_QUERIES_H
#define PVMLB_LBD_QUERIES_H

#include "wire/channel.h"

channel_handler queries_status;
channel_handler queries_ps;
channel_handler queries_migrate;
channel_handler queries_pin;
/* {"tid", "host", "bytes"} of a task. Answers {"hosts": [{"name", "verdict"}]}. */
channel_handler queries_why;
channel_handler queries_stop;

#endif
