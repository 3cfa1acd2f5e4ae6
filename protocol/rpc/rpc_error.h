#pragma once

#include <stdexcept>
#include <string>
#include <utility>

namespace protocol {

enum class RpcCode {
  parse_error = -32700,
  invalid_request = -32600,
  method_not_found = -32601,
  invalid_params = -32602,
  internal_error = -32603,
  resource_not_found = -32002,  // The legacy era only.
  header_mismatch = -32020,
  unsupported_version = -32022,
};

// Thrown to answer a request with a JSON-RPC error. The client sees all of it.
struct RpcError : std::runtime_error {
  RpcError(RpcCode code, const std::string& message, std::string data = {})
      : std::runtime_error(message), code(code), data(std::move(data)) {}

  RpcCode code;
  std::string data;  // JSON, or empty.
};

}  // namespace protocol
