#include "cli/commands.h"

#include "base/install.h"

#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <locale.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CONFIG_HELP "  -c, --config FILE  take the settings from FILE; see pvmlb.conf(5)\n"
#define LISTING_HELP "  --json             print JSON\n  --noheader         leave out the line of headings\n"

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
    {"run", command_run, "cp", 1, INT_MAX, "[--policy POLICY] [-c FILE] [--] PROGRAM [ARG...]",
     "run a PVM program, with its tasks placed and moved",
     "Starts pvmd and the daemons if they are not up, and exits as the program does.\n\n"
     "  --policy POLICY    cjd-hlp (on forecast load), cjd (on measured load) or static (as stock "
     "PVM)\n" CONFIG_HELP},
    {"start", command_start, "c", 0, 1, "[-c FILE] [HOSTFILE]", "start a daemon on every PVM host",
     "Starts pvmd if it is not up, adds the hosts of HOSTFILE, and returns once each has "
     "reported.\n\n" CONFIG_HELP},
    {"stop", command_stop, "c", 0, 0, "", "send moved tasks home and end the daemons",
     "PVM and its tasks keep running.\n"},
    {"status", command_status, "cjn", 0, 0, "[--json] [--noheader]",
     "list the hosts, with load, forecast and state",
     "Loads and thresholds are runnable threads per CPU.\n\n" LISTING_HELP},
    {"ps", command_ps, "cjn", 0, 0, "[--json] [--noheader]", "list the tasks, and where they run",
     "REASON says why a task cannot move.\n\n" LISTING_HELP},
    {"migrate", command_migrate, "c", 2, 2, "TID HOST", "move a running task to a host",
     "TID is as PVM prints it, such as t40002. Exits with 0 once the task has arrived.\n"},
    {"why", command_why, "cjn", 1, 1, "[--json] [--noheader] TID", "explain why a task is where it is",
     "Says what keeps it from moving, and how it would fare on each other host.\n\n" LISTING_HELP},
    {"pin", command_pin, "c", 1, 1, "TID", "keep a task where it is",
     "Neither a policy nor `pvmlb migrate` moves it until `pvmlb unpin`.\n"},
    {"unpin", command_unpin, "c", 1, 1, "TID", "let a pinned task move again", ""},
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

static int list_commands(FILE *stream, int status)
{
    fputs(
        "Usage: pvmlb COMMAND [OPTION...] [ARG...]\nBalances the tasks of PVM programs over their hosts.\n\n",
        stream);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (commands[i].summary)
            fprintf(stream, "  %-9s%s\n", commands[i].name, commands[i].summary);
    fputs("\n`pvmlb COMMAND --help` and pvmlb(1) say more. `pvmlb --version` prints the version.\n", stream);
    return status;
}

static int show_help(const struct command *command)
{
    printf("Usage: pvmlb %s%s%s\n%s", command->name, *command->synopsis ? " " : "", command->synopsis,
           command->details);
    return 0;
}

/* Returns -1 to go on, or an exit status. Before the command's name, COMMAND is NULL. */
static int read_options(int argc, char **argv, const struct command *command, struct options *options)
{
    static const struct option known[] = {
        {"config", required_argument, NULL, 'c'},
        {"policy", required_argument, NULL, 'p'},
        {"json", no_argument, NULL, 'j'},
        {"noheader", no_argument, NULL, 'n'},
        {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'V'},
        {0},
    };
    bool stops_at_argument = !command || command->most_arguments == INT_MAX;
    const char *accepted = command ? command->options : "c";
    optind = 0;
    for (int letter = 0, index = 0;
         (letter = getopt_long(argc, argv, stops_at_argument ? "+c:h" : "c:h", known, &index)) != -1;) {
        if (letter == 'h')
            return command ? show_help(command) : list_commands(stdout, 0);
        if (letter == 'V')
            return puts("pvmlb " PACKAGE_VERSION) < 0;
        if (letter != '?' && !strchr(accepted, letter))
            complain(0, "--%s does not belong here", known[index].name);
        if (!strchr(accepted, letter))
            return complain(EXIT_USAGE, "try `pvmlb %s%s--help`", command ? command->name : "",
                            command ? " " : "");
        options->given[letter] = optarg ? optarg : "";
    }
    options->count = argc - optind;
    options->arguments = argv + optind;
    return -1;
}

static int dispatch(int argc, char **argv)
{
    struct options options = {0};
    argv[0] = "pvmlb";
    int status = read_options(argc, argv, NULL, &options);
    if (status >= 0)
        return status;
    if (options.count == 0)
        return list_commands(stderr, EXIT_USAGE);
    if (strcmp(options.arguments[0], "help") == 0)
        return list_commands(stdout, 0);
    const struct command *command = commands;
    while (strcmp(command->name, options.arguments[0]) != 0)
        if (++command == commands + COUNT_OF(commands))
            return complain(EXIT_USAGE, "there is no command '%s'; try `pvmlb --help`", options.arguments[0]);
    options.arguments[0] = "pvmlb";
    status = read_options(options.count, options.arguments, command, &options);
    if (status >= 0)
        return status;
    if (options.count < command->least_arguments || options.count > command->most_arguments)
        return complain(EXIT_USAGE, "usage: pvmlb %s %s", command->name, command->synopsis);
    return command->run(&options);
}

int main(int argc, char **argv)
{
    setlocale(LC_CTYPE, "");
    int status = dispatch(argc, argv);
    return fflush(stdout) == 0 ? status : complain(1, "cannot write the output: %s", strerror(errno));
}
