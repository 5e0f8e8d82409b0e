// Passes a session's rows to its handler: counts them, names bad files once, and fills batches.
#pragma once

#include "pipeline/session.h"

bool deliver_rows(Session *session, RowHandler handler, Error *error);
