#include "lbd/launch.h"

#include "lbd/daemon.h"
#include "lbd/messages.h"
#include "sense/procfs.h"
#include "wire/advice.h"
#include "wire/checkup.h"
#include "wire/control.h"
#include "wire/enlist.h"
#include "wire/hook_protocol.h"
#include "wire/rundir.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <pvm3.h>

#define DAEMON_PATIENCE_S 5.0
/* A joiner's text starts with this, unless it is a complaint. */
#define KEY_PREFIX "key "

struct joiner {
    int tid;
    int tries;
    bool has_spoken;
};

struct launch {
    json_t *hosts;
    json_t *roster;
    json_t *problems; /* by host name */
    struct joiner joiners[MAX_HOSTS + 1];
    int running;
};

static void note_problem(struct launch *launch, int host, const char *cause)
{
    for (size_t i = 0; i < json_array_size(launch->hosts); i++) {
        json_t *entry = json_array_get(launch->hosts, i);
        char *text = printable(cause);
        if (message_int(entry, "host") == host &&
            !json_object_get(launch->problems, message_text(entry, "name")))
            json_object_set_new(launch->problems, message_text(entry, "name"), json_string(text));
        free(text);
    }
}

static bool admit(json_t *message)
{
    struct error error;
    json_t *answer = control_call("admit", message, DAEMON_PATIENCE_S, &error);
    json_decref(answer);
    return answer != NULL;
}

static void give_up(struct launch *launch, int host, const char *cause)
{
    note_problem(launch, host, cause);
    admit(json_pack("{s:i,s:b}", "host", host, "failed", true));
}

static void spawn_joiner(struct launch *launch, int host)
{
    char version[16];
    char port[16];
    snprintf(version, sizeof version, "%d", PROTOCOL_VERSION);
    snprintf(port, sizeof port, "%d", message_int(launch->roster, "port"));
    char *arguments[] = {"--join", version, port, (char *)message_text(launch->roster, "key"), NULL};
    struct error error;
    struct joiner *joiner = &launch->joiners[host];
    admit(json_pack("{s:i}", "host", host));
    joiner->tid = enlist_spawn(self.daemon_path, arguments, host, &error);
    joiner->tries++;
    launch->running += joiner->tid != 0;
    if (!joiner->tid)
        give_up(launch, host, error.text);
}

static void spawn_joiners(struct launch *launch)
{
    json_t *missing = json_object_get(launch->roster, "missing");
    for (size_t i = 0; i < json_array_size(missing); i++) {
        int host = (int)json_integer_value(json_array_get(missing, i)) & MAX_HOSTS;
        /* The master's first report is on its way. */
        if (host != MASTER_HOST)
            spawn_joiner(launch, host);
    }
}

static void hear_joiner(struct launch *launch, int host, const char *text)
{
    struct joiner *joiner = &launch->joiners[host];
    struct key key;
    joiner->has_spoken |= text != NULL;
    launch->running -= !text;
    /* It may have been killed, as by the console's `reset`. */
    if (!joiner->has_spoken && joiner->tries == 1)
        spawn_joiner(launch, host);
    else if (!joiner->has_spoken)
        give_up(launch, host, "pvmlbd ended without a word; see pvmd's log on the master, pvml.UID");
    else if (text && strncmp(text, KEY_PREFIX, strlen(KEY_PREFIX)) != 0)
        give_up(launch, host, text);
    else if (text && key_from_text(&key, text + strlen(KEY_PREFIX)) &&
             admit(json_pack("{s:i,s:s}", "host", host, "key", key_to_text(&key).hex)))
        enlist_send(joiner->tid, "admitted");
}

/* Waits for their exits too, so that none is left in pvm_tasks. */
static void serve_joiners(struct launch *launch)
{
    double deadline_s = monotonic_s() + JOIN_PATIENCE_S;
    for (struct enlist_event event; launch->running > 0 && (event = enlist_next(deadline_s)).tid;
         free(event.text))
        if (event.tid == launch->joiners[host_of_tid(event.tid)].tid)
            hear_joiner(launch, host_of_tid(event.tid), event.text);
}

