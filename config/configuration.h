/* A whole configuration, in the form in which it travels between daemons: an object with a member for each
 * key that is set, and the arrays "hosts" and "programs", whose entries have a "name" and keys of their own.
 * NULL stands for the defaults. */
#ifndef PVMLB_CONFIG_CONFIGURATION_H
#define PVMLB_CONFIG_CONFIGURATION_H

#include "config/settings.h"

enum { CONFIG_FORMAT_VERSION = 1, MOST_ENTRIES = 4096, PATTERN_BYTES = 128 };

/* "hosts" and "programs", by enum scope. */
extern const char *const scope_lists[];

/* For each key, the first entry that matches and sets it counts. HOST and PROGRAM may be NULL. */
struct settings configuration_for(const json_t *configuration, const char *host, const char *program);

/* A copy that has every general key, and no "file". */
json_t *configuration_in_full(const json_t *configuration);

/* Whether any host has a command to suspend it. */
bool configuration_has_standby(const json_t *configuration);

/* Stores the keys of the configuration itself, or of one entry, in SETTINGS. */
bool configuration_apply(const json_t *entry, struct settings *settings, struct error *error);
bool configuration_check(const json_t *configuration, struct error *error);

#endif
