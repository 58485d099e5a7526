#include "config/configuration.h"

#include <fnmatch.h>

const char *const scope_lists[] = {[FOR_HOST] = "hosts", [FOR_PROGRAM] = "programs"};

bool configuration_apply(const json_t *entry, struct settings *settings, struct error *error)
{
    for (const struct setting *setting = setting_table; setting->key; setting++) {
        const json_t *value = json_object_get(entry, setting->key);
        if (value && !settings_set(settings, setting, value, error))
            return false;
    }
    return settings_check(settings, error);
}

bool configuration_check(const json_t *configuration, struct error *error)
{
    struct settings general = settings_default();
    bool sound = configuration_apply(configuration, &general, error);
    for (enum scope scope = FOR_HOST; scope <= FOR_PROGRAM; scope++) {
        const json_t *list = json_object_get(configuration, scope_lists[scope]);
        for (size_t i = 0; sound && i < json_array_size(list); i++) {
            struct settings own = general;
            sound = configuration_apply(json_array_get(list, i), &own, error);
        }
    }
    return sound;
}

struct settings configuration_for(const json_t *configuration, const char *host, const char *program)
{
    struct settings settings = settings_default();
    struct error unused;
    configuration_apply(configuration, &settings, &unused);
    for (enum scope scope = FOR_HOST; scope <= FOR_PROGRAM; scope++) {
        const json_t *list = json_object_get(configuration, scope_lists[scope]);
        const char *name = scope == FOR_HOST ? host : program;
        for (size_t i = name ? json_array_size(list) : 0; i > 0; i--) {
            const json_t *entry = json_array_get(list, i - 1);
            const char *pattern = json_string_value(json_object_get(entry, "name"));
            if (pattern && fnmatch(pattern, name, scope == FOR_HOST ? FNM_CASEFOLD : 0) == 0)
                configuration_apply(entry, &settings, &unused);
        }
    }
    return settings;
}

bool configuration_has_standby(const json_t *configuration)
{
    const json_t *hosts = json_object_get(configuration, scope_lists[FOR_HOST]);
    size_t bytes = json_string_length(json_object_get(configuration, "standby.suspend"));
    for (size_t i = 0; i < json_array_size(hosts); i++)
        bytes += json_string_length(json_object_get(json_array_get(hosts, i), "standby.suspend"));
    return bytes > 0;
}

json_t *configuration_in_full(const json_t *configuration)
{
    struct settings settings = configuration_for(configuration, NULL, NULL);
    json_t *full = json_object();
    for (const struct setting *setting = setting_table; setting->key; setting++)
        json_object_set_new(full, setting->key, settings_get(&settings, setting));
    for (enum scope scope = FOR_HOST; scope <= FOR_PROGRAM; scope++) {
        const json_t *list = json_object_get(configuration, scope_lists[scope]);
        json_object_set_new(full, scope_lists[scope], list ? json_deep_copy(list) : json_array());
    }
    return full;
}
