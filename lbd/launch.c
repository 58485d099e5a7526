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
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <pvm3.h>

#define DAEMON_PATIENCE_S 5.0
/* A joiner's text starts with this, unless it is a complaint. */
#define KEY_PREFIX "key "

struct launch {
    json_t *hosts;
    json_t *problems; /* by host name */
    int joiners[MAX_HOSTS + 1];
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

static bool admit(int host, const char *key)
{
    struct error error;
    json_t *answer =
        control_call("admit", json_pack("{s:i,s:s}", "host", host, "key", key), DAEMON_PATIENCE_S, &error);
    json_decref(answer);
    return answer != NULL;
}

static void spawn_joiners(struct launch *launch, json_t *roster)
{
    char version[16];
    char port[16];
    snprintf(version, sizeof version, "%d", PROTOCOL_VERSION);
    snprintf(port, sizeof port, "%d", message_int(roster, "port"));
    char *arguments[] = {"--join", version, port, (char *)message_text(roster, "key"), NULL};
    json_t *missing = json_object_get(roster, "missing");
    for (size_t i = 0; i < json_array_size(missing); i++) {
        struct error error;
        int host = (int)json_integer_value(json_array_get(missing, i)) & MAX_HOSTS;
        if (host == MASTER_HOST)
            continue; /* Its first report is on its way. */
        admit(host, "");
        launch->joiners[host] = enlist_spawn(self.daemon_path, arguments, host, &error);
        launch->running += launch->joiners[host] != 0;
        if (!launch->joiners[host])
            note_problem(launch, host, error.text);
    }
}

/* Waits for their exits too, so that none is left in pvm_tasks. */
static void serve_joiners(struct launch *launch)
{
    double deadline_s = monotonic_s() + JOIN_PATIENCE_S;
    for (struct enlist_event event; launch->running > 0 && (event = enlist_next(deadline_s)).tid;
         free(event.text)) {
        int host = host_of_tid(event.tid);
        if (event.tid != launch->joiners[host])
            continue;
        struct key key;
        if (!event.text)
            launch->running--;
        else if (strncmp(event.text, KEY_PREFIX, strlen(KEY_PREFIX)) != 0)
            note_problem(launch, host, event.text);
        else if (key_from_text(&key, event.text + strlen(KEY_PREFIX)) && admit(host, key_to_text(&key).hex))
            enlist_send(event.tid, "admitted");
    }
}

static bool start_missing(struct launch *launch, json_t *settings, bool retry, struct error *error)
{
    launch->hosts = enlist_hosts();
    json_t *update = json_pack("{s:i,s:O?,s:O?,s:b}", "version", PROTOCOL_VERSION, "hosts", launch->hosts,
                               "settings", settings, "retry", retry);
    json_t *roster = control_call("roster", update, DAEMON_PATIENCE_S, error);
    if (!roster)
        return false;
    spawn_joiners(launch, roster);
    serve_joiners(launch);
    json_t *outcome = control_call("await", json_object(), JOIN_PATIENCE_S, error);
    json_t *missing = json_object_get(outcome, "missing");
    for (size_t i = 0; i < json_array_size(missing); i++) {
        int host = (int)json_integer_value(json_array_get(missing, i)) & MAX_HOSTS;
        if (launch->joiners[host])
            note_problem(launch, host, "its daemon did not report; " CURE_FIREWALL);
    }
    json_decref(outcome);
    json_decref(roster);
    return outcome != NULL;
}

/* The one that listens on this host's socket. Were it to wake later, it would remove its successor's. */
static void kill_daemon(bool only_if_stopped)
{
    char text[1024];
    int fd = rundir_connect(RUNDIR_CONTROL, SOCK_STREAM, HOOK_PATIENCE_MS);
    int pid = fd < 0 ? 0 : rundir_trusted_peer(fd);
    bool is_stopped = procfs_read(text, sizeof text, "/proc/%d/stat", pid) && strstr(text, ") T ");
    /* The connection ends with its listener. */
    if (pid && (is_stopped || !only_if_stopped) && kill(pid, SIGKILL) == 0)
        poll(&(struct pollfd){fd, POLLIN, 0}, 1, 1000);
    if (fd >= 0)
        close(fd);
}

static bool ensure_dispatcher(json_t *settings, struct error *error)
{
    kill_daemon(true);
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

int launch_cluster(const char *request)
{
    json_t *parsed = json_loads(request, 0, NULL);
    int status = parsed ? launch(parsed) : 2;
    json_decref(parsed);
    return status;
}

int launch_revive(char *request)
{
    struct error error;
    int launcher =
        enlist_enrol(&error)
            ? enlist_spawn(self.daemon_path, (char *[]){"--launch", request, NULL}, MASTER_HOST, &error)
            : 0;
    if (!launcher)
        log_line("cannot replace the dispatcher: %s", error.text);
    pvm_exit();
    return !launcher;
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
    struct enlist_event answer = enlist_next(monotonic_s() + JOIN_PATIENCE_S);
    free(answer.text);
    if (!answer.tid)
        return error_set(error, "the master did not admit its daemon");
    /* A daemon that has lost its dispatcher may still be here. */
    json_t *farewell = control_call("retire", json_object(), 1, error);
    if (!farewell && errno == ETIMEDOUT)
        kill_daemon(false);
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
