// `gpuprep --complete WORD...`, which the scripts in cli/shells/ call at each press of Tab.
#pragma once

#include <stdbool.h>

// `words` follow the program's name, and the last is the one being typed. Prints a line for each
// way to finish it, with a description after a tab. Returns false if a file's name belongs there.
bool complete_print(int count, char **words);