static bool start_missing(struct launch *launch, json_t *settings, bool retry, struct error *error)
{
    launch->hosts = enlist_hosts();
    json_t *update = json_pack("{s:i,s:O?,s:O?,s:b}", "version", PROTOCOL_VERSION, "hosts", launch->hosts,
                               "settings", settings, "retry", retry);
    launch->roster = control_call("roster", update, DAEMON_PATIENCE_S, error);
    if (!launch->roster)
        return false;
    spawn_joiners(launch);
    serve_joiners(launch);
    json_t *outcome = control_call("await", json_object(), JOIN_PATIENCE_S, error);
    json_t *missing = json_object_get(outcome, "missing");
    for (size_t i = 0; i < json_array_size(missing); i++) {
        int host = (int)json_integer_value(json_array_get(missing, i)) & MAX_HOSTS;
        if (launch->joiners[host].tid)
            note_problem(launch, host, "its daemon did not report; " CURE_FIREWALL);
    }
    json_decref(outcome);
    return outcome != NULL;
}

static bool ensure_dispatcher(json_t *settings, struct error *error)
{
    control_kill_daemon(true);
    json_t *status = control_call("status", json_object(), DAEMON_PATIENCE_S, error);
    bool absent = !status && errno == ECONNREFUSED;
    json_decref(status);
    if (!absent)
        return status != NULL;
    self.host = MASTER_HOST;
    return daemon_configure(settings, NULL, error) && daemon_start(error);
}

static int launch(json_t *request)
{
    static struct launch launch;
    struct error error = {""};
    json_t *settings = json_object_get(request, "settings");
    launch.problems = json_object();
    /* The lock is held until this process ends, so that two starts make one cluster. */
    bool done = rundir_lock(&error) >= 0 && (!request || ensure_dispatcher(settings, &error)) &&
                enlist_enrol(&error) &&
                start_missing(&launch, json_is_true(json_object_get(request, "apply")) ? settings : NULL,
                              json_is_true(json_object_get(request, "retry")), &error);
    char *failure = printable(error.text);
    json_t *result = json_pack("{s:o,s:s*}", "problems", launch.problems, "error", done ? NULL : failure);
    char *text = must(json_dumps(result, JSON_COMPACT));
    if (request && enlist_enrol(&error))
        enlist_send(pvm_parent(), text);
    else if (!done || json_object_size(launch.problems) > 0)
        log_line("starting daemons: %s", text);
    pvm_exit();
    free(text);
    free(failure);
    json_decref(result);
    return !done;
}

int launch_cluster(void)
{
    struct error error;
    char *text = enlist_enrol(&error) ? enlist_hear_parent() : NULL;
    json_t *request = text ? json_loads(text, 0, NULL) : NULL;
    int status = request ? launch(request) : 2;
    json_decref(request);
    free(text);
    return status;
}

/* Or the launchers of a large cluster's hosts would be more than the master's pvmd can hold. */
static bool has_launcher(void)
{
    int count = 0;
    struct pvmtaskinfo *tasks = NULL;
    pvm_tasks(MASTER_HOST << TID_HOST_SHIFT, &count, &tasks);
    while (count > 0 && strcmp(tasks[count - 1].ti_a_out, self.daemon_path) != 0)
        count--;
    return count > 0;
}

int launch_revive(void)
{
    struct error error = {"its settings cannot be read"};
    json_t *request = json_loadfd(REVIVAL_REQUEST_FD, 0, NULL);
    bool done = request && enlist_enrol(&error) &&
                (has_launcher() || enlist_launcher(self.daemon_path, request, &error));
    if (!done)
        log_line("cannot replace the dispatcher: %s", error.text);
    pvm_exit();
    json_decref(request);
    return !done;
}

