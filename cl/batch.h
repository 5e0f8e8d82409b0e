// Images that one thread has staged for the device. A launch takes several batches at once.
#pragma once

#include "base/pool.h"
#include "cl/tasks.h"
#include "codecs/image.h"
#include "ops/plan.h"

// In the order in which they run.
typedef enum {
    KERNEL_JPEG_LOOKUPS,
    KERNEL_JPEG_SYNC,
    KERNEL_JPEG_INDEX,
    KERNEL_JPEG_DC,
    KERNEL_JPEG_BLOCKS,
    KERNEL_JPEG_COLOUR,
    KERNEL_COUNT_LEVELS, // from here to the store, once for each level
    KERNEL_MAKE_TABLE,
    KERNEL_RESAMPLE,
    KERNEL_RUN_STEP,
    KERNEL_STORE,
    KERNEL_COUNT,
} Kernel;

// What one kernel must do for one image.
typedef struct {
    Kernel kernel;
    uint32_t level; // the step's place in its plan
    uint32_t task, tiles, image;
} ClJob;

typedef struct {
    uint8_t *destination;
    size_t offset, bytes; // among the batch's results
    bool irregular; // set by the launch: the result is void, and the host must decode the file
} ClResult;

// A range of host memory whose results go to the same offsets of a device buffer instead.
typedef struct {
    uint8_t *host;
    size_t bytes;
    void *buffer; // a cl_mem
} ClMirror;

enum { MAX_SHARED_DATA = 4 };

typedef struct {
    const void *bytes;
    Offset offset;
} StagedData;

typedef struct ClBatch {
    Block *staging; // pinned memory, which the batch's owner provides
    size_t staged_bytes, scratch_bytes, result_bytes;
    StagedData shared[MAX_SHARED_DATA]; // what later images may point to as well
    size_t shared_count;
    Offset value_table; // the one staged last, or -1
    ClJob *jobs;
    size_t job_count, job_capacity, tile_count;
    ClResult *results; // one for each image
    size_t image_count, result_capacity;
    const ClMirror *mirror; // or NULL

    // Called on another thread once the results are in host memory; `failure` is NULL on success.
    void (*on_done)(void *owner, const Error *failure);
    void *owner;
    struct ClBatch *next;
} ClBatch;

// An image and its plan, measured.
typedef struct {
    const Image *image;
    const Plan *plan;
    bool decode_on_device;
    Rect source;
    size_t area_bytes[2];
    size_t staging_bytes, device_bytes; // upper bounds
    JpegTask jpeg;
} ClImage;

// `decode_on_device` in the result is false also if the device cannot decode this file.
void cl_image_measure(ClImage *measured, const Image *image, const Plan *plan, bool may_decode);

// Empties the batch, and keeps its lists for reuse.
void cl_batch_reset(ClBatch *batch);
void cl_batch_free(ClBatch *batch);

// An upper bound on what the batch takes of a launch's arena.
size_t cl_batch_device_bytes(const ClBatch *batch);

// The two below need `staging_bytes` of room, and add nothing when they fail. The sample will be
// written to `destination`.

// False if the scan's markers are irregular.
bool cl_batch_add_encoded(ClBatch *batch, const ClImage *image, uint8_t *destination);

// Decodes on this thread. `scratch` has image_scratch_bytes. False if the file is bad.
bool cl_batch_add_decoded(ClBatch *batch, const ClImage *image, PixelRules rules, void *scratch,
                          uint8_t *destination, Error *error);
