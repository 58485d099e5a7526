#include "cli/table.h"

#include "base/base.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { MOST_COLUMNS = 16 };

static char *cell_text(json_t *row, const char *key)
{
    if (!row) {
        char *heading = must(strdup(key));
        for (char *at = heading; *at; at++)
            *at = (char)toupper((unsigned char)*at);
        return heading;
    }
    json_t *value = json_object_get(row, key);
    if (json_is_number(value))
        return format_text("%.*f", json_is_real(value) ? 2 : 0, json_number_value(value));
    return printable(json_is_string(value) ? json_string_value(value) : "-");
}

static int width_of(const char *text)
{
    size_t letters = mbstowcs(NULL, text, 0);
    return (int)(letters == (size_t)-1 ? strlen(text) : letters);
}

void table_print(json_t *rows, const char *const *keys, bool with_header)
{
    int widths[MOST_COLUMNS] = {0};
    bool numeric[MOST_COLUMNS] = {0};
    /* Line 0 is the headings. The first pass measures, and the second prints. */
    for (int pass = 0; pass < 2; pass++) {
        for (size_t line = !with_header; line <= json_array_size(rows); line++) {
            json_t *row = line > 0 ? json_array_get(rows, line - 1) : NULL;
            for (int i = 0; keys[i]; i++) {
                char *text = cell_text(row, keys[i]);
                widths[i] = MAX(widths[i], width_of(text));
                numeric[i] |= json_is_number(json_object_get(row, keys[i]));
                int padding = widths[i] - width_of(text);
                if (pass == 1)
                    printf("%*s%s%*s%s", numeric[i] ? padding : 0, "", text,
                           numeric[i] || !keys[i + 1] ? 0 : padding, "", keys[i + 1] ? "  " : "\n");
                free(text);
            }
        }
    }
}
