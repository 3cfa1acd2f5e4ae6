#include "base/json_writer.h"

#include <nlohmann/json.hpp>

#include "tests/support/catch.h"

namespace protocol::json_writer_test {
namespace {

using base::JsonWriter;

std::string as_string(std::string_view text) { return JsonWriter().string(text).take(); }
std::string spliced(std::string_view json) { return JsonWriter().splice(json).take(); }

TEST_CASE("a long run of characters beyond ASCII is checked to its end") {
  std::string run;
  for (int length = 0; length < 1500; ++length) {
    run += length % 2 == 0 ? "日" : "😀";
    REQUIRE(as_string(run + "\u2028é\xC3") == '"' + run + "\\u2028é\uFFFD\"");
  }
}

TEST_CASE("The writer puts commas between values only", "[protocol]") {
  JsonWriter out;
  out.begin_object().key("z").string("[").key("a").begin_array().number(-1).boolean(true).splice("{}").end_array();
  CHECK(out.end_object().take() == R"({"z":"[","a":[-1,true,{}]})");
}

TEST_CASE("Every ASCII character survives at every place in a word", "[protocol]") {
  std::string text;
  for (std::size_t gap = 0; gap <= 17; ++gap) {
    for (int byte = 0; byte < 0x80; ++byte) text += std::string(gap, 'x') + static_cast<char>(byte);
  }
  text += std::string(5000, '\x01') + "ñ€😀";
  CHECK(nlohmann::json::parse(as_string(text)) == text);
}

TEST_CASE("Unicode's line ends are escaped, and nothing else is", "[protocol]") {
  CHECK(as_string("ñ\u2027\u2028\u2029😀") == "\"ñ\u2027\\u2028\\u2029😀\"");
  CHECK(spliced("[\"ñ\u2028\\n\u2029\"]") == R"(["ñ\u2028\n\u2029"])");
}

TEST_CASE("Malformed UTF-8 is replaced", "[protocol]") {
  const std::string bad = GENERATE("\x80", "\xFF", "\xC0\xAF", "\xE0\x80\xAF", "\xED\xA0\x80", "\xF0\x80\x80\xAF",
                                   "\xF4\x90\x80\x80", "\xE2\x80");
  std::string replaced;
  for (std::size_t i = 0; i < bad.size(); ++i) replaced += "\uFFFD";
  CHECK(as_string(bad) == '"' + replaced + '"');
  CHECK(spliced('"' + bad + "and more\"") == '"' + replaced + "and more\"");
}

TEST_CASE("Spliced JSON cannot break the line", "[protocol]") { CHECK(spliced("[1,\r\n2]") == "[1,  2]"); }

}  // namespace
}  // namespace protocol::json_writer_test
