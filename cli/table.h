/* Prints an array of JSON objects as aligned columns. */
#ifndef PVMLB_CLI_TABLE_H
#define PVMLB_CLI_TABLE_H

#include <jansson.h>
#include <stdbool.h>

/* KEYS ends with NULL, and gives the headings too. Numbers align right, and null is "-". */
void table_print(json_t *rows, const char *const *keys, int decimals, bool with_header);

#endif
