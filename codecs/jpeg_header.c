#include "codecs/jpeg_header.h"

#include "base/util.h"

enum {
    TEM = 0x01,
    SOF_BASELINE = 0xC0,
    SOF_EXTENDED = 0xC1,
    SOF_LOSSLESS = 0xC3,
    DHT = 0xC4,
    JPG = 0xC8,
    DAC = 0xCC,
    SOF_LAST = 0xCF,
    RST0 = 0xD0,
    EOI = 0xD9,
    SOS = 0xDA,
    DQT = 0xDB,
    DRI = 0xDD,
    APP0 = 0xE0,
    APP1 = 0xE1,
    APP14 = 0xEE,
    APP15 = 0xEF,
    SOF_JPEG_LS = 0xF7,
    COM = 0xFE,
};

enum { TABLE_SLOTS = 4, LIBJPEG_MAX_SIDE = 65500, NO_ADOBE_MARKER = -1, ADOBE_YCBCR = 1 };

typedef struct {
    JpegHeader *header;
    Bytes quantisers[TABLE_SLOTS], huffman_tables[2][TABLE_SLOTS];
    bool has_jfif;
    int adobe_transform;
} Parser;

static bool read_quantisers(Parser *parser, Bytes body) {
    while (body.length) {
        size_t precision = *body.data >> 4, slot = *body.data & 15,
               length = 1 + (64 << !!precision);
        if (precision > 1 || slot >= TABLE_SLOTS || length > body.length)
            return false;
        parser->quantisers[slot] = (Bytes){body.data, length};
        body = bytes_after(body, length);
    }
    return true;
}

static bool read_huffman_tables(Parser *parser, Bytes body) {
    while (body.length > 16) {
        size_t is_ac = *body.data >> 4, slot = *body.data & 15, symbols = 0;
        for (int length = 1; length <= 16; length++)
            symbols += body.data[length];
        if (is_ac > 1 || slot >= TABLE_SLOTS || symbols > 256 || 17 + symbols > body.length)
            return false;
        parser->huffman_tables[is_ac][slot] = (Bytes){body.data + 1, 16 + symbols};
        body = bytes_after(body, 17 + symbols);
    }
    return !body.length;
}

// The codes must fit their lengths and leave the all-ones code unused.
static bool is_sound_table(Bytes table, uint8_t largest_symbol) {
    if (!table.data)
        return false;
    for (uint32_t length = 1, code = 0; length <= 16; length++, code <<= 1)
        if ((code += table.data[length - 1]) >= 1U << length)
            return false;
    for (size_t i = 16; i < table.length; i++)
        if (table.data[i] > largest_symbol)
            return false;
    return true;
}

static bool read_frame(JpegHeader *header, int marker, Bytes body, Error *error) {
    if (header->component_count)
        return FAIL(error, "damaged JPEG: two frame headers");
    if (marker == SOF_JPEG_LS)
        return FAIL(error, "JPEG-LS is not supported");
    header->lossless = marker == SOF_LOSSLESS;
    if ((marker & 3) == 3 && !header->lossless)
        return FAIL(error, "lossless JPEG with arithmetic or hierarchical coding is not supported");
    int count = body.length > 6 ? body.data[5] : 0;
    if (count < 1 || count > JPEG_MAX_COMPONENTS || body.length != 6 + 3 * (size_t)count)
        return FAIL(error, "damaged JPEG: bad frame header");
    if (body.data[0] != 8)
        return FAIL(error, "%d-bit JPEG is not supported", body.data[0]);
    header->size.height = (int32_t)read_big_endian(body.data + 1, 2);
    header->size.width = (int32_t)read_big_endian(body.data + 3, 2);
    if (!header->size.width || !header->size.height)
        return FAIL(error, "JPEG without a size in its header is not supported");
    header->component_count = count;
    for (int i = 0; i < count; i++) {
        const uint8_t *entry = body.data + 6 + 3 * (size_t)i;
        JpegComponent *component = &header->components[i];
        *component = (JpegComponent){.id = entry[0],
                                     .across = entry[1] >> 4,
                                     .down = entry[1] & 15,
                                     .quantiser_slot = entry[2]};
        if (component->across < 1 || component->across > 4 || component->down < 1 ||
            component->down > 4)
            return FAIL(error, "damaged JPEG: bad sampling factors");
    }
    if (count == 1) // a lone component is never interleaved, whatever it claims
        header->components[0].across = header->components[0].down = 1;
    header->several_scans = (marker & 3) == 2;
    header->regular &= marker == SOF_BASELINE || marker == SOF_EXTENDED;
    return true;
}

