#include "config/settings.h"

#include "policy/policy.h"
#include "predict/forecaster.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define AT(member) offsetof(struct settings, member)

const struct setting setting_table[] = {
    {"policy", SETTING_CHOICE, AT(policy), .choices = policy_names},
    {"sampling.period", SETTING_NUMBER, AT(period_s), .least = 0.01, .most = 60},
    {"thresholds.lmin", SETTING_NUMBER, AT(thresholds.lmin), .least = 0, .most = 1000},
    {"thresholds.lmax", SETTING_NUMBER, AT(thresholds.lmax), .least = 0, .most = 1000},
    {"thresholds.adaptive", SETTING_SWITCH, AT(thresholds.adaptive), .choices = NULL},
    {"predictor.model", SETTING_CHOICE, AT(model), .choices = model_names},
    {"predictor.refit_error", SETTING_NUMBER, AT(refit_error), .least = 0.01, .most = 1000},
    {"migration.enabled", SETTING_SWITCH, AT(migration), .choices = NULL},
    {0},
};

struct settings settings_default(void)
{
    return (struct settings){
        .policy = POLICY_CJD_HLP,
        .period_s = 0.25,
        .thresholds = {.lmin = 0.7, .lmax = 1.25, .adaptive = true},
        .model = MODEL_AUTO,
        .refit_error = 1,
        .migration = true,
    };
}

int choice_find(const char *const *choices, const char *name)
{
    for (int i = 0; name && choices[i]; i++)
        if (strcasecmp(choices[i], name) == 0)
            return i;
    return -1;
}

char *choice_list(const char *const *choices)
{
    char *list = format_text("\"%s\"", choices[0]);
    for (int i = 1; choices[i]; i++) {
        char *longer = format_text("%s%s \"%s\"", list, choices[i + 1] ? "," : " or", choices[i]);
        free(list);
        list = longer;
    }
    return list;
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
    double number = json_number_value(value);
    if (!json_is_number(value) || number < setting->least || number > setting->most)
        return error_set(error, "%s must be a number from %g to %g%s", setting->key, setting->least,
                         setting->most, json_is_string(value) ? ", without quotes" : "");
    *(double *)field = number;
    return true;
}

bool settings_add_program(struct settings *settings, const char *pattern, bool migration, struct error *error)
{
    if (!pattern || !*pattern || strchr(pattern, '/') || strlen(pattern) >= PATTERN_BYTES)
        return error_set(error, "a program needs a name in quotes, without a folder and under %d bytes",
                         PATTERN_BYTES);
    if (settings->program_count == MOST_PROGRAMS)
        return error_set(error, "more programs than the limit of %d; a name may hold * and ?", MOST_PROGRAMS);
    struct program_settings *program = &settings->programs[settings->program_count++];
    snprintf(program->pattern, sizeof program->pattern, "%s", pattern);
    program->migration = migration;
    return true;
}

bool settings_let_migrate(const struct settings *settings, const char *program)
{
    for (int i = 0; i < settings->program_count; i++)
        if (fnmatch(settings->programs[i].pattern, program, 0) == 0)
            return settings->programs[i].migration;
    return settings->migration;
}

bool settings_check(const struct settings *settings, struct error *error)
{
    const struct threshold_rule *rule = &settings->thresholds;
    return rule->lmin < rule->lmax ||
           error_set(error, "thresholds.lmin (%g) must be below thresholds.lmax (%g)", rule->lmin,
                     rule->lmax);
}

json_t *settings_to_json(const struct settings *settings)
{
    json_t *object = json_object();
    for (const struct setting *setting = setting_table; setting->key; setting++) {
        const void *field = (const char *)settings + setting->offset;
        json_t *value = setting->type == SETTING_NUMBER ? json_real(*(const double *)field)
                        : setting->type == SETTING_SWITCH
                            ? json_boolean(*(const bool *)field)
                            : json_string(setting->choices[*(const int *)field]);
        json_object_set_new(object, setting->key, value);
    }
    json_t *programs = json_array();
    for (int i = 0; i < settings->program_count; i++)
        json_array_append_new(
            programs, json_pack("[s,b]", settings->programs[i].pattern, settings->programs[i].migration));
    json_object_set_new(object, "programs", programs);
    return object;
}

bool settings_from_json(struct settings *settings, const json_t *object, struct error *error)
{
    struct settings read = settings_default();
    for (const struct setting *setting = setting_table; setting->key; setting++)
        if (!settings_set(&read, setting, json_object_get(object, setting->key), error))
            return false;
    const json_t *programs = json_object_get(object, "programs");
    for (size_t i = 0; i < json_array_size(programs); i++) {
        const json_t *program = json_array_get(programs, i);
        if (!settings_add_program(&read, json_string_value(json_array_get(program, 0)),
                                  json_is_true(json_array_get(program, 1)), error))
            return false;
    }
    if (!settings_check(&read, error))
        return false;
    *settings = read;
    return true;
}
