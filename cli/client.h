/* What the commands that ask the daemons have in common. */
#ifndef PVMLB_CLI_CLIENT_H
#define PVMLB_CLI_CLIENT_H

#include "cli/commands.h"

#include <jansson.h>

#define LISTING_PATIENCE_S 5.0

/* WHOLE as JSON, or the KEYS of ROWS as a table. */
void print_listing(json_t *whole, json_t *rows, const char *const *keys, int decimals,
                   const struct options *options);
void complain_of_each(json_t *hosts, const char *trouble);

#endif
