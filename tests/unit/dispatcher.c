/* Drives the node and dispatcher logic with a model of a cluster, a period at a time. */
#include "tests/unit/unit.h"

#include "policy/dispatcher.h"
#include "policy/node.h"
#include "predict/forecaster.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_HOSTS = 8, MOST_TASKS = 40 };

struct world {
    struct hosts *hosts;
    struct dispatcher *dispatcher;
    double now_s;
    int host_count;
    struct node nodes[MOST_HOSTS + 1];
    bool mute[MOST_HOSTS + 1];
    int asked_in_round[MOST_HOSTS + 1];
    int answered_round[MOST_HOSTS + 1];
    struct offer offers[MOST_HOSTS + 1];
    int task_count;
    struct candidate tasks[MOST_TASKS];
    int places[MOST_TASKS];
    int ordered_to[MOST_TASKS];
    int broken_target;
    int orders;
    int first_ordered;
};

static void ask(void *context, int host, int round, const double lmax[BALANCING_POLICIES])
{
    struct world *world = context;
    world->asked_in_round[host] = round;
    node_begin_offer(&world->nodes[host], lmax, &world->offers[host]);
    for (int i = 0; i < world->task_count; i++)
        if (world->places[i] == host)
            offer_add(&world->offers[host], &world->tasks[i]);
}

static void order(void *context, const struct move *move)
{
    struct world *world = context;
    int task = move->tid & 0xff;
    assert_int_equal(world->places[task], move->from);
    assert_int_equal(world->ordered_to[task], 0);
    assert_true(move->to != move->from && move->worth.benefit_s > move->worth.cost_s);
    world->ordered_to[task] = move->to;
    if (world->orders++ == 0)
        world->first_ordered = task;
}

static struct world *make_world(int host_count)
{
    struct world *world = allocate(1, sizeof *world);
    world->hosts = make_hosts();
    world->dispatcher = dispatcher_create(world->hosts, (struct dispatcher_actions){ask, order, world});
    world->host_count = host_count;
    for (int host = 1; host <= host_count; host++)
        world->nodes[host] = (struct node){world->hosts->tuning, .report = make_report(1, 1, 0)};
    return world;
}

static void free_world(struct world *world)
{
    dispatcher_destroy(world->dispatcher);
    hosts_destroy(world->hosts);
    free(world);
}

static struct candidate *add_task(struct world *world, int host, double image_bytes)
{
    int i = world->task_count++;
    world->tasks[i] = (struct candidate){host << 18 | i, POLICY_CJD_HLP, .demand = 1, .cpu_s = 10,
                                         .image_bytes = image_bytes};
    world->places[i] = host;
    return &world->tasks[i];
}

static void set_outside(struct world *world, int host, double load)
{
    world->nodes[host].report.outside[POLICY_CJD_HLP] = load;
}

static void sample_and_report(struct world *world, int host)
{
    struct node *node = &world->nodes[host];
    node->report.tasks = 0;
    for (int i = 0; i < world->task_count; i++)
        node->report.tasks += world->places[i] == host;
    node->report.own = node->report.movable[POLICY_CJD_HLP] = node->report.tasks;
    double outside = node->report.outside[POLICY_CJD_HLP];
    node_note_sample(node, outside, outside, outside);
    if (node_should_report(node, world->now_s))
        dispatcher_report(world->dispatcher, host, &node->report, world->now_s);
}

static void answer(struct world *world, int host)
{
    if (world->asked_in_round[host] == world->answered_round[host] || world->mute[host])
        return;
    world->answered_round[host] = world->asked_in_round[host];
    hosts_report(world->hosts, host, &world->nodes[host].report, world->now_s);
    dispatcher_offer(world->dispatcher, host, world->asked_in_round[host], &world->offers[host],
                     world->now_s);
}

