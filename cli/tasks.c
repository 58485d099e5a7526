/* The commands about tasks: ps, why, migrate, pin and unpin. */
#include "cli/client.h"
#include "wire/control.h"
#include "wire/enlist.h"
#include "wire/hook_protocol.h"
#include "wire/task_row.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include <pvm3.h>

#define MOVE_PATIENCE_S 3600.0

static void append_if_unhooked(json_t *rows, json_t *unhooked, const struct pvmtaskinfo *task)
{
    char key[16];
    snprintf(key, sizeof key, "%d", host_of_tid(task->ti_tid));
    const char *host = text_of(json_object_get(unhooked, key), "name");
    json_t *processes = json_object_get(json_object_get(unhooked, key), "processes");
    for (size_t i = 0; i < json_array_size(processes); i++) {
        json_t *process = json_array_get(processes, i);
        if (json_integer_value(json_object_get(process, "pid")) != task->ti_pid)
            continue;
        char *name = printable(basename(task->ti_a_out));
        json_array_append_new(rows, json_pack("{s:o,s:s,s:s,s:s,s:i,s:n,s:n,s:s}", "tid",
                                              json_sprintf("t%x", task->ti_tid), "name", name, "home", host,
                                              "host", host, "moves", 0, "policy", "bytes", "reason",
                                              text_of(process, "reason")));
        free(name);
    }
}

/* Only PVM knows the tids of tasks without the hook. Asking makes us one of its tasks for a moment, which a
 * program that counts them might see, so it is done only if there are such tasks. */
static void append_unhooked(json_t *rows, json_t *unhooked)
{
    struct error error;
    int count = 0;
    struct pvmtaskinfo *tasks = NULL;
    if (json_object_size(unhooked) == 0 || !enlist_check_user(&error) || !enlist_enrol(&error))
        return;
    pvm_tasks(0, &count, &tasks);
    pvm_exit();
    for (int i = 0; i < count; i++)
        append_if_unhooked(rows, unhooked, &tasks[i]);
}

static json_t *name_columns(const json_t *row)
{
    static const char *const keys[TASK_COLUMNS] = {"tid",     "name",   "home",     "host",
                                                   "moves",   "policy", "bytes",    "reason",
                                                   "spawned", "moving", "failures", "failure"};
    char tid[16];
    snprintf(tid, sizeof tid, "t%x", (int)json_integer_value(json_array_get(row, COLUMN_TID)));
    json_t *task = json_pack("{s:s}", keys[COLUMN_TID], tid);
    for (size_t column = COLUMN_NAME; column < TASK_COLUMNS; column++)
        json_object_set_nocheck(task, keys[column], json_array_get(row, column));
    return task;
}

json_t *ask_for_tasks(struct error *error)
{
    json_t *answer = control_call("ps", json_object(), LISTING_PATIENCE_S, error);
    json_t *rows = json_object_get(answer, "tasks");
    for (size_t i = 0; i < json_array_size(rows); i++)
        json_array_set_new(rows, i, name_columns(json_array_get(rows, i)));
    return answer;
}

json_t *list_tasks(struct error *error)
{
    json_t *answer = ask_for_tasks(error);
    json_t *rows = json_incref(json_object_get(answer, "tasks"));
    append_unhooked(rows, json_object_get(answer, "unhooked"));
    complain_of_each(json_object_get(answer, "silent"), "no daemon answers, so its tasks are not listed");
    json_decref(answer);
    return rows;
}

static json_t *find_task(int tid, struct error *error)
{
    json_t *rows = list_tasks(error);
    json_t *found = NULL;
    for (size_t i = 0; i < json_array_size(rows) && !found; i++)
        if (strtol(text_of(json_array_get(rows, i), "tid") + 1, NULL, 16) == tid)
            found = json_incref(json_array_get(rows, i));
    if (rows && !found)
        error_set(error, NO_SUCH_TASK);
    json_decref(rows);
    return found;
}

int command_ps(const struct options *options)
{
    static const char *const keys[] = {"tid", "name", "home", "host", "moves", "policy", "reason", NULL};
    struct error error;
    json_t *rows = list_tasks(&error);
    if (!rows)
        return complain(1, "%s", error.text);
    print_listing(rows, rows, keys, 2, options);
    json_decref(rows);
    return 0;
}

