#include "lbd/messages.h"

#include "base/base.h"

#include <arpa/inet.h>
#include <math.h>
#include <sys/param.h>

/* A structure travels as an array of its fields, in the order of a table. None is negative. */
struct field {
    size_t offset;
    enum { FIELD_END, FIELD_REAL, FIELD_INT, FIELD_UNSIGNED, FIELD_BOOL } type;
};

/* clang-format off */
#define FIELD(structure, member) {offsetof(struct structure, member), _Generic(((struct structure *)NULL)->member, \
    double: FIELD_REAL, int: FIELD_INT, uint32_t: FIELD_UNSIGNED, bool: FIELD_BOOL)}
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names of members. */
#define EACH_POLICY(structure, array, member) \
    FIELD(structure, array[0] member), FIELD(structure, array[1] member), FIELD(structure, array[2] member)
/* NOLINTEND(bugprone-macro-parentheses) */

static const struct field report_fields[] = {
    FIELD(report, power.cpus), FIELD(report, power.speed),
    FIELD(report, kind.features), FIELD(report, kind.xsave_bytes), FIELD(report, kind.vdso),
    FIELD(report, rule.lmin), FIELD(report, rule.lmax), FIELD(report, rule.adaptive), FIELD(report, heartbeat_s),
    FIELD(report, free_bytes), FIELD(report, link_bytes_per_s), FIELD(report, round_trip_s),
    FIELD(report, own), FIELD(report, paused), FIELD(report, has_waiters), FIELD(report, away_calls_per_cpu_s),
    FIELD(report, tasks), FIELD(report, homed), FIELD(report, arrivals),
    EACH_POLICY(report, outside, ), EACH_POLICY(report, movable, ), EACH_POLICY(report, is_foreseeable, ),
    FIELD(report, progress.takes_turns), FIELD(report, progress.least_s), FIELD(report, progress.most_s),
    FIELD(report, risk.busy), FIELD(report, risk.off), FIELD(report, is_drained), {0},
};
static const struct field offer_fields[] = {
    EACH_POLICY(offer, spare, ), EACH_POLICY(offer, rises, .floor), EACH_POLICY(offer, rises, .age_s), {0},
};
static const struct field candidate_fields[] = {
    FIELD(candidate, tid), FIELD(candidate, policy), FIELD(candidate, demand), FIELD(candidate, cpu_s),
    FIELD(candidate, progress_s), FIELD(candidate, image_bytes), FIELD(candidate, calls_per_cpu_s),
    FIELD(candidate, required_bytes), {0},
};
static const struct field notice_fields[] = {
    FIELD(notice, wanted), FIELD(notice, spare), FIELD(notice, traffic), {0},
};
/* clang-format on */

static json_t *pack(const void *structure, const struct field *fields)
{
    json_t *values = json_array();
    for (; fields->type != FIELD_END; fields++) {
        const void *at = (const char *)structure + fields->offset;
        json_array_append_new(values, fields->type == FIELD_REAL ? json_real(fmax(0, *(const double *)at))
                                      : fields->type == FIELD_INT
                                          ? json_integer(MAX(0, *(const int *)at))
                                          : json_integer(fields->type == FIELD_BOOL ? *(const bool *)at
                                                                                    : *(const uint32_t *)at));
    }
    return values;
}

static bool unpack(void *structure, const struct field *fields, const json_t *values)
{
    static const double limits[] = {
        [FIELD_REAL] = 1e18, [FIELD_INT] = 1 << 30, [FIELD_UNSIGNED] = UINT32_MAX, [FIELD_BOOL] = 1};
    for (size_t i = 0; fields[i].type != FIELD_END; i++) {
        void *at = (char *)structure + fields[i].offset;
        double value = json_number_value(json_array_get(values, i));
        if (!json_is_number(json_array_get(values, i)) || value < 0 || value > limits[fields[i].type])
            return false;
        if (fields[i].type == FIELD_REAL)
            *(double *)at = value;
        else if (fields[i].type == FIELD_BOOL)
            *(bool *)at = value > 0;
        else
            *(uint32_t *)at = (uint32_t)value;
    }
    return true;
}

json_t *report_to_json(const struct report *report)
{
    return pack(report, report_fields);
}

bool report_from_json(struct report *report, json_t *json)
{
    return unpack(report, report_fields, json) && report->power.cpus > 0 && report->power.speed > 0;
}

json_t *offer_to_json(const struct offer *offer)
{
    json_t *list = json_array();
    for (int i = 0; i < offer->count; i++)
        json_array_append_new(list, pack(&offer->candidates[i], candidate_fields));
    return json_pack("{s:o,s:o}", "host", pack(offer, offer_fields), "candidates", list);
}

bool offer_from_json(struct offer *offer, json_t *json)
{
    const json_t *list = json_object_get(json, "candidates");
    bool sound = unpack(offer, offer_fields, json_object_get(json, "host")) &&
                 json_array_size(list) <= MOST_CANDIDATES;
    offer->count = sound ? (int)json_array_size(list) : 0;
    for (int i = 0; i < offer->count; i++)
        sound = sound && unpack(&offer->candidates[i], candidate_fields, json_array_get(list, (size_t)i)) &&
                offer->candidates[i].policy < POLICY_STATIC;
    return sound;
}

json_t *notice_to_json(const struct notice *notice)
{
    return json_pack("[o,o]", report_to_json(&notice->report), pack(notice, notice_fields));
}

bool notice_from_json(struct notice *notice, json_t *json)
{
    return report_from_json(&notice->report, json_array_get(json, 0)) &&
           unpack(notice, notice_fields, json_array_get(json, 1));
}

bool address_from_json(struct sockaddr_in *address, const json_t *json)
{
    *address =
        (struct sockaddr_in){.sin_family = AF_INET, .sin_port = htons((uint16_t)message_int(json, "port"))};
    return inet_pton(AF_INET, message_text(json, "address"), &address->sin_addr) == 1;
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

enum policy policy_as_asked(const char *text, enum policy otherwise, bool *is_dry)
{
    *is_dry = *text == DRY_RUN_MARK;
    int policy = choice_find(policy_names, text + *is_dry);
    return policy >= 0 ? (enum policy)policy : otherwise;
}
