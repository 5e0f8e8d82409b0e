// Where an image's bytes lie inside an archive.
#pragma once

#include <stdint.h>

typedef enum {
    MEMBER_PLAIN,    // in an uncompressed tar
    MEMBER_STREAMED, // in a compressed tar, where `offset` counts entries instead of bytes
    MEMBER_STORED,   // these two are in a zip, and have a checksum
    MEMBER_DEFLATED,
    // The rest cannot be read, and are named as bad.
    MEMBER_LINK,
    MEMBER_SPARSE,
    MEMBER_ENCRYPTED,
    MEMBER_OTHER_METHOD,
    MEMBER_DAMAGED,
} MemberKind;

typedef struct {
    uint64_t offset, bytes, packed_bytes;
    uint32_t checksum;
    uint32_t archive : 28; // its place among the listing's archives
    uint32_t kind : 4;     // a MemberKind
} Member;
