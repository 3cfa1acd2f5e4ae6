// The chat page's files, built into the program.
#pragma once

#include <string>
#include <vector>

namespace agent {

struct PageFile {
  std::string path;
  std::string content_type;
  std::string content;
};

std::vector<PageFile> page_files();

}  // namespace agent
