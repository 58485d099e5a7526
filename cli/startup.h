/* Bringing the daemons up, for `start` and `run`. */
#ifndef PVMLB_CLI_STARTUP_H
#define PVMLB_CLI_STARTUP_H

#include "config/configuration.h"

struct startup {
    json_t *configuration;
    char *config_path; /* NULL if the settings are the defaults */
    bool apply;        /* the settings, even to daemons that are running */
    bool retry;        /* even on hosts where a daemon has failed to start */
};

bool startup_read_config(struct startup *startup, const char *option, struct error *error);

/* The caller is enrolled. Complains of each host that is left without a daemon, and names those for the hook.
 */
bool startup_ensure_daemons(const struct startup *startup);

#endif
