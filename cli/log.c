/* pvmlb log. */
#include "cli/client.h"
#include "wire/control.h"

#include <string.h>
#include <time.h>
#include <unistd.h>

enum { FOLLOWING_US = 200000 };

void log_format(const json_t *entry, char *text, size_t size)
{
    char clock[16] = "TIME";
    char figures[2][16] = {"BENEFIT", "COST"};
    char moved[64] = "";
    time_t time = (time_t)number_of(entry, "time");
    const char *words[] = {"EVENT", "TID", "FROM", "TO", "NOTE"};
    static const char *const keys[] = {"event", "tid", "from", "to", "note", "benefit", "cost"};
    for (size_t i = 0; entry && i < COUNT_OF(words); i++)
        words[i] = text_of(entry, keys[i]) ? text_of(entry, keys[i]) : "-";
    for (size_t i = 0; entry && i < COUNT_OF(figures); i++) {
        const json_t *figure = json_object_get(entry, keys[COUNT_OF(words) + i]);
        snprintf(figures[i], sizeof figures[i], figure ? "%.2f" : "-", json_number_value(figure));
    }
    if (entry)
        strftime(clock, sizeof clock, "%T", localtime_r(&time, &(struct tm){0}));
    if (json_object_get(entry, "bytes"))
        snprintf(moved, sizeof moved, "; %.1f MB in %.0f ms", number_of(entry, "bytes") / 1e6,
                 number_of(entry, "seconds") * 1e3);
    /* In columns of one width, since more may follow. */
    snprintf(text, size, "%-8s  %-11s %-8s %-8s %-8s %7s %6s  %s%s", clock, words[0], words[1], words[2],
             words[3], figures[0], figures[1], words[4], moved);
}

static void print_entry(const json_t *entry, bool as_json)
{
    char text[2048];
    log_format(entry, text, sizeof text);
    if (as_json)
        json_dumpf(entry, stdout, JSON_COMPACT | JSON_REAL_PRECISION(13));
    puts(as_json ? "" : text);
}

int command_log(const struct options *options)
{
    bool follows = options->given[OPTION_FOLLOW] != NULL;
    bool as_json = options->given[OPTION_JSON] != NULL;
    struct error error;
    for (json_int_t after = -1;; usleep(FOLLOWING_US)) {
        json_t *answer = control_call("log", json_pack("{s:I}", "after", after), LISTING_PATIENCE_S, &error);
        if (!answer)
            return complain(1, "%s", error.text);
        json_t *entries = json_object_get(answer, "entries");
        if (as_json && !follows)
            print_listing(entries, NULL, NULL, 0, options);
        if (after < 0 && !as_json && !options->given[OPTION_NO_HEADER])
            print_entry(NULL, false);
        for (size_t i = 0; i < json_array_size(entries) && (follows || !as_json); i++)
            print_entry(json_array_get(entries, i), as_json);
        after = json_integer_value(json_object_get(answer, "last"));
        json_decref(answer);
        if (!follows || fflush(stdout) != 0)
            return 0;
    }
}
