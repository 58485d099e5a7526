#include "cli/table.h"

#include "base/base.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { MOST_COLUMNS = 16 };

/* With no row, the heading. */
static char *cell_text(json_t *row, const char *key, int decimals)
{
    if (!row) {
        char *heading = must(strdup(key));
        for (char *at = heading; *at; at++)
            *at = (char)toupper((unsigned char)*at);
        return heading;
    }
    json_t *value = json_object_get(row, key);
    if (json_is_number(value))
        return format_text("%.*f", json_is_real(value) ? decimals : 0, json_number_value(value));
    return printable(json_is_string(value) ? json_string_value(value) : "-");
}

static int width_of(const char *text)
{
    size_t letters = mbstowcs(NULL, text, 0);
    return (int)(letters == (size_t)-1 ? strlen(text) : letters);
}

struct column {
    int decimals;
    int width;
    bool numeric;
};

static void measure_line(json_t *row, const char *const *keys, struct column *columns)
{
    for (int i = 0; keys[i]; i++) {
        char *text = cell_text(row, keys[i], columns[i].decimals);
        columns[i].width = MAX(columns[i].width, width_of(text));
        columns[i].numeric |= json_is_number(json_object_get(row, keys[i]));
        free(text);
    }
}

static void print_line(json_t *row, const char *const *keys, const struct column *columns)
{
    for (int i = 0; keys[i]; i++) {
        char *text = cell_text(row, keys[i], columns[i].decimals);
        int padding = columns[i].width - width_of(text);
        int before = columns[i].numeric ? padding : 0;
        printf("%*s%s%*s", before, "", text, keys[i + 1] ? padding - before + 2 : 0, "");
        free(text);
    }
    putchar('\n');
}

void table_print(json_t *rows, const char *const *keys, int decimals, bool with_header)
{
    struct column columns[MOST_COLUMNS] = {0};
    for (int i = 0; keys[i]; i++)
        columns[i].decimals = decimals;
    for (size_t i = 0; i < json_array_size(rows); i++)
        measure_line(json_array_get(rows, i), keys, columns);
    if (with_header) {
        measure_line(NULL, keys, columns);
        print_line(NULL, keys, columns);
    }
    for (size_t i = 0; i < json_array_size(rows); i++)
        print_line(json_array_get(rows, i), keys, columns);
}
