#include "tests/unit/unit.h"

#include "sense/procfs.h"
#include "sense/runqueue.h"

#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

TEST(version_2_limits_come_from_the_tightest_ancestor)
{
    struct cpu_quota quota;
    write_file("v2/self/cgroup", "0::/jobs/mine/step\n");
    write_file("v2/7/cgroup", "0::/jobs/theirs\n");
    write_file("v2/8/cgroup", "0::/jobs-other\n");
    write_file("v2/self/mountinfo", "22 1 0:5 / /dev rw - devtmpfs udev rw\n30 24 0:26 / v2/fs rw shared:4 - "
                                    "cgroup2 cgroup2 rw,nsdelegate\n");
    write_file("v2/fs/jobs/cpu.max", "150000 100000\n");
    write_file("v2/fs/jobs/mine/cpu.max", "40000 20000\n");
    write_file("v2/fs/jobs/mine/step/cpu.max", "max 100000\n");
    write_file("v2/fs/jobs/mine/memory.max", "1000\n");
    write_file("v2/fs/jobs/mine/memory.current", "900\n");
    write_file("v2/fs/jobs/mine/memory.stat", "anon 600\ninactive_file 300\n");
    cgroup_cpu_quota("v2", &quota);
    assert_float_equal(quota.cpus, 1.5, 0);
    assert_true(cgroup_shares_quota("v2", 7, &quota));
    assert_false(cgroup_shares_quota("v2", 8, &quota));
    assert_float_equal(cgroup_free_memory("v2"), 400, 0);
}

TEST(a_version_2_container_sees_its_limit_at_the_root)
{
    struct cpu_quota quota;
    write_file("box/self/cgroup", "0::/\n");
    write_file("box/self/mountinfo", "30 24 0:26 / box/fs ro - cgroup2 cgroup rw\n");
    write_file("box/fs/cpu.max", "25000 100000\n");
    cgroup_cpu_quota("box", &quota);
    assert_float_equal(quota.cpus, 0.25, 0);
    assert_true(isinf(cgroup_free_memory("box")));
}

TEST(a_version_1_container_has_only_its_own_group_mounted)
{
    struct cpu_quota quota;
    write_file("v1/self/cgroup", "5:cpuset:/other\n4:cpu,cpuacct:/docker/abc\n0::/unified\n");
    write_file("v1/self/mountinfo", "1 1 0:1 /other v1/cpuset rw - cgroup cgroup rw,cpuset\n"
                                    "2 1 0:2 /docker/abc v1/cpu ro - cgroup cgroup rw,cpu,cpuacct\n");
    write_file("v1/cpu/cpu.cfs_quota_us", "50000\n");
    write_file("v1/cpu/cpu.cfs_period_us", "100000\n");
    cgroup_cpu_quota("v1", &quota);
    assert_float_equal(quota.cpus, 0.5, 0);
    write_file("v1/cpu/cpu.cfs_quota_us", "-1\n");
    cgroup_cpu_quota("v1", &quota);
    assert_true(isinf(quota.cpus));
    cgroup_cpu_quota("nowhere", &quota);
    assert_true(isinf(quota.cpus));
}

TEST(a_name_cannot_pose_as_a_state)
{
    struct thread_state thread;
    assert_true(procfs_parse_stat("9 (a) R (b) S 1 9 9 0 -1 4194304 0 0 0 0 5 5 0 0 25 5 3 0 1 1 1 "
                                  "18446744073709551615 1 1 1 0 0 0 0 0 0 0 0 0 17 6 0 0 0\n",
                                  &thread));
    assert_true(!thread.runnable && thread.thread_count == 3 && thread.cpu == 6 &&
                fabs(thread.weight - 0.33) < 0.01);
    assert_false(procfs_parse_stat("9 (a) R 1 2", &thread));
}

static void *spin(void *unused)
{
    for (volatile bool ever = true; ever;)
        ;
    return unused;
}

static bool is_other_than(int pid, void *counted)
{
    return pid != *(const pid_t *)counted;
}

static pid_t start_two_threads(void)
{
    int ready[2];
    assert_int_equal(pipe(ready), 0);
    pid_t child = fork();
    if (child == 0) {
        pthread_t thread;
        alarm(20);
        if (pthread_create(&thread, NULL, spin, NULL) == 0 && write(ready[1], "x", 1) == 1)
            spin(NULL);
        _exit(1);
    }
    assert_int_equal(read(ready[0], (char[1]){0}, 1), 1);
    close(ready[0]);
    close(ready[1]);
    return child;
}

/* The rest of this machine is claimed as ours, and one core too many keeps hidden load out. */
static double sample_only(struct runqueue *queue, pid_t counted)
{
    struct capacity capacity;
    host_read_capacity(&capacity);
    CPU_SET(CPU_SETSIZE - 1, &capacity.cores);
    return runqueue_sample(queue, &capacity, is_other_than, &counted);
}

static void clean_up(struct runqueue *queue, pid_t child)
{
    kill(child, SIGKILL);
    waitpid(child, NULL, 0);
    runqueue_destroy(queue);
}

TEST(runnable_threads_are_counted_on_the_allowed_cores_only)
{
    pid_t child = start_two_threads();
    struct runqueue *queue = runqueue_create(getpid());
    double counted = sample_only(queue, child);
    double elsewhere = runqueue_sample(queue, &(struct capacity){0}, is_other_than, &child);
    double own = sample_only(queue, getpid());
    clean_up(queue, child);
    assert_true(counted == 2 && own == 0 && elsewhere == 0);
}

TEST(a_task_is_no_outside_load_as_it_starts_or_ends)
{
    struct runqueue *queue = runqueue_create(getpid());
    sample_only(queue, getpid());
    pid_t child = start_two_threads();
    double starting = sample_only(queue, child);
    double never_claimed = sample_only(queue, child);
    sample_only(queue, getpid());
    double ending = sample_only(queue, child);
    double gone_its_own_way = sample_only(queue, child);
    clean_up(queue, child);
    assert_true(starting == 0 && never_claimed == 2 && ending == 0 && gone_its_own_way == 2);
}

SUITE(sense, cmocka_unit_test(version_2_limits_come_from_the_tightest_ancestor),
      cmocka_unit_test(a_version_2_container_sees_its_limit_at_the_root),
      cmocka_unit_test(a_version_1_container_has_only_its_own_group_mounted),
      cmocka_unit_test(a_name_cannot_pose_as_a_state),
      cmocka_unit_test(runnable_threads_are_counted_on_the_allowed_cores_only),
      cmocka_unit_test(a_task_is_no_outside_load_as_it_starts_or_ends));
