// Appending to a batch. Room was checked when the image was measured.
#pragma once

#include "base/util.h"
#include "cl/batch.h"

enum { STAGING_ALIGNMENT = 16 };

static inline size_t staging_aligned(size_t bytes) {
    return round_up(bytes, STAGING_ALIGNMENT);
}

static inline Offset staging_reserve(ClBatch *batch, size_t bytes) {
    Offset offset = (Offset)batch->staged_bytes;
    batch->staged_bytes += staging_aligned(bytes);
    return offset;
}

static inline void *staging_at(const ClBatch *batch, Offset offset) {
    return batch->staging->bytes + offset;
}

static inline Offset staging_copy(ClBatch *batch, const void *data, size_t bytes) {
    Offset offset = staging_reserve(batch, bytes);
    memcpy(staging_at(batch, offset), data, bytes);
    return offset;
}

static inline void staging_add_job(ClBatch *batch, Kernel kernel, size_t level, Offset task,
                                   size_t tiles) {
    batch->jobs = array_grow(batch->jobs, batch->job_count, &batch->job_capacity, sizeof(ClJob));
    batch->jobs[batch->job_count++] = (ClJob){kernel, (uint32_t)level, (uint32_t)task,
                                              (uint32_t)tiles, (uint32_t)batch->image_count};
    batch->tile_count += tiles;
}

// Where the next image's two areas will lie.
static inline Offset staging_area(const ClBatch *batch, const ClImage *image, size_t area) {
    return -(Offset)(batch->scratch_bytes + image->area_bytes[0] + area * image->area_bytes[1]);
}

static inline DevicePicture staging_picture(Offset pixels, Rect region) {
    return (DevicePicture){pixels, region, plan_pitch(region)};
}
