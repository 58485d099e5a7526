/* Drives the node and dispatcher logic with a model of a cluster, a period at a time. */
#include "tests/unit/unit.h"

#include "policy/dispatcher.h"
#include "policy/node.h"
#include "predict/random.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_HOSTS = 8, MOST_TASKS = 40 };

struct model {
    struct hosts *hosts;
    struct dispatcher *dispatcher;
    double now_s;
    int host_count;
    struct node nodes[MOST_HOSTS + 1];
    bool mute[MOST_HOSTS + 1];
    int asked_in_round[MOST_HOSTS + 1];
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
    struct model *model = context;
    model->asked_in_round[host] = round;
    node_begin_offer(&model->nodes[host], lmax, model->hosts->period_s, &model->offers[host]);
    for (int i = 0; i < model->task_count; i++)
        if (model->places[i] == host)
            offer_add(&model->offers[host], &model->tasks[i]);
}

static void order(void *context, const struct move *move)
{
    struct model *model = context;
    int task = move->tid & 0xff;
    assert_int_equal(model->places[task], move->from);
    assert_int_equal(model->ordered_to[task], 0);
    assert_true(move->to != move->from && move->worth.benefit_s > move->worth.cost_s);
    model->ordered_to[task] = move->to;
    if (model->orders++ == 0)
        model->first_ordered = task;
}

static struct model *make_model(int host_count)
{
    struct model *model = allocate(1, sizeof *model);
    model->hosts = make_hosts();
    model->dispatcher = dispatcher_create(model->hosts, (struct dispatcher_actions){ask, order, model});
    model->host_count = host_count;
    for (int host = 1; host <= host_count; host++)
        model->nodes[host].report = make_report(1, 1, 0);
    return model;
}

static void free_model(struct model *model)
{
    dispatcher_destroy(model->dispatcher);
    free(model->hosts);
    free(model);
}

static struct candidate *add_task(struct model *model, int host, double image_bytes)
{
    int i = model->task_count++;
    model->tasks[i] = (struct candidate){host << 18 | i, POLICY_CJD_HLP, .demand = 1, .cpu_s = 10,
                                         .image_bytes = image_bytes};
    model->places[i] = host;
    return &model->tasks[i];
}

static void set_outside(struct model *model, int host, double load)
{
    model->nodes[host].report.outside[POLICY_CJD_HLP] = load;
}

static void sample_and_report(struct model *model, int host)
{
    struct node *node = &model->nodes[host];
    node->report.tasks = 0;
    for (int i = 0; i < model->task_count; i++)
        node->report.tasks += model->places[i] == host;
    node->report.own = node->report.movable[POLICY_CJD_HLP] = node->report.tasks;
    node_note_sample(node);
    if (node_should_report(node, model->now_s))
        hosts_report(model->hosts, host, &node->report, model->now_s);
}

