#include "config/settings.h"

#include "predict/availability.h"
#include "predict/forecaster.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define NUMBER(key, scope, member, least, most)                                                              \
    {                                                                                                        \
        key, SETTING_NUMBER, scope, offsetof(struct settings, member), least, most, NULL                     \
    }
#define WHOLE(key, scope, member, least, most)                                                               \
    {                                                                                                        \
        key, SETTING_WHOLE, scope, offsetof(struct settings, member), least, most, NULL                      \
    }
#define SWITCH(key, scope, member)                                                                           \
    {                                                                                                        \
        key, SETTING_SWITCH, scope, offsetof(struct settings, member), 0, 0, NULL                            \
    }
#define CHOICE(key, scope, member, choices)                                                                  \
    {                                                                                                        \
        key, SETTING_CHOICE, scope, offsetof(struct settings, member), 0, 0, choices                         \
    }
#define TEXT(key, scope, member)                                                                             \
    {                                                                                                        \
        key, SETTING_TEXT, scope, offsetof(struct settings, member), 0, 0, NULL                              \
    }

const struct setting setting_table[] = {
    CHOICE("policy", FOR_PROGRAM, policy, policy_names),
    CHOICE("protocol", FOR_ALL, tuning.protocol, protocol_names),
    NUMBER("sampling.period", FOR_HOST, tuning.period_s, 0.01, 60),
    NUMBER("thresholds.lmin", FOR_HOST, thresholds.lmin, 0, 1000),
    NUMBER("thresholds.lmax", FOR_HOST, thresholds.lmax, 0, 1000),
    SWITCH("thresholds.adaptive", FOR_HOST, thresholds.adaptive),
    CHOICE("predictor.model", FOR_HOST, model, model_names),
    NUMBER("predictor.refit_error", FOR_HOST, refit_error, 0.01, 1000),
    NUMBER("predictor.outlook", FOR_HOST, tuning.outlook_s, 0, 60),
    SWITCH("migration.enabled", FOR_PROGRAM, migration),
    SWITCH("migration.turns", FOR_PROGRAM, turns),
    NUMBER("migration.least_speedup", FOR_ALL, tuning.costs.least_speed_up, 1, 100),
    NUMBER("migration.persistence", FOR_ALL, tuning.costs.persistence, 0, 1e6),
    NUMBER("costs.setup", FOR_ALL, tuning.costs.setup_cpu_s, 0, 3600),
    NUMBER("costs.gigabyte", FOR_ALL, tuning.costs.gigabyte_cpu_s, 0, 3600),
    NUMBER("costs.call", FOR_ALL, tuning.costs.call_s, 0, 10),
    WHOLE("group.size", FOR_ALL, group_size, 2, MOST_GROUP_HOSTS),
    TEXT("group.name", FOR_HOST, group),
    NUMBER("requires.memory", FOR_PROGRAM, required_mb, 0, 1e8),
    TEXT("requires.program", FOR_PROGRAM, required_program),
    SWITCH("availability.history", FOR_HOST, availability.keeps_history),
    NUMBER("availability.period", FOR_HOST, availability.history.period_s, 1.5, STEP_S),
    WHOLE("availability.days", FOR_HOST, availability.history.days, 1, 366),
    NUMBER("availability.busy_cpu", FOR_HOST, availability.history.busy_cpu, 0.01, 1),
    NUMBER("availability.least_memory", FOR_HOST, availability.history.least_free_mb, 0, 1e8),
    CHOICE("availability.method", FOR_HOST, availability.method, method_names),
    NUMBER("availability.horizon", FOR_HOST, availability.horizon_s, 0, 86400),
    SWITCH("availability.drain", FOR_HOST, availability.drains),
    NUMBER("availability.resume_after", FOR_HOST, availability.resume_after_s, 0, 86400),
    TEXT("standby.suspend", FOR_HOST, standby.suspend),
    TEXT("standby.resume", FOR_HOST, standby.resume),
    NUMBER("standby.timeout", FOR_HOST, standby.timeout_s, 1, 1800),
    SWITCH("standby.exempt", FOR_HOST, standby.is_exempt),
    CHOICE("standby.rule", FOR_ALL, standby.rule.pace, pace_names),
    NUMBER("standby.period", FOR_ALL, standby.rule.period_s, 0.5, 86400),
    NUMBER("standby.margin", FOR_ALL, standby.rule.margin, 0, 100),
    NUMBER("standby.caution", FOR_ALL, standby.rule.caution, 0, 100),
    WHOLE("standby.least_hosts", FOR_ALL, standby.rule.least_hosts, 1, 4095),
    {0},
};

