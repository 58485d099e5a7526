#include "cli/commands.h"

#include "base/install.h"

#include <errno.h>
#include <limits.h>
#include <locale.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CONFIG_HELP "  -c, --config FILE  take the settings from FILE; see pvmlb.conf(5)\n"
#define LISTING_HELP "  --json             print JSON\n  --noheader         leave out the line of headings\n"

#define TRACE_HELP                                                                                           \
    "  --column NAME|N    the column of the loads, if the file has several\n"                                \
    "  --decimal .|,      the decimal mark, if the file leaves that open\n"                                  \
    "  --dates dmy|mdy    the order of a date such as 01/02/2024\n"                                          \
    "  --seed N           for the random numbers of training; 1 by default\n"
#define FORECAST_HELP                                                                                        \
    "  --horizon N        forecast N rows ahead; 1 by default\n"                                             \
    "  --load MODEL       start from a file that `pvmlb predict train` wrote\n"

#define HOURS_HELP "  --hours N          how far ahead; 24 by default\n"
#define METHOD_HELP "  --method NAME      present (the default), or calendar as in the paper\n"
#define AVAIL_HELP                                                                                           \
    "  --zone NAME        the time zone of a file's seconds since 1970, such as Europe/Paris\n"              \
    "  --column NAME|N    the column of the states, if the file has several\n"                               \
    "  --dates dmy|mdy    the order of a date such as 01/02/2024\n" CONFIG_HELP LISTING_HELP

struct command {
    const char *name;
    int (*run)(const struct options *options);
    const char *options; /* the letters of those that it takes */
    int least_arguments;
    int most_arguments;
    const char *synopsis;
    const char *summary; /* NULL for a command that only pvmlb itself calls */
    const char *details;
};

