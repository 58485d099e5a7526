/* Numbers and times as spreadsheets and loggers spell them. */
#ifndef PVMLB_TRACE_CELL_H
#define PVMLB_TRACE_CELL_H

#include <stdbool.h>

/* How one file spells things. What is unknown is 0, and is learnt from the first cell that shows it. */
struct spelling {
    char decimal_mark; /* '.' or ',' */
    char likely_mark;  /* taken as decimal in a number such as 1,234, where the other mark is refused */
    char date_order;   /* 'd' for day first, 'm' for month first */
    bool has_offsets;  /* a time has named its offset from UTC */
};

enum cell_kind { CELL_NUMBER, CELL_STAMP, CELL_TIME_OF_DAY, CELL_MISSING, CELL_TEXT, CELL_UNCLEAR };

struct cell {
    enum cell_kind kind;
    double value;       /* a stamp is in seconds since 1970, and in UTC unless it names an offset */
    const char *advice; /* for CELL_UNCLEAR */
};

struct cell cell_read(const char *text, struct spelling *spelling);

#endif
