#pragma once

// Makes an interrupted or dying process remove its unfinished output. Call it before any other
// thread starts.
void signals_watch(void);
