#include "tests/unit/unit.h"

#include "policy/place.h"
#include "predict/random.h"

#include <stdlib.h>

enum { HOSTS = 4 };

static const struct hook_host anywhere[HOSTS] = {{1, 1}, {2, 1}, {3, 1}, {4, 1}};

static void report(struct hosts *hosts, int number, struct report report, double now_s)
{
    hosts_report(hosts, number, &report, now_s);
}

static void assert_placed(struct hosts *hosts, enum policy policy, int tasks, double now_s,
                          const int32_t expected[HOSTS])
{
    int32_t counts[HOSTS];
    assert_true(place_tasks(hosts, (struct needs){.policy = policy}, tasks, anywhere, HOSTS, counts, now_s));
    assert_memory_equal(counts, expected, sizeof counts);
}

TEST(tasks_follow_cores_speed_and_load)
{
    struct hosts *hosts = make_hosts();
    report(hosts, 1, make_report(4, 1, 0), 0);
    report(hosts, 2, make_report(1, 2, 0), 0);
    report(hosts, 3, make_report(0.5, 1, 0), 0);
    report(hosts, 4, make_report(4, 1, 20), 0);
    assert_placed(hosts, POLICY_CJD_HLP, 13, 0, (int32_t[]){8, 4, 1, 0});
    hosts_destroy(hosts);
}

TEST(a_host_that_is_as_good_as_sharing_is_used)
{
    struct hosts *hosts = make_hosts();
    for (int number = 1; number <= HOSTS; number++)
        report(hosts, number, make_report(1, 1, number == 1 ? 1.1 : 0), 0);
    assert_placed(hosts, POLICY_CJD_HLP, 4, 0, (int32_t[]){1, 1, 1, 1});
    hosts_destroy(hosts);
}

TEST(each_policy_places_by_its_own_load)
{
    struct hosts *hosts = make_hosts();
    for (int number = 1; number <= HOSTS; number++) {
        struct report changing = make_report(1, 1, 0);
        changing.outside[POLICY_CJD_HLP] = number;
        changing.outside[POLICY_CJD] = HOSTS - number;
        report(hosts, number, changing, 0);
    }
    assert_placed(hosts, POLICY_CJD_HLP, 1, 0, (int32_t[]){1, 0, 0, 0});
    assert_placed(hosts, POLICY_CJD, 1, 0, (int32_t[]){0, 0, 0, 1});
    assert_false(place_tasks(hosts, (struct needs){.policy = POLICY_STATIC}, 1, anywhere, HOSTS,
                             (int32_t[HOSTS]){0}, 0));
    hosts_destroy(hosts);
}

TEST(a_charge_lasts_until_the_task_is_reported_or_overdue)
{
    struct hosts *hosts = make_hosts();
    struct report idle = make_report(1, 1, 0);
    for (int number = 1; number <= HOSTS; number++)
        report(hosts, number, idle, 0);
    assert_placed(hosts, POLICY_CJD_HLP, 8, 0, (int32_t[]){2, 2, 2, 2});
    report(hosts, 1, idle, 0.1);
    idle.arrivals = 2;
    report(hosts, 3, idle, 0.1);
    assert_placed(hosts, POLICY_CJD_HLP, 2, 0.1, (int32_t[]){0, 0, 2, 0});
    assert_float_equal(host_runnable(&hosts->at[1], POLICY_CJD, 3), 0, 0);
    hosts_destroy(hosts);
}

TEST(a_silent_host_gets_none_and_a_new_one_its_share)
{
    struct hosts *hosts = make_hosts();
    report(hosts, 1, make_report(1, 1, 0), 0);
    report(hosts, 2, make_report(2, 1, 0), 10);
    report(hosts, 3, make_report(2, 1, 0), 10);
    assert_placed(hosts, POLICY_CJD_HLP, 6, 10, (int32_t[]){0, 2, 2, 2});
    assert_false(place_tasks(hosts, (struct needs){.policy = POLICY_CJD_HLP}, 1, anywhere, HOSTS,
                             (int32_t[HOSTS]){0}, 100));
    hosts_destroy(hosts);
}

TEST(no_pvmd_is_given_more_than_it_can_hold)
{
    struct hosts *hosts = make_hosts();
    for (int number = 1; number <= HOSTS; number++)
        report(hosts, number, make_report(number == 1 ? 256 : 1, 1, 0), 0);
    assert_placed(hosts, POLICY_CJD_HLP, PVMD_TASK_LIMIT + 30, 0, (int32_t[]){PVMD_TASK_LIMIT, 10, 10, 10});
    hosts_destroy(hosts);
}

TEST(no_placed_task_would_be_much_faster_on_another_allowed_host)
{
    struct random random = {1};
    for (int round = 0; round < 300; round++) {
        struct hosts *hosts = make_hosts();
        struct hook_host choices[HOSTS];
        int32_t counts[HOSTS];
        int tasks = 1 + (int)random_below(&random, 40);
        for (int i = 0; i < HOSTS; i++) {
            choices[i] = (struct hook_host){(uint16_t)(i + 1), i == 0 || random_below(&random, 4)};
            double cpus = random_between(&random, 0.1F, 8);
            double speed = random_between(&random, 0.3F, 3);
            report(hosts, i + 1, make_report(cpus, speed, (double)random_below(&random, 6)), 0);
        }
        assert_true(
            place_tasks(hosts, (struct needs){.policy = POLICY_CJD_HLP}, tasks, choices, HOSTS, counts, 0));
        for (int i = 0; i < HOSTS; i++) {
            const struct host *host = &hosts->at[i + 1];
            tasks -= counts[i];
            assert_true(choices[i].allowed || counts[i] == 0);
            for (int other = 0; other < HOSTS && counts[i] > 0; other++)
                assert_true(!choices[other].allowed ||
                            host_next_rate(&hosts->at[other + 1], POLICY_CJD, 0) <=
                                1.26 * power_rate(host->report.power, host_runnable(host, POLICY_CJD, 0)));
        }
        assert_int_equal(tasks, 0);
        hosts_destroy(hosts);
    }
}

SUITE(place, cmocka_unit_test(a_host_that_is_as_good_as_sharing_is_used),
      cmocka_unit_test(tasks_follow_cores_speed_and_load),
      cmocka_unit_test(each_policy_places_by_its_own_load),
      cmocka_unit_test(a_charge_lasts_until_the_task_is_reported_or_overdue),
      cmocka_unit_test(a_silent_host_gets_none_and_a_new_one_its_share),
      cmocka_unit_test(no_pvmd_is_given_more_than_it_can_hold),
      cmocka_unit_test(no_placed_task_would_be_much_faster_on_another_allowed_host));
