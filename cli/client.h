/* What the commands that ask the daemons have in common. */
#ifndef PVMLB_CLI_CLIENT_H
#define PVMLB_CLI_CLIENT_H

#include "cli/commands.h"

#include <jansson.h>

#define LISTING_PATIENCE_S 5.0

/* NULL unless that member is text. */
static inline const char *text_of(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static inline double number_of(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

/* WHOLE as JSON, or the KEYS of ROWS as a table. */
void print_listing(json_t *whole, json_t *rows, const char *const *keys, int decimals,
                   const struct options *options);
void complain_of_each(json_t *hosts, const char *trouble);

/* Complains of those that stay asleep. */
bool wake_all_hosts(void);

/* As `pvmlb ps --json` has them; or NULL. */
json_t *list_tasks(struct error *error);
/* {"tasks", "silent", "unhooked"}, from the daemons alone; or NULL. */
json_t *ask_for_tasks(struct error *error);

/* One line of `pvmlb log`; with no ENTRY, the headings. */
void log_format(const json_t *entry, char *text, size_t size);
/* The answer to "status", in Prometheus's text format. */
void prometheus_print(const json_t *status);

#endif
