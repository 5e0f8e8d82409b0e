#pragma once

// Prints the manual page, in roff.
void manual_print(void);
