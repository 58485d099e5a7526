#include "sense/process.h"

#include "sense/procfs.h"

bool process_read(int pid, struct process_state *state)
{
    char text[1024];
    struct thread_state thread;
    if (!procfs_read(text, sizeof text, "/proc/%d/task/%d/stat", pid, pid) ||
        !procfs_parse_stat(text, &thread))
        return false;
    *state = (struct process_state){thread.runnable, thread.thread_count, procfs_cpu_s(pid)};
    return state->cpu_s >= 0;
}

double process_image_bytes(int pid)
{
    char text[4096];
    procfs_read(text, sizeof text, "/proc/%d/status", pid);
    return (procfs_field(text, "VmRSS:", 0) + procfs_field(text, "VmSwap:", 0)) * 1024;
}

double process_io_calls(int pid)
{
    char text[512];
    procfs_read(text, sizeof text, "/proc/%d/io", pid);
    return procfs_field(text, "syscr:", 0) + procfs_field(text, "syscw:", 0);
}
