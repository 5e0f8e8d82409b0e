// The JSON of --report.
#pragma once

#include "pipeline/session.h"

// Stands near the start of every report.
#define REPORT_MARK "\"decoded_on_device\":"

void report_describe(const RunSummary *summary, Text *text);
