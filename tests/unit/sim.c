#include "tests/unit/unit.h"

#include "predict/random.h"
#include "sim/sim.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* Also checks that every task did its work exactly once. */
static struct outcome simulate_with(json_t *configuration, const char *text, enum policy policy)
{
    struct scenario scenario;
    struct error error;
    write_file("test.scn", text);
    if (!scenario_load("test.scn", &scenario, &error))
        fail_msg("%s", error.text);
    struct outcome outcome = sim_run(&scenario, configuration, policy, 1);
    json_decref(configuration);
    double work_s = 0;
    for (int job = 0; job < scenario.job_count; job++)
        for (int i = 0; i < scenario.jobs[job].cost_count; i++)
            work_s += scenario.jobs[job].costs_s[i];
    assert_true(outcome.finished && fabs(outcome.work_s - work_s) < 1e-4);
    scenario_free(&scenario);
    return outcome;
}

static struct outcome simulate(const char *text, enum policy policy)
{
    return simulate_with(NULL, text, policy);
}

static struct outcome simulate_without_turns(const char *text, enum policy policy)
{
    return simulate_with(json_pack("{s:b}", "migration.turns", false), text, policy);
}

TEST(times_are_those_of_fair_sharing)
{
    static const struct {
        const char *text;
        double seconds;
    } cases[] = {
        {"hosts = { cpus = 2; speed = 2; }; jobs = { costs = 4; repeat = 6; start = 1; };", 7},
        {"hosts = { cpus = 0.5; outside = { threads = 3; from = 2; until = 6; }; }; jobs = { costs = 2; };",
         7},
        {"hosts = { cycle = 2; outside = { threads = 1; until = 1; }; }; jobs = { costs = 3; };", 4},
        {"hosts = { trace = \"load.csv\"; step = 2; scale = 0.5; }; jobs = { costs = 3.25; };", 6.25},
        {"hosts = ({}, { speed = 3; }); jobs = { shape = \"farm\"; costs = 3; repeat = 8; };", 6},
        {"hosts = ({}, { speed = 3; }); network = { delay = 0; }; jobs = { shape = \"lockstep\"; costs = "
         "[3,3]; };",
         3},
        {"hosts = ({}, {}, { speed = 0.5; }); jobs = { shape = \"pinned\"; costs = (1, 1, 1, 2); };", 3},
    };
    write_file("load.csv", "seconds,value\n0,0\n5,6\n10,\n");
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_float_equal(simulate(cases[i].text, POLICY_STATIC).seconds, cases[i].seconds, 1e-5);
}

static char *random_scenario(struct random *random, bool is_steady)
{
    static const char *const shapes[] = {"static", "pinned", "farm", "lockstep"};
    char *text = NULL;
    size_t bytes = 0;
    FILE *file = must(open_memstream(&text, &bytes));
    fputs("warm_up = 1; hosts = ({}", file);
    for (size_t left = 1 + random_below(random, 6); left > 0; left--) {
        fprintf(file, ", { cpus = %g; ", 0.5 * (double)(1 + random_below(random, 6)));
        fprintf(file, "speed = %.2f; ", random_between(random, 0.5F, 2));
        fprintf(file, "outside = { threads = %zu; ", random_below(random, 4));
        fprintf(file, is_steady ? "}; }" : "from = %.2f; until = 3; }; cycle = 4; }",
                random_between(random, 0, 3));
    }
    fprintf(file, "); network = { delay = 0.002; loss = %g; }; jobs = (",
            is_steady ? 0 : 0.1 * (double)random_below(random, 4));
    for (int job = 0; job < (is_steady ? 1 : 2); job++) {
        fprintf(file, "%s{ shape = \"%s\"; start = %d; ", job ? ", " : "",
                shapes[random_below(random, is_steady ? 2 : 4)], job);
        fprintf(file, "user = %zu; ", 1 + random_below(random, 2));
        fprintf(file, "repeat = %zu; ", 1 + random_below(random, 8));
        fprintf(file, "megabytes = %zu; costs = (1, %.2f); }", random_below(random, 50),
                random_between(random, 0.1F, 3));
    }
    fputs(");", file);
    fclose(file);
    return text;
}

TEST(no_task_is_lost_or_doubled_and_every_wait_ends)
{
    long moves = 0;
    long group_moves = 0;
    for (uint64_t seed = 0; seed < 60; seed++) {
        char *text = random_scenario(&(struct random){seed}, false);
        moves += simulate(text, seed % 4 ? POLICY_CJD : POLICY_CJD_HLP).moves;
        group_moves += simulate(text, POLICY_GROUP).moves;
        simulate_with(json_pack("{s:s}", "protocol", "published"), text, POLICY_CJD);
        free(text);
    }
    assert_true(moves > 100 && group_moves > 100);
}

