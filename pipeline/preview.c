#include "pipeline/preview.h"

#include "base/names.h"
#include "base/util.h"
#include "io/destination.h"
#include "io/png.h"
#include "pipeline/sheet.h"

#include <cjson/cJSON.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define SHEET_MARK "gpuprep preview"

typedef struct {
    Session session;
    Sheet sheet;
    size_t *indices; // of the sheet's rows
    int32_t row_count, column;
} Preview;

static Point cell_of(const Preview *preview, size_t index) {
    int32_t row = 0;
    while (row < preview->row_count && preview->indices[row] != index)
        row++;
    return (Point){preview->column, row};
}

// The names of the drawn ops that change how the picture looks.
static void describe_ops(const char *trace, Text *text) {
    static const char *const UNINFORMATIVE[] = {"crop", "resize", "normalize", "standardize", NULL};
    cJSON *ops = cJSON_Parse(trace);
    for (const cJSON *op = ops ? ops->child : NULL; op; op = op->next)
        if (names_find(UNINFORMATIVE, op->child->valuestring) < 0)
            text_printf(text, ", %s", op->child->valuestring);
    cJSON_Delete(ops);
}

static bool take_good(void *context, const Row *row, Error *error) {
    (void)error;
    Preview *preview = context;
    size_t index = row->sample.index;
    if (!preview->column) // bad originals get no row
        preview->indices[preview->row_count++] = index;
    Point cell = cell_of(preview, index);
    sheet_draw_picture(&preview->sheet, cell, row->type, row->values,
                       preview->session.job.spec->mode == MODE_INDEX);
    Text caption = {0};
    Size size = preview->column ? row->type.size : row->source_size;
    if (!preview->column)
        text_printf(&caption, "%s, ", listing_path(&preview->session.listing, index));
    text_printf(&caption, "%dx%d", size.width, size.height);
    if (preview->column)
        describe_ops(row->note.bytes, &caption);
    sheet_write_caption(&preview->sheet, cell, caption.bytes);
    text_free(&caption);
    return true;
}

static bool take_bad(void *context, const Row *row, bool is_first_time, Error *error) {
    (void)is_first_time, (void)error;
    Preview *preview = context;
    if (preview->column)
        sheet_write_caption(&preview->sheet, cell_of(preview, row->sample.index), row->note.bytes);
    return true;
}

static bool draw_column(Preview *preview, const char *heading, const size_t *indices, size_t count,
                        Error *error) {
    Job *job = &preview->session.job;
    job->order = order_make((OrderOptions){0}, 0, job->key.epoch, count);
    job->order.chosen = indices;
    sheet_write_heading(&preview->sheet, preview->column, heading);
    bool drawn = session_process(&preview->session,
                                 (RowHandler){preview, take_good, .take_bad = take_bad}, error);
    preview->column++;
    return drawn;
}

// They are spread over the listing, so that several classes show.
static bool draw_originals(Preview *preview, const Spec *spec, size_t count, Error *error) {
    Job *job = &preview->session.job;
    Spec original;
    size_t *chosen = allocate_zeroed(count, sizeof *chosen);
    for (size_t i = 0; i < count; i++)
        chosen[i] = i * preview->session.listing.count / count;
    spec_parse(&original, "{\"ops\": [{\"op\": \"resize\", \"max_size\": 224}]}", error);
    original.mode = spec->mode == MODE_INDEX ? MODE_INDEX : MODE_RGB;
    original.channels = mode_channels(original.mode);
    original.upright = spec->upright;
    original.rules = spec->rules;
    original.result = RESULT_PICTURE;
    job->spec = &original;
    bool drawn = draw_column(preview, "original", chosen, count, error);
    job->spec = spec;
    spec_free(&original);
    free(chosen);
    return drawn;
}

static bool draw_sheet(Preview *preview, const Spec *spec, PreviewOptions options, Error *error) {
    Job *job = &preview->session.job;
    size_t count = MIN(options.images, preview->session.listing.count);
    preview->indices = allocate_zeroed(count, sizeof *preview->indices);
    preview->sheet = sheet_create((int32_t)count, 1 + (int32_t)options.draws);
    bool drawn = draw_originals(preview, spec, count, error);
    Tally originals = preview->session.summary->tally;
    job->traced = true;
    for (uint64_t draw = 0; drawn && draw < options.draws; draw++, job->key.epoch++) {
        char *heading = format_string("epoch %" PRIu64, job->key.epoch);
        drawn = draw_column(preview, heading, preview->indices, (size_t)preview->row_count, error);
        free(heading);
    }
    preview->session.summary->tally = originals; // counts images, not pictures
    return drawn;
}

bool preview_write(Spec *spec, const RunOptions *options, PreviewOptions settings,
                   RunObserver observer, RunSummary *summary, Error *error) {
    spec->result = RESULT_PICTURE;
    Preview preview = {0};
    Destination *destination = NULL;
    bool done = session_open(&preview.session, spec, options, observer, summary, error) &&
                (destination = destination_open_file(settings.path, SHEET_MARK, error)) &&
                destination_start(destination, NULL, error) &&
                writer_refuse_terminal(destination_writer(destination, 0), error) &&
                draw_sheet(&preview, spec, settings, error);
    if (done) {
        Size size = {preview.sheet.size.width, sheet_height(preview.row_count)};
        done = png_write_picture(destination_writer(destination, 0),
                                 (PngPicture){preview.sheet.rgb, size, 3, SHEET_MARK},
                                 preview.session.job.pools[POOL_SCRATCH], error) &&
               destination_publish(destination, error);
    }
    destination_close(destination);
    session_close(&preview.session);
    sheet_free(&preview.sheet);
    free(preview.indices);
    return done;
}
