#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "server/admin/check/check.h"

namespace admin {

// Collects findings, each message once.
class Findings {
 public:
  void error(std::string code, std::string subject, std::string message, std::string sql = {});
  void warning(std::string code, std::string subject, std::string message, std::string sql = {});
  void add(Finding finding);

  // How many have one of these codes.
  std::size_t count(std::initializer_list<std::string_view> codes) const;

  std::vector<Finding> all;

 private:
  std::set<std::string> messages_;
  std::map<std::string, std::size_t, std::less<>> counts_;
};

// The end of a message, for a fix that reaches beyond our role and so must not be a finding's `sql`.
std::string as_a_choice(std::string_view side_effect, std::string_view sql);

}  // namespace admin
