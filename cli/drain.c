/* pvmlb drain and resume. */
#include "cli/client.h"
#include "wire/control.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A move is ordered within a period. A task that has none by now has nowhere to go. */
#define ORDER_PATIENCE_S 5.0

enum { REASON_LIMIT_BYTES = 500, POLL_US = 50000 };

static json_t *order(const char *host, const char *reason, struct error *error)
{
    char *name = printable(host);
    char *text = reason ? printable(reason) : NULL;
    json_t *answer = control_call("drain", json_pack("{s:s,s:s*}", "host", name, "reason", text),
                                  LISTING_PATIENCE_S, error);
    free(text);
    free(name);
    return answer;
}

struct census {
    json_t *rows;
    int leaving;
    int moving;
    int stuck;
};

/* Why the task stays, or NULL if it may yet leave. FAILURES has each task's count from before the drain. */
static const char *hindrance(json_t *task, const json_t *failures, bool is_overdue)
{
    if (text_of(task, "reason"))
        return text_of(task, "reason");
    if (json_integer_value(json_object_get(task, "failures")) >
        json_integer_value(json_object_get(failures, text_of(task, "tid"))))
        return text_of(task, "failure");
    return is_overdue ? "no other host can take it, or it keeps coming home for its calls" : NULL;
}

static struct census take_census(json_t *tasks, const char *host, const json_t *failures, bool is_overdue)
{
    struct census census = {.rows = json_array()};
    for (size_t i = 0; i < json_array_size(tasks); i++) {
        json_t *task = json_array_get(tasks, i);
        bool is_here = strcasecmp(text_of(task, "host"), host) == 0;
        bool is_home = strcasecmp(text_of(task, "home"), host) == 0;
        bool is_from_shell = is_home && json_is_false(json_object_get(task, "spawned"));
        const char *reason = is_here ? hindrance(task, failures, is_overdue) : NULL;
        const char *state = !is_here ? "deputy" : reason || is_from_shell ? "stays" : "leaving";
        if (!is_here && !is_home)
            continue;
        if (is_here && is_from_shell)
            reason = "it was started here from a shell, and leaves only while it computes";
        census.moving += json_is_true(json_object_get(task, "moving"));
        census.leaving += *state == 'l';
        census.stuck += *state == 's' && !is_from_shell;
        json_array_append_new(census.rows, json_pack("{s:s,s:s,s:s,s:s,s:s?}", "tid", text_of(task, "tid"),
                                                     "name", text_of(task, "name"), "state", state, "host",
                                                     text_of(task, "host"), "reason", reason));
    }
    return census;
}

static int report(const struct options *options, const json_t *failures)
{
    static const char *const keys[] = {"tid", "name", "state", "host", "reason", NULL};
    struct error error;
    for (double active_s = monotonic_s();; usleep(POLL_US)) {
        json_t *tasks = list_tasks(&error);
        if (!tasks)
            return complain(1, "%s", error.text);
        struct census census =
            take_census(tasks, options->arguments[0], failures, monotonic_s() - active_s > ORDER_PATIENCE_S);
        bool is_over = census.leaving == 0 || !options->given[OPTION_WAIT];
        active_s = census.moving > 0 ? monotonic_s() : active_s;
        if (is_over && (json_array_size(census.rows) > 0 || options->given[OPTION_JSON]))
            print_listing(census.rows, census.rows, keys, 2, options);
        json_decref(census.rows);
        json_decref(tasks);
        if (is_over)
            return options->given[OPTION_WAIT] && census.stuck > 0
                       ? complain(1, "%s is drained, but %d of its tasks cannot leave", options->arguments[0],
                                  census.stuck)
                       : 0;
    }
}

int command_drain(const struct options *options)
{
    const char *reason = options->given[OPTION_REASON];
    if (reason && strlen(reason) > REASON_LIMIT_BYTES)
        return complain(EXIT_USAGE, "the reason is longer than the limit of %d bytes", REASON_LIMIT_BYTES);
    struct error error;
    json_t *tasks = list_tasks(&error);
    json_t *failures = json_object();
    for (size_t i = 0; i < json_array_size(tasks); i++)
        json_object_set(failures, text_of(json_array_get(tasks, i), "tid"),
                        json_object_get(json_array_get(tasks, i), "failures"));
    json_t *answer = order(options->arguments[0], reason && *reason ? reason : "by `pvmlb drain`", &error);
    int status = answer ? report(options, failures)
                        : complain(1, "cannot drain %s: %s", options->arguments[0], error.text);
    json_decref(answer);
    json_decref(failures);
    json_decref(tasks);
    return status;
}

int command_resume(const struct options *options)
{
    struct error error;
    json_t *answer = order(options->arguments[0], NULL, &error);
    if (text_of(answer, "reason"))
        complain(0, "%s stays drained for now: %s", options->arguments[0], text_of(answer, "reason"));
    json_decref(answer);
    return answer ? 0 : complain(1, "cannot resume %s: %s", options->arguments[0], error.text);
}