/* As PVM prints it, t40002; or as its console does, 40002. Complains and returns 0 if it is neither. */
static int parse_tid(const char *text)
{
    enum { TID_LIMIT = 1 << 30 };
    const char *digits = text + (tolower((unsigned char)*text) == 't');
    char *end = NULL;
    long tid = isxdigit((unsigned char)*digits) ? strtol(digits, &end, 16) : 0;
    if (end && !*end && tid < TID_LIMIT && host_of_tid((int)tid))
        return (int)tid;
    return complain(0, "'%s' is not a task id such as t40002; see `pvmlb ps`", text);
}

static void introduce(json_t *task)
{
    printf("%s (%s) runs on %s. Its home is %s. Moves so far: %d.\n", text_of(task, "tid"),
           text_of(task, "name"), text_of(task, "host"), text_of(task, "home"),
           (int)json_integer_value(json_object_get(task, "moves")));
    json_t *move = json_object_get(task, "last_move");
    if (text_of(move, "to") && strcmp(text_of(move, "to"), text_of(task, "host")) == 0) {
        printf("It came from %s: %s", text_of(move, "from"), text_of(move, "note"));
        if (json_object_get(move, "benefit"))
            printf(", for a benefit of %.2f s at a cost of %.2f s", number_of(move, "benefit"),
                   number_of(move, "cost"));
        puts(".");
    } else if (number_of(task, "moves") == 0) {
        puts(json_is_false(json_object_get(task, "spawned"))
                 ? "It was started there from a shell."
                 : "It was spawned there: by name, by PVM, or as `pvmlb log` shows.");
    } else if (strcmp(text_of(task, "home"), text_of(task, "host")) == 0) {
        puts("It came home for a call that only its home could answer, or because its host was leaving.");
    }
    if (text_of(task, "failure"))
        printf("The last move to fail did so because %s.\n", text_of(task, "failure"));
    if (text_of(task, "reason"))
        printf("It cannot move: %s.\n", text_of(task, "reason"));
    else if (strcmp(text_of(task, "policy"), "static") == 0)
        puts("Its policy is static, so only `pvmlb migrate` moves it.");
    else if (text_of(task, "held"))
        printf("It stays for now: %s.\n", text_of(task, "held"));
    else
        puts("It moves from a heavy host to a light one, once that is expected to save more than it costs.");
}

int command_why(const struct options *options)
{
    static const char *const keys[] = {"name", "verdict", NULL};
    struct error error;
    int tid = parse_tid(options->arguments[0]);
    if (!tid)
        return EXIT_USAGE;
    json_t *task = find_task(tid, &error);
    json_t *question = json_copy(task);
    json_object_set_new(question, "tid", json_integer(tid));
    json_t *answer = task ? control_call("why", question, LISTING_PATIENCE_S, &error) : NULL;
    if (answer) {
        json_object_update(task, answer);
        if (!options->given[OPTION_JSON])
            introduce(task);
        print_listing(task, json_object_get(task, "hosts"), keys, 2, options);
    }
    json_decref(answer);
    json_decref(task);
    return answer ? 0 : complain(1, "t%x: %s", tid, error.text);
}

/* A task without the hook is unknown to the daemons, but there is more to say of it than that. */
static const char *explain(int tid, struct error *error)
{
    json_t *task = strcmp(error->text, NO_SUCH_TASK) == 0 ? find_task(tid, error) : NULL;
    if (text_of(task, "reason"))
        error_set(error, "%s", text_of(task, "reason"));
    json_decref(task);
    return error->text;
}

int command_migrate(const struct options *options)
{
    struct error error;
    int tid = parse_tid(options->arguments[0]);
    if (!tid)
        return EXIT_USAGE;
    char *host = printable(options->arguments[1]);
    json_t *answer =
        control_call("migrate", json_pack("{s:i,s:s}", "tid", tid, "host", host), MOVE_PATIENCE_S, &error);
    if (!answer)
        complain(1, "cannot move t%x to %s: %s", tid, host, explain(tid, &error));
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

static int set_pinned(const struct options *options, bool pinned)
{
    struct error error;
    int tid = parse_tid(options->arguments[0]);
    if (!tid)
        return EXIT_USAGE;
    json_t *answer =
        control_call("pin", json_pack("{s:i,s:b}", "tid", tid, "pinned", pinned), LISTING_PATIENCE_S, &error);
    json_decref(answer);
    return answer ? 0 : complain(1, "t%x: %s", tid, explain(tid, &error));
}

int command_pin(const struct options *options)
{
    return set_pinned(options, true);
}

int command_unpin(const struct options *options)
{
    return set_pinned(options, false);
}
