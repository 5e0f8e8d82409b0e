// Describes a baseline JPEG to the kernels that decode it.
#pragma once

#include "cl/tasks.h"
#include "codecs/jpeg_header.h"

typedef struct {
    size_t staging_bytes, scratch_bytes;
} JpegNeeds;

// Fills in what the header decides, with scratch offsets from 0. The region's columns must start
// and end on multiples of 4. False if the kernels cannot decode such a file.
bool jpeg_task_describe(JpegTask *task, const JpegHeader *header, Rect region, JpegNeeds *needs);

// Copies the scan to `staging + *staged`, moves `*staged` past it, and puts the scratch memory at
// `scratch`. False if the scan's markers are not what the header promises.
bool jpeg_task_stage(JpegTask *task, Bytes scan, uint8_t *staging, size_t *staged, Offset scratch);

uint32_t jpeg_task_block_tiles(const JpegTask *task);
