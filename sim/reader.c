#include "sim/reader.h"

#include <libgen.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

void reader_fail(struct reader *reader, const config_setting_t *entry, const char *cause)
{
    unsigned line = config_setting_source_line(entry);
    if (!reader->failed)
        error_set(reader->error, "%s:%u: %s", reader->path, line ? line : 1, cause);
    reader->failed = true;
}

const config_setting_t *reader_member(const config_setting_t *group, const char *name)
{
    const config_setting_t *entry = NULL;
    for (unsigned i = 0;
         group && config_setting_is_group(group) && (entry = config_setting_get_elem(group, i)); i++)
        if (strcasecmp(config_setting_name(entry), name) == 0)
            return entry;
    return NULL;
}

void reader_check_keys(struct reader *reader, const config_setting_t *group, const char *const *keys)
{
    const config_setting_t *entry = NULL;
    if (group && !config_setting_is_group(group))
        reader_fail(reader, group, "expected a group: { key = value; ... }");
    for (unsigned i = 0; group && !reader->failed && (entry = config_setting_get_elem(group, i)); i++) {
        const char *name = config_setting_name(entry);
        struct error cause;
        char *known = choice_list(keys);
        if (choice_find(keys, name) < 0 && !error_set(&cause, "unknown key %s; expected %s", name, known))
            reader_fail(reader, entry, cause.text);
        if (reader_member(group, name) != entry && !error_set(&cause, "%s is set twice", name))
            reader_fail(reader, entry, cause.text);
        free(known);
    }
}

double reader_number_of(struct reader *reader, const config_setting_t *entry, const char *name,
                        struct bounds bounds)
{
    json_t *value = tree_value(entry);
    double number = json_number_value(value);
    struct error cause;
    if (!json_is_number(value) || number < bounds.least || number > bounds.most ||
        (bounds.whole && number != floor(number))) {
        error_set(&cause, "%s must be a%s number from %g to %g", name, bounds.whole ? " whole" : "",
                  bounds.least, bounds.most);
        reader_fail(reader, entry, cause.text);
        number = bounds.least;
    }
    json_decref(value);
    return number;
}

double reader_number(struct reader *reader, const config_setting_t *group, const char *name,
                     double by_default, struct bounds bounds)
{
    return reader_member(group, name) ? reader_number_of(reader, reader_member(group, name), name, bounds)
                                      : by_default;
}

char *reader_path(struct reader *reader, const config_setting_t *entry)
{
    const char *name = config_setting_get_string(entry);
    if (!name)
        reader_fail(reader, entry, "expected a file's name, in quotes");
    char *scenario = must(strdup(reader->path));
    char *path =
        name && *name == '/' ? must(strdup(name)) : format_text("%s/%s", dirname(scenario), name ? name : "");
    free(scenario);
    return path;
}
