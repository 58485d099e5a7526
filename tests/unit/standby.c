#include "tests/unit/unit.h"

#include "config/settings.h"
#include "predict/random.h"
#include "sim/service.h"

static struct standby_rule plain_rule(enum pace pace)
{
    return (struct standby_rule){pace, 120, .margin = 0.5, .least_hosts = 1};
}

TEST(the_slow_rule_takes_one_step_and_the_fast_rule_more)
{
    /* Demand, active hosts, and what each rule makes of that. A host serves 10. */
    static const int cases[][4] = {{44, 5, 5, 5}, {46, 5, 6, 6},   {200, 5, 6, 21}, {46, 6, 6, 6},
                                   {39, 9, 8, 6}, {10, 20, 19, 2}, {0, 20, 19, 1}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        for (int is_fast = 0; is_fast < 2; is_fast++) {
            struct standby_rule rule = plain_rule(is_fast ? PACE_FAST : PACE_SLOW);
            assert_int_equal(standby_decide(&(struct sizer){0}, &rule, cases[i][0], 10, cases[i][1]),
                             cases[i][2 + is_fast]);
        }
    }
    struct standby_rule rule = plain_rule(PACE_FAST);
    rule.least_hosts = 3;
    assert_int_equal(standby_decide(&(struct sizer){0}, &rule, 0, 10, 20), 3);
}

TEST(steady_demand_ends_in_a_steady_number_that_covers_it)
{
    struct random random = {1};
    for (int round = 0; round < 200; round++) {
        struct standby_rule rule = plain_rule(round % 2);
        struct sizer sizer = {0};
        double demand = random_between(&random, 0, 300);
        int active = 1 + (int)random_below(&random, 50);
        for (int i = 0; i < 60; i++)
            active = standby_decide(&sizer, &rule, demand, 10, active);
        assert_int_equal(standby_decide(&sizer, &rule, demand, 10, active), active);
        assert_true(10 * active >= demand + 5 && 10 * active <= demand + 15);
    }
}

TEST(the_filter_learns_a_trend)
{
    struct standby_rule rule = plain_rule(PACE_FAST);
    struct sizer sizer = {0};
    int active = 1;
    for (int i = 0; i <= 400; i++)
        active = standby_decide(&sizer, &rule, 100 * i, 10, active);
    assert_in_range(active, 4009, 4012);
}

TEST(the_fast_rule_settles_sooner_and_rejects_fewer)
{
    struct scenario scenario;
    struct error error;
    write_file("test.scn",
               "service = { hosts = 30; capacity = 100; start = 60; stay = 60; until = 9000; outside = ({ "
               "threads = 50; }, { threads = 1700; from = 1000; until = 6000; }); };");
    assert_true(scenario_load("test.scn", &scenario, &error));
    struct standby_rule rules[] = {plain_rule(PACE_FAST), plain_rule(PACE_SLOW)};
    struct service_outcome fast = service_run(&scenario.service, &rules[0], 1);
    struct service_outcome slow = service_run(&scenario.service, &rules[1], 1);
    assert_true(5 * fast.settling_s < slow.settling_s && 3 * fast.rejected < slow.rejected &&
                fast.host_hours < 1.3 * fast.foresight_hours);
    scenario_free(&scenario);
}

SUITE(standby, cmocka_unit_test(the_slow_rule_takes_one_step_and_the_fast_rule_more),
      cmocka_unit_test(steady_demand_ends_in_a_steady_number_that_covers_it),
      cmocka_unit_test(the_filter_learns_a_trend),
      cmocka_unit_test(the_fast_rule_settles_sooner_and_rejects_fewer));
