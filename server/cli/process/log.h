#pragma once

namespace cli {

// Sends spdlog's lines to stderr without ever waiting for its reader: when too many are unread, new ones are dropped
// and counted.
void log_to_stderr();

// Gives the lines that are still queued a moment to leave.
void flush_log();

}  // namespace cli
