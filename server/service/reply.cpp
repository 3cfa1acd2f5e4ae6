#include "server/service/reply.h"

#include "server/service/results.h"

namespace service {

std::optional<base::Code> Reply::error() const {
  if (refusal() == nullptr) return std::nullopt;
  return refusal()->error.code;
}

const std::vector<base::Warning>& Reply::warnings() const {
  static const std::vector<base::Warning> none;
  return result() != nullptr ? result()->warnings : none;
}

std::string Reply::json() const& {
  return refusal() != nullptr ? error_result(refusal()->error) : std::get<Result>(content_).json;
}

std::string Reply::json() && {
  return refusal() != nullptr ? error_result(refusal()->error) : std::move(std::get<Result>(content_).json);
}

}  // namespace service
