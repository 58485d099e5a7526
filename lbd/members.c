#include "lbd/members.h"

#include "lbd/daemon.h"
#include "lbd/moves.h"
#include "wire/task_page.h"

#include <arpa/inet.h>
#include <stdlib.h>
#include <strings.h>

struct member members[MAX_HOSTS + 1];
struct hosts *cluster;

int member_number(const struct member *member)
{
    return (int)(member - members);
}

const char *member_name(int number)
{
    return number > 0 && number <= MAX_HOSTS && members[number].name ? members[number].name : "?";
}

int members_find(const char *name)
{
    for (int number = 1; number <= MAX_HOSTS; number++)
        if (members[number].name && strcasecmp(members[number].name, name) == 0)
            return number;
    return 0;
}

bool member_is_up(int number)
{
    return members[number].channel && cluster->at[number].has_reported;
}

struct survey {
    json_t *answers;
    int unanswered;
    channel_answered *done;
    void *context;
};

struct question {
    struct survey *survey;
    int host;
};

static void count_answer(struct survey *survey)
{
    if (--survey->unanswered > 0)
        return;
    survey->done(survey->answers, survey->context);
    json_decref(survey->answers);
    free(survey);
}

static void on_answer(json_t *answer, void *context)
{
    struct question *question = context;
    char key[16];
    snprintf(key, sizeof key, "%d", question->host);
    json_object_set(question->survey->answers, key, answer ? answer : json_null());
    count_answer(question->survey);
    free(question);
}

void members_ask_all(const char *type, json_t *message, bool with_master, double patience_s,
                     channel_answered *done, void *context)
{
    struct survey *survey = allocate(1, sizeof *survey);
    *survey = (struct survey){json_object(), 1, done, context};
    for (int number = with_master ? MASTER_HOST : MASTER_HOST + 1; number <= MAX_HOSTS; number++) {
        if (!members[number].channel)
            continue;
        struct question *question = allocate(1, sizeof *question);
        *question = (struct question){survey, number};
        survey->unanswered++;
        channel_request(members[number].channel, type, json_copy(message), patience_s, on_answer, question);
    }
    json_decref(message);
    count_answer(survey);
}

enum host_state members_classify(struct receivers *receivers, const struct host *host, enum policy policy,
                                 struct thresholds *thresholds, double now_s)
{
    policy = policy == POLICY_STATIC ? POLICY_CJD_HLP : policy;
    receivers_prepare(receivers, cluster, host->report.kind, policy, now_s);
    *thresholds = receivers_thresholds(receivers, host);
    return thresholds_classify(*thresholds, host->report.power, host_runnable(host, policy, now_s));
}

const char *members_obstacle(int home, int target, double image_bytes)
{
    const struct report *report = &cluster->at[target].report;
    if (!member_is_up(target) || !host_is_live(&cluster->at[target], monotonic_s()))
        return "no daemon answers on the target; try `pvmlb start`";
    if (members[target].drained && target != home)
        return "the target is drained; see `pvmlb resume`";
    const char *obstacle = host_kind_obstacle(cluster->at[home].report.kind, report->kind);
    return !obstacle && image_bytes > report->free_bytes ? move_outcome_text(MOVE_NO_MEMORY) : obstacle;
}

json_t *members_address(int target, int asker)
{
    struct sockaddr_in address = {0};
    socklen_t size = sizeof address;
    char text[INET_ADDRSTRLEN] = "127.0.0.1";
    /* The master is reached at the address that the asker used to join. */
    int failed =
        target == MASTER_HOST
            ? getsockname(channel_socket(members[asker].channel), (struct sockaddr *)&address, &size)
            : getpeername(channel_socket(members[target].channel), (struct sockaddr *)&address, &size);
    if (!failed && address.sin_family == AF_INET)
        inet_ntop(AF_INET, &address.sin_addr, text, sizeof text);
    return json_pack("{s:i,s:s,s:s,s:i}", "host", target, "name", member_name(target), "address", text,
                     "port", members[target].port);
}

bool members_order_move(const struct move *move, channel_answered *answered, void *context,
                        struct error *error)
{
    int home = host_of_tid(move->tid);
    if (!members[home].name)
        return error_set(error, NO_SUCH_TASK);
    if (!member_is_up(home) || !host_is_live(&cluster->at[home], monotonic_s()))
        return error_set(error, "no daemon answers at its home, %s; try `pvmlb start`", member_name(home));
    /* The target checks its memory itself, since that may just have changed. */
    const char *obstacle = members_obstacle(home, move->to, 0);
    if (obstacle)
        return error_set(error, "%s", obstacle);
    moves_ask_home(members[home].channel, move, members_address(move->to, home), answered, context);
    return true;
}
