/* Lays out an array of JSON objects as aligned columns. */
#ifndef PVMLB_CLI_TABLE_H
#define PVMLB_CLI_TABLE_H

#include <jansson.h>
#include <stdbool.h>

enum { MOST_COLUMNS = 16 };

/* Numbered as terminals and curses number them. */
enum colour { COLOUR_NONE, COLOUR_RED, COLOUR_GREEN, COLOUR_YELLOW, COLOUR_BLUE };

struct table {
    size_t row_count; /* the headings are row 0 */
    int column_count;
    int widths[MOST_COLUMNS];
    bool is_numeric[MOST_COLUMNS];
    char **cells;
};

/* KEYS ends with NULL, and gives the headings too. Numbers align right, and null is "-". */
struct table table_create(const json_t *rows, const char *const *keys, int decimals, bool with_header);
void table_destroy(struct table *table);
/* Calls PUT with each piece of a row, padding included. */
void table_put_row(const struct table *table, size_t row, void (*put)(const char *text, enum colour colour));

void table_print(const json_t *rows, const char *const *keys, int decimals, bool with_header);
/* On a terminal, unless $NO_COLOR is set. */
bool colour_is_wanted(void);

#endif
