#pragma once

#include <map>
#include <string>
#include <string_view>

namespace base {

// Environment variables as a value. The program reads its own once, and passes them on.
class Environment {
 public:
  using Variables = std::map<std::string, std::string, std::less<>>;

  Environment() = default;
  explicit Environment(Variables variables) : variables_(std::move(variables)) {}

  bool has(std::string_view name) const { return variables_.contains(name); }
  // Empty when it is not set.
  std::string operator[](std::string_view name) const { return has(name) ? variables_.find(name)->second : ""; }
  void set(const std::string& name, std::string value) { variables_[name] = std::move(value); }

  // Clients start us without a shell, so nothing has expanded a leading ~/, or ~\ on Windows.
  std::string expand_home(const std::string& path) const {
    return (path.starts_with("~/") || path.starts_with("~\\")) && has("HOME") ? (*this)["HOME"] + path.substr(1) : path;
  }

 private:
  Variables variables_;
};

}  // namespace base