static void run_periods(struct model *model, int periods)
{
    while (periods-- > 0) {
        model->now_s += model->hosts->period_s;
        for (int host = 1; host <= model->host_count; host++)
            sample_and_report(model, host);
        dispatcher_review(model->dispatcher, model->now_s);
        for (int host = 1; host <= model->host_count; host++)
            if (model->asked_in_round[host] && !model->mute[host])
                dispatcher_offer(model->dispatcher, host, model->asked_in_round[host], &model->offers[host],
                                 model->now_s);
        for (int i = 0; i < model->task_count; i++) {
            bool fails = model->ordered_to[i] == model->broken_target;
            if (model->ordered_to[i])
                dispatcher_move_ended(model->dispatcher, model->tasks[i].tid,
                                      fails ? MOVE_TARGET_FAILED : MOVE_ARRIVED, 0, 0, model->now_s);
            model->places[i] = model->ordered_to[i] && !fails ? model->ordered_to[i] : model->places[i];
            model->ordered_to[i] = 0;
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
    struct model *model = make_model(4);
    add_task(model, 1, 1e6);
    add_task(model, 2, 2e9);
    add_task(model, 3, 1e6);
    set_outside(model, 1, 1);
    set_outside(model, 2, 3);
    set_outside(model, 3, 2);
    run_periods(model, 1);
    assert_int_equal(model->first_ordered, 2);
    assert_int_equal(model->places[2], 4);
    free_model(model);
}

TEST(a_move_that_would_only_mirror_the_imbalance_is_refused)
{
    struct model *model = make_model(2);
    model->hosts->rule = (struct threshold_rule){1.5, 1.8, false};
    for (int i = 0; i < 3; i++)
        add_task(model, 1 + i % 2, 1e6);
    run_periods(model, 20);
    assert_int_equal(model->orders, 0);
    free_model(model);
}

TEST(young_huge_or_chatty_tasks_stay)
{
    struct model *model = make_model(2);
    set_outside(model, 1, 1);
    add_task(model, 1, 1e6)->cpu_s = 0.001;
    add_task(model, 1, 9e9);
    add_task(model, 1, 1e6)->calls_per_cpu_s = 1e5;
    run_periods(model, 20);
    assert_int_equal(model->orders, 0);
    free_model(model);
}

TEST(a_burst_moves_no_large_task_but_lasting_load_does)
{
    struct model *model = make_model(2);
    add_task(model, 1, 3e8);
    run_periods(model, 20);
    set_outside(model, 1, 2);
    run_periods(model, 2);
    set_outside(model, 1, 0);
    run_periods(model, 5);
    assert_int_equal(model->orders, 0);
    set_outside(model, 1, 2);
    run_periods(model, 8);
    assert_int_equal(model->orders, 1);
    free_model(model);
}

TEST(a_sender_that_does_not_answer_holds_up_nobody)
{
    struct model *model = make_model(3);
    for (int host = 1; host <= 2; host++) {
        add_task(model, host, 1e6);
        set_outside(model, host, 3);
    }
    model->mute[1] = true;
    run_periods(model, 2);
    assert_int_equal(model->places[0], 1);
    assert_int_equal(model->places[1], 3);
    free_model(model);
}

TEST(unfit_or_failing_receivers_are_passed_over)
{
    struct model *model = make_model(5);
    add_task(model, 1, 1e8);
    set_outside(model, 1, 8);
    model->nodes[2].report.kind.vdso++;
    model->nodes[3].report.free_bytes = 1e6;
    model->broken_target = 4;
    set_outside(model, 3, 1);
    set_outside(model, 5, 1);
    run_periods(model, 20);
    assert_int_equal(model->orders, 2);
    assert_int_equal(model->places[0], 5);
    free_model(model);
}

TEST(under_steady_load_moves_end_in_balance)
{
    for (uint64_t seed = 0; seed < 60; seed++) {
        struct random random = {seed};
        struct model *model = make_model(2 + (int)random_below(&random, MOST_HOSTS - 1));
        for (int host = 1; host <= model->host_count; host++) {
            double cpus = random_below(&random, 2) ? random_between(&random, 0.2F, 1)
                                                   : (double)(1 + random_below(&random, 8));
            double speed = random_between(&random, 0.4F, 2);
            model->nodes[host].report = make_report(cpus, speed, (double)random_below(&random, 4));
        }
        for (size_t tasks = 1 + random_below(&random, MOST_TASKS); tasks > 0; tasks--)
            add_task(model, 1 + (int)random_below(&random, 2), 1e6);
        run_periods(model, 40);
        int orders = model->orders;
        run_periods(model, 40);
        assert_int_equal(model->orders, orders);
        assert_true(orders <= 2 * model->task_count);
        double best =
            hosts_best_rate(model->hosts, model->nodes[1].report.kind, POLICY_CJD_HLP, model->now_s);
        for (int i = 0; i < model->task_count; i++) {
            const struct report *report = &model->nodes[model->places[i]].report;
            assert_true(power_rate(report->power, report->own + report->outside[POLICY_CJD_HLP]) * 1.2501 >=
                        best);
        }
        free_model(model);
    }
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
      cmocka_unit_test(a_sender_that_does_not_answer_holds_up_nobody),
      cmocka_unit_test(unfit_or_failing_receivers_are_passed_over),
      cmocka_unit_test(under_steady_load_moves_end_in_balance),
      cmocka_unit_test(hosts_of_another_kind_say_how_they_differ));
