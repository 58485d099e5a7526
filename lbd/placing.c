#include "lbd/placing.h"

#include "lbd/daemon.h"
#include "lbd/journal.h"
#include "lbd/messages.h"
#include "lbd/roster.h"
#include "lbd/standby.h"
#include "policy/place.h"

#include <stdlib.h>

static int read_choices(const json_t *list, struct hook_host choices[MAX_HOSTS], struct needs *needs)
{
    int count = 0;
    for (size_t i = 0; i < json_array_size(list) && count < MAX_HOSTS; i++) {
        json_int_t number = json_integer_value(json_array_get(list, i));
        if (number == 0 || number < -MAX_HOSTS || number > MAX_HOSTS)
            continue;
        /* It may have been deleted since the spawn listed it. */
        bool is_going = standby_has_taken((int)llabs(number));
        needs->is_choosy |= is_going;
        choices[count++] = (struct hook_host){(uint16_t)llabs(number), number > 0 && !is_going};
        if (!is_going)
            roster_notice((int)llabs(number));
    }
    return count;
}

static void require_program(const char *program, struct hook_host *choices, int count, struct needs *needs)
{
    for (int i = 0; i < count && *program; i++) {
        if (choices[i].allowed &&
            !json_object_get(json_object_get(members[choices[i].host].descriptor, "programs"), program)) {
            choices[i].allowed = false;
            needs->is_choosy = true;
        }
    }
}

static void record(const char *event, const char *program, const struct hook_host *choices,
                   const int32_t *counts, int count)
{
    enum { MOST_NAMED = 8 };
    char *note = format_text("%s:", program);
    for (int i = 0, named = 0; i < count && named <= MOST_NAMED; i++) {
        if (counts[i] == 0)
            continue;
        char *longer = named == MOST_NAMED ? format_text("%s, ...", note)
                                           : format_text("%s%s %d on %s", note, named ? "," : "", counts[i],
                                                         member_name(choices[i].host));
        free(note);
        note = longer;
        named++;
    }
    journal_record(json_pack("{s:s,s:s}", "event", event, "note", note));
    free(note);
}

void placing_request(struct channel *channel, json_t *message, struct reply *reply)
{
    (void)channel;
    static struct hook_host choices[MAX_HOSTS];
    static int32_t counts[MAX_HOSTS];
    struct settings settings = configuration_for(self.configuration, NULL, message_text(message, "program"));
    bool is_dry = false;
    struct needs needs = {policy_as_asked(message_text(message, "policy"), settings.policy, &is_dry),
                          .bytes = settings.required_mb * 1e6};
    int count = read_choices(json_object_get(message, "hosts"), choices, &needs);
    int tasks = message_int(message, "tasks");
    require_program(settings.required_program, choices, count, &needs);
    json_t *placed = json_array();
    bool is_placed = place_tasks(cluster, needs, tasks, choices, count, counts, monotonic_s());
    for (int i = 0; i < count && is_placed && !is_dry; i++)
        json_array_append_new(placed, json_integer(counts[i]));
    if (!is_placed || is_dry)
        standby_note_blind_spawn();
    reply_send(reply, json_pack("{s:o}", "counts", placed));
    if (is_placed && tasks > 0)
        record(is_dry ? "would place" : "place", message_text(message, "program"), choices, counts, count);
    else if (!is_placed && (needs.bytes > 0 || *settings.required_program))
        journal_event("place", "no hosts meet the requirements of %d of %s, so PVM places them", tasks,
                      message_text(message, "program"));
}
