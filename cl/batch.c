#include "cl/batch.h"

#include "base/util.h"
#include "cl/jpeg_task.h"
#include "cl/staging.h"
#include "cl/step_tasks.h"

#include <stdlib.h>

static size_t source_bytes(Rect region) {
    return plan_pitch(region) * (size_t)region.height * sizeof(Pixel);
}

// The launch's list of work has an entry for each tile, and a status for each image.
static size_t work_list_bytes(size_t tiles, size_t images) {
    return tiles * sizeof(Work) + images * sizeof(JpegStatus);
}

static void measure_source(ClImage *measured, bool may_decode) {
    Rect region = measured->plan->source_region;
    int32_t left = region.x / 4 * 4, right = (region.x + region.width + 3) / 4 * 4;
    Rect widened = {left, region.y, right - left, region.height};
    JpegNeeds needs = {0};
    measured->decode_on_device =
        may_decode && jpeg_task_describe(&measured->jpeg, &measured->image->jpeg, widened, &needs);
    measured->source = measured->decode_on_device ? widened : region;
    plan_measure_areas(measured->plan, measured->decode_on_device ? widened : (Rect){0},
                       measured->area_bytes);
    if (!measured->decode_on_device) {
        measured->staging_bytes = source_bytes(region);
        return;
    }
    // The decoder is done with area 1 before the first step writes there.
    measured->area_bytes[1] = MAX(measured->area_bytes[1], needs.scratch_bytes);
    measured->staging_bytes =
        staging_aligned(needs.staging_bytes) + staging_aligned(sizeof(JpegTask));
}

void cl_image_measure(ClImage *measured, const Image *image, const Plan *plan, bool may_decode) {
    measured->image = image;
    measured->plan = plan;
    measure_source(measured, may_decode);
    size_t tiles = 0;
    measured->staging_bytes += steps_staging_bytes(plan, &tiles);
    size_t bytes = measured->staging_bytes + measured->area_bytes[0] + measured->area_bytes[1];
    size_t decoding_tiles = 16 + bytes / KIB; // far more than there can be
    measured->device_bytes = bytes + tensor_bytes(plan->tensor) + STAGING_ALIGNMENT +
                             work_list_bytes(tiles + decoding_tiles, 1);
}

void cl_batch_reset(ClBatch *batch) {
    batch->staged_bytes = batch->scratch_bytes = batch->result_bytes = 0;
    batch->job_count = batch->tile_count = batch->image_count = 0;
    batch->shared_count = 0;
    batch->value_table = -1;
    batch->mirror = NULL;
}

void cl_batch_free(ClBatch *batch) {
    free(batch->jobs);
    free(batch->results);
}

size_t cl_batch_device_bytes(const ClBatch *batch) {
    return batch->staged_bytes + batch->scratch_bytes + batch->result_bytes +
           work_list_bytes(batch->tile_count, batch->image_count) + 4 * (size_t)ARENA_UNIT;
}

bool cl_batch_add_encoded(ClBatch *batch, const ClImage *image, uint8_t *destination) {
    JpegTask jpeg = image->jpeg;
    jpeg.out = staging_picture(staging_area(batch, image, 0), image->source);
    if (!jpeg_task_stage(&jpeg, image->image->jpeg.scan, batch->staging->bytes,
                         &batch->staged_bytes, staging_area(batch, image, 1)))
        return false;
    Offset task = staging_copy(batch, &jpeg, sizeof jpeg);
    size_t groups = divide_up(jpeg.slice_count, GROUP_SIZE);
    staging_add_job(batch, KERNEL_JPEG_LOOKUPS, 0, task, HUFFMAN_TABLES);
    staging_add_job(batch, KERNEL_JPEG_SYNC, 0, task, groups);
    staging_add_job(batch, KERNEL_JPEG_INDEX, 0, task, groups);
    staging_add_job(batch, KERNEL_JPEG_DC, 0, task, jpeg.plane_count);
    staging_add_job(batch, KERNEL_JPEG_BLOCKS, 0, task, jpeg_task_block_tiles(&jpeg));
    staging_add_job(batch, KERNEL_JPEG_COLOUR, 0, task, tile_count(image->source));
    // Steps clamp their reads to the region, so they must not see the columns that widening added.
    DevicePicture decoded = jpeg.out;
    decoded.region = image->plan->source_region;
    decoded.pixels += (decoded.region.x - image->source.x) * (Offset)sizeof(Pixel);
    steps_stage(batch, image, decoded, destination);
    return true;
}

bool cl_batch_add_decoded(ClBatch *batch, const ClImage *image, PixelRules rules, void *scratch,
                          uint8_t *destination, Error *error) {
    Rect region = image->source;
    Picture picture = {staging_at(batch, (Offset)batch->staged_bytes), plan_pitch(region), region};
    DecodeRequest request = {region, rules, scratch, image_copy_rows, &picture};
    if (!image_decode(image->image, &request, error))
        return false;
    steps_stage(batch, image, staging_picture(staging_reserve(batch, source_bytes(region)), region),
                destination);
    return true;
}
