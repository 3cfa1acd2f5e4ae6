#include "server/database/connection/connection_string.h"

#include <fmt/core.h>
#include <libpq-fe.h>

#include <algorithm>
#include <array>
#include <memory>
#include <vector>

#include "base/text.h"

namespace database {
namespace {

constexpr std::size_t nowhere = std::string_view::npos;
constexpr std::string_view blanks = " \t\r\n";

constexpr const char* in_dotnet_form =
    "has semicolons between its settings, as for .NET or ODBC. Write it as host=… port=… dbname=… user=…, with spaces";
constexpr const char* has_outer_blanks = "begins or ends with a space or a line break. Remove that";
constexpr const char* how_to_encode = "In a URI, write @ as %40, / as %2F, & as %26, % as %25 and a space as %20";

struct ForeignParameter {
  std::string_view name;  // In lower case.
  std::string_view advice;
};

constexpr std::string_view catalog_has_schemas = "Remove it: the catalog names each view with its schema";
constexpr std::string_view use_sslmode = "Write sslmode=verify-full, or sslmode=require, in its place";
constexpr std::string_view needs_newer_libpq = "Remove it, or install a newer libpq";

constexpr std::array<ForeignParameter, 16> foreign_parameters = {{
    {"pgbouncer", "Remove it: a pooler is detected without it"},
    {"schema", catalog_has_schemas},
    {"currentschema", catalog_has_schemas},
    {"search_path", catalog_has_schemas},
    {"connection_limit", "Remove it, and set connection.pool_size in the catalog"},
    {"pool_timeout", "Remove it"},
    {"supa", "Remove it"},
    {"ssl", use_sslmode},
    {"sslaccept", use_sslmode},
    {"database", "Write dbname in its place"},
    {"username", "Write user in its place"},
    {"server", "Write host in its place"},
    {"sslnegotiation", needs_newer_libpq},
    {"sslcertmode", needs_newer_libpq},
    {"require_auth", needs_newer_libpq},
    {"load_balance_hosts", needs_newer_libpq},
}};

bool has_part(std::string_view text, std::string_view part) { return text.find(part) != nowhere; }

bool is_uri(std::string_view text) { return text.starts_with("postgresql://") || text.starts_with("postgres://"); }

bool is_plain_name(std::string_view text) {
  return !text.empty() && text.size() <= 40 &&
         base::ascii_lower(text).find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_.-") == nowhere;
}

bool is_libpq_keyword(const std::string& name) { return is_plain_name(name) && parse_connection_string(name + "=1"); }

// What was copied along with the string, or belongs to another driver's form of it.
std::string wrong_form(const std::string& text) {
  const std::string bare = base::trimmed(text);
  const std::string lower = base::ascii_lower(bare);
  if (lower.find_first_of("\"'`") == 0) return "is in quotes, which no shell has taken off. Remove them";
  if (lower.starts_with("psql ")) return "is a psql command. Keep only the connection string, without psql or quotes";
  if (lower.starts_with("jdbc:")) return "is a JDBC URL. Remove jdbc: from its start, and any parameter of that driver";
  if (lower.starts_with("postgresql+") || lower.starts_with("postgres+")) {
    return "names a driver after a +, as in SQLAlchemy's postgresql+psycopg2://. Begin it with postgresql://";
  }
  if (is_uri(bare)) return bare == text ? "" : has_outer_blanks;

  const std::size_t scheme = bare.find("://");
  const std::size_t equals = bare.find('=');
  if (scheme < equals) return "is a URI of another kind. It must begin with postgresql:// or postgres://";
  if (scheme != nowhere && !is_libpq_keyword(base::trimmed(bare.substr(0, equals)))) {
    if (bare.find(';') > scheme) return "begins with a variable's name and =. Keep only the URI, without quotes";
  }
  if (equals == nowhere) return "is neither a postgresql:// URI nor a list of key=value settings";
  // In libpq's form a space comes between two settings.
  const std::size_t semicolon = bare.find(';');
  return semicolon < bare.find('=', equals + 1) && !lower.starts_with("password") ? in_dotnet_form : "";
}

struct WrittenParameter {
  std::string name;
  std::optional<std::string> value;
};

std::vector<WrittenParameter> parameters_of_uri(const std::string& uri) {
  std::vector<WrittenParameter> parameters;
  // A ? before the host is the password's.
  const std::size_t end_of_user = uri.find_first_of("@/", uri.find("://") + 3);
  std::size_t mark = uri.find('?', end_of_user != nowhere && uri[end_of_user] == '@' ? end_of_user : 0);
  while (mark != nowhere && mark + 1 < uri.size()) {
    const std::size_t begin = mark + 1;
    mark = uri.find('&', begin);
    const std::string pair = uri.substr(begin, mark - begin);
    const std::size_t equals = pair.find('=');
    parameters.push_back({pair.substr(0, equals)});
    if (equals != nowhere) parameters.back().value = pair.substr(equals + 1);
  }
  return parameters;
}

// Where a value in key=value form ends.
std::size_t end_of_value(const std::string& text, std::size_t begin) {
  const bool is_quoted = text[begin] == '\'';
  for (std::size_t at = is_quoted ? begin + 1 : begin; at < text.size(); ++at) {
    if (text[at] == '\\') {
      ++at;
    } else if (is_quoted ? text[at] == '\'' : base::contains(blanks, text[at])) {
      return at + 1;
    }
  }
  return text.size();
}

std::vector<WrittenParameter> parameters_of_list(const std::string& text) {
  std::vector<WrittenParameter> parameters;
  for (std::size_t at = text.find_first_not_of(blanks); at != nowhere; at = text.find_first_not_of(blanks, at)) {
    const std::size_t end_of_name = text.find_first_of("= \t\r\n", at);
    parameters.push_back({text.substr(at, end_of_name - at)});
    at = text.find_first_not_of(blanks, end_of_name);
    if (at == nowhere || text[at] != '=') continue;
    const std::size_t begin = std::min(text.find_first_not_of(blanks, at + 1), text.size());
    at = end_of_value(text, begin);
    parameters.back().value = text.substr(begin, at - begin);
  }
  return parameters;
}

// Empty if libpq takes it. Its name is repeated only if it is in our list, or cannot be a piece of a secret.
std::string wrong_parameter(const WrittenParameter& parameter, bool in_uri, bool may_be_secret) {
  const auto& [name, value] = parameter;
  if (is_libpq_keyword(name)) {
    if (!value) return fmt::format("gives {} no value. Write {}=…", name, name);
    if (!in_uri || !has_part(*value, "=")) return "";
    return fmt::format("has a second = in the value of {}. Write that one as %3D", name);
  }
  if (in_uri && name == "ssl" && value == "true") return "";
  const auto* foreign = std::ranges::find(foreign_parameters, base::ascii_lower(name), &ForeignParameter::name);
  if (foreign != foreign_parameters.end() && value) {
    return fmt::format("has the parameter \"{}\", which this libpq does not know. {}", name, foreign->advice);
  }
  if (may_be_secret || !value || !is_plain_name(name)) {
    return fmt::format(
        "has a parameter that libpq does not know, or a value with a character that ends it early. Remove the "
        "parameters of other drivers. {}",
        in_uri ? how_to_encode : "Put a value that has spaces in single quotes");
  }
  if (is_libpq_keyword(base::ascii_lower(name))) {
    return fmt::format("has the parameter \"{}\", which libpq knows only in lower case", name);
  }
  return fmt::format("has the parameter \"{}\", which libpq does not know. Remove it, or correct its name", name);
}

std::string first_wrong_parameter(const std::string& text) {
  const bool in_uri = is_uri(text);
  const std::vector<WrittenParameter> parameters = in_uri ? parameters_of_uri(text) : parameters_of_list(text);
  // Before an @, what looks like parameters may be a URI's password. A list without any keyword may be a password too.
  bool may_be_secret = in_uri ? text.find('@', text.find('?')) != nowhere
                              : std::ranges::none_of(parameters, is_libpq_keyword, &WrittenParameter::name);
  for (const WrittenParameter& parameter : parameters) {
    if (std::string problem = wrong_parameter(parameter, in_uri, may_be_secret); !problem.empty()) return problem;
    const std::string& name = parameter.name;
    if (has_part(name, "password") || has_part(name, "secret") || name.ends_with("_key")) may_be_secret = true;
  }
  return "";
}

}  // namespace

std::optional<ConnectionOptions> parse_connection_string(const std::string& text) {
  const std::unique_ptr<PQconninfoOption, void (*)(PQconninfoOption*)> parsed(PQconninfoParse(text.c_str(), nullptr),
                                                                              PQconninfoFree);
  if (!parsed) return std::nullopt;
  ConnectionOptions options;
  for (const PQconninfoOption* option = parsed.get(); option->keyword != nullptr; ++option) {
    if (option->val != nullptr) options[option->keyword] = option->val;
  }
  return options;
}

std::string why_unreadable(const std::string& text) {
  if (std::string problem = wrong_form(text); !problem.empty()) return problem;
  if (std::string problem = first_wrong_parameter(text); !problem.empty()) return problem;
  if (!is_uri(text)) return "has a quote that is not closed. Inside a value, write ' as \\'";
  return fmt::format("is no valid URI. {}", how_to_encode);
}

std::string why_misread(const std::string& text, const ConnectionOptions& options) {
  if (is_uri(text) && base::trimmed(text) != text) return has_outer_blanks;
  for (const auto& [keyword, value] : options) {
    if (has_part(keyword, "password")) continue;
    const std::string lower = base::ascii_lower(value);
    if (has_part(value, ";") && has_part(value, "=") && keyword != "options") return in_dotnet_form;
    if (has_part(lower, "password=")) return fmt::format("has no separator after the value of {}", keyword);
    // An unescaped @ or / in a URI's password still parses, with pieces of it in the host, port or database.
    const bool is_bad_port = keyword == "port" && value.find_first_not_of("0123456789,") != nowhere;
    if (is_bad_port && !has_part(text, "@")) return "has a port that is no number";
    if (is_bad_port || (keyword != "user" && has_part(value, "@"))) {
      return fmt::format("has a stray @ or a port that is no number. {}", how_to_encode);
    }
  }
  return "";
}

bool has_list_for_host(const ConnectionOptions& options) {
  const auto host = options.find("host");
  return host != options.end() && has_part(host->second, ";") && has_part(host->second, "=");
}

}  // namespace database
