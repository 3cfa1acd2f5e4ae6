#include "server/admin/init/commented_file.h"

#include "base/text.h"

namespace admin {
namespace {

std::size_t index_of(const base::Yaml& value) { return static_cast<std::size_t>(value.line() - 1); }

}  // namespace

CommentedFile::CommentedFile(const std::string& text)
    : byte_order_mark_(text.starts_with("\uFEFF") ? "\uFEFF" : ""),
      line_end_(text.find("\r\n") == std::string::npos ? "\n" : "\r\n") {
  for (std::size_t start = byte_order_mark_.size(); start < text.size(); start += lines_.back().size()) {
    lines_.push_back(text.substr(start, std::min(text.find('\n', start), text.size()) + 1 - start));
    const std::string line = base::trimmed(lines_.back());
    if (line.starts_with('#')) comments_.insert(base::trimmed(line.substr(1)));
  }
}

bool CommentedFile::says(const std::string& comment) const { return comments_.contains(base::trimmed(comment)); }

bool CommentedFile::starts_its_line(const base::Yaml& value) const {
  if (!value || index_of(value) >= lines_.size()) return false;
  const std::string line = base::trimmed(lines_[index_of(value)]);
  return line.starts_with(value.key().empty() ? "- " : value.key() + ':');
}

void CommentedFile::add_above(const base::Yaml& value, const Names& comments) {
  add(starts_its_line(value) ? index_of(value) : lines_.size(), indentation_of(value), comments);
}

void CommentedFile::add_below(const base::Yaml& root, const base::Yaml& list, const Names& comments) {
  std::size_t index = lines_.size();
  for (const base::Yaml& next : root.entries()) {
    if (next.line() <= list.line() || index_of(next) >= lines_.size()) continue;
    if (lines_[index_of(next)].starts_with(next.key() + ':')) index = std::min(index, index_of(next));
  }
  // The comments just above a key are about that key.
  if (index < lines_.size()) {
    while (lines_[index - 1].starts_with('#')) --index;
    if (base::trimmed(lines_[index - 1]).empty()) --index;
  }
  add(index, list.items().empty() ? "" : indentation_of(list.items().front()), comments);
}

std::string CommentedFile::text() const {
  std::string text = byte_order_mark_;
  for (std::size_t i = 0; i <= lines_.size(); ++i) {
    if (const auto added = added_.find(i); added != added_.end()) {
      if (i > 0 && !text.ends_with('\n')) text += line_end_;
      text += added->second;
    }
    if (i < lines_.size()) text += lines_[i];
  }
  return text;
}

void CommentedFile::add(std::size_t index, const std::string& indentation, const Names& comments) {
  for (const std::string& comment : comments) {
    added_[index] += (comment.empty() ? "" : indentation + "# " + comment) + line_end_;
  }
}

// No deeper than a value that starts its line, or a comment could become part of a block of text above it.
std::string CommentedFile::indentation_of(const base::Yaml& value) const {
  if (!starts_its_line(value)) return "";
  const std::string& line = lines_[index_of(value)];
  return line.substr(0, line.find_first_not_of(' '));
}

}  // namespace admin
