#include "server/demo/programs.h"

#include "base/os/child_process.h"
#include "base/placeholder.h"

namespace demo {
namespace {

// A package of clients may have initdb and no server.
bool has_server(const std::filesystem::path& folder) {
  const auto has = [&](std::string program) {
    std::error_code unreadable;
    return exists(folder / program.append(os::conventions().program_suffix), unreadable);
  };
  return !folder.empty() && has("initdb") && has("postgres");
}

std::string ask_for_folder(const std::string& pg_config) {
  try {
    const std::string answer = os::ChildProcess({pg_config, "--bindir"}, {}).finish(std::chrono::seconds(10)).output;
    return answer.substr(0, answer.find_first_of("\r\n"));
  } catch (const std::exception&) {
    return "";  // It is not installed.
  }
}

}  // namespace

std::filesystem::path find_programs(const base::Environment& environment, const std::vector<std::string>& installations,
                                    const std::string& pg_config) {
  if (base::is_placeholder(environment["PG_BIN"])) throw std::runtime_error(base::unfilled("PG_BIN"));
  if (std::string chosen = environment["PG_BIN"]; !chosen.empty()) return chosen;
  constexpr int far_future_release = 40;
  constexpr int oldest_release = 14;
  for (int release = far_future_release; release >= oldest_release; --release) {
    for (const std::string& installation : installations) {
      if (std::string folder = installation + std::to_string(release) + "/bin"; has_server(folder)) return folder;
    }
  }
  const std::string folder = ask_for_folder(pg_config);
  return has_server(folder) ? folder : "";
}

}  // namespace demo