TEST(under_steady_load_tasks_move_only_as_others_end)
{
    for (uint64_t seed = 0; seed < 40; seed++) {
        char *text = random_scenario(&(struct random){seed}, true);
        assert_in_range(simulate_without_turns(text, POLICY_CJD).moves, 0, 24);
        assert_in_range(simulate(text, POLICY_GROUP).moves, 0, 24);
        free(text);
    }
    assert_int_equal(
        simulate("hosts = { count = 4; }; jobs = { costs = 30; repeat = 8; };", POLICY_CJD_HLP).moves, 0);
    assert_int_equal(
        simulate_without_turns("hosts = { count = 2; }; jobs = { costs = 300; repeat = 3; };", POLICY_CJD)
            .moves,
        1);
}

TEST(tasks_take_turns_only_where_that_pays)
{
    static const char small[] = "hosts = { count = 4; }; jobs = { costs = 100; repeat = 5; };";
    static const char huge[] =
        "hosts = { count = 4; }; jobs = { costs = 100; repeat = 5; megabytes = 8000; };";
    assert_true(simulate(small, POLICY_CJD).seconds < 135 &&
                simulate_without_turns(small, POLICY_CJD).seconds > 149);
    assert_in_range(simulate(huge, POLICY_CJD).moves, 0, 1);
}

TEST(turns_grow_rarer_as_tasks_grow_older)
{
    long moves[2];
    for (int i = 0; i < 2; i++) {
        char *text =
            format_text("hosts = { count = 2; }; jobs = { costs = %d; repeat = 3; };", i ? 1000 : 10);
        moves[i] = simulate(text, POLICY_CJD).moves;
        free(text);
    }
    assert_true(moves[0] > 1 && moves[1] < 4 * moves[0]);
}

/* While one of them is on its way the others wait, and their hosts look idle. */
TEST(tasks_in_lockstep_do_not_chase_one_another)
{
    static const char text[] = "hosts = ({ count = 2; }, { outside = { threads = 4; from = 2; }; }); network "
                               "= { megabytes_per_second = 110; };"
                               "jobs = { shape = \"lockstep\"; costs = 60; repeat = 3; megabytes = 200; };";
    assert_in_range(simulate(text, POLICY_CJD).moves, 1, 2);
    assert_in_range(simulate(text, POLICY_GROUP).moves, 1, 2);
}

TEST(a_chatty_task_stays_home_where_the_network_is_slow)
{
    for (int is_far = 0; is_far < 2; is_far++) {
        char *text = format_text("hosts = ({ outside = { threads = 2; }; }, {}); network = { delay = %s; };"
                                 "jobs = { shape = \"pinned\"; costs = 10; calls = 3000; };",
                                 is_far ? "0.001" : "0.00001");
        assert_int_equal(simulate(text, POLICY_CJD).moves, !is_far);
        free(text);
    }
}

TEST(periodic_load_that_has_been_learnt_is_not_chased)
{
    static const char text[] =
        "warm_up = 30; hosts = ({ cycle = 2; outside = { threads = 3; from = 0; until = 1; }; },"
        "{ cycle = 2; outside = { threads = 3; from = 1; until = 2; }; }); jobs = { costs = 20; megabytes = "
        "20; };";
    assert_in_range(simulate(text, POLICY_CJD_HLP).moves, 0, 1);
    assert_true(simulate(text, POLICY_CJD).moves > 10);
}

TEST(another_users_tasks_are_outside_load)
{
    static const char text[] = "hosts = { count = 2; }; jobs = ({ shape = \"pinned\"; costs = 20; }, { shape "
                               "= \"pinned\"; costs = 20; user = 2; start = 3; });";
    assert_float_equal(simulate(text, POLICY_STATIC).seconds, 40, 1e-3);
    assert_true(simulate(text, POLICY_CJD_HLP).seconds < 26);
}

TEST(a_host_can_start_more_tasks_in_all_than_tids_can_count)
{
    static const char job[] = "{ costs = 0.001; repeat = 50; start = %d; }%s";
    char *text = NULL;
    size_t bytes = 0;
    FILE *file = must(open_memstream(&text, &bytes));
    fputs("hosts = {}; jobs = (", file);
    for (int i = 0; i < 5300; i++)
        fprintf(file, job, i, i < 5299 ? "," : ");");
    fclose(file);
    simulate(text, POLICY_STATIC);
    free(text);
}

