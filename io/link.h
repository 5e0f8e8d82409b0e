// A socket to the process that started this one, carrying lines of text both ways and descriptors
// inwards. Writing never blocks reading, so neither side can wait for the other in vain.
#pragma once

#include "base/text.h"

enum { MAX_LINK_DESCRIPTORS = 2 };

typedef struct {
    int socket;
    Text outgoing, incoming; // add lines to the first
    size_t sent, taken;
    int descriptors[MAX_LINK_DESCRIPTORS]; // the last that arrived, and then -1
} Link;

// From now on, the process ends as soon as the other one closes the socket or dies.
bool link_open(Link *link, int socket, Error *error);
void link_close(Link *link);

// Sends and receives what it can, after waiting up to `milliseconds` (-1: for ever) for either.
void link_exchange(Link *link, int milliseconds);

bool link_has_line(const Link *link);

// The next whole line, without its end, or NULL. It lasts until the next exchange.
const char *link_take_line(Link *link);