struct settings settings_default(void)
{
    return (struct settings){
        .policy = POLICY_CJD_HLP,
        .tuning = {.period_s = 0.25,
                   .outlook_s = 4,
                   .costs = {.setup_cpu_s = 0.003,
                             .gigabyte_cpu_s = 0.67,
                             .call_s = 30e-6,
                             .least_speed_up = 1.1,
                             .persistence = 3}},
        .thresholds = {.lmin = 0.7, .lmax = 1.25, .adaptive = true},
        .model = MODEL_AUTO,
        .refit_error = 1,
        .migration = true,
        .turns = true,
        .group_size = 8,
        .availability = {.keeps_history = true,
                         .history = {.period_s = 10, .days = 56, .busy_cpu = 0.25, .least_free_mb = 100},
                         .horizon_s = 3600,
                         .resume_after_s = 120},
        .standby = {.timeout_s = 300,
                    .rule = {.period_s = 60, .margin = 0.2, .caution = 3, .least_hosts = 1}},
    };
}

const struct setting *setting_find(const char *key)
{
    for (const struct setting *setting = setting_table; setting->key; setting++)
        if (strcasecmp(setting->key, key) == 0)
            return setting;
    return NULL;
}

static bool set_choice(int *field, const struct setting *setting, const json_t *value, struct error *error)
{
    int choice = choice_find(setting->choices, json_string_value(value));
    if (choice >= 0) {
        *field = choice;
        return true;
    }
    char *list = choice_list(setting->choices);
    error_set(error, "%s must be %s", setting->key, list);
    free(list);
    return false;
}

bool settings_set(struct settings *settings, const struct setting *setting, const json_t *value,
                  struct error *error)
{
    void *field = (char *)settings + setting->offset;
    if (setting->type == SETTING_CHOICE)
        return set_choice(field, setting, value, error);
    if (setting->type == SETTING_SWITCH) {
        if (!json_is_boolean(value))
            return error_set(error, "%s must be true or false, without quotes", setting->key);
        *(bool *)field = json_is_true(value);
        return true;
    }
    if (setting->type == SETTING_TEXT) {
        if (!json_is_string(value) || json_string_length(value) >= SETTING_TEXT_BYTES)
            return error_set(error, "%s must be UTF-8 text in quotes, under %d bytes", setting->key,
                             SETTING_TEXT_BYTES);
        snprintf(field, SETTING_TEXT_BYTES, "%s", json_string_value(value));
        return true;
    }
    double number = json_number_value(value);
    bool whole = setting->type == SETTING_WHOLE;
    if (!json_is_number(value) || number < setting->least || number > setting->most ||
        (whole && number != floor(number)))
        return error_set(error, "%s must be a%s number from %g to %g%s", setting->key, whole ? " whole" : "",
                         setting->least, setting->most, json_is_string(value) ? ", without quotes" : "");
    *(double *)field = number + 0.0; /* not -0 */
    return true;
}

json_t *settings_get(const struct settings *settings, const struct setting *setting)
{
    const void *field = (const char *)settings + setting->offset;
    switch (setting->type) {
    case SETTING_NUMBER:
        return json_real(*(const double *)field);
    case SETTING_WHOLE:
        return json_integer((json_int_t) * (const double *)field);
    case SETTING_SWITCH:
        return json_boolean(*(const bool *)field);
    case SETTING_CHOICE:
        return json_string(setting->choices[*(const int *)field]);
    default:
        return json_string(field);
    }
}

bool settings_check(const struct settings *settings, struct error *error)
{
    const struct threshold_rule *rule = &settings->thresholds;
    if (*settings->standby.suspend && !*settings->standby.resume)
        return error_set(error, "standby.suspend needs standby.resume, or no host would wake");
    return rule->lmin < rule->lmax ||
           error_set(error, "thresholds.lmin (%g) must be below thresholds.lmax (%g)", rule->lmin,
                     rule->lmax);
}
