#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace couplet::runtime {

enum class ResultFormat : std::uint8_t { csv, json };

/// Text as a CSV field, quoted only where RFC 4180 needs it. What a spreadsheet would run as a formula gets a `'`.
std::string csv_field(std::string text);

/// Text as a JSON string, with its quotes. Here and below, U+FFFD stands for what the format cannot hold.
std::string json_string(const std::string& text);

/// Text with only the characters that XML allows. It is not escaped, and so suits a library that does that.
std::string xml_characters(const std::string& text);
/// The same, escaped for an element's content or an attribute's value.
std::string xml_text(const std::string& text);

/// Joins numbers with commas, each in the shortest form that reads back as the same value. Zero has no sign.
/// Values that are not finite are `nan`, `inf` and `-inf`; in JSON, which has no such numbers, they are strings.
class RowFormatter {
 public:
  /// The text is valid until the next call.
  std::string_view format(double time, std::span<const double> values, ResultFormat format);

 private:
  std::string text_;
};

}  // namespace couplet::runtime
