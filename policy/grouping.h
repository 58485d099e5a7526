/* Splits a cluster into the groups of the group policy. */
#ifndef PVMLB_POLICY_GROUPING_H
#define PVMLB_POLICY_GROUPING_H

#include "policy/policy.h"

struct recruit {
    int host;
    struct host_kind kind;
    const char *name; /* of its group in the configuration, or "" */
    double capacity;
    int group; /* the result, from 0 */
};

/* Hosts of one kind and group name stay together, up to MOST_GROUP_HOSTS. Those without a name form groups of
 * at most SIZE, equal in number and as near as may be in capacity. Leaves RECRUITS in order of group. */
void grouping_form(struct recruit *recruits, int count, int size);

/* Stores the hosts of the group that starts at FIRST, and returns how many there are. */
int grouping_members(const struct recruit *first, const struct recruit *end, int members[MOST_GROUP_HOSTS]);

#endif
