/* Receives other hosts' tasks. The connection on which a visit is asked for becomes the task's link. */
#ifndef PVMLB_LBD_VISITS_H
#define PVMLB_LBD_VISITS_H

#include "wire/channel.h"

channel_handler visits_request;

#endif
