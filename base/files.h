/* Finding and writing files. */
#ifndef PVMLB_BASE_FILES_H
#define PVMLB_BASE_FILES_H

#include "base/base.h"

#include <stdio.h>

/* This host's own file, which has its name in case the home folder is shared. The caller frees it. */
char *state_path(const char *kind, const char *extension);

/* Replaces the file in one step with what WRITE puts out, making its folders if need be. */
bool file_replace(const char *path, bool (*write)(FILE *file, void *context), void *context,
                  struct error *error);

bool is_program(const char *path);
/* The file that execvp would run, or NULL. The caller frees it. */
char *find_program(const char *name);

/* This process's time zone, as $TZ would give it. The caller frees it. */
char *zone_name(void);

#endif
