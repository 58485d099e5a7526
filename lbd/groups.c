#include "lbd/groups.h"

#include "lbd/daemon.h"
#include "lbd/members.h"
#include "policy/grouping.h"

#include <stdlib.h>
#include <string.h>

static void introduce(const int *hosts, int count, int group)
{
    json_t *list = json_array();
    for (int i = 0; i < count; i++)
        json_array_append_new(list, members_address(hosts[i], hosts[count - 1]));
    for (int i = 0; i < count; i++) {
        members[hosts[i]].group = group;
        channel_send(members[hosts[i]].channel, "group", json_pack("{s:O}", "hosts", list));
    }
    json_decref(list);
}

static void form(int fd, short what, void *context)
{
    (void)fd, (void)what, (void)context;
    struct recruit *recruits = allocate((size_t)cluster->limit, sizeof *recruits);
    int count = 0;
    for (int number = 1; number < cluster->limit; number++) {
        const struct report *report = &cluster->at[number].report;
        if (member_is_up(number))
            recruits[count++] = (struct recruit){
                number, report->kind,
                must(strdup(configuration_for(self.configuration, member_name(number), NULL).group)),
                .capacity = report->power.cpus * report->power.speed};
    }
    grouping_form(recruits, count, (int)self.settings.group_size);
    int hosts[MOST_GROUP_HOSTS];
    for (int first = 0, size = 0; first < count; first += size) {
        size = grouping_members(recruits + first, recruits + count, hosts);
        introduce(hosts, size, recruits[first].group + 1);
    }
    for (int i = 0; i < count; i++)
        free((char *)recruits[i].name);
    free(recruits);
}

void groups_form_soon(void)
{
    static struct event *timer;
    /* The wait gathers the hosts of one start. */
    struct timeval wait = {0, 50000};
    timer = timer ? timer : must(evtimer_new(self.events, form, NULL));
    if (!evtimer_pending(timer, NULL))
        evtimer_add(timer, &wait);
}
