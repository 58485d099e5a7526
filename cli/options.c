#include "cli/options.h"

#include "cli/commands.h"
#include "config/settings.h"

#include <getopt.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const struct option known[] = {
    {"column", required_argument, NULL, OPTION_COLUMN},
    {"config", required_argument, NULL, OPTION_CONFIG},
    {"count", required_argument, NULL, OPTION_COUNT},
    {"dates", required_argument, NULL, OPTION_DATES},
    {"decimal", required_argument, NULL, OPTION_DECIMAL},
    {"dry-run", no_argument, NULL, OPTION_DRY_RUN},
    {"examples", required_argument, NULL, OPTION_EXAMPLES},
    {"follow", no_argument, NULL, OPTION_FOLLOW},
    {"help", no_argument, NULL, OPTION_HELP},
    {"horizon", required_argument, NULL, OPTION_HORIZON},
    {"hours", required_argument, NULL, OPTION_HOURS},
    {"json", no_argument, NULL, OPTION_JSON},
    {"load", required_argument, NULL, OPTION_LOAD},
    {"long", no_argument, NULL, OPTION_LONG},
    {"method", required_argument, NULL, OPTION_METHOD},
    {"model", required_argument, NULL, OPTION_MODEL},
    {"noheader", no_argument, NULL, OPTION_NO_HEADER},
    {"output", required_argument, NULL, OPTION_OUTPUT},
    {"period", required_argument, NULL, OPTION_PERIOD},
    {"plot", required_argument, NULL, OPTION_PLOT},
    {"policy", required_argument, NULL, OPTION_POLICY},
    {"prometheus", no_argument, NULL, OPTION_PROMETHEUS},
    {"reason", required_argument, NULL, OPTION_REASON},
    {"report", required_argument, NULL, OPTION_REPORT},
    {"seed", required_argument, NULL, OPTION_SEED},
    {"threads", required_argument, NULL, OPTION_THREADS},
    {"tree", no_argument, NULL, OPTION_TREE},
    {"version", no_argument, NULL, OPTION_VERSION},
    {"wait", no_argument, NULL, OPTION_WAIT},
    {"wake", no_argument, NULL, OPTION_WAKE},
    {"zone", required_argument, NULL, OPTION_ZONE},
    {0},
};

const char *option_text(enum option_name option)
{
    const struct option *entry = known;
    while (entry->name && entry->val != (int)option)
        entry++;
    return entry->name;
}

bool options_read(int argc, char **argv, const char *accepted, bool stops_at_argument,
                  struct options *options)
{
    argv[0] = "pvmlb";
    optind = 0;
    for (int letter = 0;
         (letter = getopt_long(argc, argv, stops_at_argument ? "+c:fo:h" : "c:fo:h", known, NULL)) != -1;) {
        if (letter == '?')
            return false;
        if (!strchr(accepted, letter) && !strchr("chV", letter))
            return complain(false, "--%s does not belong here", option_text(letter));
        options->given[letter] = optarg ? optarg : "";
    }
    options->count = argc - optind;
    options->arguments = argv + optind;
    return true;
}

bool option_number(const struct options *options, enum option_name option, double least, double most,
                   bool whole, double *number)
{
    const char *text = options->given[option];
    char *end = NULL;
    if (!text)
        return true;
    *number = strtod(text, &end);
    return (end != text && !*end && *number >= least && *number <= most &&
            (!whole || *number == floor(*number))) ||
           complain(false, "--%s must be a%s number from %.10g to %.10g", option_text(option),
                    whole ? " whole" : "", least, most);
}

bool option_choice(const struct options *options, enum option_name option, const char *const *choices,
                   int *choice)
{
    if (!options->given[option])
        return true;
    *choice = choice_find(choices, options->given[option]);
    if (*choice >= 0)
        return true;
    char *list = choice_list(choices);
    complain(0, "--%s must be %s", option_text(option), list);
    free(list);
    return false;
}
