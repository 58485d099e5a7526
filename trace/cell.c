#include "trace/cell.h"

#include "base/base.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define DIGITS "0123456789"

enum { LONGEST_CELL = 64 };

static bool is_missing(const char *text)
{
    static const char *const words[] = {"", "-", "na", "n/a", "#n/a", "nan", "-nan", "null", "none"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strcasecmp(text, words[i]) == 0)
            return true;
    return false;
}

/* Drops a percent sign, and the spaces or apostrophes that group thousands. */
static void tidy_number(const char *text, char *tidy)
{
    static const char *const groupers[] = {" ", "'", "\xc2\xa0", "\xe2\x80\xaf", "\xe2\x80\x99"};
    for (const char *at = text; *at;) {
        size_t skipped = strcmp(at, "%") == 0 ? 1 : 0;
        for (size_t i = 0; i < COUNT_OF(groupers) && at > text; i++) {
            const char *after = at + strlen(groupers[i]);
            if (strncmp(at, groupers[i], strlen(groupers[i])) == 0 &&
                (strspn(after, DIGITS) == 3 || *after == '%'))
                skipped = strlen(groupers[i]);
        }
        if (!skipped)
            *tidy++ = *at++;
        at += skipped;
    }
    *tidy = '\0';
}

/* Whether each MARK could be one between thousands. */
static bool groups_thousands(const char *text, char mark)
{
    text += *text == '-' || *text == '+';
    size_t leading = strspn(text, DIGITS);
    if (leading < 1 || leading > 3 || *text == '0' || text[leading] != mark)
        return false;
    for (text += leading; *text == mark; text += 4)
        if (strspn(text + 1, DIGITS) != 3)
            return false;
    return !strchr(text, mark) && !strpbrk(text, "eE");
}

static char other_mark(char mark)
{
    return mark == '.' ? ',' : '.';
}

/* The decimal mark that TEXT shows by itself, or 0 if it has none or could be read both ways. */
static char shown_mark(const char *text)
{
    const char *first = strpbrk(text, ".,");
    if (!first)
        return 0;
    if (!groups_thousands(text, *first))
        return *first;
    if (!strpbrk(first + 1, ".,"))
        return 0;
    return other_mark(*first);
}

static bool convert(const char *text, char decimal_mark, double *value)
{
    char plain[LONGEST_CELL + 1];
    char *to = plain;
    char *end = NULL;
    bool grouped = groups_thousands(text, other_mark(decimal_mark));
    for (; *text; text++) {
        if (*text == decimal_mark)
            *to++ = '.';
        else if (*text != other_mark(decimal_mark))
            *to++ = *text;
        else if (!grouped)
            return false;
    }
    *to = '\0';
    *value = strtod(plain, &end);
    return end != plain && !*end && !strpbrk(plain, "xX");
}

static struct cell read_number(const char *text, struct spelling *spelling)
{
    char tidy[LONGEST_CELL + 1] = "";
    tidy_number(text, tidy);
    struct cell cell = {.kind = CELL_NUMBER};
    char shown = shown_mark(tidy);
    const char *first = strpbrk(tidy, ".,");
    /* Failing all else, the one mark that it has is taken as decimal, if the file makes that likely. */
    const char marks[] = {shown, spelling->decimal_mark, *(first ? first : ".")};
    if (!convert(tidy, marks[shown ? 0 : spelling->decimal_mark ? 1 : 2], &cell.value))
        return (struct cell){.kind = CELL_TEXT};
    if (shown && spelling->decimal_mark && shown != spelling->decimal_mark)
        return (struct cell){CELL_UNCLEAR, 0, "has another decimal mark than the rest; use one throughout"};
    if (!shown && !spelling->decimal_mark && first && *first != spelling->likely_mark)
        return (struct cell){CELL_UNCLEAR, 0,
                             "may or may not have decimals; name the decimal mark with --decimal"};
    if (first && !spelling->decimal_mark)
        spelling->decimal_mark = marks[shown ? 0 : 2];
    return cell;
}

/* H:MM[:SS[.fraction]] [AM|PM] [Z|UTC|+HH:MM]. Returns false unless that is all of TEXT. */
static bool read_clock(const char *text, double *seconds, struct spelling *spelling)
{
    static const char *const forms[] = {"%I:%M:%S %p", "%I:%M %p", "%H:%M:%S", "%H:%M"};
    struct tm clock = {0};
    const char *rest = NULL;
    for (size_t i = 0; i < COUNT_OF(forms) && !rest; i++) {
        clock = (struct tm){0};
        rest = strptime(text, forms[i], &clock);
    }
    if (!rest)
        return false;
    *seconds = clock.tm_hour * 3600 + clock.tm_min * 60 + clock.tm_sec;
    if (*rest == '.' || *rest == ',') {
        double place = 1;
        while (isdigit((unsigned char)*++rest))
            *seconds += (*rest - '0') * (place /= 10);
    }
    rest += strspn(rest, " ");
    bool has_offset = *rest;
    if (*rest && strcmp(rest, "UTC") != 0 && strcmp(rest, "GMT") != 0 &&
        !((rest = strptime(rest, "%z", &clock)) && !*rest))
        return false;
    *seconds -= (double)clock.tm_gmtoff;
    spelling->has_offsets |= has_offset;
    return true;
}

static bool read_stamp_as(const char *text, const char *form, double *seconds, struct spelling *spelling)
{
    struct tm date = {0};
    double clock_s = 0;
    const char *rest = strptime(text, form, &date);
    if (!rest || date.tm_year < 0 || (*rest && !read_clock(rest + strspn(rest, "T, "), &clock_s, spelling)))
        return false;
    *seconds = (double)timegm(&date) + clock_s;
    return true;
}

static struct cell read_stamp(const char *text, struct spelling *spelling)
{
    static const char *const plain_forms[] = {"%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d.%m.%y",
                                              "%d %b %Y", "%d-%b-%Y", "%d-%b-%y", "%b %d, %Y"};
    static const char *const pairs[][2] = {
        {"%d/%m/%Y", "%m/%d/%Y"}, {"%d/%m/%y", "%m/%d/%y"}, {"%d-%m-%Y", "%m-%d-%Y"}};
    struct cell cell = {.kind = CELL_STAMP};
    for (size_t i = 0; i < COUNT_OF(plain_forms); i++)
        if (read_stamp_as(text, plain_forms[i], &cell.value, spelling))
            return cell;
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        double month_first = 0;
        bool by_day = spelling->date_order != 'm' && read_stamp_as(text, pairs[i][0], &cell.value, spelling);
        bool by_month =
            spelling->date_order != 'd' && read_stamp_as(text, pairs[i][1], &month_first, spelling);
        if (by_day && by_month && cell.value != month_first)
            return (struct cell){
                CELL_UNCLEAR, 0,
                "may have the day or the month first; say which with --dates dmy or --dates mdy"};
        if (by_day != by_month)
            spelling->date_order = by_day ? 'd' : 'm';
        if (by_day || by_month)
            return (struct cell){CELL_STAMP, by_day ? cell.value : month_first, NULL};
    }
    cell.kind = read_clock(text, &cell.value, spelling) ? CELL_TIME_OF_DAY : CELL_TEXT;
    return cell;
}

struct cell cell_read(const char *text, struct spelling *spelling)
{
    if (is_missing(text))
        return (struct cell){.kind = CELL_MISSING};
    if (strlen(text) > LONGEST_CELL)
        return (struct cell){.kind = CELL_TEXT};
    struct cell cell = read_number(text, spelling);
    return cell.kind == CELL_TEXT ? read_stamp(text, spelling) : cell;
}
