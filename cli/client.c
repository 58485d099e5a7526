/* The commands that only ask the daemons. */
#include "cli/commands.h"
#include "cli/table.h"
#include "wire/control.h"
#include "wire/hook_protocol.h"
#include "wire/rundir.h"
#include "wire/task_page.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#define LISTING_PATIENCE_S 5.0
#define STOP_PATIENCE_S 20.0
#define MOVE_PATIENCE_S 3600.0

static void print_listing(json_t *whole, json_t *rows, const char *const *keys, const struct options *options)
{
    if (options->json) {
        json_dumpf(whole, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(10));
        putchar('\n');
    } else {
        table_print(rows, keys, !options->no_header);
    }
}

static void complain_of_each(json_t *hosts, const char *trouble)
{
    for (size_t i = 0; i < json_array_size(hosts); i++)
        complain(0, "%s: %s", json_string_value(json_array_get(hosts, i)), trouble);
}

int command_status(const struct options *options)
{
    static const char *const keys[] = {"name", "cpus",  "speed", "load",  "forecast", "lmin",
                                       "lmax", "state", "tasks", "model", NULL};
    struct error error;
    json_t *status = control_call("status", json_object(), LISTING_PATIENCE_S, &error);
    if (!status)
        return complain(1, "%s", error.text);
    json_t *hosts = json_object_get(status, "hosts");
    print_listing(status, hosts, keys, options);
    for (size_t i = 0; i < json_array_size(hosts) && !options->json; i++) {
        json_t *host = json_array_get(hosts, i);
        if (json_is_number(json_object_get(host, "cpus")) && !json_is_true(json_object_get(host, "migrates")))
            complain(0, "%s: tasks are placed but cannot migrate: %s",
                     json_string_value(json_object_get(host, "name")), move_outcome_text(MOVE_UNSUPPORTED));
    }
    json_decref(status);
    return 0;
}

int command_ps(const struct options *options)
{
    static const char *const keys[] = {"tid", "name", "home", "host", "moves", "policy", "reason", NULL};
    struct error error;
    json_t *answer = control_call("ps", json_object(), LISTING_PATIENCE_S, &error);
    if (!answer)
        return complain(1, "%s", error.text);
    print_listing(json_object_get(answer, "tasks"), json_object_get(answer, "tasks"), keys, options);
    complain_of_each(json_object_get(answer, "silent"), "no daemon answers, so its tasks are not listed");
    json_decref(answer);
    return 0;
}

/* As PVM prints it, t40002; or as its console does, 40002. 0 if it is neither. */
static int parse_tid(const char *text)
{
    enum { TID_LIMIT = 1 << 30 };
    const char *digits = text + (tolower((unsigned char)*text) == 't');
    char *end = NULL;
    long tid = isxdigit((unsigned char)*digits) ? strtol(digits, &end, 16) : 0;
    return end && !*end && tid < TID_LIMIT && host_of_tid((int)tid) ? (int)tid : 0;
}

int command_migrate(const struct options *options)
{
    int tid = parse_tid(options->arguments[0]);
    if (!tid)
        return complain(EXIT_USAGE, "'%s' is not a task id such as t40002; see `pvmlb ps`",
                        options->arguments[0]);
    struct error error;
    char *host = printable(options->arguments[1]);
    json_t *answer =
        control_call("migrate", json_pack("{s:i,s:s}", "tid", tid, "host", host), MOVE_PATIENCE_S, &error);
    if (!answer)
        complain(1, "cannot move t%x to %s: %s", tid, host, error.text);
    else if (json_object_get(answer, "bytes"))
        printf("t%x moved to %s: %.1f MB in %.1f ms\n", tid, host,
               json_number_value(json_object_get(answer, "bytes")) / 1e6,
               json_number_value(json_object_get(answer, "seconds")) * 1e3);
    else
        printf("t%x is on %s already\n", tid, host);
    free(host);
    json_decref(answer);
    return !answer;
}

int command_stop(const struct options *options)
{
    (void)options;
    struct error error;
    json_t *answer = control_call("stop", json_object(), STOP_PATIENCE_S, &error);
    if (!answer)
        return errno == ECONNREFUSED ? 0 : complain(1, "%s", error.text);
    complain_of_each(json_object_get(answer, "unsettled"),
                     "a moved task is blocked, and will go home when it next runs");
    json_decref(answer);
    /* So that a start which follows does not meet the old daemon. */
    for (int ms = 0; ms < 3000 && access(rundir_path(RUNDIR_CONTROL).text, F_OK) == 0; ms++)
        usleep(1000);
    return 0;
}
