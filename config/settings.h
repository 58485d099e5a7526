/* Every setting, and the one table that describes them. */
#ifndef PVMLB_CONFIG_SETTINGS_H
#define PVMLB_CONFIG_SETTINGS_H

#include "base/base.h"
#include "policy/thresholds.h"

#include <jansson.h>

enum { CONFIG_FORMAT_VERSION = 1, MOST_PROGRAMS = 128, PATTERN_BYTES = 128 };

struct program_settings {
    char pattern[PATTERN_BYTES]; /* for the program's name, without its folder */
    bool migration;
};

struct settings {
    int policy; /* enum policy */
    double period_s;
    struct threshold_rule thresholds;
    int model; /* enum model */
    double refit_error;
    bool migration;
    int program_count;
    struct program_settings programs[MOST_PROGRAMS];
};

enum setting_type { SETTING_NUMBER, SETTING_SWITCH, SETTING_CHOICE };

struct setting {
    const char *key;
    enum setting_type type;
    size_t offset;
    double least;
    double most;
    const char *const *choices;
};

extern const struct setting setting_table[]; /* ends with a NULL key */

struct settings settings_default(void);

/* The position of NAME, in any case, in a list that ends with NULL; or -1. */
int choice_find(const char *const *choices, const char *name);
/* "a, b or c" */
char *choice_list(const char *const *choices);

/* Checks VALUE against the setting's type and range, and stores it. */
bool settings_set(struct settings *settings, const struct setting *setting, const json_t *value,
                  struct error *error);
bool settings_add_program(struct settings *settings, const char *pattern, bool migration,
                          struct error *error);
/* By the first program that matches, or else the general setting. */
bool settings_let_migrate(const struct settings *settings, const char *program);
/* Checks the settings against one another. */
bool settings_check(const struct settings *settings, struct error *error);

/* The form in which settings travel between daemons: an object with a member for each key. */
json_t *settings_to_json(const struct settings *settings);
bool settings_from_json(struct settings *settings, const json_t *object, struct error *error);

#endif
