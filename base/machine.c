#include "base/machine.h"

#include "base/util.h"

#include <limits.h>
#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum { LINE_BYTES = 1024 };

// What follows `prefix` on the first line that starts with it; empty if there is none.
static void read_line(const char *path, const char *prefix, char rest[LINE_BYTES]) {
    rest[0] = '\0';
    FILE *file = fopen(path, "re");
    if (!file)
        return;
    char line[LINE_BYTES];
    while (fgets(line, sizeof line, file))
        if (strncmp(line, prefix, strlen(prefix)) == 0) {
            line[strcspn(line, "\n")] = '\0';
            snprintf(rest, LINE_BYTES, "%s", line + strlen(prefix));
            break;
        }
    fclose(file);
}

// A cgroup file holds "LIMIT" or "QUOTA PERIOD"; "max" and -1 mean no limit.
static double read_limit(const char *folder, const char *name) {
    char *path = format_string("/sys/fs/cgroup%s/%s", folder, name);
    char line[LINE_BYTES], *rest;
    read_line(path, "", line);
    free(path);
    double limit = strtod(line, &rest), period = strtod(rest, NULL);
    return limit <= 0 ? INFINITY : period > 0 ? limit / period : limit;
}

// The tightest limit of this process's version 2 cgroup and its ancestors.
static double cgroup_limit(const char *name) {
    char folder[LINE_BYTES];
    read_line("/proc/self/cgroup", "0::", folder);
    double limit = read_limit(folder, name);
    for (char *slash; (slash = strrchr(folder, '/'));) {
        *slash = '\0';
        limit = fmin(limit, read_limit(folder, name));
    }
    return limit;
}

int machine_cores(void) {
    cpu_set_t allowed;
    double cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                       ? CPU_COUNT(&allowed)
                       : (double)sysconf(_SC_NPROCESSORS_ONLN);
    double version_1 =
        read_limit("/cpu", "cpu.cfs_quota_us") / read_limit("/cpu", "cpu.cfs_period_us");
    return (int)ceil(fmin(cores, fmin(cgroup_limit("cpu.max"), version_1)));
}

size_t machine_memory(void) {
    double installed = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    double version_1 = read_limit("/memory", "memory.limit_in_bytes");
    return (size_t)fmin(installed, fmin(cgroup_limit("memory.max"), version_1));
}

size_t machine_peak_resident_bytes(void) {
    // getrusage would include the peak of the process that forked this one.
    char kilobytes[LINE_BYTES];
    read_line("/proc/self/status", "VmHWM:", kilobytes);
    return strtoull(kilobytes, NULL, 10) * KIB;
}

const char *machine_cpu_name(void) {
    static char name[LINE_BYTES];
    read_line("/proc/cpuinfo", "model name\t: ", name);
    return name[0] ? name : "CPU";
}

const char *machine_boot_id(void) {
    static char id[LINE_BYTES];
    read_line("/proc/sys/kernel/random/boot_id", "", id);
    return id;
}

int machine_variable(const char *name, int otherwise) {
    const char *text = getenv(name);
    if (!text)
        return otherwise;
    char *end;
    long value = strtol(text, &end, 10);
    return end == text || *end || value < 0 || value > INT_MAX ? otherwise : (int)value;
}

bool machine_thread_read_more(long *blocks) {
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    bool has_grown = usage.ru_inblock > *blocks;
    *blocks = usage.ru_inblock;
    return has_grown;
}
