/* The configuration file, in libconfig's syntax. */
#ifndef PVMLB_CONFIG_FILE_H
#define PVMLB_CONFIG_FILE_H

#include "config/configuration.h"

/* The file that the user has named: OPTION, which may be NULL, or else $PVMLB_CONFIG. Or NULL. */
const char *config_named_file(const char *option);
/* The named file, or else the user's or the system's if one exists. Or NULL. The caller frees it. */
char *config_find_file(const char *option);

/* Every key with its value, as a file. */
void config_print(const json_t *configuration, FILE *file);

/* Returns a configuration, whose "file" is the full path; or NULL, with an error that reads "FILE:LINE:
 * cause". */
json_t *config_load(const char *path, struct error *error);

/* The file that CONFIGURATION came from, unless the user has named another; or what config_find_file finds.
 * Without any file, the defaults. */
json_t *config_reload(const json_t *configuration, const char *option, struct error *error);

#endif
