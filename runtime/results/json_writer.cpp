#include "runtime/results/json_writer.h"

#include <fmt/core.h>

#include <cmath>

#include "runtime/results/result_text.h"

namespace couplet::runtime {

JsonWriter& JsonWriter::item(std::string_view text) {
  if (std::exchange(needs_comma_, true)) text_ += ',';
  if (std::exchange(needs_new_line_, false)) text_ += '\n';
  text_ += text;
  return *this;
}

JsonWriter& JsonWriter::begin(char opening, char closing) {
  item({&opening, 1});
  closings_ += closing;
  needs_comma_ = false;
  return *this;
}

JsonWriter& JsonWriter::end() {
  needs_comma_ = false;
  item({&closings_.back(), 1});
  closings_.pop_back();
  return *this;
}

JsonWriter& JsonWriter::key(std::string_view name) {
  value(name);
  text_ += ':';
  needs_comma_ = false;
  return *this;
}

JsonWriter& JsonWriter::new_line() {
  needs_new_line_ = true;
  return *this;
}

JsonWriter& JsonWriter::value(std::string_view text) { return item(json_string(std::string(text))); }

JsonWriter& JsonWriter::value(double number) {
  return item(std::isfinite(number) ? fmt::format("{}", number + 0.0) : "null");
}

}  // namespace couplet::runtime
