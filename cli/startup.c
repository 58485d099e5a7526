#include "cli/startup.h"

#include "base/install.h"
#include "cli/client.h"
#include "cli/pvmd.h"
#include "config/file.h"
#include "wire/control.h"
#include "wire/enlist.h"
#include "wire/hook_protocol.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include <pvm3.h>

#define ROSTER_PATIENCE_S 0.5
#define LAUNCH_PATIENCE_S (4 * JOIN_PATIENCE_S)

bool startup_read_config(struct startup *startup, const char *option, struct error *error)
{
    *startup = (struct startup){.config_path = config_find_file(option)};
    startup->configuration = startup->config_path ? config_load(startup->config_path, error) : json_object();
    return startup->configuration != NULL;
}

static bool report(const char *text)
{
    json_t *result = text ? json_loads(text, 0, NULL) : NULL;
    json_t *problems = json_object_get(result, "problems");
    const char *failure = result ? json_string_value(json_object_get(result, "error"))
                                 : "pvmlbd ended without a word; see pvmd's log, pvml.UID";
    const char *host = NULL;
    json_t *problem = NULL;
    json_object_foreach (problems, host, problem)
        complain(1, "%s: %s", host, json_string_value(problem));
    if (failure)
        complain(1, "%s", failure);
    bool clean = !failure && json_object_size(problems) == 0;
    json_decref(result);
    return clean;
}

static bool launch(const struct startup *startup)
{
    struct error error;
    json_t *request = json_pack("{s:O,s:b,s:b}", "settings", startup->configuration, "apply", startup->apply,
                                "retry", startup->retry);
    char *daemon = install_find(BIN_TO_PKGLIB, PART_DAEMON);
    int launcher = enlist_launcher(daemon, request, &error);
    free(daemon);
    json_decref(request);
    if (!launcher)
        return complain(false, "on the master: %s", error.text);

    char *result = NULL;
    double deadline_s = monotonic_s() + LAUNCH_PATIENCE_S;
    for (struct enlist_event event; (event = enlist_next(deadline_s)).text;) {
        free(result);
        result = event.text;
    }
    bool launched = report(result);
    free(result);
    return launched;
}

static json_t *update_roster(const struct startup *startup, struct error *error)
{
    json_t *settings = startup->apply ? json_incref(startup->configuration) : NULL;
    json_t *update = json_pack("{s:i,s:o?,s:o?,s:b}", "version", PROTOCOL_VERSION, "hosts", enlist_hosts(),
                               "settings", settings, "retry", startup->retry);
    return control_call("roster", update, startup->retry ? 10 * ROSTER_PATIENCE_S : ROSTER_PATIENCE_S, error);
}

static void export_failed_hosts(json_t *roster)
{
    json_t *names = json_object_get(roster, "failed");
    unsetenv(ENV_LACKING);
    for (size_t i = 0; i < json_array_size(names); i++) {
        char *longer = format_text("%s%s:", i > 0 ? getenv(ENV_LACKING) : "",
                                   json_string_value(json_array_get(names, i)));
        setenv(ENV_LACKING, longer, true);
        free(longer);
    }
}

bool startup_ensure_daemons(const struct startup *startup)
{
    struct error error;
    json_t *roster = update_roster(startup, &error);
    if (!roster && errno == ETIMEDOUT && !control_kill_daemon(true))
        return complain(false, "%s", error.text);
    bool complete = (roster && json_array_size(json_object_get(roster, "missing")) == 0) || launch(startup);
    if (!complete) {
        json_decref(roster);
        roster = update_roster(startup, &error);
    }
    export_failed_hosts(roster);
    json_decref(roster);
    return complete;
}

/* PVM forgets the options of a host that was added to it, and standby needs them to add the host again. */
static void pass_on_entries(const struct hostfile *hostfile)
{
    struct error unused;
    json_decref(control_call("entries", json_pack("{s:o}", "entries", hostfile_by_name(hostfile)),
                             ROSTER_PATIENCE_S, &unused));
}

int command_start(const struct options *options)
{
    struct startup startup;
    struct hostfile hostfile = {0};
    struct error error;
    bool started = false;
    bool done = startup_read_config(&startup, options->given[OPTION_CONFIG], &error) &&
                (options->count == 0 || hostfile_read(options->arguments[0], &hostfile, &error)) &&
                pvmd_ensure(options->count > 0 ? &hostfile : NULL, &started, &error);
    if (done) {
        startup.apply = startup.config_path != NULL;
        startup.retry = true;
        pvmd_await_hosts();
        if (hostfile.count > 0)
            wake_all_hosts();
        done = pvmd_add_hosts(&hostfile);
        done &= startup_ensure_daemons(&startup);
        pass_on_entries(&hostfile);
        pvm_exit();
    } else {
        complain(1, "%s", error.text);
    }
    hostfile_free(&hostfile);
    free(startup.config_path);
    json_decref(startup.configuration);
    return !done;
}
