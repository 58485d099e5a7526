#include "config/file.h"

#include <stdlib.h>
#include <string.h>

static void print_value(const json_t *value, FILE *file)
{
    if (json_is_string(value)) {
        fputc('"', file);
        for (const unsigned char *at = (const unsigned char *)json_string_value(value); *at; at++) {
            bool is_control = *at < ' ' || *at == 0x7f || (*at == 0xc2 && at[1] < 0xa0) ||
                              (*at >= 0x80 && *at < 0xa0 && at[-1] == 0xc2);
            fprintf(file, is_control ? "\\x%02x" : strchr("\"\\", *at) ? "\\%c" : "%c", *at);
        }
        fputc('"', file);
    } else if (json_is_boolean(value)) {
        fputs(json_is_true(value) ? "true" : "false", file);
    } else {
        char text[32];
        snprintf(text, sizeof text, "%.15g", json_number_value(value));
        fprintf(file, strtod(text, NULL) == json_number_value(value) ? "%.15g" : "%.17g",
                json_number_value(value));
    }
}

/* Those keys that VALUES has, with LINE_END after each. */
static void print_keys(const json_t *values, const char *line_end, const char *indent, FILE *file)
{
    const char *open_group = "";
    int open_length = 0;
    for (const struct setting *setting = setting_table;; setting++) {
        if (setting->key && !json_object_get(values, setting->key))
            continue;
        if (open_length > 0 &&
            (!setting->key || strncmp(setting->key, open_group, (size_t)open_length) != 0)) {
            fprintf(file, "};%s", line_end);
            open_length = 0;
        }
        if (!setting->key)
            return;
        if (open_length == 0 && strchr(setting->key, '.')) {
            open_group = setting->key;
            open_length = (int)strcspn(open_group, ".") + 1;
            fprintf(file, "%.*s = {%s", open_length - 1, open_group, line_end);
        }
        fprintf(file, "%s%s = ", open_length > 0 ? indent : "", setting->key + open_length);
        print_value(json_object_get(values, setting->key), file);
        fprintf(file, ";%s", line_end);
    }
}

void config_print(const json_t *configuration, FILE *file)
{
    json_t *general = configuration_in_full(configuration);
    fprintf(file, "version = %d;\n", CONFIG_FORMAT_VERSION);
    print_keys(general, "\n", "    ", file);
    json_decref(general);
    for (enum scope scope = FOR_HOST; scope <= FOR_PROGRAM; scope++) {
        const json_t *list = json_object_get(configuration, scope_lists[scope]);
        for (size_t i = 0; i < json_array_size(list); i++) {
            fprintf(file, i == 0 ? "%s = (\n    { name = " : "    { name = ", scope_lists[scope]);
            print_value(json_object_get(json_array_get(list, i), "name"), file);
            fputs("; ", file);
            print_keys(json_array_get(list, i), " ", "", file);
            fputs(i + 1 < json_array_size(list) ? "},\n" : "}\n);\n", file);
        }
    }
}
