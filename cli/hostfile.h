/* PVM's host file, read so that it also serves a virtual machine that is already up. */
#ifndef PVMLB_CLI_HOSTFILE_H
#define PVMLB_CLI_HOSTFILE_H

#include "base/base.h"

#include <jansson.h>

enum { HOSTFILE_LIMIT_BYTES = 1 << 20 };

struct hostfile {
    char *text; /* without the carriage returns and byte-order mark that pvmd would misread */
    int count;
    char **entries; /* "name options" for each host to start, with the defaults of `*` lines filled in */
};

bool hostfile_read(const char *path, struct hostfile *hostfile, struct error *error);
/* An object with each host's entry. */
json_t *hostfile_by_name(const struct hostfile *hostfile);
void hostfile_free(struct hostfile *hostfile);

#endif
