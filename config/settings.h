/* Every setting, and the one table that describes them. */
#ifndef PVMLB_CONFIG_SETTINGS_H
#define PVMLB_CONFIG_SETTINGS_H

#include "base/base.h"
#include "policy/policy.h"
#include "policy/standby.h"
#include "trace/history.h"

#include <jansson.h>

enum { SETTING_TEXT_BYTES = 256 };

/* As they hold for one host and one program. */
struct settings {
    int policy; /* enum policy */
    struct tuning tuning;
    struct threshold_rule thresholds;
    int model; /* enum model */
    double refit_error;
    bool migration;
    bool turns;
    double group_size;
    char group[SETTING_TEXT_BYTES];
    double required_mb;
    char required_program[SETTING_TEXT_BYTES];
    struct {
        bool keeps_history;
        struct history_rule history;
        int method; /* enum method */
        double horizon_s;
        bool drains;
        double resume_after_s;
    } availability;
    struct {
        char suspend[SETTING_TEXT_BYTES];
        char resume[SETTING_TEXT_BYTES];
        double timeout_s;
        struct standby_rule rule;
        bool is_exempt;
    } standby;
};

enum setting_type { SETTING_NUMBER, SETTING_WHOLE, SETTING_SWITCH, SETTING_CHOICE, SETTING_TEXT };

/* What, besides the whole cluster, can have its own value. */
enum scope { FOR_ALL, FOR_HOST, FOR_PROGRAM };

struct setting {
    const char *key;
    enum setting_type type;
    enum scope scope;
    size_t offset;
    double least;
    double most;
    const char *const *choices;
};

extern const struct setting setting_table[]; /* ends with a NULL key */

struct settings settings_default(void);

/* By its key, in any case; or NULL. */
const struct setting *setting_find(const char *key);
/* Checks VALUE against the setting's type and range, and stores it. */
bool settings_set(struct settings *settings, const struct setting *setting, const json_t *value,
                  struct error *error);
/* In its one spelling. */
json_t *settings_get(const struct settings *settings, const struct setting *setting);
/* Checks the settings against one another. */
bool settings_check(const struct settings *settings, struct error *error);

#endif
