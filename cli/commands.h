/* The subcommands of pvmlb. Each returns the exit status: 0, 1 for a failure, 2 for wrong usage. */
#ifndef PVMLB_CLI_COMMANDS_H
#define PVMLB_CLI_COMMANDS_H

#include "base/base.h"
#include "cli/options.h"

enum { EXIT_USAGE = 2 };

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
int command_record(const struct options *options);
int command_train(const struct options *options);
int command_replay(const struct options *options);
int command_eval(const struct options *options);
int command_drain(const struct options *options);
int command_resume(const struct options *options);
int command_avail_train(const struct options *options);
int command_avail_forecast(const struct options *options);
int command_avail_metrics(const struct options *options);
int command_reload(const struct options *options);
int command_config_check(const struct options *options);
int command_config_show(const struct options *options);
int command_doctor(const struct options *options);
int command_top(const struct options *options);
int command_log(const struct options *options);
int command_report(const struct options *options);
int command_sim(const struct options *options);
int command_demo(const struct options *options);

/* Prints "pvmlb: TEXT" on standard error, safely whatever is in it. Returns STATUS. */
int complain(int status, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
