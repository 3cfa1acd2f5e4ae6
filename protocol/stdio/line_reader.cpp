#include "protocol/stdio/line_reader.h"
#include "base/os/stream.h"

namespace protocol {

LineReader::LineReader(os::Handle input, std::size_t max_line_bytes)
    : input_(input), max_line_bytes_(max_line_bytes), chunk_(64 << 10) {
  // Untouched pages cost nothing, whereas growing would leave a freed copy in the heap of each thread that reads.
  line_.text.reserve(max_line_bytes);
}

bool LineReader::read(const Handler& handle) {
  const std::optional<std::size_t> count = os::read_some(input_, chunk_);
  if (!count) return true;
  if (*count == 0) {
    end_line(handle);
    return false;
  }

  std::string_view rest(chunk_.data(), *count);
  for (std::size_t end = rest.find('\n'); end != std::string_view::npos; end = rest.find('\n')) {
    extend_line(rest.substr(0, end));
    end_line(handle);
    rest.remove_prefix(end + 1);
  }
  extend_line(rest);
  return true;
}

void LineReader::extend_line(std::string_view bytes) {
  if (line_.too_long || line_.text.size() + bytes.size() > max_line_bytes_) {
    line_.too_long = true;
    line_.text.clear();
  } else {
    line_.text += bytes;
  }
}

void LineReader::end_line(const Handler& handle) {
  if (line_.too_long || line_.text.find_first_not_of(" \t\r") != std::string::npos) handle(line_);
  line_.text.clear();
  line_.too_long = false;
}

}  // namespace protocol
