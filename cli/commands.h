/* The subcommands of pvmlb. Each returns the exit status: 0, 1 for a failure, 2 for wrong usage. */
#ifndef PVMLB_CLI_COMMANDS_H
#define PVMLB_CLI_COMMANDS_H

#include "base/base.h"

enum { EXIT_USAGE = 2 };

/* Each is its letter in the table of commands. */
enum option_name {
    OPTION_CONFIG = 'c',
    OPTION_POLICY = 'p',
    OPTION_JSON = 'j',
    OPTION_NO_HEADER = 'n',
    OPTION_LIMIT = 128
};

struct options {
    const char *given[OPTION_LIMIT]; /* by enum option_name: the argument, "" for a switch, or NULL */
    int count;                       /* of the arguments that are left */
    char **arguments;
};

int command_run(const struct options *options);
int command_start(const struct options *options);
int command_stop(const struct options *options);
int command_yield(const struct options *options);
int command_status(const struct options *options);
int command_ps(const struct options *options);
int command_migrate(const struct options *options);
int command_pin(const struct options *options);
int command_unpin(const struct options *options);
int command_why(const struct options *options);
int command_demo(const struct options *options);

/* Prints "pvmlb: TEXT" on standard error, safely whatever is in it. Returns STATUS. */
int complain(int status, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
