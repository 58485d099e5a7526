/* Files in libconfig's syntax, read past that library's traps. */
#ifndef PVMLB_CONFIG_TREE_H
#define PVMLB_CONFIG_TREE_H

#include "base/base.h"

#include <jansson.h>
#include <libconfig.h>

enum { TREE_LIMIT_BYTES = 1 << 20 };

/* EXAMPLE is shown after a syntax error. On success, the caller calls config_destroy. */
bool tree_load(const char *path, const char *example, config_t *tree, struct error *error);

/* A number, switch or text. NULL for anything else. */
json_t *tree_value(const config_setting_t *entry);

/* Of a list or an array, or NULL past its end. One item serves for a list of one. */
const config_setting_t *tree_item(const config_setting_t *list, int index);

#endif
