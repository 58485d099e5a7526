#include "config/file.h"

#include "config/tree.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

/* Of the file's own settings, or of one host's or program's. */
struct reading {
    enum scope scope;
    struct settings settings;
    json_t *set;
    int line; /* of the fault */
    struct error cause;
    int threshold_line; /* of the last lmin or lmax */
};

static const char *const nouns[] = {[FOR_HOST] = "host", [FOR_PROGRAM] = "program"};
static const char *const forms[] = {
    [FOR_HOST] = "hosts = ( { name = \"lab-*\"; thresholds = { lmax = 2; }; } );",
    [FOR_PROGRAM] = "programs = ( { name = \"solver\"; migration = { enabled = false; }; } );",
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

/* How many letters must be changed, added or dropped. Only the start of a very long TYPED counts. */
static size_t edit_distance(const char *typed, const char *known)
{
    enum { LONGEST = 64 };
    size_t length = strnlen(typed, LONGEST);
    size_t row[LONGEST + 1];
    for (size_t i = 0; i <= length; i++)
        row[i] = i;
    for (; *known; known++) {
        size_t diagonal = row[0]++;
        for (size_t i = 1; i <= length; i++) {
            size_t changed = diagonal + (tolower((unsigned char)typed[i - 1]) != *known);
            diagonal = row[i];
            row[i] = MIN(changed, MIN(row[i], row[i - 1]) + 1);
        }
    }
    return row[length];
}

/* The right word may also be in the wrong group, or the group's own name be misspelt. */
static const char *nearest_key(const char *key)
{
    const char *word = strrchr(key, '.') ? strrchr(key, '.') + 1 : key;
    const char *nearest = NULL;
    size_t least = SIZE_MAX;
    for (const struct setting *setting = setting_table; setting->key; setting++) {
        size_t group_length = strcspn(setting->key, ".");
        char *group = must(strndup(setting->key, group_length));
        size_t distance = MIN(edit_distance(key, setting->key), edit_distance(key, group) + 1);
        if (setting->key[group_length])
            distance = MIN(distance, edit_distance(word, setting->key + group_length + 1) * 2 + 2);
        if (distance < least) {
            least = distance;
            nearest = setting->key;
        }
        free(group);
    }
    for (enum scope scope = FOR_HOST; scope <= FOR_PROGRAM; scope++)
        if (edit_distance(key, scope_lists[scope]) < least)
            return scope_lists[scope];
    return nearest;
}

static bool apply(const char *key, const json_t *value, struct reading *reading)
{
    if (strcasecmp(key, "version") == 0 && reading->scope == FOR_ALL)
        return json_number_value(value) == CONFIG_FORMAT_VERSION ||
               error_set(&reading->cause, "this release reads only version = %d", CONFIG_FORMAT_VERSION);
    const struct setting *setting = setting_find(key);
    if (!setting && is_group_name(key))
        return error_set(&reading->cause, "%s must be a group: %s = { ... };", key, key);
    if (!setting)
        return error_set(&reading->cause, "unknown key %s; the nearest known is %s", key, nearest_key(key));
    if (reading->scope != FOR_ALL && reading->scope != setting->scope)
        return error_set(&reading->cause, "a %s cannot have its own %s; see pvmlb.conf(5)",
                         nouns[reading->scope], setting->key);
    if (json_object_get(reading->set, setting->key))
        return error_set(&reading->cause, "%s is set twice", setting->key);
    if (strncmp(setting->key, "thresholds.lm", strlen("thresholds.lm")) == 0)
        reading->threshold_line = reading->line;
    return settings_set(&reading->settings, setting, value, &reading->cause) &&
           json_object_set_new(reading->set, setting->key, settings_get(&reading->settings, setting)) == 0;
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

/* Whoever writes a threshold means that figure, unless they say otherwise. Both thresholds always come from
 * one place, so that no mixture of entries can put them in the wrong order. */
static bool finish(struct reading *reading)
{
    if (!reading->threshold_line)
        return settings_check(&reading->settings, &reading->cause);
    json_t *rest =
        json_pack("{s:f,s:f,s:b}", "thresholds.lmin", reading->settings.thresholds.lmin, "thresholds.lmax",
                  reading->settings.thresholds.lmax, "thresholds.adaptive", false);
    json_object_update_missing_new(reading->set, rest);
    reading->line = reading->threshold_line;
    return settings_check(&reading->settings, &reading->cause);
}

static bool read_override(const config_setting_t *group, struct reading *own)
{
    const char *noun = nouns[own->scope];
    int line = own->line = (int)config_setting_source_line(group);
    if (!config_setting_is_group(group))
        return error_set(&own->cause, "expected the form %s", forms[own->scope]);
    const config_setting_t *entry = NULL;
    for (unsigned i = 0; (entry = config_setting_get_elem(group, i)); i++) {
        if (strcasecmp(config_setting_name(entry), "name") == 0 && !json_object_get(own->set, "name"))
            json_object_set_new(own->set, "name", tree_value(entry));
        else if (!read_branch(entry, own))
            return false;
    }
    const char *name = json_string_value(json_object_get(own->set, "name"));
    own->line = line;
    if (!name || !*name || strchr(name, '/') || strlen(name) >= PATTERN_BYTES)
        return error_set(&own->cause, "a %s needs a name in quotes, without a folder and under %d bytes",
                         noun, PATTERN_BYTES);
    if (json_object_size(own->set) == 1)
        return error_set(&own->cause, "this %s sets nothing; expected the form %s", noun, forms[own->scope]);
    return finish(own);
}

static bool read_overrides(const config_setting_t *entries, enum scope scope, struct reading *reading)
{
    if (!json_object_get(reading->set, scope_lists[scope]))
        json_object_set_new(reading->set, scope_lists[scope], json_array());
    json_t *list = json_object_get(reading->set, scope_lists[scope]);
    const config_setting_t *group = NULL;
    bool read = true;
    for (int i = 0; read && (group = tree_item(entries, i)); i++) {
        struct reading own = {scope, reading->settings, .set = json_object()};
        json_array_append_new(list, own.set);
        read = read_override(group, &own) &&
               (json_array_size(list) <= MOST_ENTRIES ||
                error_set(&own.cause, "more %s than the limit of %d; a name may hold * and ?",
                          scope_lists[scope], MOST_ENTRIES));
        reading->line = own.line;
        reading->cause = own.cause;
    }
    return read;
}

static enum scope scope_of(const config_setting_t *entry)
{
    enum scope scope = FOR_PROGRAM;
    while (scope != FOR_ALL && strcasecmp(config_setting_name(entry), scope_lists[scope]) != 0)
        scope--;
    return scope;
}

/* The general settings first, wherever they stand, since the others start from those. */
static bool read_entries(const config_setting_t *root, struct reading *reading)
{
    const config_setting_t *entry = NULL;
    bool read = true;
    for (unsigned i = 0; read && (entry = config_setting_get_elem(root, i)); i++)
        read = scope_of(entry) != FOR_ALL || read_branch(entry, reading);
    read = read && finish(reading);
    for (unsigned i = 0; read && (entry = config_setting_get_elem(root, i)); i++)
        read = scope_of(entry) == FOR_ALL || read_overrides(entry, scope_of(entry), reading);
    return read;
}

json_t *config_load(const char *path, struct error *error)
{
    config_t tree;
    if (!tree_load(path, "policy = \"cjd\"; sampling = { period = 0.5; };", &tree, error))
        return NULL;
    struct reading reading = {.settings = settings_default(), .set = json_object()};
    bool read = read_entries(config_root_setting(&tree), &reading);
    config_destroy(&tree);
    if (read) {
        char *full = realpath(path, NULL);
        json_object_set_new(reading.set, "file", json_string(full));
        free(full);
        return reading.set;
    }
    json_decref(reading.set);
    error_set(error, "%s:%d: %s", path, reading.line, reading.cause.text);
    return NULL;
}

json_t *config_reload(const json_t *configuration, const char *option, struct error *error)
{
    char *path = config_find_file(
        config_named_file(option) ? option : json_string_value(json_object_get(configuration, "file")));
    json_t *loaded = path ? config_load(path, error) : json_object();
    free(path);
    return loaded;
}
