// The files of an output folder, and the JSON that describes its rows. Every format that writes a
// folder knows all the names, so that one can replace another.
#pragma once

#include "io/sink.h"

enum { FILE_IMAGES, FILE_LABELS, FILE_TREE_LIST, FILE_SAMPLES, FILE_MANIFEST };

// With a `tree` the samples are files of their own. Without one, a path that ends in .npy is the
// image array, with the JSON beside it.
bool sidecars_open(Sink *sink, const Tree *tree, Error *error);

// `file` may be NULL.
bool sidecars_write_sample(Sink *sink, size_t index, const char *file, Error *error);

// `shape` is NULL if rows differ in size.
bool sidecars_write_manifest(Sink *sink, const char *shape, Error *error);
