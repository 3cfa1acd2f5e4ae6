#pragma once

#include <map>
#include <optional>
#include <string>

namespace database {

// libpq's options, by keyword.
using ConnectionOptions = std::map<std::string, std::string>;

// What a URI or key=value string sets; nothing if libpq cannot read it.
std::optional<ConnectionOptions> parse_connection_string(const std::string& text);

// These say what is wrong and what to do, as the rest of a sentence that begins "The connection string". They stand in
// for libpq's messages, which may quote the password, and repeat no text that could be a piece of it.

// For a string that libpq cannot read.
std::string why_unreadable(const std::string& text);
// For one that it can read, but perhaps not as it was meant. Empty if nothing points to that.
std::string why_misread(const std::string& text, const ConnectionOptions& options);

// Whether libpq took a whole list in .NET's form for a host, which must then not be looked up.
bool has_list_for_host(const ConnectionOptions& options);

}  // namespace database