TEST(a_desktop_that_is_about_to_go_off_is_avoided_once_that_is_known)
{
    static const char text[] = "hosts = ({ speed = 1.2; schedule = \"pc.csv\"; history = 669600; }, {}); "
                               "jobs = { costs = 1500; start = 2400; };";
    FILE *file = must(fopen("pc.csv", "w"));
    for (int hour = 0; hour < 24 * 9; hour++)
        fprintf(file, "%d,%s\n", hour * 3600, hour % 24 < 19 && hour % 24 > 6 ? "available" : "off");
    fclose(file);
    static const char settings[] = "{s:i,s:s,s:b}";
    for (int knows = 0; knows < 2; knows++) {
        json_t *configuration = json_pack(settings, "sampling.period", 60, "predictor.model", "last",
                                          "availability.history", knows);
        assert_int_equal(simulate_with(configuration, text, POLICY_CJD_HLP).mean_job_s < 1600, knows);
    }
}

TEST(a_move_takes_no_more_messages_in_a_large_cluster)
{
    double per_move[2];
    for (int i = 0; i < 2; i++) {
        int count = i ? 200 : 20;
        char *text = format_text(
            "warm_up = 0; hosts = ({ count = %d; }, { count = %d; outside = { threads = 5; from = 0.5; }; });"
            "jobs = { costs = 1.5; repeat = %d; };",
            count, count, 2 * count);
        struct outcome outcome = simulate(text, POLICY_CJD);
        assert_true(outcome.moves >= count && outcome.seconds < 0.5 * simulate(text, POLICY_STATIC).seconds);
        per_move[i] = (double)outcome.messages / (double)outcome.moves;
        free(text);
    }
    assert_true(per_move[1] <= 1.1 * per_move[0]);
}

TEST(a_wrong_scenario_is_refused_with_line_and_cause)
{
    static const char *const cases[][2] = {
        {"", ":1: a scenario needs hosts and jobs"},
        {"hosts = {};\njobs = {};", ":2: a job needs costs"},
        {"hosts = {\ncores = 2; }; jobs = { costs = 1; };", ":2: unknown key cores"},
        {"hosts = (3); jobs = { costs = 1; };", "expected a group"},
        {"hosts = { count = 1.5; }; jobs = { costs = 1; };", "count must be a whole number"},
        {"hosts = ({ count = 4095; }, {}); jobs = { costs = 1; };", "limit of 4095"},
        {"hosts = { cpus = 0,5; }; jobs = { costs = 1; };", "decimal point"},
        {"hosts = { outside = { from = 5; until = 2; }; }; jobs = { costs = 1; };",
         "until must be a number from 5"},
        {"hosts = { trace = \"missing.csv\"; }; jobs = { costs = 1; };", "missing.csv: No such file"},
        {"hosts = {}; jobs = { costs = (1, -1); };", "a cost must be"},
        {"hosts = {}; jobs = { costs = (1, 1); repeat = 600000; };", "limit of a million"},
        {"hosts = {}; jobs = { costs = 1; shape = 3; };", "shape must be"},
        {"version = 2; hosts = {}; jobs = { costs = 1; };", "version must be"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct scenario scenario;
        struct error error;
        write_file("test.scn", cases[i][0]);
        assert_false(scenario_load("test.scn", &scenario, &error));
        assert_contains(error.text, cases[i][1]);
        scenario_free(&scenario);
    }
}

SUITE(sim, cmocka_unit_test(times_are_those_of_fair_sharing),
      cmocka_unit_test(no_task_is_lost_or_doubled_and_every_wait_ends),
      cmocka_unit_test(under_steady_load_tasks_move_only_as_others_end),
      cmocka_unit_test(tasks_take_turns_only_where_that_pays),
      cmocka_unit_test(turns_grow_rarer_as_tasks_grow_older),
      cmocka_unit_test(tasks_in_lockstep_do_not_chase_one_another),
      cmocka_unit_test(a_chatty_task_stays_home_where_the_network_is_slow),
      cmocka_unit_test(periodic_load_that_has_been_learnt_is_not_chased),
      cmocka_unit_test(another_users_tasks_are_outside_load),
      cmocka_unit_test(a_host_can_start_more_tasks_in_all_than_tids_can_count),
      cmocka_unit_test(a_desktop_that_is_about_to_go_off_is_avoided_once_that_is_known),
      cmocka_unit_test(a_move_takes_no_more_messages_in_a_large_cluster),
      cmocka_unit_test(a_wrong_scenario_is_refused_with_line_and_cause));
