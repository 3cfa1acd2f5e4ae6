// Follows docs/guide.md: runs its SQL and its commands, makes its edits, and compares what it says they print.

#include <sstream>

#include "server/database/connection/connect.h"
#include "tests/admin/drafts.h"
#include "tests/support/catch.h"

namespace guide_test {

using namespace test;

namespace {

Names lines_of(const std::string& text) {
  Names lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

class Follower {
 public:
  Follower() {
    database::connect({cluster().url()})->run_script("CREATE DATABASE billing");
    create_directory(folder_);
  }

  void follow(const std::string& language, const Names& lines) {
    if (language == "sql") database::connect({cluster().url("billing")})->run_script(base::join(lines, "\n"));
    if (language == "diff") edit(lines);
    if (language != "console") return;
    const auto is_command = [](const std::string& line) { return line.starts_with("$ "); };
    for (auto command = lines.begin(); command != lines.end();) {
      const auto next = std::find_if(command + 1, lines.end(), is_command);
      type(command->substr(2), {command + 1, next});
      command = next;
    }
  }

  int commands = 0;

 private:
  void edit(const Names& diff) const {
    std::string before;
    std::string after;
    for (const std::string& line : diff) {
      if (line[0] != '+') before += line.substr(1) + '\n';
      if (line[0] != '-') after += line.substr(1) + '\n';
    }
    const std::string catalog = read_file(folder_ / "catalog.yaml");
    CAPTURE(before);
    REQUIRE(mentions(catalog, before));
    write_file(folder_ / "catalog.yaml", replaced(catalog, before, after));
  }

  void type(const std::string& command, const Names& shown) {
    const std::string connect = "export DATABASE_URL=postgresql://";
    if (command.starts_with(connect)) {
      const std::string role = command.substr(connect.size(), command.find('@') - connect.size());
      exports_ += "export DATABASE_URL='" + cluster().url("billing", role) + "'\n";
    } else if (command.starts_with("export ")) {
      exports_ += command + '\n';
    } else {
      CAPTURE(command);
      compare(shown, run({}, {.folder = folder_, .parent = {"/bin/sh", "-c", exports_ + command}}));
      ++commands;
    }
  }

  // A terminal mixes the two streams, so each is compared with the shown lines that are its own. Audit events are left
  // out.
  void compare(const Names& shown, const Finished& finished) const {
    const auto as_on_the_page = [&](const std::string& text) {
      return lines_of(replaced(replaced(text, program_path, "/usr/bin/mcp-readonly-sql"), folder_, "/srv/billing"));
    };
    Names log = as_on_the_page(finished.log);
    std::erase_if(log, [](const std::string& line) { return line.starts_with(R"({"version":1,)"); });
    Names shown_log;
    Names shown_output;
    for (const std::string& line : shown) (base::contains(log, line) ? shown_log : shown_output).push_back(line);
    CHECK(as_on_the_page(finished.output) == shown_output);
    CAPTURE(log);
    CHECK(std::ranges::is_permutation(log, shown_log));
  }

  const std::filesystem::path folder_ = cluster().folder() / "guide";
  std::string exports_ = "unset TENANT_ID MCP_ACTOR; PATH='" +
                         std::filesystem::path(program_path).parent_path().string() + ':' +
                         cluster().programs().string() + "':$PATH\n";
};

}  // namespace

TEST_CASE("the guide shows what its commands really print") {
  Follower follower;
  const Names page = lines_of(source_file("docs/guide.md"));
  const auto is_fence = [](const std::string& line) { return line.starts_with("```"); };
  for (auto open = std::ranges::find_if(page, is_fence); open != page.end();) {
    const auto close = std::find_if(open + 1, page.end(), is_fence);
    REQUIRE(close != page.end());
    follower.follow(open->substr(3), {open + 1, close});
    open = std::find_if(close + 1, page.end(), is_fence);
  }
  CHECK(follower.commands > 10);
}

}  // namespace guide_test
