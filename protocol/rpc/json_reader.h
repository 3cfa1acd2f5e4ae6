#pragma once

#include <cstddef>
#include <nlohmann/json_fwd.hpp>
#include <string>

namespace protocol {

constexpr std::size_t max_json_depth = 64;
constexpr std::size_t max_json_values = 20'000;

// Parses a client's JSON in bounded memory, and overwrites `text` as it goes. Every string in `root` is well-formed
// UTF-8. Returns roughly the bytes that `root` occupies. Throws RpcError.
std::size_t read_json(std::string& text, nlohmann::json& root);

}  // namespace protocol
