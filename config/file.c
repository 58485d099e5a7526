#include "config/file.h"

#include "config/tree.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct reading {
    struct settings settings;
    int line; /* of the fault */
    struct error cause;
    int threshold_line; /* of the last lmin or lmax */
    bool says_adaptive;
    unsigned long seen; /* a bit for each row of the table */
};

const char *config_named_file(const char *option)
{
    const char *named = option ? option : getenv("PVMLB_CONFIG");
    return option || (named && *named) ? named : NULL;
}

char *config_find_file(const char *option)
{
    if (config_named_file(option))
        return must(strdup(config_named_file(option)));
    const char *home = getenv("HOME");
    char *candidates[] = {format_text("%s/.config/pvmlb/pvmlb.conf", home ? home : ""),
                          must(strdup(SYSCONFDIR "/pvmlb.conf"))};
    char *found = NULL;
    for (size_t i = 0; i < COUNT_OF(candidates); i++) {
        if (!found && access(candidates[i], F_OK) == 0)
            found = candidates[i];
        else
            free(candidates[i]);
    }
    return found;
}

static bool is_group_name(const char *name)
{
    for (const struct setting *setting = setting_table; setting->key; setting++)
        if (strncasecmp(setting->key, name, strlen(name)) == 0 && setting->key[strlen(name)] == '.')
            return true;
    return false;
}

static bool apply(const char *key, const json_t *value, struct reading *reading)
{
    if (strcasecmp(key, "version") == 0)
        return json_number_value(value) == CONFIG_FORMAT_VERSION ||
               error_set(&reading->cause, "this release reads only version = %d", CONFIG_FORMAT_VERSION);
    const struct setting *setting = setting_table;
    while (setting->key && strcasecmp(setting->key, key) != 0)
        setting++;
    if (!setting->key && is_group_name(key))
        return error_set(&reading->cause, "%s must be a group: %s = { ... };", key, key);
    if (!setting->key)
        return error_set(&reading->cause, "unknown key %s; see pvmlb.conf(5)", key);
    unsigned long bit = 1UL << (setting - setting_table);
    if (reading->seen & bit)
        return error_set(&reading->cause, "%s is set twice", setting->key);
    reading->seen |= bit;
    if (strcmp(setting->key, "thresholds.adaptive") == 0)
        reading->says_adaptive = true;
    else if (strncmp(setting->key, "thresholds.", strlen("thresholds.")) == 0)
        reading->threshold_line = reading->line;
    return settings_set(&reading->settings, setting, value, &reading->cause);
}

static bool read_entry(const char *group, const config_setting_t *entry, struct reading *reading)
{
    char *key = format_text("%s%s%s", group, *group ? "." : "", config_setting_name(entry));
    json_t *value = tree_value(entry);
    reading->line = (int)config_setting_source_line(entry);
    bool applied = apply(key, value, reading);
    json_decref(value);
    free(key);
    return applied;
}

/* A setting, or a group of them. */
static bool read_branch(const config_setting_t *entry, struct reading *reading)
{
    const char *name = config_setting_name(entry);
    if (!config_setting_is_group(entry) || !is_group_name(name))
        return read_entry("", entry, reading);
    const config_setting_t *member = NULL;
    for (unsigned i = 0; (member = config_setting_get_elem(entry, i)); i++)
        if (!read_entry(name, member, reading))
            return false;
    return true;
}

static bool read_program(const config_setting_t *program, struct reading *reading)
{
    static const char form[] = "programs = ( { name = \"solver\"; migration = { enabled = false; }; } );";
    struct reading own = {.line = (int)config_setting_source_line(program)};
    json_t *name = NULL;
    bool read = config_setting_is_group(program) || error_set(&own.cause, "expected the form %s", form);
    const config_setting_t *entry = NULL;
    for (unsigned i = 0; read && (entry = config_setting_get_elem(program, i)); i++) {
        if (strcasecmp(config_setting_name(entry), "name") == 0 && !name)
            name = tree_value(entry);
        else if (strcasecmp(config_setting_name(entry), "migration") == 0)
            read = read_branch(entry, &own);
        else
            read = error_set(&own.cause, "a program cannot have %s; expected the form %s",
                             config_setting_name(entry), form);
    }
    read =
        read &&
        (own.seen || error_set(&own.cause, "this program sets nothing; expected the form %s", form)) &&
        settings_add_program(&reading->settings, json_string_value(name), own.settings.migration, &own.cause);
    json_decref(name);
    reading->line = own.line;
    reading->cause = own.cause;
    return read;
}

static bool read_programs(const config_setting_t *programs, struct reading *reading)
{
    if (!config_setting_is_list(programs))
        return read_program(programs, reading);
    const config_setting_t *program = NULL;
    for (unsigned i = 0; (program = config_setting_get_elem(programs, i)); i++)
        if (!read_program(program, reading))
            return false;
    return true;
}

static bool read_entries(const config_setting_t *root, struct reading *reading)
{
    const config_setting_t *entry = NULL;
    for (unsigned i = 0; (entry = config_setting_get_elem(root, i)); i++)
        if (!(strcasecmp(config_setting_name(entry), "programs") == 0 ? read_programs : read_branch)(entry,
                                                                                                     reading))
            return false;
    /* Whoever writes a threshold means that figure, unless they say otherwise. */
    if (reading->threshold_line && !reading->says_adaptive)
        reading->settings.thresholds.adaptive = false;
    reading->line = reading->threshold_line;
    return settings_check(&reading->settings, &reading->cause);
}

bool config_load(const char *path, struct settings *settings, struct error *error)
{
    config_t tree;
    if (!tree_load(path, "policy = \"cjd\"; sampling = { period = 0.5; };", &tree, error))
        return false;
    struct reading reading = {.settings = settings_default()};
    bool read = read_entries(config_root_setting(&tree), &reading) ||
                error_set(error, "%s:%d: %s", path, reading.line, reading.cause.text);
    if (read)
        *settings = reading.settings;
    config_destroy(&tree);
    return read;
}
