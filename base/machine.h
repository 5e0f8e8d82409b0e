// What this process may use of the machine, after affinity and cgroup limits.
#pragma once

#include <stdbool.h>
#include <stddef.h>

int machine_cores(void);
size_t machine_memory(void);
size_t machine_peak_resident_bytes(void);
const char *machine_cpu_name(void);
const char *machine_boot_id(void);

// A launcher's variable such as LOCAL_RANK; `otherwise` unless it holds a whole number.
int machine_variable(const char *name, int otherwise);

// Whether this thread has read from storage since the last call. `*blocks` starts as 0.
bool machine_thread_read_more(long *blocks);
