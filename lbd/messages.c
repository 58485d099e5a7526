#include "lbd/messages.h"

#include <arpa/inet.h>

/* Each format serves both directions. Jansson wants its own types for some fields, which COPY holds. */
#define EACH_POLICY(at, array, member) at(array)[0] member, at(array)[1] member, at(array)[2] member

struct report_copy {
    json_int_t kind[3];
    int adaptive;
    int takes_turns;
};

#define REPORT_FORMAT                                                                                        \
    "{s:f,s:f,s:[I,I,I],s:[f,f,b],s:f,s:f,s:[f,f],s:f,s:f,s:f,s:[f,f,f],s:i,s:i,s:[i,i,i],s:i,s:[b,f,f],s:[" \
    "b,b,b]}"
#define REPORT_FIELDS(at, report, copy)                                                                      \
    "cpus", at(report)->power.cpus, "speed", at(report)->power.speed, "kind", at(copy).kind[0],              \
        at(copy).kind[1], at(copy).kind[2], "rule", at(report)->rule.lmin, at(report)->rule.lmax,            \
        at(copy).adaptive, "heartbeat", at(report)->heartbeat_s, "free", at(report)->free_bytes, "link",     \
        at(report)->link_bytes_per_s, at(report)->round_trip_s, "paused", at(report)->paused, "calls",       \
        at(report)->away_calls_per_cpu_s, "own", at(report)->own, "outside",                                 \
        EACH_POLICY(at, (report)->outside, ), "tasks", at(report)->tasks, "homed", at(report)->homed,        \
        "movable", EACH_POLICY(at, (report)->movable, ), "arrivals", at(report)->arrivals, "progress",       \
        at(copy).takes_turns, at(report)->progress.least_s, at(report)->progress.most_s, "foreseeable",      \
        EACH_POLICY(at, (report)->is_foreseeable, )

#define OFFER_FORMAT "{s:[i,i,i],s:[f,f,f],s:[f,f,f],s:o}"
#define OFFER_FIELDS(at, offer, list)                                                                        \
    "spare", EACH_POLICY(at, (offer)->spare, ), "floors", EACH_POLICY(at, (offer)->rises, .floor), "ages",   \
        EACH_POLICY(at, (offer)->rises, .age_s), "candidates", at(list)

#define CANDIDATE_FORMAT "[i,i,f,f,f,f,f]"
#define CANDIDATE_FIELDS(at, task, policy)                                                                   \
    at(task)->tid, at(policy), at(task)->demand, at(task)->cpu_s, at(task)->progress_s,                      \
        at(task)->image_bytes, at(task)->calls_per_cpu_s

#define NOTICE_FORMAT "{s:o,s:i,s:i,s:f}"
#define NOTICE_FIELDS(at, notice, report)                                                                    \
    "report", at(report), "wanted", at(notice)->wanted, "spare", at(notice)->spare, "traffic",               \
        at(notice)->traffic

#define VALUE(name) (name)
#define ADDRESS(name) &(name)

json_t *report_to_json(const struct report *report)
{
    struct report_copy copy = {{report->kind.features, report->kind.xsave_bytes, report->kind.vdso},
                               report->rule.adaptive,
                               report->progress.takes_turns};
    return json_pack(REPORT_FORMAT, REPORT_FIELDS(VALUE, report, copy));
}

bool report_from_json(struct report *report, json_t *json)
{
    struct report_copy copy;
    if (json_unpack(json, REPORT_FORMAT, REPORT_FIELDS(ADDRESS, report, copy)) != 0)
        return false;
    report->kind = (struct host_kind){(uint32_t)copy.kind[0], (uint32_t)copy.kind[1], (uint32_t)copy.kind[2]};
    report->rule.adaptive = copy.adaptive;
    report->progress.takes_turns = copy.takes_turns;
    return report->power.cpus > 0 && report->power.speed > 0 && report->own >= 0 && report->outside[0] >= 0 &&
           report->outside[1] >= 0 && report->outside[2] >= 0 && report->tasks >= 0 && report->homed >= 0 &&
           report->arrivals >= 0;
}

json_t *notice_to_json(const struct notice *notice)
{
    return json_pack(NOTICE_FORMAT, NOTICE_FIELDS(VALUE, notice, report_to_json(&notice->report)));
}

bool notice_from_json(struct notice *notice, json_t *json)
{
    json_t *report = NULL;
    return json_unpack(json, NOTICE_FORMAT, NOTICE_FIELDS(ADDRESS, notice, report)) == 0 &&
           report_from_json(&notice->report, report);
}

bool address_from_json(struct sockaddr_in *address, const json_t *json)
{
    *address =
        (struct sockaddr_in){.sin_family = AF_INET, .sin_port = htons((uint16_t)message_int(json, "port"))};
    return inet_pton(AF_INET, message_text(json, "address"), &address->sin_addr) == 1;
}

json_t *offer_to_json(const struct offer *offer)
{
    json_t *list = json_array();
    for (const struct candidate *task = offer->candidates; task < offer->candidates + offer->count; task++) {
        int policy = task->policy;
        json_array_append_new(list, json_pack(CANDIDATE_FORMAT, CANDIDATE_FIELDS(VALUE, task, policy)));
    }
    return json_pack(OFFER_FORMAT, OFFER_FIELDS(VALUE, offer, list));
}

bool offer_from_json(struct offer *offer, json_t *json)
{
    json_t *list = NULL;
    if (json_unpack(json, OFFER_FORMAT, OFFER_FIELDS(ADDRESS, offer, list)) != 0 ||
        json_array_size(list) > MOST_CANDIDATES)
        return false;
    offer->count = (int)json_array_size(list);
    for (int i = 0; i < offer->count; i++) {
        struct candidate *task = &offer->candidates[i];
        int policy = -1;
        if (json_unpack(json_array_get(list, (size_t)i), CANDIDATE_FORMAT,
                        CANDIDATE_FIELDS(ADDRESS, task, policy)) != 0 ||
            policy < 0 || policy >= BALANCING_POLICIES)
            return false;
        task->policy = policy;
    }
    return true;
}

int message_int(const json_t *message, const char *key)
{
    return (int)json_integer_value(json_object_get(message, key));
}

const char *message_text(const json_t *message, const char *key)
{
    const char *text = json_string_value(json_object_get(message, key));
    return text ? text : "";
}