// Follows libjpeg's guess, which Pillow leaves alone.
static bool is_ycbcr(const Parser *parser) {
    const JpegComponent *c = parser->header->components;
    if (parser->has_jfif)
        return true;
    if (parser->adobe_transform != NO_ADOBE_MARKER)
        return parser->adobe_transform == ADOBE_YCBCR;
    return c[0].id != 'R' || c[1].id != 'G' || c[2].id != 'B';
}

static bool has_regular_colour(const Parser *parser) {
    const JpegComponent *y = &parser->header->components[0], *cb = y + 1, *cr = y + 2;
    return parser->header->component_count == 3 && is_ycbcr(parser) && y->id != cb->id &&
           y->id != cr->id && cb->id != cr->id && cb->across == cr->across &&
           cb->down == cr->down && y->across % cb->across == 0 && y->down % cb->down == 0 &&
           y->across * y->down + 2 * cb->across * cb->down <= JPEG_MAX_BLOCKS_IN_MCU;
}

static bool read_regular_scan(Parser *parser, Bytes body) {
    JpegHeader *header = parser->header;
    size_t count = (size_t)header->component_count;
    if (body.length != 4 + 2 * count || body.data[0] != count ||
        memcmp(body.data + 1 + 2 * count, "\0\x3F\0", 3) != 0)
        return false;
    for (size_t i = 0; i < count; i++) {
        JpegComponent *component = &header->components[i];
        int dc_slot = body.data[2 + 2 * i] >> 4, ac_slot = body.data[2 + 2 * i] & 15;
        if (body.data[1 + 2 * i] != component->id || dc_slot >= TABLE_SLOTS ||
            ac_slot >= TABLE_SLOTS || component->quantiser_slot >= TABLE_SLOTS)
            return false;
        component->quantiser = parser->quantisers[component->quantiser_slot];
        component->dc_table = parser->huffman_tables[0][dc_slot];
        component->ac_table = parser->huffman_tables[1][ac_slot];
        if (!component->quantiser.data || !is_sound_table(component->dc_table, 15) ||
            !is_sound_table(component->ac_table, 255))
            return false;
    }
    return (count == 1 || has_regular_colour(parser)) && header->size.width <= LIBJPEG_MAX_SIDE &&
           header->size.height <= LIBJPEG_MAX_SIDE;
}

static void read_application_data(Parser *parser, int marker, Bytes body) {
    JpegHeader *header = parser->header;
    if (marker == APP0 && body.length >= 14 && SKIP_LITERAL(&body, "JFIF\0"))
        parser->has_jfif = true;
    else if (marker == APP14 && body.length >= 12 && SKIP_LITERAL(&body, "Adobe"))
        parser->adobe_transform = body.data[6];
    else if (marker == APP1 && !header->exif.data && SKIP_LITERAL(&body, "Exif\0\0"))
        header->exif = body;
    else if (marker == APP1 && SKIP_LITERAL(&body, "http://ns.adobe.com/xap/1.0/\0"))
        header->xmp = body;
}

// False for anything but a well-formed segment of a regular file.
static bool read_segment(Parser *parser, int marker, Bytes body) {
    if (marker == DQT)
        return read_quantisers(parser, body);
    if (marker == DHT)
        return read_huffman_tables(parser, body);
    if (marker == DRI && body.length == 2) {
        parser->header->restart_interval = read_big_endian(body.data, 2);
        return true;
    }
    read_application_data(parser, marker, body);
    return marker == COM || (marker >= APP0 && marker <= APP15);
}

static bool is_frame_marker(int marker) {
    return marker == SOF_JPEG_LS || (marker >= SOF_BASELINE && marker <= SOF_LAST &&
                                     marker != DHT && marker != JPG && marker != DAC);
}

// Moves past the next marker that starts a segment; 0 if the file ends first.
static int next_marker(JpegHeader *header, Bytes *rest) {
    for (; rest->length >= 4; *rest = bytes_after(*rest, 1)) {
        int marker = rest->data[1];
        bool has_body = marker > TEM && marker != 0xFF && (marker < RST0 || marker > EOI);
        if (rest->data[0] == 0xFF && has_body) {
            *rest = bytes_after(*rest, 2);
            return marker;
        }
        header->regular &= rest->data[0] == 0xFF && marker == 0xFF; // fill bytes are legal
    }
    return 0;
}

