#include "policy/grouping.h"

#include "base/base.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>

static int compare_pools(const struct recruit *a, const struct recruit *b)
{
    int order = strcasecmp(a->name, b->name);
    return order ? order : memcmp(&a->kind, &b->kind, sizeof a->kind);
}

static int by_pool_and_capacity(const void *left, const void *right)
{
    const struct recruit *a = left;
    const struct recruit *b = right;
    int order = compare_pools(a, b);
    order = order ? order : (a->capacity < b->capacity) - (a->capacity > b->capacity);
    return order ? order : a->host - b->host;
}

static int by_group(const void *left, const void *right)
{
    const struct recruit *a = left;
    const struct recruit *b = right;
    return a->group != b->group ? a->group - b->group : a->host - b->host;
}

/* In rounds, each of which gives its largest host to the group that has least so far. */
static void deal(struct recruit *pool, int count, int first_group, int group_count)
{
    struct recruit *totals = allocate((size_t)group_count, sizeof *totals);
    for (int i = 0; i < group_count; i++)
        totals[i] = (struct recruit){.host = -i, .name = "", .group = first_group + i};
    for (int i = 0; i < count; i++) {
        if (i % group_count == 0)
            qsort(totals, (size_t)group_count, sizeof *totals, by_pool_and_capacity);
        struct recruit *total = &totals[group_count - 1 - i % group_count];
        total->capacity += pool[i].capacity;
        pool[i].group = total->group;
    }
    free(totals);
}

void grouping_form(struct recruit *recruits, int count, int size)
{
    qsort(recruits, (size_t)count, sizeof *recruits, by_pool_and_capacity);
    for (int first = 0, end = 0, groups = 0; first < count; first = end) {
        while (end < count && compare_pools(&recruits[first], &recruits[end]) == 0)
            end++;
        int group_count = howmany(end - first, *recruits[first].name ? MOST_GROUP_HOSTS : size);
        deal(recruits + first, end - first, groups, group_count);
        groups += group_count;
    }
    qsort(recruits, (size_t)count, sizeof *recruits, by_group);
}

int grouping_members(const struct recruit *first, const struct recruit *end, int members[MOST_GROUP_HOSTS])
{
    int count = 0;
    for (; first + count < end && first[count].group == first->group; count++)
        members[count] = first[count].host;
    return count;
}
