#include "tests/unit/unit.h"

#include "config/settings.h"
#include "policy/place.h"
#include "predict/availability.h"
#include "predict/random.h"
#include "trace/states.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static const char *const answers[] = {"no", "yes", NULL};

static void assert_tree(const struct schema *schema, struct instance *examples, size_t count,
                        const char *expected)
{
    char *text = NULL;
    size_t bytes = 0;
    FILE *file = must(open_memstream(&text, &bytes));
    struct tree *tree = c45_train(schema, examples, count, 2);
    c45_print(tree, file);
    fclose(file);
    assert_string_equal(text, expected);
    c45_destroy(tree);
    free(text);
}

/* The days of golf in Quinlan's "C4.5: Programs for Machine Learning", 1993. */
TEST(quinlans_example_gives_quinlans_tree)
{
    static const char *const outlooks[] = {"sunny", "overcast", "rainy", NULL};
    static const struct schema schema = {
        4, {{"outlook", outlooks}, {"temperature", NULL}, {"humidity", NULL}, {"windy", answers}}, answers};
    struct instance days[] = {
        {{0, 85, 85, 0}, 0}, {{0, 80, 90, 1}, 0}, {{1, 83, 86, 0}, 1}, {{2, 70, 96, 0}, 1},
        {{2, 68, 80, 0}, 1}, {{2, 65, 70, 1}, 0}, {{1, 64, 65, 1}, 1}, {{0, 72, 95, 0}, 0},
        {{0, 69, 70, 0}, 1}, {{2, 75, 80, 0}, 1}, {{0, 75, 70, 1}, 1}, {{1, 72, 90, 1}, 1},
        {{1, 81, 75, 0}, 1}, {{2, 71, 91, 1}, 0},
    };
    assert_tree(&schema, days, COUNT_OF(days),
                "outlook = sunny\n|   humidity <= 75: yes (2.0)\n|   humidity > 75: no (3.0)\noutlook = "
                "overcast: yes (4.0)\n"
                "outlook = rainy\n|   windy = no: yes (3.0)\n|   windy = yes: no (2.0)\n");
}

TEST(noise_is_pruned_and_the_rule_behind_it_is_kept)
{
    static const struct schema schema = {3, {{"a", NULL}, {"b", NULL}, {"c", answers}}, answers};
    for (uint64_t seed = 0; seed < 10; seed++) {
        struct random random = {seed};
        struct instance examples[2000];
        for (size_t i = 0; i < COUNT_OF(examples); i++) {
            for (int attribute = 0; attribute < 3; attribute++)
                examples[i].values[attribute] = (uint8_t)random_below(&random, attribute < 2 ? 20 : 2);
            examples[i].class = (examples[i].values[0] > 6) != (random_below(&random, 10) == 0);
        }
        struct tree *tree = c45_train(&schema, examples, COUNT_OF(examples), 2);
        for (int i = 0; i < 800; i++) {
            struct instance example = {{(uint8_t)(i % 20), (uint8_t)(i / 20 % 20), (uint8_t)(i / 400)}, 0};
            assert_int_equal(c45_classify(tree, &example, (double[MOST_CLASSES]){0}), i % 20 > 6);
        }
        c45_destroy(tree);
    }
}

TEST(metrics_follow_their_definitions)
{
    static const uint8_t states[] = {1, 0, 0, 0, 2, 0, 3, 0, 0, 1};
    struct metrics metrics = timeline_metrics(states, COUNT_OF(states), PRESENCE_AVAILABLE);
    assert_true(metrics.count == 6 && metrics.clustering == 3 && metrics.cohesion == 2 &&
                metrics.scope == 8 && metrics.stability == 0.25);
    assert_true(timeline_metrics(states, 4, PRESENCE_OFF).stability == 0);
}

