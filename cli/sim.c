/* pvmlb sim: a scenario under each policy. */
#include "sim/sim.h"
#include "cli/client.h"
#include "config/file.h"
#include "sim/service.h"

static json_t *describe(enum policy policy, const struct outcome *outcome, double static_s)
{
    return json_pack("{s:s,s:f,s:f,s:o?,s:I,s:I,s:I,s:f}", "policy", policy_names[policy], "seconds",
                     outcome->seconds, "mean_job", outcome->mean_job_s, "speedup",
                     json_real(static_s / outcome->seconds), "moves", (json_int_t)outcome->moves, "messages",
                     (json_int_t)outcome->messages, "reports", (json_int_t)outcome->reports,
                     "deciding_seconds", outcome->deciding_s);
}

/* Static always runs, as the baseline. ONLY is the one other policy to run, or -1 for all. */
static int compare_policies(const struct scenario *scenario, const json_t *configuration, int only,
                            uint64_t seed, const struct options *options)
{
    static const char *const keys[] = {"policy", "seconds", "mean_job", "speedup", "moves", "messages", NULL};
    json_t *rows = json_array();
    double static_s = 0;
    struct outcome outcome = {.finished = true};
    static const int order[] = {POLICY_STATIC, POLICY_CJD, POLICY_CJD_HLP, POLICY_GROUP};
    for (size_t i = 0; i < COUNT_OF(order) && outcome.finished; i++) {
        int policy = order[i];
        if (policy != POLICY_STATIC && only >= 0 && policy != only)
            continue;
        outcome = sim_run(scenario, configuration, policy, seed);
        static_s = policy == POLICY_STATIC ? outcome.seconds : static_s;
        json_array_append_new(rows, describe(policy, &outcome, static_s));
    }
    if (outcome.finished)
        print_listing(rows, rows, keys, 2, options);
    json_decref(rows);
    if (outcome.is_overcrowded)
        return complain(1,
                        "more tasks at once on one host than the limit of %d; add hosts, or make it a farm",
                        MOST_TASKS_PER_HOST);
    return outcome.finished
               ? 0
               : complain(1, "the scenario takes more than %g events; shorten it, or sample less often",
                          MOST_EVENTS);
}

static int compare_rules(const struct service *service, struct standby_rule rule, uint64_t seed,
                         const struct options *options)
{
    static const char *const keys[] = {
        "rule", "host_hours", "over_foresight", "rejected_percent", "settling_seconds", NULL};
    json_t *rows = json_array();
    for (rule.pace = PACE_SLOW; rule.pace >= 0; rule.pace--) {
        struct service_outcome outcome = service_run(service, &rule, seed);
        json_array_append_new(
            rows, json_pack("{s:s,s:f,s:f,s:f,s:I}", keys[0], pace_names[rule.pace], keys[1],
                            outcome.host_hours, keys[2], outcome.host_hours / outcome.foresight_hours,
                            keys[3], 100 * outcome.rejected, keys[4], (json_int_t)outcome.settling_s));
    }
    print_listing(rows, rows, keys, 3, options);
    json_decref(rows);
    return 0;
}

int command_sim(const struct options *options)
{
    json_t *configuration = NULL;
    struct scenario scenario = {0};
    struct error error;
    double seed = 1;
    int only = -1;
    if (!option_choice(options, OPTION_POLICY, policy_names, &only) ||
        !option_number(options, OPTION_SEED, 0, UINT32_MAX, true, &seed))
        return EXIT_USAGE;
    const char *config = options->given[OPTION_CONFIG];
    bool loaded = (!config || (configuration = config_load(config, &error))) &&
                  scenario_load(options->arguments[0], &scenario, &error);
    int status =
        !loaded ? complain(1, "%s", error.text)
        : scenario.service.hosts
            ? compare_rules(&scenario.service, configuration_for(configuration, NULL, NULL).standby.rule,
                            (uint64_t)seed, options)
            : compare_policies(&scenario, configuration, only, (uint64_t)seed, options);
    scenario_free(&scenario);
    json_decref(configuration);
    return status;
}