static void run_periods(struct world *world, int periods)
{
    while (periods-- > 0) {
        world->now_s += world->hosts->tuning.period_s;
        for (int host = 1; host <= world->host_count; host++)
            sample_and_report(world, host);
        dispatcher_review(world->dispatcher, world->now_s);
        for (int host = 1; host <= world->host_count; host++)
            answer(world, host);
        for (int i = 0; i < world->task_count; i++) {
            bool fails = world->ordered_to[i] == world->broken_target;
            if (world->ordered_to[i])
                dispatcher_move_ended(world->dispatcher,
                                      &(struct move_end){world->tasks[i].tid,
                                                         .ending = fails ? MOVE_TARGET_FAILED : MOVE_ARRIVED},
                                      world->now_s);
            world->places[i] = world->ordered_to[i] && !fails ? world->ordered_to[i] : world->places[i];
            world->ordered_to[i] = 0;
        }
    }
}

TEST(thresholds_follow_the_cluster_unless_fixed)
{
    struct threshold_rule rule = {0.7, 1.25, true};
    struct power one = {1, 1};
    struct thresholds idle = thresholds_for(&rule, one, 1);
    struct thresholds busy = thresholds_for(&rule, one, 1.0 / 5);
    assert_true(fabs(idle.lmin - 0.7) + fabs(idle.lmax - 1.25) < 1e-9);
    assert_int_equal(thresholds_classify(idle, one, 0), HOST_LIGHT);
    assert_int_equal(thresholds_classify(idle, one, 1), HOST_MODERATE);
    assert_int_equal(thresholds_classify(idle, one, 4), HOST_HEAVY);
    assert_int_equal(thresholds_classify(busy, one, 4), HOST_LIGHT);
    assert_int_equal(thresholds_classify(busy, one, 7), HOST_HEAVY);
    rule.adaptive = false;
    assert_float_equal(thresholds_for(&rule, one, 1.0 / 5).lmax, 1.25, 0);
    assert_int_equal(thresholds_wanted(0.7, (struct power){8, 1}, 2), 4);
    assert_int_equal(thresholds_spare(1.25, (struct power){8, 1}, 13), 3);
}

TEST(senders_are_ranked_by_benefit_less_cost)
{
    struct world *world = make_world(4);
    add_task(world, 1, 1e6);
    add_task(world, 2, 2e9);
    add_task(world, 3, 1e6);
    set_outside(world, 1, 1);
    set_outside(world, 2, 3);
    set_outside(world, 3, 2);
    run_periods(world, 1);
    assert_int_equal(world->first_ordered, 2);
    assert_int_equal(world->places[2], 4);
    free_world(world);
}

TEST(a_move_that_would_only_mirror_the_imbalance_is_refused)
{
    struct world *world = make_world(2);
    world->nodes[1].report.rule = world->nodes[2].report.rule = (struct threshold_rule){1.5, 1.8, false};
    for (int i = 0; i < 3; i++)
        add_task(world, 1 + i % 2, 1e6);
    run_periods(world, 20);
    assert_int_equal(world->orders, 0);
    free_world(world);
}

TEST(young_huge_or_chatty_tasks_stay)
{
    struct world *world = make_world(2);
    set_outside(world, 1, 1);
    add_task(world, 1, 1e6)->cpu_s = 0.001;
    add_task(world, 1, 9e9);
    add_task(world, 1, 1e6)->calls_per_cpu_s = 1e5;
    run_periods(world, 20);
    assert_int_equal(world->orders, 0);
    free_world(world);
}

TEST(a_burst_moves_no_large_task_but_lasting_load_does)
{
    struct world *world = make_world(2);
    add_task(world, 1, 3e8);
    run_periods(world, 20);
    set_outside(world, 1, 2);
    run_periods(world, 2);
    set_outside(world, 1, 0);
    run_periods(world, 5);
    assert_int_equal(world->orders, 0);
    set_outside(world, 1, 2);
    run_periods(world, 8);
    assert_int_equal(world->orders, 1);
    free_world(world);
}

static void run_with_forecast(struct world *world, struct forecaster *forecaster, double load, int periods)
{
    while (periods-- > 0) {
        forecaster_observe(forecaster, load);
        forecaster_train_if_due(forecaster);
        set_outside(world, 1, forecaster_forecast(forecaster, MODEL_AUTO));
        run_periods(world, 1);
    }
}

