/* The dispatcher's answers to users' commands. */
#ifndef PVMLB_LBD_QUERIES_H
#define PVMLB_LBD_QUERIES_H

#include "wire/channel.h"

channel_handler queries_status;
channel_handler queries_ps;
channel_handler queries_migrate;
channel_handler queries_pin;
/* Passes a request on to the daemon of the host that it names. */
channel_handler queries_ask_host;
/* {"host"}, which a program is about to delete. */
channel_handler queries_vacate;
channel_handler queries_stop;

#endif
