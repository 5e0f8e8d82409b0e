#pragma once

// Makes an interrupted or dying process remove its unfinished output. Call it before any other
// thread starts. `say` is told of work that is kept, on any thread.
void signals_watch(void (*say)(const char *format, ...));
