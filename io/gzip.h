// Reads a gzip file. libarchive's own filter ignores the checksum.
#pragma once

#include <sys/types.h>

typedef struct Gzip Gzip;

// NULL if the file cannot be opened or is not gzip.
Gzip *gzip_open(const char *path);
void gzip_close(Gzip *gzip); // accepts NULL

// The length of the next piece, which lasts until the next call; 0 at the end, and -1 on failure.
ssize_t gzip_read(Gzip *gzip, const void **piece);

// Why a read failed, or NULL.
const char *gzip_failure(const Gzip *gzip);