TEST(the_same_holds_on_real_forecasts)
{
    struct random random = {1};
    struct world *world = make_world(2);
    struct forecaster *forecaster = forecaster_create((struct forecaster_settings){MODEL_AUTO, 1, 1, 1});
    add_task(world, 1, 3e8);
    for (int burst = 0; burst < 30; burst++) {
        run_with_forecast(world, forecaster, 0, 5 + (int)random_below(&random, 20));
        run_with_forecast(world, forecaster, 3, 1 + burst % 2);
    }
    assert_int_equal(world->orders, 0);
    run_with_forecast(world, forecaster, 3, 8);
    assert_int_equal(world->orders, 1);
    forecaster_destroy(forecaster);
    free_world(world);
}

TEST(a_sender_that_does_not_answer_holds_up_nobody)
{
    struct world *world = make_world(3);
    for (int host = 1; host <= 2; host++) {
        add_task(world, host, 1e6);
        set_outside(world, host, 3);
    }
    world->mute[1] = true;
    run_periods(world, 2);
    assert_int_equal(world->places[0], 1);
    assert_int_equal(world->places[1], 3);
    free_world(world);
}

TEST(unfit_or_failing_receivers_are_passed_over)
{
    struct world *world = make_world(5);
    add_task(world, 1, 1e8);
    set_outside(world, 1, 8);
    world->nodes[2].report.kind.vdso++;
    world->nodes[3].report.free_bytes = 1e8 + VISITED_RESERVE_BYTES;
    world->broken_target = 4;
    set_outside(world, 3, 1);
    set_outside(world, 5, 1);
    run_periods(world, 20);
    assert_int_equal(world->orders, 2);
    assert_int_equal(world->places[0], 5);
    free_world(world);
}

TEST(under_steady_load_moves_end_in_balance)
{
    for (uint64_t seed = 0; seed < 60; seed++) {
        struct random random = {seed};
        struct world *world = make_world(2 + (int)random_below(&random, MOST_HOSTS - 1));
        for (int host = 1; host <= world->host_count; host++) {
            double cpus = random_below(&random, 2) ? random_between(&random, 0.2F, 1)
                                                   : (double)(1 + random_below(&random, 8));
            double speed = random_between(&random, 0.4F, 2);
            world->nodes[host].report = make_report(cpus, speed, (double)random_below(&random, 4));
        }
        for (size_t tasks = 1 + random_below(&random, MOST_TASKS); tasks > 0; tasks--)
            add_task(world, 1 + (int)random_below(&random, 2), 1e6);
        run_periods(world, 40);
        int orders = world->orders;
        run_periods(world, 40);
        assert_int_equal(world->orders, orders);
        assert_true(orders <= 2 * world->task_count);
        double best = 0;
        for (int host = 1; host <= world->host_count; host++)
            best = fmax(best, host_next_rate(&world->hosts->at[host], POLICY_CJD_HLP, world->now_s));
        for (int i = 0; i < world->task_count; i++) {
            const struct report *report = &world->nodes[world->places[i]].report;
            assert_true(power_rate(report->power, report->own + report->outside[POLICY_CJD_HLP]) * 1.2501 >=
                        best);
        }
        free_world(world);
    }
}

TEST(a_moved_task_that_turns_chatty_is_recalled)
{
    struct world *world = make_world(2);
    struct candidate *task = add_task(world, 1, 1e6);
    world->places[0] = 2;
    run_periods(world, 8);
    assert_int_equal(world->orders, 0);
    world->nodes[2].report.away_calls_per_cpu_s = task->calls_per_cpu_s = 2e4;
    run_periods(world, 20);
    assert_true(world->orders == 1 && world->places[0] == 1);
    free_world(world);
}

