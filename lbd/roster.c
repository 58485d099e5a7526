#include "lbd/roster.h"

#include "lbd/daemon.h"
#include "lbd/dispatch.h"
#include "lbd/groups.h"
#include "lbd/messages.h"
#include "lbd/newcomers.h"
#include "wire/enlist.h"

#include <stdlib.h>
#include <string.h>

static bool is_host_number(int number)
{
    return number > 0 && number <= MAX_HOSTS;
}

/* True if any has changed. */
static bool replace_names(json_t *hosts)
{
    bool changed = false;
    const char *names[MAX_HOSTS + 1] = {0};
    for (size_t i = 0; i < json_array_size(hosts); i++) {
        json_t *host = json_array_get(hosts, i);
        if (is_host_number(message_int(host, "host")))
            names[message_int(host, "host")] = message_text(host, "name");
    }
    for (int number = 1; number <= MAX_HOSTS; number++) {
        struct member *member = &members[number];
        bool same = names[number] && member->name ? strcmp(names[number], member->name) == 0
                                                  : names[number] == member->name;
        if (same)
            continue;
        if (!names[number] && number != MASTER_HOST)
            dispatch_dismiss(number);
        free(member->name);
        member->name = names[number] ? must(strdup(names[number])) : NULL;
        member->start_failed = false;
        changed = true;
    }
    return changed;
}

json_t *roster_settings_of(int number)
{
    return json_pack("{s:O,s:s}", "settings", self.configuration, "name", member_name(number));
}

static void spread_settings(void)
{
    cluster->tuning = configuration_for(self.configuration, NULL, NULL).tuning;
    for (int number = 1; number <= MAX_HOSTS; number++)
        if (members[number].channel)
            channel_send(members[number].channel, "settings", roster_settings_of(number));
    groups_form_soon();
}

static bool lacks_daemon(int number)
{
    return members[number].name && (!member_is_up(number) || members[number].is_stuck);
}

static json_t *hosts_without_daemon(bool even_failed)
{
    json_t *missing = json_array();
    for (int number = 1; number <= MAX_HOSTS; number++)
        if (lacks_daemon(number) && (even_failed || !members[number].start_failed))
            json_array_append_new(missing, json_integer(number));
    return missing;
}

static json_t *names_of_failed_hosts(void)
{
    json_t *names = json_array();
    for (int number = 1; number <= MAX_HOSTS; number++)
        if (members[number].name && members[number].start_failed)
            json_array_append_new(names, json_string(members[number].name));
    return names;
}

void roster_update(struct channel *channel, json_t *message, struct reply *reply)
{
    (void)channel;
    struct error error;
    json_t *settings = json_object_get(message, "settings");
    bool is_new = json_is_object(settings) && !json_equal(settings, self.configuration);
    if (message_int(message, "version") != PROTOCOL_VERSION) {
        reply_fail(reply, "daemons of another version are running; end them with `pvmlb stop`");
    } else if (is_new && !daemon_configure(settings, members[MASTER_HOST].name, &error)) {
        reply_fail(reply, "%s", error.text);
    } else {
        newcomers_forget();
        if (replace_names(json_object_get(message, "hosts")) || is_new)
            spread_settings();
        reply_send(reply, json_pack("{s:o,s:o,s:i,s:s}", "failed", names_of_failed_hosts(), "missing",
                                    hosts_without_daemon(json_is_true(json_object_get(message, "retry"))),
                                    "port", self.port, "key", key_to_text(&self.keys.public_key).hex));
    }
}

static void on_confirmed(json_t *answers, void *reply)
{
    json_t *silent = json_array();
    const char *key = NULL;
    json_t *answer = NULL;
    json_object_foreach (answers, key, answer) {
        if (json_is_null(answer))
            json_array_append_new(silent, json_string(member_name((int)strtol(key, NULL, 10))));
    }
    reply_send(reply, json_pack("{s:o}", "silent", silent));
}

void roster_configure(struct channel *channel, json_t *message, struct reply *reply)
{
    (void)channel;
    struct error error;
    json_t *settings = json_object_get(message, "settings");
    if (!settings) {
        reply_send(reply, roster_settings_of(MASTER_HOST));
    } else if (daemon_configure(settings, members[MASTER_HOST].name, &error)) {
        log_line("reloaded the settings");
        spread_settings();
        members_ask_all("ping", json_object(), true, 2, on_confirmed, reply);
    } else {
        reply_fail(reply, "%s", error.text);
    }
}

void roster_admit(struct channel *channel, json_t *message, struct reply *reply)
{
    (void)channel;
    int number = message_int(message, "host");
    if (is_host_number(number)) {
        members[number].is_expected = key_from_text(&members[number].identity, message_text(message, "key"));
        members[number].start_failed = json_is_true(json_object_get(message, "failed"));
    }
    reply_send(reply, json_object());
}

struct member *roster_expecting(const struct key *identity)
{
    for (struct member *member = members + 1; member <= members + MAX_HOSTS; member++)
        if (member->is_expected &&
            sodium_memcmp(member->identity.bytes, identity->bytes, sizeof identity->bytes) == 0)
            return member;
    return NULL;
}

static bool answer_once_all_have_joined(struct reply *reply, bool is_late)
{
    for (int number = 1; number <= MAX_HOSTS && !is_late; number++)
        if (members[number].is_expected || (members[number].channel && !member_is_up(number)))
            return false;
    for (int number = 1; number <= MAX_HOSTS; number++) {
        members[number].start_failed |= members[number].is_expected;
        members[number].is_expected = false;
    }
    newcomers_excuse_child();
    reply_send(reply, json_pack("{s:o}", "missing", hosts_without_daemon(true)));
    return true;
}

void roster_await(struct channel *channel, json_t *message, struct reply *reply)
{
    (void)channel, (void)message;
    daemon_answer_when_ready(reply, answer_once_all_have_joined, 0.003, JOIN_PATIENCE_S / 2);
}

void roster_notice(int number)
{
    if (!members[number].channel && !members[number].start_failed)
        newcomers_look_for();
}

void roster_extend(void)
{
    int failure = daemon_spawn((char *[]){self.daemon_path, "--extend", NULL}, NULL, 0, NULL);
    if (failure)
        log_line("cannot start daemons on new hosts: %s", strerror(failure));
}
