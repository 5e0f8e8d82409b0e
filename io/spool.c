#include "io/spool.h"

#include "base/util.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static bool fail_overflow(Error *error) {
    return FAIL(error,
                "cannot keep a batch in a temporary file: %s; lower --batch-size or raise "
                "--memory",
                strerror(errno));
}

static bool hold(Spool *spool, Piece piece) {
    Piece *last = spool->piece_count ? &spool->pieces[spool->piece_count - 1] : NULL;
    if (last && piece_join(last, piece))
        return true;
    bool is_held = last && last->holder == piece.holder;
    if (!is_held && spool->held_bytes + piece.holder->size > spool->limit)
        return false;
    spool->held_bytes += is_held ? 0 : piece.holder->size;
    spool->pieces =
        array_grow(spool->pieces, spool->piece_count, &spool->piece_capacity, sizeof piece);
    spool->pieces[spool->piece_count++] = piece;
    pool_share(piece.holder);
    return true;
}

bool spool_add(Spool *spool, Piece piece, Error *error) {
    if (!spool->overflow_bytes && hold(spool, piece))
        return true;
    spool->overflow_bytes += piece.count;
    return ((spool->overflow || (spool->overflow = tmpfile())) &&
            fwrite(piece.bytes, piece.count, 1, spool->overflow) == 1) ||
           fail_overflow(error);
}

static bool write_overflow(Spool *spool, Writer *writer, Error *error) {
    if (fseeko(spool->overflow, 0, SEEK_SET) != 0)
        return fail_overflow(error);
    char piece[64 * KIB];
    for (size_t length; (length = MIN(sizeof piece, spool->overflow_bytes));
         spool->overflow_bytes -= length) {
        if (fread(piece, length, 1, spool->overflow) != 1)
            return fail_overflow(error);
        if (!writer_write(writer, piece, length, error))
            return false;
    }
    return fseeko(spool->overflow, 0, SEEK_SET) == 0 || fail_overflow(error);
}

bool spool_write_out(Spool *spool, Writer *writer, Error *error) {
    for (size_t i = 0; i < spool->piece_count; i++) {
        if (!writer_write(writer, spool->pieces[i].bytes, spool->pieces[i].count, error))
            return false;
        pool_release(&spool->pieces[i].holder);
    }
    spool->piece_count = spool->held_bytes = 0;
    return !spool->overflow_bytes || write_overflow(spool, writer, error);
}

void spool_close(Spool *spool) {
    for (size_t i = 0; i < spool->piece_count; i++)
        pool_release(&spool->pieces[i].holder);
    free(spool->pieces);
    if (spool->overflow)
        fclose(spool->overflow);
}