// Moves past the next segment and returns its marker; 0 if the file ends first.
static int next_segment(JpegHeader *header, Bytes *rest, Bytes *body) {
    int marker = next_marker(header, rest);
    size_t length = marker ? read_big_endian(rest->data, 2) : 0;
    if (!marker || length > rest->length)
        return 0;
    header->regular &= length >= 2;
    *body = (Bytes){rest->data + 2, length < 2 ? 0 : length - 2};
    *rest = bytes_after(*rest, 2 + body->length);
    return marker;
}

static bool is_plain_grey_or_rgb(const Parser *parser) {
    const JpegHeader *header = parser->header;
    for (int i = 0; i < header->component_count; i++)
        if (header->components[i].across * header->components[i].down != 1)
            return false;
    return header->component_count == 1 ||
           (header->component_count == 3 && !parser->has_jfif && parser->adobe_transform <= 0);
}

bool jpeg_header_parse(JpegHeader *header, Bytes file, Error *error) {
    *header = (JpegHeader){.regular = true};
    Parser parser = {.header = header, .adobe_transform = NO_ADOBE_MARKER};
    Bytes rest = bytes_after(file, 2), body;
    for (int marker; (marker = next_segment(header, &rest, &body));) {
        if (marker == SOS) {
            if (!header->component_count || !body.length)
                return FAIL(error, "damaged JPEG: a scan without a frame header");
            if (header->lossless && !is_plain_grey_or_rgb(&parser))
                return FAIL(error, "lossless JPEG is supported only in plain grey or RGB");
            header->several_scans |= body.data[0] < header->component_count;
            header->regular = header->regular && read_regular_scan(&parser, body);
            header->scan = rest;
            return true;
        }
        if (!is_frame_marker(marker))
            header->regular &= read_segment(&parser, marker, body);
        else if (!read_frame(header, marker, body, error))
            return false;
    }
    return FAIL(error, "truncated JPEG: the file ends inside its header");
}

// Takes the scan's components out of `missing`, which has a bit for each.
static bool read_lossless_scan(const Parser *parser, Bytes body, uint32_t *missing,
                               JpegLosslessScan *scan) {
    const JpegHeader *header = parser->header;
    size_t count = body.length ? body.data[0] : 0;
    if (!count || body.length != 4 + 2 * count)
        return false;
    for (size_t i = 0; i < count; i++) {
        int c = 0, slot = body.data[2 + 2 * i] >> 4;
        while (c < header->component_count && header->components[c].id != body.data[1 + 2 * i])
            c++;
        if (!(*missing >> c & 1) || slot >= TABLE_SLOTS || !parser->huffman_tables[0][slot].data)
            return false;
        *missing ^= 1U << c;
        scan->components[scan->component_count] = c;
        scan->tables[scan->component_count++] = parser->huffman_tables[0][slot];
    }
    scan->predictor = body.data[1 + 2 * count];
    scan->shift = body.data[3 + 2 * count];
    return scan->predictor >= 1 && scan->predictor <= 7 && scan->shift < 8;
}

bool jpeg_visit_lossless_scans(const JpegHeader *header, Bytes file, JpegScanVisitor *visit,
                               void *context) {
    JpegHeader changing = *header;
    changing.restart_interval = 0;
    Parser parser = {.header = &changing};
    Bytes rest = bytes_after(file, 2), body;
    uint32_t missing = (1U << header->component_count) - 1;
    for (int marker; missing && (marker = next_segment(&changing, &rest, &body));) {
        JpegLosslessScan scan = {.restart_interval = changing.restart_interval, .data = rest};
        if (marker != SOS)
            read_segment(&parser, marker, body);
        else if (!read_lossless_scan(&parser, body, &missing, &scan) ||
                 !visit(header, &scan, context))
            return false;
    }
    return !missing;
}

JpegMcus jpeg_count_mcus(const JpegHeader *header) {
    const JpegComponent *luma = header->components;
    size_t across = divide_up((size_t)header->size.width, 8 * (size_t)luma->across);
    size_t count = across * divide_up((size_t)header->size.height, 8 * (size_t)luma->down);
    size_t in_interval = header->restart_interval ? header->restart_interval : count;
    return (JpegMcus){(uint32_t)across, (uint32_t)count, (uint32_t)in_interval,
                      (uint32_t)divide_up(count, in_interval)};
}

uint32_t jpeg_quantiser_step(const JpegComponent *component, int position) {
    int width = component->quantiser.data[0] >> 4 ? 2 : 1;
    return read_big_endian(component->quantiser.data + 1 + (ptrdiff_t)position * width, width);
}
