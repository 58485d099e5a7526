/* pvmlb doctor: looks for what stops a newcomer. It starts and changes nothing. */
#include "base/install.h"
#include "cli/client.h"
#include "cli/pvmd.h"
#include "config/file.h"
#include "wire/advice.h"
#include "wire/checkup.h"
#include "wire/control.h"
#include "wire/enlist.h"
#include "wire/hook_protocol.h"
#include "wire/rundir.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <pvm3.h>

/* Gives HOST to the findings that have none yet. */
static void attribute(json_t *findings, const char *host)
{
    for (size_t i = json_array_size(findings); i > 0 && !text_of(json_array_get(findings, i - 1), "host");
         i--)
        json_object_set_new(json_array_get(findings, i - 1), "host", json_string(host));
}

/* False if PVM cannot be asked. */
static bool examine_here(json_t *findings, const char *config)
{
    struct error error;
    bool may_enrol = enlist_check_user(&error);
    if (!may_enrol)
        checkup_note(findings, CURE_ROOT, FAULT_ROOT);
    bool had_folder = access(rundir_path("").text, F_OK) == 0;
    bool is_long = !rundir_ensure() && errno == ENAMETOOLONG;
    if (is_long)
        checkup_note(findings, CURE_LONG_TMP, FAULT_LONG_TMP);
    else if (!rundir_ensure())
        checkup_note(findings, "remove it, or set PVM_TMP to a folder that you can write",
                     "%s is not a private folder of yours", rundir_path("").text);
    else if (!had_folder)
        rmdir(rundir_path("").text);
    if (checkup_name())
        checkup_note(findings, CURE_LOOPBACK, "%s", checkup_name());
    enum pvmd_state state = pvmd_state();
    if (state == PVMD_STALE)
        checkup_note(findings, "remove it, as `pvmlb start` does",
                     "%s is from a pvmd that has died, and keeps a new one from starting",
                     rundir_pvmd_file().text);
    if (state != PVMD_UP)
        checkup_log(findings, false);
    json_t *configuration = config_reload(NULL, config, &error);
    if (!configuration)
        checkup_note(findings, "correct it; see pvmlb.conf(5)", "%s", error.text);
    json_decref(configuration);
    return may_enrol && !is_long && state == PVMD_UP;
}

/* The ep= in a host's entry, or "". The last counts. */
static char *search_path_of(const char *entry)
{
    const char *path = "";
    while (entry && (entry = strstr(entry, "ep=")))
        path = entry += strlen("ep=");
    return must(strndup(path, strcspn(path, " \t")));
}

/* Returns the tid of the examiner, or 0 with a finding. */
static int send_examiner(json_t *findings, const json_t *host, const json_t *entries, json_t *programs)
{
    struct error error;
    char *path = search_path_of(text_of(entries, text_of(host, "name")));
    json_t *request = json_pack("{s:o?,s:O?}", "path", json_string(path), "programs", programs);
    char *arguments[] = {"--examine", must(json_dumps(request, JSON_COMPACT)), NULL};
    char *daemon = install_find(BIN_TO_PKGLIB, PART_DAEMON);
    int tid = enlist_spawn(daemon, arguments, (int)number_of(host, "host"), &error);
    if (!tid)
        checkup_note(findings, CURE_INSTALL, "%.*s", (int)strcspn(error.text, ";"), error.text);
    attribute(findings, text_of(host, "name"));
    free(daemon);
    free(arguments[1]);
    free(path);
    json_decref(request);
    return tid;
}

/* The examiners' answers, by host number. */
static json_t **collect(int running)
{
    json_t **answers = allocate(MAX_HOSTS + 1, sizeof(json_t *));
    double deadline_s = monotonic_s() + JOIN_PATIENCE_S;
    for (struct enlist_event event; running > 0 && (event = enlist_next(deadline_s)).tid; free(event.text)) {
        running -= !event.text;
        if (event.text)
            answers[host_of_tid(event.tid)] = json_loads(event.text, 0, NULL);
    }
    return answers;
}

/* By name: those of pvmd's host file, and those that `pvmlb start` has added since. NULL if they cannot be
 * known. */
static json_t *find_entries(const json_t *master)
{
    struct error error;
    struct hostfile hostfile = {0};
    json_t *unused = json_array();
    json_t **answers = collect(send_examiner(unused, master, NULL, NULL) != 0);
    const char *path = text_of(answers[1], "hostfile");
    json_t *entries =
        !path || !*path || hostfile_read(path, &hostfile, &error) ? hostfile_by_name(&hostfile) : NULL;
    json_t *added = control_call("entries", json_object(), LISTING_PATIENCE_S, &error);
    json_object_update(entries, json_object_get(added, "entries"));
    if (!entries)
        complain(0, "the host file cannot be read from here, so programs were not looked for; run this on "
                    "the master");
    hostfile_free(&hostfile);
    json_decref(added);
    json_decref(answers[1]);
    json_decref(unused);
    free(answers);
    return entries;
}