int launch_extend(void)
{
    return launch(NULL);
}

/* A slave pvmd is told the master's address as its first argument of the form 0a000001:8c3e. That is the
 * address at which PVM itself reaches the master, whatever its name resolves to here. */
static bool find_master(struct in_addr *address, struct error *error)
{
    char arguments[4096] = "";
    procfs_read(arguments, sizeof arguments - 1, "/proc/%d/cmdline", self.pvmd_pid);
    for (const char *argument = arguments; *argument; argument += strlen(argument) + 1) {
        char *end = NULL;
        unsigned long number = strtoul(argument, &end, 16);
        if (end == argument + 8 && *end == ':') {
            address->s_addr = htonl((uint32_t)number);
            return true;
        }
    }
    return error_set(error, "pvmd did not start the daemon itself; is a tasker registered?");
}

static bool join(const char *version, const char *port, const char *key, struct error *error)
{
    if (strtol(version, NULL, 10) != PROTOCOL_VERSION)
        return error_set(error, "it has pvmlb %s, which does not match the master's; " CURE_INSTALL,
                         PACKAGE_VERSION);
    self.host = host_of_tid(pvm_mytid());
    self.dispatcher_address =
        (struct sockaddr_in){.sin_family = AF_INET, .sin_port = htons((uint16_t)strtol(port, NULL, 10))};
    if (!key_from_text(&self.dispatcher_key, key))
        return error_set(error, "the dispatcher's key is malformed");
    if (!find_master(&self.dispatcher_address.sin_addr, error) || !rundir_make(error))
        return false;
    char *introduction = format_text(KEY_PREFIX "%s", key_to_text(&self.keys.public_key).hex);
    enlist_send(pvm_parent(), introduction);
    free(introduction);
    char *admission = enlist_hear_parent();
    if (!admission)
        return error_set(error, "the master did not admit its daemon");
    free(admission);
    /* A daemon that has lost its dispatcher may still be here. */
    control_kill_daemon(true);
    json_t *farewell = control_call("retire", json_object(), 1, error);
    if (!farewell && errno == ETIMEDOUT)
        control_kill_daemon(false);
    json_decref(farewell);
    return rundir_make(error) && daemon_start(error);
}

int launch_join(const char *version, const char *port, const char *key)
{
    struct error error;
    if (!enlist_enrol(&error))
        return 1;
    bool joined = join(version, port, key, &error);
    if (!joined)
        enlist_send(pvm_parent(), error.text);
    pvm_exit();
    return !joined;
}

int launch_examine(const char *request)
{
    struct error error;
    if (!enlist_enrol(&error))
        return 1;
    json_t *parsed = json_loads(request, 0, NULL);
    const json_t *programs = json_object_get(parsed, "programs");
    json_t *findings = json_array();
    for (size_t i = 0; i < json_array_size(programs); i++)
        if (json_is_string(json_array_get(programs, i)))
            checkup_program(findings, message_text(parsed, "path"),
                            json_string_value(json_array_get(programs, i)));
    checkup_log(findings, true);
    char arguments[4096] = "";
    const char *hostfile = "";
    procfs_read(arguments, sizeof arguments - 1, "/proc/%d/cmdline", self.pvmd_pid);
    for (const char *argument = arguments + strlen(arguments) + 1; *argument;
         argument += strlen(argument) + 1)
        hostfile = *argument == '-' ? hostfile : argument;
    json_t *result = json_pack("{s:s,s:i,s:o?,s:o}", "version", PACKAGE_VERSION, "protocol", PROTOCOL_VERSION,
                               "hostfile", json_string(hostfile), "findings", findings);
    char *text = must(json_dumps(result, JSON_COMPACT));
    enlist_send(pvm_parent(), text);
    pvm_exit();
    free(text);
    json_decref(result);
    json_decref(parsed);
    return 0;
}
