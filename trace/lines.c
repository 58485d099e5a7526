#include "trace/lines.h"

#include <csv.h>
#include <errno.h>
#include <string.h>

enum trace_status line_read(FILE *file, struct line *line, const char **cause)
{
    size_t length = 0;
    int letter = 0;
    line->number++;
    while ((letter = getc_unlocked(file)) != EOF && letter != '\n' && letter != '\r') {
        *cause = letter == '\0' ? "not plain text; save it as UTF-8"
                                : "this line is longer than the limit of 64 KiB";
        if (letter == '\0' || length == TRACE_LINE_LIMIT_BYTES)
            return TRACE_FAILED;
        line->text[length++] = (char)letter;
    }
    line->text[length] = '\0';
    if (letter == '\r' && (letter = getc_unlocked(file)) != '\n')
        ungetc(letter, file);
    if (line->number == 1)
        blank_byte_order_mark(line->text);
    if (ferror(file)) {
        *cause = strerror(errno);
        return TRACE_FAILED;
    }
    return letter == EOF && length == 0 ? TRACE_END : TRACE_ROW;
}

static void add_field(void *text, size_t bytes, void *context)
{
    struct fields *fields = context;
    const char *start = text;
    for (; bytes > 0 && *start == ' '; bytes--)
        start++;
    while (bytes > 0 && start[bytes - 1] == ' ')
        bytes--;
    int position = fields->seen++;
    if (bytes > 0)
        fields->count = position + 1;
    if (bytes == 0 || position >= TRACE_COLUMN_LIMIT)
        return;
    char *copy = fields->storage + fields->used_bytes;
    *(char *)mempcpy(copy, start, bytes) = '\0';
    fields->items[position] = copy;
    fields->used_bytes += bytes + 1;
}

void fields_clear(struct fields *fields)
{
    for (int i = 0; i < TRACE_COLUMN_LIMIT && (i < fields->seen || !fields->items[i]); i++)
        fields->items[i] = "";
    fields->count = fields->seen = 0;
    fields->used_bytes = 0;
}

void line_split(const struct line *line, char separator, struct fields *fields)
{
    fields_clear(fields);
    if (separator == ' ') {
        for (const char *at = line->text; *(at += strspn(at, " \t")); at += strcspn(at, " \t"))
            add_field((void *)at, strcspn(at, " \t"), fields);
        return;
    }
    struct csv_parser parser;
    csv_init(&parser, 0);
    csv_set_delim(&parser, (unsigned char)separator);
    csv_parse(&parser, line->text, strlen(line->text), add_field, NULL, fields);
    csv_fini(&parser, add_field, NULL, fields);
    csv_free(&parser);
}