/* Busy from 9 to 17 on weekdays, by the clock in Berlin, whose summer time began on 29 March 2026. */
TEST(office_hours_are_kept_across_daylight_saving)
{
    enum { MONDAY_2_MARCH_S = 1772409600, DAYS = 35, LEARNT = 26 * STEPS_PER_DAY };
    static uint8_t states[DAYS * STEPS_PER_DAY];
    struct timeline timeline = {MONDAY_2_MARCH_S, RECKON_IN_ZONE, COUNT_OF(states), states};
    setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", true);
    tzset();
    for (size_t i = 0; i < timeline.count; i++) {
        time_t time = timeline_time_s(&timeline, i);
        const struct tm *date = localtime(&time);
        states[i] = date->tm_wday % 6 != 0 && date->tm_hour >= 9 && date->tm_hour < 17;
    }
    for (enum method method = METHOD_PRESENT; method <= METHOD_CALENDAR; method++) {
        struct seer seer = availability_train(&timeline, LEARNT, method);
        struct accuracy right = availability_score(&seer, &timeline, LEARNT, 4UL * STEPS_PER_HOUR);
        assert_true(right.tree == 1 && right.same_as_now < 0.85);
        /* Monday at 8:30 and at 18:00, local time. */
        assert_true(availability_risk(&seer, &timeline, 28 * STEPS_PER_DAY + 78, 12).busy > 0.3);
        assert_true(availability_risk(&seer, &timeline, 28 * STEPS_PER_DAY + 192, 12).busy < 0.05);
        c45_destroy(seer.tree);
    }
    struct seer novice = availability_train(&timeline, STEPS_PER_DAY, METHOD_PRESENT);
    assert_true(availability_risk(&novice, &timeline, STEPS_PER_DAY + 90, 12).busy == 0);
    c45_destroy(novice.tree);
    unsetenv("TZ");
    tzset();
}

static void assert_states(struct timeline *timeline, const char *expected)
{
    assert_int_equal(timeline->count, strlen(expected));
    for (size_t i = 0; i < timeline->count; i++)
        assert_int_equal("abo."[timeline->states[i]], expected[i]);
    free(timeline->states);
}

TEST(files_of_states_are_read_as_people_save_them)
{
    static const struct {
        const char *text;
        const char *states;
        enum reckoning reckoning;
    } cases[] = {
        {"seconds,state\n0,available\n300,busy\n600,off\n1500,off\n1800,busy\n", "abo..ob",
         RECKON_FROM_MONDAY},
        {"\xef\xbb\xbfMy PC\r\n\r\nState;Time\r\nAVAILABLE;01.03.2026 10:00\r\n;01.03.2026 10:05\r\n Busy "
         ";01.03.2026 10:10",
         "a.b", RECKON_AS_WRITTEN},
        {"2026-03-01T10:00:00+01:00,off\n2026-03-01T09:05:00Z,busy\n", "ob", RECKON_IN_ZONE},
        {"1772409600,off\n1772409660,busy\n1772409720,busy\n1772409780,busy\n1772409840,off\n1772409900,"
         "off\n",
         "bo", RECKON_IN_ZONE},
        {"0,off\n4200,busy\n9000,available\n", "oooooooooooooobbbbbbbbbbbbbbbba", RECKON_FROM_MONDAY},
        {"time,state\n2026-10-25 02:50,off\n2026-10-25 02:55,off\n2026-10-25 02:00,busy\n2026-10-25 "
         "03:00,busy\n",
         "oob", RECKON_AS_WRITTEN},
    };
    struct timeline timeline;
    struct error error;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        write_file("states.csv", cases[i].text);
        if (!states_load("states.csv", (struct trace_hints){0}, false, &timeline, &error))
            fail_msg("%s", error.text);
        assert_int_equal(timeline.reckoning, cases[i].reckoning);
        assert_states(&timeline, cases[i].states);
    }
    static const char *const wrong[][2] = {
        {"0,available\n300,bussy\n", ":2: 'bussy' is not a state"},
        {"seconds,state\nn/a,off\n300,off\n", ":2: this row is not a time"},
        {"seconds,state\n", "no state in this file"},
        {"seconds,state\n600,\n900,off\n900,\n", "no state lasts"},
        {"0,off\n1000000000,off\n", "limit of 3660 days"},
        {"1772409600000,off\n", "not in seconds"}};
    for (size_t i = 0; i < COUNT_OF(wrong); i++) {
        write_file("states.csv", wrong[i][0]);
        assert_false(states_load("states.csv", (struct trace_hints){0}, false, &timeline, &error));
        assert_contains(error.text, wrong[i][1]);
    }
}

enum { NOON_S = 1772452800, DAY_S = 24 * 3600 };

static void record(int64_t after_s, double awake_s, double cpu, double free_mb)
{
    struct error error;
    if (!history_append("new/history", &(struct record){NOON_S + after_s, awake_s, cpu, free_mb}, &error))
        fail_msg("%s", error.text);
}

