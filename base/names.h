// Looking a word up in a NULL-terminated list of names, and helping when it is not there.
#pragma once

#include "base/error.h"
#include "base/text.h"

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

// The position of `word`, or -1.
int names_find(const char *const *names, const char *word);

// NULL when nothing is close enough to be a help.
const char *names_nearest(const char *const *names, const char *word);

// Adds "a, b or c".
void names_describe(const char *const *names, Text *text);

// Like names_find, but -1 comes with a usage error that gives the nearest spelling and the
// choices. `noun` says what the names are, such as "filter".
int names_choose(const char *const *names, const char *word, const char *noun, Error *error);