static const struct command commands[] = {
    {"run", command_run, "pWyE", 1, INT_MAX, "[OPTION...] [--] PROGRAM [ARG...]",
     "run a PVM program, with its tasks placed and moved",
     "Starts pvmd and the daemons if they are not up, and exits as the program does.\n\n"
     "  --policy POLICY    cjd-hlp (on forecast load), cjd (on measured load), group (without a\n"
     "                     master) or static (as stock PVM)\n"
     "  --wake             first wake all hosts that are on standby\n"
     "  --dry-run          place and move nothing, but log what would have been\n"
     "  --report FILE      afterwards, write an HTML page of what happened\n" CONFIG_HELP},
    {"start", command_start, "", 0, 1, "[-c FILE] [HOSTFILE]", "start a daemon on every PVM host",
     "Starts pvmd if it is not up, adds the hosts of HOSTFILE, and returns once each has "
     "reported.\n\n" CONFIG_HELP},
    {"stop", command_stop, "", 0, 0, "", "send moved tasks home and end the daemons",
     "PVM and its tasks keep running. Hosts on standby are woken.\n"},
    {"reload", command_reload, "", 0, 0, "[-c FILE]", "apply the configuration file again, on every host",
     "Reads the file that is in force, unless another is named. A wrong file changes "
     "nothing.\n\n" CONFIG_HELP},
    {"doctor", command_doctor, "jn", 0, INT_MAX, "[--json] [--noheader] [-c FILE] [PROGRAM...]",
     "look for faults in PVM's and pvmlb's set-up, and name their cures",
     "Also checks that every pvmd can find each PROGRAM. Exits with 1 if it finds a fault.\n\n" CONFIG_HELP
         LISTING_HELP},
    {"status", command_status, "jnLx", 0, 0, "[--long] [--prometheus] [--json] [--noheader]",
     "list the hosts, with load, forecast and state",
     "Loads and thresholds are runnable threads per CPU.\n\n"
     "  --long             what each host is and has, and how stable it is\n"
     "  --prometheus       print metrics, for a text-file collector\n" LISTING_HELP},
    {"ps", command_ps, "jn", 0, 0, "[--json] [--noheader]", "list the tasks, and where they run",
     "REASON says why a task cannot move.\n\n" LISTING_HELP},
    {"top", command_top, "", 0, 0, "", "watch the hosts, tasks and decisions",
     "Tab chooses a pane, the arrow and page keys scroll it, and q quits.\n"},
    {"log", command_log, "fjn", 0, 0, "[--follow] [--json] [--noheader]",
     "list the decisions, with benefit and cost",
     "Benefit and cost are in seconds of the task's run time.\n\n  -f, --follow       go on as they are "
     "made; with --json, one object a line\n" LISTING_HELP},
    {"report", command_report, "", 1, 1, "FILE.html", "write a page of the loads, the tasks and the moves",
     "It replaces only an earlier report.\n"},
    {"migrate", command_migrate, "", 2, 2, "TID HOST", "move a running task to a host",
     "TID is as PVM prints it, such as t40002. Exits with 0 once the task has arrived.\n"},
    {"why", command_why, "jn", 1, 1, "[--json] [--noheader] TID", "explain why a task is where it is",
     "Says what keeps it from moving, and how it would fare on each other host.\n\n" LISTING_HELP},
    {"pin", command_pin, "", 1, 1, "TID", "keep a task where it is",
     "Neither a policy nor `pvmlb migrate` moves it until `pvmlb unpin`.\n"},
    {"unpin", command_unpin, "", 1, 1, "TID", "let a pinned task move again", ""},
    {"drain", command_drain, "rwjn", 1, 1, "[--reason TEXT] [--wait] [--json] [--noheader] HOST",
     "move all tasks off a host, and place none there",
     "Lists the tasks that are still there or have their deputies there.\n\n"
     "  --reason TEXT      for `pvmlb status` to show\n  --wait             until all that can move have "
     "left; fails if any cannot\n" LISTING_HELP},
    {"resume", command_resume, "", 1, 1, "HOST", "let a drained host take tasks again", ""},
    {"config check", command_config_check, "", 0, 1, "[FILE]", "check a configuration file",
     "Prints FILE:LINE: cause, and exits with 1, if it is wrong.\n"},
    {"config show", command_config_show, "j", 0, 1, "[--json] [FILE]",
     "print the settings in force, as a file",
     "Those of FILE, or else of the running daemons, or else of the usual file.\n\n  --json             "
     "print JSON\n"},
    {"avail train", command_avail_train, "MzDCTejn", 0, 1, "[OPTION...] [HOST|FILE]",
     "learn when a host is available, and score that",
     "Trains on the first half of the history, and lists how often the second half is forecast rightly.\n\n"
     "  --tree             print the tree instead\n  --examples FILE    write what it learns from, in Weka's "
     "ARFF format\n" METHOD_HELP AVAIL_HELP},
    {"avail forecast", command_avail_forecast, "MzDCRjn", 0, 1, "[OPTION...] [HOST|FILE]",
     "print a host's coming states: available, busy or off",
     "Prints a header, and seconds,state for every five minutes.\n\n" HOURS_HELP METHOD_HELP AVAIL_HELP},
    {"avail metrics", command_avail_metrics, "MzDCRjn", 0, 1, "[OPTION...] [HOST|FILE]",
     "count, clustering, cohesion, scope and stability",
     "Of a host's forecast, or of the states in a file as they stand.\n\n" HOURS_HELP METHOD_HELP AVAIL_HELP},
    {"predict record", command_record, "PN", 0, 1, "[--period SECONDS] [--count N] [FILE]",
     "write this host's run queue as CSV",
     "Writes to standard output unless FILE is given, until it is interrupted.\n\n"
     "  --period SECONDS   between samples; 0.25 by default\n  --count N          stop after N samples\n"},
    {"predict train", command_train, "otCdDs", 1, 1, "[OPTION...] TRACE", "train the models on a trace",
     "Writes the file that this host's daemon loads, even while it runs.\n\n"
     "  -o, --output FILE  write FILE instead\n  --threads N        for the genetic algorithm; one for each "
     "CPU by default\n" TRACE_HELP},
    {"predict replay", command_replay, "mHlCdDs", 1, 1, "[OPTION...] TRACE",
     "print each row of a trace with its forecast",
     "Prints seconds,value,forecast. A TRACE of - is standard input.\n\n"
     "  --model NAME       auto (the default), ga-bp, ar, ...; see pvmlb.conf(5)\n" FORECAST_HELP TRACE_HELP
         CONFIG_HELP},
    {"predict eval", command_eval, "mgHlCdDsjn", 1, INT_MAX, "[OPTION...] TRACE...",
     "score every model on traces",
     "Scores the second half of each. RELATIVE is MAE over the mean load, and RATIO is MAE over that of "
     "`last`.\n"
     "For several traces, each figure is the geometric mean.\n\n"
     "  --plot FILE.svg    draw load against forecast\n  --model NAME       the model to draw; auto by "
     "default\n" FORECAST_HELP TRACE_HELP CONFIG_HELP LISTING_HELP},
    {"sim", command_sim, "psjn", 1, 1, "[OPTION...] SCENARIO", "compare the policies on a simulated cluster",
     "Runs the real scheduler and forecasts on a virtual clock; see pvmlb-scenario(5).\n\n"
     "  --policy POLICY    run only this one beside static\n"
     "  --seed N           for lost messages and the moments of sampling; 1 by default\n" CONFIG_HELP
         LISTING_HELP},
    {"demo", command_demo, "", 0, 0, "", "compare the policies on a throw-away cluster",
     "Counts primes while outside load arrives, under static, cjd and cjd-hlp. Takes about a minute.\n"},
    {"yield", command_yield, "", 0, 0, "", NULL, "Halts an unused pvmd that `pvmlb run` has started.\n"},
};

