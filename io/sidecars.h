// The files of an output folder, and the JSON that describes its rows. Every format that writes a
// folder knows all the names, so that one can replace another.
#pragma once

#include "io/sink.h"

enum { FILE_IMAGES, FILE_LABELS, FILE_TREE_LIST, FILE_SAMPLES, FILE_MANIFEST };

// What the manifest beside an image array must say for that file to be gpuprep's.
#define FORMAT_MARK(name) "\"format\":\"" name "\""

// With a `format_mark` the path is the image array, with the JSON beside it, and without one it is
// a folder. With a `tree` the samples are files of their own.
bool sidecars_open(Sink *sink, const char *format_mark, const StringList *tree, Error *error);

// `file` may be NULL.
bool sidecars_write_sample(Sink *sink, Sample sample, const char *file, Error *error);

bool sidecars_write_manifest(Sink *sink, Error *error);

// Fills `sink->bad_before` from the folder's manifest, if it has one. Refuses one whose rows would
// not go with this run's.
bool sidecars_read_earlier(Sink *sink, Error *error);