static void assert_history(struct history_rule rule, int64_t after_s, const char *expected)
{
    struct timeline timeline;
    struct error error;
    assert_true(history_load("new/history", &rule, NOON_S + after_s, &timeline, &error));
    assert_states(&timeline, expected);
}

TEST(a_gap_is_off_unless_the_host_was_awake)
{
    struct history_rule rule = settings_default().availability.history;
    unlink("new/history");
    record(0, 5000, 0.1, 999);
    record(300, 5300, 0.3, 999);
    record(1200, 6200, 0, 50);  /* only the daemon was away */
    record(2100, 6210, 0, 999); /* suspended */
    record(3600, 600, 0, 999);  /* booted ten minutes before */
    assert_history(rule, 3600, "ab..booaoo..a");
    rule.busy_cpu = 0.5;
    rule.least_free_mb = 10;
    assert_history(rule, 1500, "aa..a");
}

TEST(a_history_survives_a_crash_and_a_wrong_clock_and_drops_old_days)
{
    struct history_rule rule = settings_default().availability.history;
    struct error error;
    struct stat status;
    unlink("new/history");
    record(0, 0, 0, 999);
    FILE *file = must(fopen("new/history", "a"));
    fputs("a whole damaged record, and a part", file);
    fclose(file);
    record(9000L * DAY_S, 100, 1, 999);
    assert_true(history_trim("new/history", &rule, NOON_S + 9000L * DAY_S, &error));
    record(300, 300, 1, 999);
    assert_history(rule, 300, "ab");

    unlink("new/history");
    for (int day = 0; day < 10; day++)
        record((int64_t)day * DAY_S, day * DAY_S, 0, 999);
    rule.days = 3;
    assert_true(history_trim("new/history", &rule, NOON_S + 9L * DAY_S, &error) &&
                stat("new/history", &status) == 0);
    assert_int_equal(status.st_size, 16 + 4 * 16);

    write_file("new/history", "pvmlb-history 2\n");
    assert_false(history_append("new/history", &(struct record){0}, &error) ||
                 history_trim("new/history", &rule, NOON_S, &error));
    assert_contains(error.text, "later release");
}

TEST(placement_prefers_hosts_that_will_stay_and_shuns_the_unfit)
{
    static const struct hook_host anywhere[] = {{1, 1}, {2, 1}, {3, 1}, {4, 1}};
    static const struct {
        struct needs needs;
        int tasks;
        int32_t counts[4];
    } cases[] = {
        {{.policy = POLICY_CJD_HLP}, 1, {0, 0, 1, 0}},
        {{.policy = POLICY_CJD_HLP}, 2, {0, 1, 1, 0}},
        {{.policy = POLICY_CJD_HLP, .bytes = 4e9}, 6, {2, 2, 2, 0}},
        {{.policy = POLICY_STATIC}, 3, {1, 1, 1, 0}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct hosts *hosts = make_hosts();
        int32_t counts[4];
        for (int number = 1; number <= 4; number++) {
            struct report report = make_report(1, 1, 0);
            report.risk = (struct risk){number == 2 ? 0.6 : 0, number == 1 ? 0.6 : 0};
            report.is_drained = number == 4;
            hosts_report(hosts, number, &report, 0);
        }
        assert_true(place_tasks(hosts, cases[i].needs, cases[i].tasks, anywhere, 4, counts, 0));
        assert_memory_equal(counts, cases[i].counts, sizeof counts);
        hosts_destroy(hosts);
    }
}

SUITE(availability, cmocka_unit_test(quinlans_example_gives_quinlans_tree),
      cmocka_unit_test(noise_is_pruned_and_the_rule_behind_it_is_kept),
      cmocka_unit_test(metrics_follow_their_definitions),
      cmocka_unit_test(office_hours_are_kept_across_daylight_saving),
      cmocka_unit_test(files_of_states_are_read_as_people_save_them),
      cmocka_unit_test(a_gap_is_off_unless_the_host_was_awake),
      cmocka_unit_test(a_history_survives_a_crash_and_a_wrong_clock_and_drops_old_days),
      cmocka_unit_test(placement_prefers_hosts_that_will_stay_and_shuns_the_unfit));
