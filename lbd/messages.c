#include "lbd/messages.h"

/* Each format serves both directions. */
#define REPORT_FORMAT "{s:f,s:f,s:[I,I,I],s:f,s:f,s:[f,f],s:i,s:i,s:[i,i],s:i}"
#define REPORT_FIELDS(at, report, kind)                                                                      \
    "cpus", at(report)->power.cpus, "speed", at(report)->power.speed, "kind", at(kind)[0], at(kind)[1],      \
        at(kind)[2], "free", at(report)->free_bytes, "own", at(report)->own, "outside",                      \
        at(report)->outside[0], at(report)->outside[1], "tasks", at(report)->tasks, "homed",                 \
        at(report)->homed, "movable", at(report)->movable[0], at(report)->movable[1], "arrivals",            \
        at(report)->arrivals

#define OFFER_FORMAT "{s:[i,i],s:[[f,f],[f,f]],s:o}"
#define OFFER_FIELDS(at, offer, list)                                                                        \
    "spare", at(offer)->spare[0], at(offer)->spare[1], "rises", at(offer)->rises[0].floor,                   \
        at(offer)->rises[0].age_s, at(offer)->rises[1].floor, at(offer)->rises[1].age_s, "candidates",       \
        at(list)

#define CANDIDATE_FORMAT "[i,i,f,f,f,f]"
#define CANDIDATE_FIELDS(at, task, policy)                                                                   \
    at(task)->tid, at(policy), at(task)->demand, at(task)->cpu_s, at(task)->image_bytes,                     \
        at(task)->calls_per_cpu_s

#define VALUE(name) (name)
#define ADDRESS(name) &(name)

json_t *report_to_json(const struct report *report)
{
    json_int_t kind[] = {report->kind.features, report->kind.xsave_bytes, report->kind.vdso};
    return json_pack(REPORT_FORMAT, REPORT_FIELDS(VALUE, report, kind));
}

bool report_from_json(struct report *report, json_t *json)
{
    json_int_t kind[3];
    if (json_unpack(json, REPORT_FORMAT, REPORT_FIELDS(ADDRESS, report, kind)) != 0)
        return false;
    report->kind = (struct host_kind){(uint32_t)kind[0], (uint32_t)kind[1], (uint32_t)kind[2]};
    return report->power.cpus > 0 && report->power.speed > 0 && report->own >= 0 && report->outside[0] >= 0 &&
           report->outside[1] >= 0 && report->tasks >= 0 && report->homed >= 0 && report->arrivals >= 0;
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
