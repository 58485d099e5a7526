/* The options of all commands. Functions that return false have complained. */
#ifndef PVMLB_CLI_OPTIONS_H
#define PVMLB_CLI_OPTIONS_H

#include <stdbool.h>

/* Each is its letter in the table of commands. */
enum option_name {
    OPTION_COLUMN = 'C',
    OPTION_CONFIG = 'c',
    OPTION_COUNT = 'N',
    OPTION_DATES = 'D',
    OPTION_DECIMAL = 'd',
    OPTION_DRY_RUN = 'y',
    OPTION_EXAMPLES = 'e',
    OPTION_FOLLOW = 'f',
    OPTION_HELP = 'h',
    OPTION_HORIZON = 'H',
    OPTION_HOURS = 'R',
    OPTION_JSON = 'j',
    OPTION_LOAD = 'l',
    OPTION_LONG = 'L',
    OPTION_METHOD = 'M',
    OPTION_MODEL = 'm',
    OPTION_NO_HEADER = 'n',
    OPTION_OUTPUT = 'o',
    OPTION_PERIOD = 'P',
    OPTION_PLOT = 'g',
    OPTION_POLICY = 'p',
    OPTION_PROMETHEUS = 'x',
    OPTION_REASON = 'r',
    OPTION_REPORT = 'E',
    OPTION_SEED = 's',
    OPTION_THREADS = 't',
    OPTION_TREE = 'T',
    OPTION_VERSION = 'V',
    OPTION_WAIT = 'w',
    OPTION_WAKE = 'W',
    OPTION_ZONE = 'z',
    OPTION_LIMIT = 128,
};

struct options {
    const char *given[OPTION_LIMIT]; /* the argument, "" for a switch, or NULL */
    int count;                       /* of the arguments that are left */
    char **arguments;
};

/* Adds to OPTIONS. --config, --help and --version are always accepted. */
bool options_read(int argc, char **argv, const char *accepted, bool stops_at_argument,
                  struct options *options);

const char *option_text(enum option_name option);
/* These leave the result alone if the option was not given. */
bool option_choice(const struct options *options, enum option_name option, const char *const *choices,
                   int *choice);
bool option_number(const struct options *options, enum option_name option, double least, double most,
                   bool whole, double *number);

#endif
