#include "cli/client.h"

#include "cli/table.h"
#include "wire/control.h"
#include "wire/rundir.h"
#include "wire/task_page.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#define STOP_PATIENCE_S 20.0

void print_listing(json_t *whole, json_t *rows, const char *const *keys, int decimals,
                   const struct options *options)
{
    if (options->given[OPTION_JSON]) {
        json_dumpf(whole, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(13));
        putchar('\n');
    } else {
        table_print(rows, keys, decimals, !options->given[OPTION_NO_HEADER]);
    }
}

void complain_of_each(json_t *hosts, const char *trouble)
{
    for (size_t i = 0; i < json_array_size(hosts); i++)
        complain(0, "%s: %s", json_string_value(json_array_get(hosts, i)), trouble);
}

static void abbreviate(json_t *row, const char *key)
{
    double bytes = json_number_value(json_object_get(row, key));
    const char *unit = "MGTP";
    for (bytes /= 1e6; bytes >= 999.5 && unit[1]; unit++)
        bytes /= 1000;
    if (json_is_number(json_object_get(row, key)))
        json_object_set_new(row, key, json_sprintf("%.*f%c", bytes < 9.95, bytes, *unit));
}

bool wake_all_hosts(void)
{
    struct error error;
    if (!rundir_is_private() || access(rundir_path(RUNDIR_STANDBY).text, F_OK) != 0)
        return true;
    json_t *answer = control_call("wake", json_object(), WAKE_PATIENCE_S, &error);
    complain_of_each(json_object_get(answer, "failed"), "it did not wake; `pvmlb status` says why");
    bool woke = answer ? json_array_size(json_object_get(answer, "failed")) == 0
                       : complain(false, "hosts on standby cannot be woken: %s", error.text);
    json_decref(answer);
    return woke;
}

int command_status(const struct options *options)
{
    static const char *const keys[] = {"name", "cpus",  "speed", "load",  "forecast", "lmin",
                                       "lmax", "state", "tasks", "model", NULL};
    static const char *const long_keys[] = {"name", "state", "cpus",      "memory", "free",   "disk",
                                            "link", "group", "stability", "cpu",    "system", NULL};
    struct error error;
    json_t *status = control_call("status", json_object(), LISTING_PATIENCE_S, &error);
    if (!status)
        return complain(1, "%s", error.text);
    if (options->given[OPTION_PROMETHEUS]) {
        prometheus_print(status);
        json_decref(status);
        return 0;
    }
    json_t *hosts = json_object_get(status, "hosts");
    for (size_t i = 0; i < json_array_size(hosts) && !options->given[OPTION_JSON]; i++)
        for (const char *const *key = (const char *const[]){"memory", "free", "disk", "link", NULL}; *key;
             key++)
            abbreviate(json_array_get(hosts, i), *key);
    print_listing(status, hosts, options->given[OPTION_LONG] ? long_keys : keys, 2, options);
    for (size_t i = 0; i < json_array_size(hosts) && !options->given[OPTION_JSON]; i++) {
        json_t *host = json_array_get(hosts, i);
        if (json_object_get(host, "notice"))
            complain(0, "%s: %s", json_string_value(json_object_get(host, "name")),
                     json_string_value(json_object_get(host, "notice")));
        if (json_object_get(host, "reason"))
            complain(0, "%s is drained: %s", json_string_value(json_object_get(host, "name")),
                     json_string_value(json_object_get(host, "reason")));
        if (json_is_number(json_object_get(host, "cpus")) && !json_is_true(json_object_get(host, "migrates")))
            complain(0, "%s: tasks are placed but cannot migrate: %s",
                     json_string_value(json_object_get(host, "name")), move_outcome_text(MOVE_UNSUPPORTED));
    }
    json_decref(status);
    return 0;
}

int command_stop(const struct options *options)
{
    (void)options;
    struct error error;
    bool woke = wake_all_hosts();
    json_t *answer = control_call("stop", json_object(), STOP_PATIENCE_S, &error);
    if (!answer)
        return errno == ECONNREFUSED ? !woke : complain(1, "%s", error.text);
    complain_of_each(json_object_get(answer, "unsettled"),
                     "a moved task is blocked, and will go home when it next runs");
    json_decref(answer);
    /* So that a start which follows does not meet the old daemon. */
    for (int ms = 0; ms < 3000 && access(rundir_path(RUNDIR_CONTROL).text, F_OK) == 0; ms++)
        usleep(1000);
    return !woke;
}
