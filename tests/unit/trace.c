#include "tests/unit/unit.h"

#include "predict/random.h"
#include "trace/trace.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The rows as "seconds=value ...", with times from the first; or the error. */
static const char *read_all(const char *text, struct trace_hints hints)
{
    static struct error result;
    struct trace_row row;
    write_file("t.csv", text);
    struct trace *trace = must(trace_open("t.csv", hints, &result));
    char rows[sizeof result.text] = "";
    double first_s = NAN;
    enum trace_status status = TRACE_ROW;
    while ((status = trace_next(trace, &row, &result)) == TRACE_ROW) {
        assert_true(isfinite(row.seconds) && (isnan(row.value) || (row.value >= 0 && isfinite(row.value))));
        first_s = isnan(first_s) ? row.seconds : first_s;
        snprintf(rows + strlen(rows), sizeof rows - strlen(rows), "%s%g=%g", *rows ? " " : "",
                 row.seconds - first_s, row.value);
    }
    if (status == TRACE_END)
        error_set(&result, "%s", rows);
    trace_close(trace);
    return result.text;
}

TEST(traces_are_read_as_people_export_them)
{
    static const char *const files[] = {
        "seconds,value\n0,0.5\n60,\n120,1234.5\n",
        "0,0.5\n60,NaN\n120,1234.5",
        "\xef\xbb\xbfLoad of node 7, "
        "2024\r\n\r\nSeconds;Value\r\ns;threads\r\n0;0,5\r\n;\r\n60;n/a\r\n120;1.234,5\r\n",
        "sep=;\rZeit;Last\r23:59:00;0,5\r00:00:00;\r00:01:00;1 234,5\r",
        "\"value\",\"time\"\n\"0,5\",2024-03-01T10:00:00+01:00\n,2024-03-01T09:01:00Z\n\"1234,5\",2024-03-01 "
        "09:02:00.000\n",
        "host\tdate\ttime\tload\tusers\na\t13/01/2024\t11:59 AM\t0.5\t3\na\t13/01/2024\t12:00 "
        "PM\t-\t3\na\t13/01/2024\t12:01 PM\t1,234.5\t3\n",
        "# seconds load\n  0   0.5\n 60   NA\n# a remark\n120   1.2345e3\n",
        ",time,cpu\n,31.12.2023 23:59,0.5%\n,01.01.2024 00:00,\n,time,cpu\n,01.01.2024 00:01,1234.5 %\n",
    };
    for (size_t i = 0; i < COUNT_OF(files); i++)
        assert_string_equal(read_all(files[i], (struct trace_hints){0}), "0=0.5 60=nan 120=1234.5");
    assert_string_equal(read_all("2024 run\n3\n4.5\n", (struct trace_hints){0}), "0=3 1=4.5");
    assert_string_equal(read_all("load\n0,5\n2\n", (struct trace_hints){0}), "0=0.5 1=2");
}

TEST(what_is_unclear_is_refused_by_line_until_an_option_settles_it)
{
    static const struct {
        const char *text;
        const char *refusal;
        struct trace_hints hints;
        const char *rows;
    } cases[] = {
        {"01/02/2024,1\n02/02/2024,2\n",
         "t.csv:1: '01/02/2024' may have the day",
         {.spelling.date_order = 'd'},
         "0=1 86400=2"},
        {"0;1.234\n",
         "t.csv:1: '1.234' may or may not have decimals",
         {.spelling.decimal_mark = ','},
         "0=1234"},
        {"t,a,b\n0,1,2\n", "t.csv:2: cannot tell which of 3 columns", {.column = "B"}, "0=2"},
        {"0,1,2\n", "t.csv:1: cannot tell which", {.column = "2"}, "0=1"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_contains(read_all(cases[i].text, (struct trace_hints){0}), cases[i].refusal);
        assert_string_equal(read_all(cases[i].text, cases[i].hints), cases[i].rows);
    }
}

TEST(what_is_wrong_is_refused_by_line)
{
    static const char *const cases[][2] = {
        {"0,1\n1,-2\n", ":2: '-2' is not a load"},
        {"0,inf\n", ":1: 'inf' is not a load"},
        {"0,busy\n1,2\n", ":1: 'busy' is not a load"},
        {"5,1\n\n4,1\n", ":3: the time '4' is before"},
        {"0,1\nTotal,1\n", ":2: 'Total' is not a time"},
        {"seconds,value\n0,1\n1,2,5\n", ":3: this row has 3 columns"},
        {"0;0,5\n1;0.5\n", ":2: '0.5' has another decimal mark"},
        {"seconds,value\n", "no load in this file"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_contains(read_all(cases[i][0], (struct trace_hints){0}), cases[i][1]);
    char *wide = allocate(TRACE_LINE_LIMIT_BYTES + 2, 1);
    for (size_t i = 0; i < 2000; i++)
        wide[i] = "1,"[i % 2];
    assert_contains(read_all(wide, (struct trace_hints){0}), "more columns than the limit");
    memset(wide, '1', TRACE_LINE_LIMIT_BYTES + 1);
    assert_contains(read_all(wide, (struct trace_hints){0}), "longer than the limit");
    free(wide);
}

TEST(any_text_gives_sound_rows_or_an_error)
{
    static const char *const pieces[] = {
        "0", "12", "345", ",", ";",    ".",     "\n",  "\r",  "\t",         " ",     "\"",      "-",
        "/", ":",  "e",   "%", "time", "value", "nan", "inf", "2024-01-02", "10:11", "\xc2\xa0"};
    struct random random = {1};
    int accepted = 0;
    for (int round = 0; round < 1500; round++) {
        char text[256] = "";
        char *end = text;
        for (size_t count = random_below(&random, 20); count > 0; count--)
            end = stpcpy(end, pieces[random_below(&random, random_below(&random, 3) ? 7 : COUNT_OF(pieces))]);
        accepted += strncmp(read_all(text, (struct trace_hints){0}), "t.csv:", strlen("t.csv:")) != 0;
    }
    assert_in_range(accepted, 50, 1400);
}

SUITE(trace, cmocka_unit_test(traces_are_read_as_people_export_them),
      cmocka_unit_test(what_is_unclear_is_refused_by_line_until_an_option_settles_it),
      cmocka_unit_test(what_is_wrong_is_refused_by_line),
      cmocka_unit_test(any_text_gives_sound_rows_or_an_error));
