/* The daemon's three doors: commands and tasks on Unix sockets, other daemons on TCP. */
#ifndef PVMLB_LBD_LISTENERS_H
#define PVMLB_LBD_LISTENERS_H

#include "base/base.h"

bool listeners_start(struct error *error);

#endif