static void examine_hosts(json_t *findings, json_t *programs)
{
    json_t *hosts = enlist_hosts();
    json_t *entries = hosts ? find_entries(json_array_get(hosts, 0)) : NULL;
    bool was_sent[MAX_HOSTS + 1] = {false};
    int running = 0;
    for (size_t i = 0; i < json_array_size(hosts); i++)
        running += was_sent[i] =
            send_examiner(findings, json_array_get(hosts, i), entries, entries ? programs : NULL) != 0;
    json_t **answers = collect(running);
    for (size_t i = 0; i < json_array_size(hosts); i++) {
        json_t *answer = answers[(int)number_of(json_array_get(hosts, i), "host")];
        const char *version = text_of(answer, "version");
        if (was_sent[i] && (!version || strcmp(version, PACKAGE_VERSION) != 0 ||
                            number_of(answer, "protocol") != PROTOCOL_VERSION))
            checkup_note(findings, CURE_INSTALL, "its pvmlb is %s, and this one is " PACKAGE_VERSION,
                         version ? version : "of another version or broken");
        json_array_extend(findings, json_object_get(answer, "findings"));
        attribute(findings, text_of(json_array_get(hosts, i), "name"));
        json_decref(answer);
    }
    free(answers);
    json_decref(entries);
    json_decref(hosts);
}

static const char *word(const json_t *list, size_t row, size_t column)
{
    return json_string_value(json_array_get(json_array_get(list, row), column));
}

/* False if they are not running. */
static bool examine_daemons(json_t *findings)
{
    struct error error;
    json_t *status = control_call("status", json_object(), LISTING_PATIENCE_S, &error);
    json_t *links = status ? control_call("examine", json_object(), 2 * LISTING_PATIENCE_S, &error) : NULL;
    if (!links && errno != ECONNREFUSED)
        checkup_note(findings, "end the daemons with `pvmlb stop`, and start them again", "%s", error.text);
    const json_t *hosts = json_object_get(status, "hosts");
    for (size_t i = 0; i < json_array_size(hosts); i++) {
        const json_t *host = json_array_get(hosts, i);
        if (strcmp(text_of(host, "state"), "absent") == 0 || strcmp(text_of(host, "state"), "silent") == 0)
            checkup_note(findings, "run `pvmlb start`; if that fails, " CURE_FIREWALL,
                         "no daemon reports from it");
        if (text_of(host, "notice"))
            checkup_note(findings, "see pvmlbd(8)", "%s", text_of(host, "notice"));
        attribute(findings, text_of(host, "name"));
    }
    const json_t *unreachable = json_object_get(links, "unreachable");
    for (size_t i = 0; i < json_array_size(unreachable); i++) {
        checkup_note(findings, CURE_FIREWALL, "its daemon cannot reach that of %s", word(unreachable, i, 1));
        attribute(findings, word(unreachable, i, 0));
    }
    const json_t *unlike = json_object_get(links, "unlike");
    for (size_t i = 0; i < json_array_size(unlike); i++) {
        checkup_note(findings,
                     "run the same kernel on the same kind of CPU; until then, tasks are only placed there",
                     "tasks cannot move between it and %s: %s", word(unlike, i, 1), word(unlike, i, 2));
        attribute(findings, word(unlike, i, 0));
    }
    json_decref(links);
    json_decref(status);
    return status != NULL;
}

int command_doctor(const struct options *options)
{
    struct utsname system;
    struct error error;
    json_t *findings = json_array();
    json_t *programs = json_pack("[s]", "pvmgs");
    for (int i = 0; i < options->count; i++)
        json_array_append_new(programs, json_string(options->arguments[i]));
    uname(&system);
    bool has_pvm = examine_here(findings, options->given[OPTION_CONFIG]);
    if (has_pvm && !(has_pvm = enlist_enrol(&error)))
        checkup_note(findings, "halt it, and start it again", "pvmd does not answer");
    attribute(findings, system.nodename);
    if (has_pvm) {
        examine_hosts(findings, programs);
        pvm_exit();
    }
    if (!has_pvm || !examine_daemons(findings))
        complain(0, "%s, so not all was examined; run `pvmlb start`, and this again",
                 has_pvm ? "the daemons are not running" : "PVM is not running");
    attribute(findings, system.nodename);
    size_t count = json_array_size(findings);
    if (options->given[OPTION_JSON])
        print_listing(findings, NULL, NULL, 0, options);
    else if (count == 0 && !options->given[OPTION_NO_HEADER])
        puts("No faults found.");
    for (size_t i = 0; i < count && !options->given[OPTION_JSON]; i++) {
        const json_t *finding = json_array_get(findings, i);
        printf("%s: %s\n    Cure: %s.\n", text_of(finding, "host"), text_of(finding, "fault"),
               text_of(finding, "cure"));
    }
    json_decref(programs);
    json_decref(findings);
    return count > 0;
}
