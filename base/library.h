// Libraries that few runs need and that are slow to load, opened on first use rather than linked.
// Each is listed in the Makefile's ON_DEMAND, which finds the file name that the linker would use.
#pragma once

#include "base/error.h"

// FUNCTIONS(X) names the functions of, say, `libtiff`. Once `libtiff_open(error)` has succeeded,
// `libtiff.TIFFClose` is TIFFClose. Any thread may open it, and it stays open.
#define DECLARE_LIBRARY(name, FUNCTIONS)                                                           \
    struct name##_functions {                                                                      \
        FUNCTIONS(LIBRARY_POINTER)                                                                 \
    };                                                                                             \
    extern struct name##_functions name;                                                           \
    bool name##_open(Error *error)

#define DEFINE_LIBRARY(name, FUNCTIONS)                                                            \
    bool name##_open(Error *error) {                                                               \
        extern const char name##_SONAME[];                                                         \
        static const char *const NAMES[] = {FUNCTIONS(LIBRARY_NAME) 0};                            \
        static Library library = {name##_SONAME, NAMES, &(name), false};                           \
        return library_open(&library, error);                                                      \
    }                                                                                              \
    struct name##_functions name

// For the macros above:

#define LIBRARY_POINTER(function) __typeof__(function) *(function);
#define LIBRARY_NAME(function) #function,

typedef struct {
    const char *soname;
    const char *const *names; // ends with NULL
    void *functions;          // a pointer for each name
    bool is_open;
} Library;

bool library_open(Library *library, Error *error);
