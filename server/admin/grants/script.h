#pragma once

#include <string>
#include <vector>

namespace admin {

// Who may run a statement. PostgreSQL answers a GRANT from anyone else with only a warning.
struct Authority {
  std::string who;            // As in "Run this as ...".
  bool is_ours = true;        // Whether the role that is connected has it.
  std::string test;           // A condition that holds for a role that has it. Empty where PostgreSQL fails by itself.
  bool creates_role = false;  // Then all else waits for it.
};

// SQL for an administrator: a transaction of what the connected role can run, and one for each other role that it
// takes.
class GrantScript {
 public:
  void add(const Authority& authority, const std::string& sql);
  // Goes above the next statement.
  void comment(const std::string& text);
  // Goes above the whole script.
  void note(const std::string& text);
  void append(const GrantScript& other);

  std::string sql() const;
  // Who else must run a part.
  std::vector<std::string> others() const;

 private:
  struct Step {
    Authority authority;
    std::string sql;
  };

  struct Part {
    std::string who;  // Empty for ours.
    std::vector<Authority> tested;
    std::string sql;
  };

  std::vector<Part> parts() const;

  std::vector<Step> steps_;
  std::string comment_;
  std::string notes_;
};

// `body` is PL/pgSQL statements, each on a line of its own.
std::string do_block(const std::string& body);

}  // namespace admin
