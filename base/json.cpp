#include "base/json.h"

#include "base/json_reader.h"

namespace base {

std::string compact(const Json& value) { return value.dump(-1, ' ', false, Json::error_handler_t::replace); }

std::string compact(const nlohmann::json& value) { return value.dump(-1, ' ', false, Json::error_handler_t::replace); }

std::string indented(const Json& value) { return value.dump(2, ' ', false, Json::error_handler_t::replace); }

template <class AnyJson>
AnyJson parse_json(std::string_view text) {
  return AnyJson::parse(text);
}

template Json parse_json(std::string_view);
template nlohmann::json parse_json(std::string_view);

std::vector<std::string> texts_in(std::string_view array) { return parse_json(array).get<std::vector<std::string>>(); }

std::string single_line(std::string json) {
  for (const auto& [raw, escape] : {std::pair<std::string_view, const char*>{"\xC2\x85", "\\u0085"},
                                    {"\u2028", "\\u2028"},
                                    {"\u2029", "\\u2029"}}) {
    for (std::size_t at = 0; (at = json.find(raw, at)) != std::string::npos;) json.replace(at, raw.size(), escape);
  }
  return json;
}

}  // namespace base
