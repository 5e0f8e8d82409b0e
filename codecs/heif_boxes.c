#include "codecs/heif_boxes.h"

#include <math.h>

enum { BOX_HEADER = 8, LONG_BOX_HEADER = 16, VERSION_AND_FLAGS = 4, CLAP_BYTES = 32 };
enum { MAX_PROPERTIES = 256 }; // real files have a few dozen; each link walks them

typedef struct {
    const uint8_t *type;
    Bytes body;
} Box;

static bool next_box(Bytes *rest, Box *box) {
    if (rest->length < BOX_HEADER)
        return false;
    uint64_t length = read_big_endian(rest->data, 4), header = BOX_HEADER;
    if (length == 1 && rest->length >= LONG_BOX_HEADER) {
        length = (uint64_t)read_big_endian(rest->data + 8, 4) << 32 |
                 read_big_endian(rest->data + 12, 4);
        header = LONG_BOX_HEADER;
    } else if (!length) {
        length = rest->length;
    }
    if (length < header || length > rest->length)
        return false;
    *box = (Box){rest->data + 4, {rest->data + header, length - header}};
    *rest = bytes_after(*rest, length);
    return true;
}

static bool box_is(Box box, const char *type) {
    return memcmp(box.type, type, 4) == 0;
}

// Empty if there is none.
static Bytes find_box(Bytes boxes, const char *type) {
    for (Box box; next_box(&boxes, &box);)
        if (box_is(box, type))
            return box.body;
    return (Bytes){0};
}

// Gives 0 once the bytes run out.
static uint32_t take_integer(Bytes *rest, size_t width) {
    if (rest->length < width) {
        rest->length = 0;
        return 0;
    }
    uint32_t value = read_big_endian(rest->data, (int)width);
    *rest = bytes_after(*rest, width);
    return value;
}

bool heif_has_brand(Bytes file, const char *brand) {
    Box box;
    if (!next_box(&file, &box) || !box_is(box, "ftyp"))
        return false;
    for (size_t at = 0; at + 4 <= box.body.length; at += 4)
        if (memcmp(box.body.data + at, brand, 4) == 0)
            return true;
    return false;
}

// Phones append data of their own, so only the boxes that a picture needs count.
bool heif_is_cut(Bytes file) {
    bool has_data = false;
    for (Box box; next_box(&file, &box);)
        has_data |= box_is(box, "mdat") ||
                    (box_is(box, "meta") && memmem(box.body.data, box.body.length, "idat", 4));
    return !has_data || MATCH_LITERAL(file, "????mdat") || MATCH_LITERAL(file, "????meta");
}

static double read_fraction(const uint8_t *data) {
    return (int32_t)read_big_endian(data, 4) / (double)read_big_endian(data + 4, 4);
}

// The box gives a size, and how far its centre lies from the picture's.
static void apply_crop(HeifView *view, const uint8_t *clap, Size coded) {
    double width = round(read_fraction(clap)), height = round(read_fraction(clap + 8));
    double x = floor(read_fraction(clap + 16) + (coded.width - width) / 2);
    double y = floor(read_fraction(clap + 24) + (coded.height - height) / 2);
    if (width >= 1 && height >= 1 && x >= 0 && y >= 0 && x + width <= coded.width &&
        y + height <= coded.height)
        view->crop = (Rect){(int32_t)x, (int32_t)y, (int32_t)width, (int32_t)height};
}

// Ties an item to one of its properties.
typedef struct {
    uint32_t item;
    Box property;
    Bytes stored; // the link itself
} Link;

typedef struct {
    Bytes properties, rest;
    size_t item_width, link_width;
    uint32_t item, links_left;
} Links;

static Links find_links(Bytes file) {
    Bytes meta = find_box(file, "meta");
    take_integer(&meta, VERSION_AND_FLAGS);
    Bytes both = find_box(meta, "iprp");
    Links links = {.properties = find_box(both, "ipco"), .rest = find_box(both, "ipma")};
    links.item_width = take_integer(&links.rest, 1) ? 4 : 2;
    links.link_width = take_integer(&links.rest, 3) & 1 ? 2 : 1;
    take_integer(&links.rest, 4); // the number of items
    return links;
}

// Properties count from 1. One that is not there has an empty body.
static Box find_property(Bytes properties, uint32_t number) {
    Box box = {0};
    for (uint32_t i = 0; i < number; i++)
        if (i == MAX_PROPERTIES || !next_box(&properties, &box))
            return (Box){0};
    return box;
}

static bool is_transform(Box box) {
    return box.body.length && (box_is(box, "clap") || box_is(box, "irot") || box_is(box, "imir"));
}

static bool next_transform(Links *links, Link *link) {
    while (links->rest.length >= links->link_width) {
        if (!links->links_left) {
            links->item = take_integer(&links->rest, links->item_width);
            links->links_left = take_integer(&links->rest, 1);
            continue;
        }
        links->links_left--;
        Bytes stored = {links->rest.data, links->link_width};
        uint32_t essential = 1U << (8 * stored.length - 1);
        uint32_t number = take_integer(&links->rest, stored.length) & ~essential;
        *link = (Link){links->item, find_property(links->properties, number), stored};
        if (is_transform(link->property))
            return true;
    }
    return false;
}

static void apply_transform(HeifView *view, Box box, Size coded) {
    // What each orientation becomes after a quarter turn anticlockwise, and after a mirror that
    // swaps top and bottom, or left and right.
    static const int TURNED[] = {0, 8, 5, 6, 7, 4, 1, 2, 3};
    static const int MIRRORED[2][9] = {{0, 4, 3, 2, 1, 8, 7, 6, 5}, {0, 2, 1, 4, 3, 6, 5, 8, 7}};
    if (box_is(box, "imir"))
        view->orientation = MIRRORED[*box.body.data & 1][view->orientation];
    else if (box_is(box, "irot"))
        for (int turns = *box.body.data & 3; turns; turns--)
            view->orientation = TURNED[view->orientation];
    else if (box.body.length >= CLAP_BYTES)
        apply_crop(view, box.body.data, coded);
}

HeifView heif_read_view(Bytes file, uint32_t item, Size coded) {
    HeifView view = {rect_of(coded), 1};
    Links links = find_links(file);
    for (Link link; next_transform(&links, &link);)
        if (link.item == item)
            apply_transform(&view, link.property, coded);
    return view;
}

Bytes heif_copy_without_views(Bytes file, uint8_t *copy) {
    memcpy(copy, file.data, file.length);
    Links links = find_links(file);
    for (Link link; next_transform(&links, &link);)
        memset(copy + (link.stored.data - file.data), 0, link.stored.length);
    return (Bytes){copy, file.length};
}
