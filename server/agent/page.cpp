#include "server/agent/page.h"

#include <map>

#include "embedded/page.h"

namespace agent {

std::vector<PageFile> page_files() {
  const std::map<std::string, std::string> types{{".css", "text/css; charset=utf-8"},
                                                 {".html", "text/html; charset=utf-8"},
                                                 {".js", "text/javascript; charset=utf-8"},
                                                 {".svg", "image/svg+xml"}};
  std::vector<PageFile> files;
  for (const auto& file : embedded::page) {
    const std::string name = file.first;
    files.push_back(
        {name == "index.html" ? "/" : "/page/" + name, types.at(name.substr(name.rfind('.'))), file.second});
  }
  return files;
}

}  // namespace agent
