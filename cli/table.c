#include "cli/table.h"

#include "base/base.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>
#include <wchar.h>

/* With no row, the heading. */
static char *cell_text(const json_t *row, const char *key, int decimals)
{
    if (!row) {
        char *heading = must(strdup(key));
        for (char *at = heading; *at; at++)
            *at = (char)toupper((unsigned char)*at);
        return heading;
    }
    const json_t *value = json_object_get(row, key);
    if (json_is_integer(value))
        return format_text("%" JSON_INTEGER_FORMAT, json_integer_value(value));
    if (json_is_real(value))
        return format_text("%.*f", decimals, json_real_value(value));
    return printable(json_is_string(value) ? json_string_value(value) : "-");
}

static int width_of(const char *text)
{
    int width = 0;
    for (int length = 0; *text; text += MAX(length, 1)) {
        wchar_t letter = (wchar_t)*text;
        length = isascii(*text) ? 1 : mbtowc(&letter, text, MB_CUR_MAX);
        width += length > 1 ? MAX(0, wcwidth(letter)) : 1;
    }
    return width;
}

struct table table_create(const json_t *rows, const char *const *keys, int decimals, bool with_header)
{
    struct table table = {.row_count = json_array_size(rows) + 1};
    while (keys[table.column_count])
        table.column_count++;
    char **cell = table.cells = allocate(table.row_count * (size_t)table.column_count, sizeof *table.cells);
    for (size_t i = 0; i < table.row_count; i++) {
        const json_t *row = i > 0 ? json_array_get(rows, i - 1) : NULL;
        for (int column = 0; column < table.column_count; column++, cell++) {
            *cell = cell_text(row, keys[column], decimals);
            int width = row || with_header ? width_of(*cell) : 0;
            table.widths[column] = MAX(table.widths[column], width);
            table.is_numeric[column] |= json_is_number(json_object_get(row, keys[column]));
        }
    }
    return table;
}

void table_destroy(struct table *table)
{
    for (size_t i = 0; i < table->row_count * (size_t)table->column_count; i++)
        free(table->cells[i]);
    free(table->cells);
}

static enum colour colour_of(const char *state)
{
    static const char *const states[] = {"heavy", "silent",  "absent", "failed",
                                         "light", "drained", "asleep", NULL};
    static const enum colour colours[] = {COLOUR_RED,   COLOUR_RED,    COLOUR_RED, COLOUR_RED,
                                          COLOUR_GREEN, COLOUR_YELLOW, COLOUR_BLUE};
    int position = choice_find(states, state);
    return position >= 0 ? colours[position] : COLOUR_NONE;
}

static void put_spaces(int count, void (*put)(const char *text, enum colour colour))
{
    static const char spaces[] = "                ";
    for (int most = (int)strlen(spaces); count > 0; count -= most)
        put(spaces + most - MIN(count, most), COLOUR_NONE);
}

void table_put_row(const struct table *table, size_t row, void (*put)(const char *text, enum colour colour))
{
    for (int column = 0; column < table->column_count; column++) {
        const char *text = table->cells[row * (size_t)table->column_count + (size_t)column];
        int padding = table->widths[column] - width_of(text);
        int before = table->is_numeric[column] ? padding : 0;
        put_spaces(before, put);
        put(text, strcmp(table->cells[column], "STATE") == 0 ? colour_of(text) : COLOUR_NONE);
        put_spaces(column + 1 < table->column_count ? padding - before + 2 : 0, put);
    }
}

bool colour_is_wanted(void)
{
    const char *refusal = getenv("NO_COLOR");
    const char *terminal = getenv("TERM");
    return !(refusal && *refusal) && terminal && strcmp(terminal, "dumb") != 0 && isatty(STDOUT_FILENO);
}

static void put_plainly(const char *text, enum colour colour)
{
    (void)colour;
    fputs_unlocked(text, stdout);
}

static void put_in_colour(const char *text, enum colour colour)
{
    if (colour == COLOUR_NONE)
        fputs(text, stdout);
    else
        printf("\033[3%dm%s\033[m", colour, text);
}

void table_print(const json_t *rows, const char *const *keys, int decimals, bool with_header)
{
    struct table table = table_create(rows, keys, decimals, with_header);
    bool in_colour = colour_is_wanted();
    for (size_t row = !with_header; row < table.row_count; row++) {
        table_put_row(&table, row, in_colour ? put_in_colour : put_plainly);
        putchar('\n');
    }
    table_destroy(&table);
}
