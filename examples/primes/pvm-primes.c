/* Counts the primes up to a limit by trial division. A plain PVM program: it knows nothing of pvmlb.
 *
 * Each task gets an equally long range. Larger numbers take longer to test, so the tasks are unequal. */
#include <getopt.h>
#include <inttypes.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include <pvm3.h>

enum { TAG_RANGE = 1, TAG_COUNT, TAG_EXIT, MOST_TASKS = 4096 };

#define LARGEST_LIMIT 1e15
#define WORKER_ARGUMENT "--worker"

static const char usage[] = "Usage: pvm-primes [--limit N] [--tasks N] [--progress]\n"
                            "Counts the primes up to a limit, on the hosts of a running PVM.\n\n"
                            "  -l, --limit N   count up to N, such as 10000000 (the default) or 1e7\n"
                            "  -t, --tasks N   use N tasks; by default, two for each host\n"
                            "  -p, --progress  report each finished task on standard error\n";

struct job {
    uint64_t limit;
    int task_count;
    bool shows_progress;
};

static _Noreturn void fail(int status, const char *cause)
{
    fprintf(stderr, "pvm-primes: %s\n", cause);
    pvm_exit();
    exit(status);
}

static double now_s(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static bool is_prime(uint64_t number)
{
    if (number < 4 || number % 2 == 0)
        return number == 2 || number == 3;
    for (uint64_t divisor = 3; divisor * divisor <= number; divisor += 2)
        if (number % divisor == 0)
            return false;
    return true;
}

/* Numbers travel as doubles, which hold them exactly and are the same size on every host. */
static void send_numbers(int tid, int tag, double *numbers, int count)
{
    if (pvm_initsend(PvmDataDefault) < 0 || pvm_pkdouble(numbers, count, 1) < 0 || pvm_send(tid, tag) < 0)
        fail(1, "cannot send a message");
}

static void work(void)
{
    double range[2];
    if (pvm_recv(pvm_parent(), TAG_RANGE) < 0 || pvm_upkdouble(range, 2, 1) < 0)
        fail(1, "no range arrived");
    double count = 0;
    for (uint64_t number = (uint64_t)range[0] + 1; number <= (uint64_t)range[1]; number++)
        count += is_prime(number);
    send_numbers(pvm_parent(), TAG_COUNT, &count, 1);
}

static void start_workers(const struct job *job, int *tids)
{
    char self[PATH_MAX];
    char *arguments[] = {WORKER_ARGUMENT, NULL};
    if (!realpath("/proc/self/exe", self))
        fail(1, "cannot find its own file");
    int started = pvm_spawn(self, arguments, PvmTaskDefault, NULL, job->task_count, tids);
    if (started < job->task_count) {
        for (int i = 0; i < started; i++)
            pvm_kill(tids[i]);
        fail(1, "cannot start its tasks; is it installed at the same path on every host?");
    }
    pvm_notify(PvmTaskExit, TAG_EXIT, job->task_count, tids);
    for (uint64_t i = 0, parts = (uint64_t)job->task_count; i < parts; i++) {
        uint64_t after = job->limit * i / parts;
        uint64_t last = job->limit * (i + 1) / parts;
        send_numbers(tids[i], TAG_RANGE, (double[]){(double)after, (double)last}, 2);
    }
}

/* Returns true for a count, which it adds. A task that has answered is struck from TIDS. */
static bool receive(const struct job *job, int *tids, double *total)
{
    int tag = 0;
    int tid = 0;
    double count = 0;
    if (pvm_bufinfo(pvm_recv(-1, -1), NULL, &tag, &tid) < 0 ||
        (tag == TAG_EXIT ? pvm_upkint(&tid, 1, 1) : pvm_upkdouble(&count, 1, 1)) < 0)
        fail(1, "lost pvmd");
    for (int i = 0; i < job->task_count; i++) {
        if (tids[i] == tid && tag == TAG_EXIT)
            fail(1, "a task ended without its count");
        if (tids[i] == tid)
            tids[i] = 0;
    }
    *total += count;
    return tag == TAG_COUNT;
}

static void lead(struct job *job)
{
    static int tids[MOST_TASKS];
    int hosts = 0;
    pvm_config(&hosts, NULL, NULL);
    if (job->task_count == 0)
        job->task_count = 2 * hosts < MOST_TASKS ? 2 * hosts : MOST_TASKS;
    double start_s = now_s();
    double total = 0;
    start_workers(job, tids);
    for (int done = 0; done < job->task_count;)
        if (receive(job, tids, &total) && ++done && job->shows_progress)
            fprintf(stderr, "%d of %d tasks done after %.1f s\n", done, job->task_count, now_s() - start_s);
    printf("%.0f primes up to %" PRIu64 ", %d tasks, %.2f s\n", total, job->limit, job->task_count,
           now_s() - start_s);
}

static uint64_t whole_number(const char *text, double least, double most, const char *complaint)
{
    char *end = NULL;
    double number = strtod(text, &end);
    if (end == text || *end || !(number >= least && number <= most) || number != (double)(uint64_t)number)
        fail(2, complaint);
    return (uint64_t)number;
}

static struct job read_options(int argc, char **argv)
{
    static const struct option known[] = {
        {"limit", required_argument, NULL, 'l'},
        {"tasks", required_argument, NULL, 't'},
        {"progress", no_argument, NULL, 'p'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    struct job job = {.limit = 10000000};
    for (int letter = 0; (letter = getopt_long(argc, argv, "l:t:ph", known, NULL)) != -1;) {
        if (letter == 'l')
            job.limit =
                whole_number(optarg, 0, LARGEST_LIMIT, "the limit must be a whole number from 0 to 1e15");
        else if (letter == 't')
            job.task_count =
                (int)whole_number(optarg, 1, MOST_TASKS, "the number of tasks must be from 1 to 4096");
        else if (letter == 'p')
            job.shows_progress = true;
        else if (letter == 'h')
            exit(fputs(usage, stdout) < 0);
        else
            fail(2, "try `pvm-primes --help`");
    }
    if (optind < argc)
        fail(2, "it takes only options; try `pvm-primes --help`");
    return job;
}

int main(int argc, char **argv)
{
    bool is_worker = argc == 2 && strcmp(argv[1], WORKER_ARGUMENT) == 0;
    struct job job = is_worker ? (struct job){0} : read_options(argc, argv);
    if (pvm_mytid() < 0)
        fail(1, "no PVM is running; start one with `pvm`");
    if (is_worker)
        work();
    else
        lead(&job);
    return pvm_exit() < 0;
}
