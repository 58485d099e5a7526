#include "sense/cgroup.h"

#include "sense/procfs.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* One of a group and its ancestors, as far up as they are mounted. */
struct level {
    bool version_2;
    char group[PATH_MAX];
    char mount_root[PATH_MAX]; /* the group that is at the mount point */
    char mount_point[PATH_MAX];
    char folder[2 * PATH_MAX];
};

static bool has_word(const char *list, const char *word)
{
    size_t length = strlen(word);
    for (const char *at = list; (at = strstr(at, word)); at++)
        if ((at == list || at[-1] == ',') && (at[length] == ',' || at[length] == '\0'))
            return true;
    return false;
}

/* Lines are id:controllers:path. A controller that no version 1 line names is in version 2. */
static bool find_group(const char *proc, const char *process, const char *controller, struct level *level)
{
    char text[4 * PATH_MAX];
    bool found = false;
    procfs_read(text, sizeof text, "%s/%s/cgroup", proc, process);
    for (char *rest = text, *line = NULL; (line = strsep(&rest, "\n"));) {
        strsep(&line, ":");
        const char *controllers = strsep(&line, ":");
        if (line && (has_word(controllers, controller) || (!*controllers && !found))) {
            found = true;
            level->version_2 = !*controllers;
            snprintf(level->group, sizeof level->group, "%s", line);
        }
    }
    return found;
}

static bool is_within(const char *group, const char *ancestor)
{
    size_t length = strcmp(ancestor, "/") == 0 ? 0 : strlen(ancestor);
    return strncmp(group, ancestor, length) == 0 && (group[length] == '/' || group[length] == '\0');
}

static bool is_mount_of(const char *line, const char *controller, struct level *level)
{
    char type[32];
    char options[512];
    const char *tail = strstr(line, " - ");
    return tail && sscanf(tail, " - %31s %*s %511s", type, options) == 2 &&
           (level->version_2 ? strcmp(type, "cgroup2") == 0
                             : strcmp(type, "cgroup") == 0 && has_word(options, controller)) &&
           sscanf(line, "%*s %*s %*s %4095s %4095s", level->mount_root, level->mount_point) == 2 &&
           is_within(level->group, level->mount_root);
}

static bool set_folder(struct level *level)
{
    size_t hidden = strcmp(level->mount_root, "/") == 0 ? 0 : strlen(level->mount_root);
    snprintf(level->folder, sizeof level->folder, "%s%s", level->mount_point, level->group + hidden);
    return true;
}

static bool first_level(const char *proc, const char *controller, struct level *level)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/self/mountinfo", proc);
    FILE *mounts = find_group(proc, "self", controller, level) ? fopen(path, "re") : NULL;
    if (!mounts)
        return false;
    bool found = false;
    char *line = NULL;
    for (size_t size = 0; !found && getline(&line, &size, mounts) > 0;)
        found = is_mount_of(line, controller, level);
    free(line);
    fclose(mounts);
    return found && set_folder(level);
}

static bool next_level(struct level *level)
{
    char *slash = strrchr(level->group, '/');
    if (!slash || strcmp(level->group, level->mount_root) == 0)
        return false;
    slash[slash == level->group] = '\0';
    return set_folder(level);
}

/* The number at POSITION in a file. INFINITY for "max", -1 or no file. */
static double read_limit(const struct level *level, const char *name, int position)
{
    char text[128];
    procfs_read(text, sizeof text, "%s/%s", level->folder, name);
    const char *start = position > 0 ? text + strcspn(text, " ") : text;
    char *end = NULL;
    double value = strtod(start, &end);
    return end != start && value >= 0 ? value : INFINITY;
}

void cgroup_cpu_quota(const char *proc, struct cpu_quota *quota)
{
    struct level level;
    quota->cpus = INFINITY;
    for (bool more = first_level(proc, "cpu", &level); more; more = next_level(&level)) {
        double allowed_us = read_limit(&level, level.version_2 ? "cpu.max" : "cpu.cfs_quota_us", 0);
        double period_us =
            read_limit(&level, level.version_2 ? "cpu.max" : "cpu.cfs_period_us", level.version_2);
        if (allowed_us / period_us > 0 && allowed_us / period_us < quota->cpus) {
            quota->cpus = allowed_us / period_us;
            memcpy(quota->group, level.group, sizeof quota->group);
        }
    }
}

bool cgroup_shares_quota(const char *proc, int pid, const struct cpu_quota *quota)
{
    struct level level;
    char process[16];
    snprintf(process, sizeof process, "%d", pid);
    return find_group(proc, process, "cpu", &level) && is_within(level.group, quota->group);
}

double cgroup_free_memory(const char *proc)
{
    struct level level;
    double least = INFINITY;
    for (bool more = first_level(proc, "memory", &level); more; more = next_level(&level)) {
        double limit = read_limit(&level, level.version_2 ? "memory.max" : "memory.limit_in_bytes", 0);
        double used = read_limit(&level, level.version_2 ? "memory.current" : "memory.usage_in_bytes", 0);
        char details[8192];
        if (!isfinite(limit) || !isfinite(used))
            continue;
        procfs_read(details, sizeof details, "%s/memory.stat", level.folder);
        double cache = procfs_field(details, level.version_2 ? "inactive_file " : "total_inactive_file ", 0);
        least = fmin(least, fmax(0, limit - used + cache));
    }
    return least;
}
