/* pvmlb sim: a scenario under each policy. */
#include "sim/sim.h"
#include "cli/client.h"
#include "config/file.h"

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
    int status = loaded ? compare_policies(&scenario, configuration, only, (uint64_t)seed, options)
                        : complain(1, "%s", error.text);
    scenario_free(&scenario);
    json_decref(configuration);
    return status;
}