TEST(a_drained_host_gives_all_its_tasks_at_any_cost_and_takes_none)
{
    struct world *world = make_world(3);
    for (int i = 0; i < 3; i++)
        add_task(world, 1, 1e9)->cpu_s = 0;
    set_outside(world, 2, 5);
    world->nodes[1].report.is_drained = world->nodes[3].report.is_drained = true;
    run_periods(world, 20);
    assert_true(world->orders == 3 && world->places[0] == 2 && world->places[1] == 2 &&
                world->places[2] == 2);
    free_world(world);
}

TEST(a_task_moves_to_the_host_that_will_stay)
{
    struct world *world = make_world(3);
    add_task(world, 1, 1e6);
    set_outside(world, 1, 3);
    world->nodes[2].report.risk.off = 0.5;
    run_periods(world, 8);
    assert_int_equal(world->places[0], 3);
    free_world(world);
}

TEST(a_slow_link_keeps_a_task_where_it_is)
{
    for (int is_slow = 0; is_slow < 2; is_slow++) {
        struct world *world = make_world(2);
        add_task(world, 1, 1e8);
        set_outside(world, 1, 1);
        world->nodes[2].report.link_bytes_per_s = is_slow ? 1e6 : 1e9;
        run_periods(world, 8);
        assert_int_equal(world->orders, !is_slow);
        free_world(world);
    }
}

TEST(as_published_every_host_is_asked_but_only_when_one_turns_light)
{
    struct world *world = make_world(4);
    world->hosts->tuning.protocol = PROTOCOL_PUBLISHED;
    for (int host = 1; host <= 4; host++)
        node_configure(&world->nodes[host], world->hosts->tuning, (struct threshold_rule){0.7, 1.3, false});
    add_task(world, 1, 1e6);
    set_outside(world, 2, 1);
    run_periods(world, 4);
    int first_round = world->asked_in_round[1];
    set_outside(world, 1, 3);
    run_periods(world, 40);
    assert_true(world->orders == 0 && world->asked_in_round[1] == first_round);
    set_outside(world, 2, 0);
    run_periods(world, 1);
    assert_int_equal(world->places[0], 2);
    for (int host = 1; host <= 4; host++)
        assert_true(world->asked_in_round[host] > first_round);
    free_world(world);
}

TEST(hosts_of_another_kind_say_how_they_differ)
{
    struct host_kind kind = {1, 2, 3};
    assert_null(host_kind_obstacle(kind, kind));
    assert_contains(host_kind_obstacle(kind, (struct host_kind){9, 2, 3}), "CPU features");
    assert_contains(host_kind_obstacle(kind, (struct host_kind){1, 9, 3}), "xsave");
    assert_contains(host_kind_obstacle(kind, (struct host_kind){1, 2, 9}), "vDSO");
    assert_contains(host_kind_obstacle(kind, (struct host_kind){0}), "x86-64");
}

SUITE(dispatcher, cmocka_unit_test(thresholds_follow_the_cluster_unless_fixed),
      cmocka_unit_test(senders_are_ranked_by_benefit_less_cost),
      cmocka_unit_test(a_move_that_would_only_mirror_the_imbalance_is_refused),
      cmocka_unit_test(young_huge_or_chatty_tasks_stay),
      cmocka_unit_test(a_burst_moves_no_large_task_but_lasting_load_does),
      cmocka_unit_test(the_same_holds_on_real_forecasts),
      cmocka_unit_test(a_sender_that_does_not_answer_holds_up_nobody),
      cmocka_unit_test(unfit_or_failing_receivers_are_passed_over),
      cmocka_unit_test(under_steady_load_moves_end_in_balance),
      cmocka_unit_test(a_moved_task_that_turns_chatty_is_recalled),
      cmocka_unit_test(a_drained_host_gives_all_its_tasks_at_any_cost_and_takes_none),
      cmocka_unit_test(a_task_moves_to_the_host_that_will_stay),
      cmocka_unit_test(a_slow_link_keeps_a_task_where_it_is),
      cmocka_unit_test(as_published_every_host_is_asked_but_only_when_one_turns_light),
      cmocka_unit_test(hosts_of_another_kind_say_how_they_differ));
