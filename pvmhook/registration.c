#include "pvmhook/registration.h"

#include "migrate/host_kind.h"
#include "pvmhook/clocks.h"
#include "pvmhook/hook.h"
#include "pvmhook/spawn.h"
#include "pvmhook/tick.h"
#include "wire/hook_protocol.h"
#include "wire/rundir.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/personality.h>
#include <unistd.h>

static struct task_page *page;
static bool ticking;
static pthread_t main_thread;

static void forget_in_child(void)
{
    page = NULL;
    ticking = false;
#if CAN_MIGRATE
    clocks_reset();
#endif
}

static struct task_page *make_page(int tid)
{
    const char *spawned_pid = getenv("PVMEPID");
    const char *policy = getenv(ENV_POLICY);
    struct task_page initial = {.version = PROTOCOL_VERSION, .pid = getpid(), .tid = tid};
    initial.claims_hosts = spawn_is_hooked();
    initial.spawned = spawned_pid && strtol(spawned_pid, NULL, 10) == getpid();
    snprintf(initial.name, sizeof initial.name, "%s", program_invocation_short_name);
    snprintf(initial.policy, sizeof initial.policy, "%s", policy ? policy : "");
    memcpy(initial.hook_socket, rundir_path(RUNDIR_HOOK).text, sizeof initial.hook_socket);

    char name[32];
    snprintf(name, sizeof name, RUNDIR_TASK_PREFIX "%d", getpid());
    int fd = rundir_ensure() ? task_page_create(rundir_path(name).text, &initial) : -1;
    if (fd < 0)
        return NULL;
    void *mapped = mmap(NULL, TASK_PAGE_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    close(fd);
    if (mapped == MAP_FAILED)
        return NULL;
    madvise(mapped, TASK_PAGE_BYTES, MADV_DONTFORK);
    return mapped;
}

/* A linked-in libpvm spawns without passing the hook, so the hook has to travel by PVM's own means. */
static void export_variable(const char *name)
{
    const char *exported = getenv("PVM_EXPORT");
    char *longer = NULL;
    if (list_has(exported, name) || !getenv(name) ||
        asprintf(&longer, "%s%s%s", exported ? exported : "", exported ? ":" : "", name) < 0)
        return;
    setenv("PVM_EXPORT", longer, true);
    free(longer);
}

static uint32_t start_ticking(void)
{
    if (gettid() != getpid())
        return MOVE_THREADS;
    main_thread = pthread_self();
#if CAN_MIGRATE
    ticking = host_can_migrate() && tick_start(page);
#endif
    return ticking ? MOVE_DONE : MOVE_UNSUPPORTED;
}

static void go_home(void)
{
    /* This harmless call can only be made there. */
    if (page->visitor)
        personality(0xffffffff);
}

void registration_watch_host(int host)
{
    for (bool is_noted = !page; !is_noted; is_noted = !page->visitor) {
        go_home();
        page->watched_hosts[host / 8] |= (uint8_t)(1 << host % 8);
    }
}

void registration_enrolled(int tid)
{
    const char *lacking = getenv(ENV_LACKING);
    if (!spawn_is_hooked() && !(lacking && *lacking)) {
        export_variable("LD_PRELOAD");
        export_variable(ENV_POLICY);
    }
    if (page) {
        page->tid = tid;
        go_home(); /* which must learn the new tid */
    } else if ((page = make_page(tid))) {
        pthread_atfork(NULL, NULL, forget_in_child);
        page->obstacle = start_ticking();
    }
}

static bool may_be_poked(void)
{
    return ticking && pthread_equal(pthread_self(), main_thread);
}

bool registration_begin_wait(bool only_polls)
{
    if (!may_be_poked())
        return false;
    uint32_t busy = TASK_BUSY;
    atomic_fetch_add_explicit(only_polls ? &page->polls : &page->calls, 1, memory_order_relaxed);
    atomic_compare_exchange_strong(&page->wait, &busy, TASK_WAITING);
    return true;
}

void registration_end_wait(void)
{
    int saved_errno = errno;
    for (int ms = 0; may_be_poked() && !task_page_end_wait(page); ms++) {
        if (ms == POKE_PATIENCE_MS)
            task_page_note_poke(page);
        usleep(1000);
    }
    errno = saved_errno;
}

/* A daemon must see even the briefest task, and then removes the file. Without one, nobody else would. */
__attribute__((destructor)) static void remove_page(void)
{
    char name[32];
    snprintf(name, sizeof name, RUNDIR_TASK_PREFIX "%d", page ? getpid() : 0);
    if (page && access(page->hook_socket, F_OK) != 0)
        unlink(rundir_path(name).text);
}
