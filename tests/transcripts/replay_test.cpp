// Replays each transcript of this folder against the real program. A line that starts with "--> " is sent as it
// stands, one with "<-- " is the next reply, and the rest are comments. In a reply, "…" stands for any value.

#include <sstream>

#include "tests/support/catch.h"
#include "tests/support/program.h"

namespace replay_test {

using test::Json;

namespace {

// Gives each "…" the value that the reply has in its place.
void fill_blanks(Json& expected, const Json& reply) {
  if (expected == "…") {
    expected = reply;
  } else if (expected.is_object() && reply.is_object()) {
    for (const auto& field : expected.items()) {
      if (reply.contains(field.key())) fill_blanks(field.value(), reply[field.key()]);
    }
  } else if (expected.is_array() && reply.is_array()) {
    for (std::size_t i = 0; i < std::min(expected.size(), reply.size()); ++i) fill_blanks(expected[i], reply[i]);
  }
}

void check_reply(Json expected, const Json& reply) {
  fill_blanks(expected, reply);
  CHECK(reply == expected);
  if (reply.contains("result") && reply["result"].contains("structuredContent")) {
    CHECK(test::tool_result(reply) == reply["result"]["structuredContent"]);
  }
}

void replay(const std::filesystem::path& transcript, const test::Database& db) {
  test::Program program({}, {{{"DATABASE_URL", db.url()}, {"TENANT_ID", "1"}}, transcript.parent_path()});
  std::istringstream lines(test::read_file(transcript));
  int number = 0;
  for (std::string line; std::getline(lines, line);) {
    INFO(transcript.filename().string() << ':' << ++number);
    if (line.starts_with("--> ")) program.write(line.substr(4) + '\n');
    if (line.starts_with("<-- ")) check_reply(Json::parse(line.substr(4)), program.receive());
  }
  program.close_input();
  CHECK(program.rest_of_output().empty());
  CHECK(program.exit_status() == 0);
}

}  // namespace

TEST_CASE("the program answers as the transcripts say") {
  const test::Database db;
  int count = 0;
  for (const auto& entry :
       std::filesystem::directory_iterator(std::string(test::source_folder) + "/tests/transcripts")) {
    if (entry.path().extension() != ".txt") continue;
    replay(entry.path(), db);
    ++count;
  }
  CHECK(count > 0);
}

}  // namespace replay_test