int complain(int status, const char *format, ...)
{
    struct error error;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error.text, sizeof error.text, format, arguments);
    va_end(arguments);
    char *text = printable(error.text);
    fprintf(stderr, "pvmlb: %s\n", text);
    free(text);
    return status;
}

int command_demo(const struct options *options)
{
    (void)options;
    char *demo = install_find(BIN_TO_PKGLIB, PART_DEMO);
    execl(demo, demo, install_find(BIN_TO_PKGLIB, PART_COMMAND), NULL);
    return complain(1, "cannot run %s: %s", demo, strerror(errno));
}

/* Those whose names start with PREFIX. */
static int list_commands(FILE *stream, const char *prefix, int status)
{
    fprintf(stream, "Usage: pvmlb %s%sCOMMAND [OPTION...] [ARG...]\n\n", prefix, *prefix ? " " : "");
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (commands[i].summary && strncmp(commands[i].name, prefix, strlen(prefix)) == 0)
            fprintf(stream, "  %-16s%s\n", commands[i].name, commands[i].summary);
    fputs("\n`pvmlb COMMAND --help` and pvmlb(1) say more. `pvmlb --version` prints the version.\n", stream);
    return status;
}

static bool is_first_word(const char *name, const char *word)
{
    return strncmp(name, word, strlen(word)) == 0 && name[strlen(word)] == ' ';
}

/* A name may be two words. Leaves the last of them as the first argument. */
static const struct command *find_command(struct options *options, const char **group)
{
    for (const struct command *command = commands; command < commands + COUNT_OF(commands); command++) {
        if (strcmp(command->name, options->arguments[0]) == 0)
            return command;
        if (!is_first_word(command->name, options->arguments[0]))
            continue;
        *group = options->arguments[0];
        if (options->count > 1 && strcmp(strchr(command->name, ' ') + 1, options->arguments[1]) == 0) {
            options->count--;
            options->arguments++;
            return command;
        }
    }
    return NULL;
}

static int run_command(const struct command *command, struct options *options)
{
    if (!options_read(options->count, options->arguments, command->options, command->run == command_run,
                      options))
        return complain(EXIT_USAGE, "try `pvmlb %s --help`", command->name);
    if (options->given[OPTION_HELP])
        return printf("Usage: pvmlb %s%s%s\n%s", command->name, *command->synopsis ? " " : "",
                      command->synopsis, command->details) < 0;
    if (options->count < command->least_arguments || options->count > command->most_arguments)
        return complain(EXIT_USAGE, "usage: pvmlb %s %s", command->name, command->synopsis);
    return command->run(options);
}

static int dispatch(int argc, char **argv)
{
    struct options options = {0};
    if (!options_read(argc, argv, "", true, &options))
        return complain(EXIT_USAGE, "try `pvmlb --help`");
    if (options.given[OPTION_VERSION])
        return puts("pvmlb " PACKAGE_VERSION) < 0;
    const char *group = "";
    const struct command *command = options.count > 0 ? find_command(&options, &group) : NULL;
    if (command)
        return run_command(command, &options);
    const char *last = options.count > 0 ? options.arguments[options.count - 1] : "";
    if (options.given[OPTION_HELP] || strcmp(last, "help") == 0 || (*group && strcmp(last, "--help") == 0))
        return list_commands(stdout, group, 0);
    if (options.count > 0 && !*group)
        return complain(EXIT_USAGE, "there is no command '%s'; try `pvmlb --help`", options.arguments[0]);
    return list_commands(stderr, group, EXIT_USAGE);
}

int main(int argc, char **argv)
{
    /* Not LC_NUMERIC or LC_TIME: files must read and be written the same everywhere. */
    setlocale(LC_CTYPE, "");
    int status = dispatch(argc, argv);
    return fflush(stdout) == 0 && !ferror(stdout)
               ? status
               : complain(1, "cannot write the output: %s", strerror(errno));
}
