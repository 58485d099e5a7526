#include "cli/predict_options.h"

#include "config/file.h"
#include "predict/store.h"

#include <stdlib.h>
#include <string.h>

int predict_options_read(const struct options *options, struct predict_options *read)
{
    static const char *const marks[] = {".", ",", NULL};
    static const char *const date_orders[] = {"dmy", "mdy", NULL};
    struct error error;
    /* Only a file that is asked for, so that the same command gives the same result for everyone. */
    json_t *configuration =
        options->given[OPTION_CONFIG] ? config_load(options->given[OPTION_CONFIG], &error) : json_object();
    *read = (struct predict_options){.settings = configuration_for(configuration, NULL, NULL),
                                     .hints.column = options->given[OPTION_COLUMN]};
    bool configured = configuration != NULL;
    json_decref(configuration);
    if (!configured ||
        (options->given[OPTION_LOAD] && !store_read(options->given[OPTION_LOAD], &read->knowledge, &error)))
        return complain(1, "%s", error.text);
    double horizon = 1;
    double seed = 1;
    int mark = -1;
    int order = -1;
    if (!option_choice(options, OPTION_MODEL, model_names, &read->settings.model) ||
        !option_choice(options, OPTION_DECIMAL, marks, &mark) ||
        !option_choice(options, OPTION_DATES, date_orders, &order) ||
        !option_number(options, OPTION_HORIZON, 1, LONGEST_HORIZON, true, &horizon) ||
        !option_number(options, OPTION_SEED, 0, UINT32_MAX, true, &seed))
        return EXIT_USAGE;
    read->hints.spelling.decimal_mark = *(mark >= 0 ? marks[mark] : "");
    read->hints.spelling.date_order = *(order >= 0 ? date_orders[order] : "");
    read->forecaster = (struct forecaster_settings){read->settings.model, (int)horizon,
                                                    read->settings.refit_error, (uint64_t)seed};
    return 0;
}

struct forecaster *predict_options_forecaster(const struct predict_options *options)
{
    struct forecaster *forecaster = forecaster_create(options->forecaster);
    forecaster_set_knowledge(forecaster, &options->knowledge);
    return forecaster;
}
