/* steps ACTION...: for the Nth action, computes until the file "go.N" exists, acts, and makes "done.N".
 * Then computes until told to stop. */
#include "tests/programs/support.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <locale.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>

static void do_nothing(void)
{
}

static void run_shell(void)
{
    REQUIRE(system("test -e go.1 && exit 3") == 3 << 8); /* NOLINT(cert-env33-c) */
}

static void read_from_shell(void)
{
    char line[HOST_NAME_MAX + 1] = "";
    FILE *shell = popen("uname -n", "r"); /* NOLINT(cert-env33-c) */
    REQUIRE(shell && fgets(line, sizeof line, shell) && pclose(shell) == 0 && strcmp(line, "node1\n") == 0);
}

static void fork_child(void)
{
    int status = 0;
    pid_t parent = getpid();
    pid_t child = fork();
    if (child == 0)
        _exit(getppid() == parent ? 5 : 1);
    REQUIRE(waitpid(child, &status, 0) == child && status == 5 << 8);
}

static void *echo(void *value)
{
    return value;
}

static void run_thread(void)
{
    pthread_t thread;
    void *result = NULL;
    REQUIRE(pthread_create(&thread, NULL, echo, &result) == 0 && pthread_join(thread, &result) == 0 &&
            result == &result);
}

static void load_library(void)
{
    void *library = dlopen("libBrokenLocale.so.1", RTLD_NOW);
    REQUIRE(library && dlsym(library, "__ctype_get_mb_cur_max"));
}

static int compare(const void *left, const void *right)
{
    return *(const int *)left - *(const int *)right;
}

/* None of this should need a trip home. */
static void do_chores(void)
{
    static int numbers[100000];
    time_t now = time(NULL);
    FILE *log = fopen("log", "a");
    REQUIRE(log && fprintf(log, "%d %u\n", localtime(&now)->tm_year, getuid()) > 0 && fclose(log) == 0);
    qsort(numbers, sizeof numbers / sizeof *numbers, sizeof *numbers, compare);
    REQUIRE(seconds_on(CLOCK_MONOTONIC) > 0 && puts("chores done") >= 0 && fflush(stdout) == 0);
}

static void set_locale(void)
{
    REQUIRE(setlocale(LC_ALL, "C.UTF-8") && mbstowcs(NULL, "\xc3\xa9", 0) == 1);
}

static void call_library(void)
{
    static const char *(*version)(void);
    if (!version)
        version = dlsym(dlopen("./library.so", RTLD_NOW), "library_version");
    REQUIRE(version);
    puts(version());
}

static void *wait_for_ever(void *unused)
{
    pause();
    return unused;
}

static void keep_thread(void)
{
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, wait_for_ever, NULL) == 0);
}

static void *shared;

static void share_memory(void)
{
    shared = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    REQUIRE(shared != MAP_FAILED);
}

static void unshare_memory(void)
{
    REQUIRE(munmap(shared, 4096) == 0);
}

static void start_profiling(void)
{
    REQUIRE(setitimer(ITIMER_PROF, &(struct itimerval){.it_value = {1000, 0}}, NULL) == 0);
}

