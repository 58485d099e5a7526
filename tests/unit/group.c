#include "tests/unit/unit.h"

#include "config/settings.h"
#include "policy/group.h"
#include "policy/grouping.h"
#include "predict/random.h"

#include <math.h>

/* Host 1 of a group of four, and what it has done. */
struct member {
    struct node node;
    struct group *group;
    int notices;
    struct notice last;
    int asked;
    int orders;
};

static void tell(void *context, int host, const struct notice *notice, bool is_request)
{
    struct member *member = context;
    member->notices += !is_request;
    member->asked = is_request ? host : member->asked;
    member->last = *notice;
}

static void make_offer(void *context, const double lmax[BALANCING_POLICIES], struct offer *offer)
{
    struct member *member = context;
    node_begin_offer(&member->node, lmax, offer);
    for (int i = 0; i < member->node.report.tasks; i++)
        offer_add(offer, &(struct candidate){1 << 18 | i, POLICY_GROUP, .demand = 1, .cpu_s = 10});
}

static void order(void *context, const struct move *move)
{
    assert_int_equal(move->to, 2);
    ((struct member *)context)->orders++;
}

static struct report with_tasks(double cpus, int tasks)
{
    struct report report = make_report(cpus, 1, 0);
    report.own = report.tasks = report.movable[POLICY_GROUP] = tasks;
    return report;
}

static void join(struct member *member, int tasks)
{
    *member = (struct member){.node = {settings_default().tuning, .report = with_tasks(1, tasks)}};
    member->group = group_create(&member->node, 1, (int[]){1, 2, 3, 4}, 4,
                                 (struct group_actions){tell, make_offer, order, member});
    group_review(member->group, 0);
}

TEST(a_receiver_asks_the_senders_in_order_of_e)
{
    struct member member;
    join(&member, 0);
    assert_int_equal(member.notices, 0);
    group_hear(member.group, 2, &(struct notice){with_tasks(1, 9), 0, 8, 100}, 0.001, 0); /* E = 80 */
    group_hear(member.group, 3, &(struct notice){with_tasks(1, 2), 0, 1, 0}, 0.001, 0);   /* 1000 */
    group_hear(member.group, 4, &(struct notice){with_tasks(1, 3), 0, 2, 1}, 0.01, 0);    /* 200 */
    static const int expected[] = {3, 4, 2, 0};
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        member.asked = 0;
        group_review(member.group, 0.01);
        assert_int_equal(member.asked, expected[i]);
        group_given(member.group, member.asked, 0, 0.01);
    }
    assert_true(member.notices == 3 && member.last.wanted == 1);
    member.node.report = with_tasks(1, 3);
    group_hear(member.group, 3, &(struct notice){with_tasks(1, 0), .wanted = 1}, 0.001, 0.02);
    group_review(member.group, 0.02);
    assert_true(member.notices == 6 && member.last.wanted == 0 && member.last.spare == 2);
    group_destroy(member.group);
}

TEST(a_sender_that_never_answers_is_passed_over)
{
    struct member member;
    join(&member, 0);
    group_hear(member.group, 2, &(struct notice){with_tasks(1, 9), .spare = 8}, 0.001, 0);
    group_hear(member.group, 3, &(struct notice){with_tasks(1, 2), .spare = 1}, 0.001, 0);
    group_review(member.group, 0);
    assert_int_equal(member.asked, 2);
    group_review(member.group, 1.5);
    assert_int_equal(member.asked, 3);
    group_destroy(member.group);
}

TEST(a_sender_gives_the_lesser_of_what_is_wanted_and_what_it_can_spare)
{
    static const int cases[][3] = {{6, 2, 2}, {3, 5, 2}, {1, 5, 0}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct member member;
        join(&member, cases[i][0]);
        group_hear(member.group, 2, &(struct notice){with_tasks(8, 0), .wanted = cases[i][1]}, 0.001, 0);
        assert_int_equal(group_give(member.group, 9, 0), 0);
        assert_int_equal(group_give(member.group, 2, 0), cases[i][2]);
        assert_int_equal(group_give(member.group, 2, 0), 0);
        assert_int_equal(member.orders, cases[i][2]);
        group_destroy(member.group);
    }
}

TEST(groups_are_equal_in_number_and_near_in_capacity)
{
    enum { HOSTS = 43, NAMED = 11, GROUPS = 4 };
    for (uint64_t seed = 0; seed < 50; seed++) {
        struct random random = {seed};
        struct recruit recruits[HOSTS];
        int sizes[GROUPS + 1] = {0};
        double totals[GROUPS + 1] = {0};
        for (int i = 0; i < HOSTS; i++)
            recruits[i] = (struct recruit){i + 1,
                                           .name = i >= NAMED ? ""
                                                   : i % 2    ? "lab"
                                                              : "Lab",
                                           .capacity = random_between(&random, 1, 8)};
        grouping_form(recruits, HOSTS, 8);
        for (int i = 0; i < HOSTS; i++) {
            assert_int_equal(recruits[i].group == GROUPS, recruits[i].host <= NAMED);
            sizes[recruits[i].group]++;
            totals[recruits[i].group] += recruits[i].capacity;
        }
        for (int group = 0; group < GROUPS; group++)
            assert_true(sizes[group] == 8 && fabs(totals[group] / totals[0] - 1) < 0.1);
    }
}

SUITE(group, cmocka_unit_test(a_receiver_asks_the_senders_in_order_of_e),
      cmocka_unit_test(a_sender_that_never_answers_is_passed_over),
      cmocka_unit_test(a_sender_gives_the_lesser_of_what_is_wanted_and_what_it_can_spare),
      cmocka_unit_test(groups_are_equal_in_number_and_near_in_capacity));