/* Of a gigabyte, uses 16 MB. */
static void take_memory(void)
{
    enum { RESERVED = 1 << 30, STRIDE = 64 * 4096 };
    char *memory = mmap(NULL, RESERVED, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(memory != MAP_FAILED);
    madvise(memory, RESERVED, MADV_NOHUGEPAGE);
    for (size_t at = 0; at < RESERVED; at += STRIDE)
        memory[at] = 1;
}

static void grow(void)
{
    enum { BYTES = 400 << 20 };
    static char *volatile memory;
    REQUIRE((memory = malloc(BYTES)));
    memset(memory, 1, BYTES);
}

/* Prints how many it got. */
static void use_all_descriptors(void)
{
    int first = dup(STDIN_FILENO);
    int count = 1;
    while (dup(STDIN_FILENO) >= 0)
        count++;
    REQUIRE(errno == EMFILE && printf("%d\n", count) > 0 && fflush(stdout) == 0 && close(first) == 0);
}

/* Untouched, yet all of it would have to travel. */
static void map_file(void)
{
    enum { BYTES = 64 << 20 };
    int fd = open("data", O_RDWR | O_CREAT, 0600);
    REQUIRE(ftruncate(fd, BYTES) == 0 && mmap(NULL, BYTES, PROT_READ, MAP_PRIVATE, fd, 0) != MAP_FAILED);
}

static void enrol_again(void)
{
    REQUIRE(pvm_exit() >= 0 && printf("t%x\n", pvm_mytid()) > 0 && fflush(stdout) == 0);
}

static void work_on_little_stack(void)
{
    for (int i = 0; i < 100; i++) {
        burn(2000);
        getppid();
    }
}

/* Too small for a signal frame, with nothing below it. */
static void run_coroutine(void)
{
    static ucontext_t caller;
    static ucontext_t coroutine;
    char *volatile memory = mmap(NULL, 16 * 4096UL, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(memory != MAP_FAILED && mprotect(memory += 15 * 4096UL, 4096, PROT_READ | PROT_WRITE) == 0);
    REQUIRE(getppid() > 0 && getcontext(&coroutine) == 0);
    coroutine.uc_stack = (stack_t){.ss_sp = memory, .ss_size = 512};
    coroutine.uc_link = &caller;
    makecontext(&coroutine, work_on_little_stack, 0);
    REQUIRE(swapcontext(&caller, &coroutine) == 0);
}

static void sleep_long(void)
{
    touch("asleep");
    REQUIRE(sleep(4) == 0);
}

static void wait_in_pvm(void)
{
    touch("asleep");
    while (!told_to_stop())
        REQUIRE(pvm_trecv(-1, 1, &(struct timeval){.tv_sec = 1}) == 0);
}

static void exit_with_7(void)
{
    printf("unflushed");
    exit(7);
}

static void crash(void)
{
    *(volatile int *)mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) = 1;
}

static void break_pipe(void)
{
    int ends[2];
    REQUIRE(pipe(ends) == 0 && close(ends[0]) == 0 && write(ends[1], "x", 1) == 0);
}

static void fill_pipe(void)
{
    static char bytes[200000];
    int fd = open("pipe", O_WRONLY);
    REQUIRE(write(fd, bytes, sizeof bytes) == sizeof bytes && close(fd) == 0);
}

static void replace_self(void)
{
    execlp("uname", "uname", "-n", NULL);
}

static void steps(void)
{
    static const struct scenario actions[] = {
        {"nothing", do_nothing},
        {"system", run_shell},
        {"popen", read_from_shell},
        {"fork", fork_child},
        {"thread", run_thread},
        {"dlopen", load_library},
        {"chores", do_chores},
        {"locale", set_locale},
        {"library", call_library},
        {"keep-thread", keep_thread},
        {"share", share_memory},
        {"unshare", unshare_memory},
        {"profile", start_profiling},
        {"take-memory", take_memory},
        {"grow", grow},
        {"descriptors", use_all_descriptors},
        {"sleep", sleep_long},
        {"wait", wait_in_pvm},
        {"exit", exit_with_7},
        {"abort", abort},
        {"crash", crash},
        {"pipe", break_pipe},
        {"fill-pipe", fill_pipe},
        {"exec", replace_self},
        {"map-file", map_file},
        {"enrol", enrol_again},
        {"coroutine", run_coroutine},
        {0},
    };
    for (int step = 1; scenario_arguments[step - 1]; step++) {
        char name[32];
        const struct scenario *action = actions;
        while (action->name && strcmp(action->name, scenario_arguments[step - 1]) != 0)
            action++;
        REQUIRE(action->name);
        snprintf(name, sizeof name, "go.%d", step);
        await_file(name);
        action->run();
        snprintf(name, sizeof name, "done.%d", step);
        touch(name);
    }
    await_file("stop");
}

int main(int argc, char **argv)
{
    (void)argc;
    REQUIRE(pvm_mytid() > 0);
    scenario_arguments = argv + 1;
    steps();
    return pvm_exit() < 0;
}
