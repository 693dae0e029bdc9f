#pragma once

#include <concepts>
#include <cstddef>
#include <ranges>
#include <string>
#include <string_view>
#include <utility>

namespace couplet::runtime {

/// Writes JSON from left to right, with the commas, quotes and brackets. It builds no tree, so a document can be taken
/// piece by piece. Numbers are spelt as in CSV results.
class JsonWriter {
 public:
  JsonWriter& begin_object() { return begin('{', '}'); }
  JsonWriter& begin_list() { return begin('[', ']'); }
  /// Closes the innermost object or list.
  JsonWriter& end();
  /// In an object, this comes before each value.
  JsonWriter& key(std::string_view name);
  /// What comes next starts on a new line.
  JsonWriter& new_line();

  JsonWriter& value(std::string_view text);
  /// `null` unless it is finite. Zero has no sign.
  JsonWriter& value(double number);
  JsonWriter& value(std::integral auto number) { return item(std::to_string(number)); }
  JsonWriter& value(bool truth) { return item(truth ? "true" : "false"); }
  JsonWriter& value(const char* text) { return value(std::string_view(text)); }
  template <std::ranges::range Items>
    requires(!std::convertible_to<Items, std::string_view>)
  JsonWriter& value(const Items& items) {
    return list(items, [this](const auto& one) { value(one); });
  }

  JsonWriter& member(std::string_view name, const auto& content) { return key(name).value(content); }
  /// A list, for which `write` writes one value for each item.
  JsonWriter& list(const auto& items, auto write) {
    begin_list();
    for (const auto& one : items) write(one);
    return end();
  }
  /// A list of values whose types may differ.
  JsonWriter& tuple(const auto&... values) {
    begin_list();
    (value(values), ...);
    return end();
  }

  /// The text since the last call.
  [[nodiscard]] std::string take() { return std::exchange(text_, {}); }

 private:
  JsonWriter& begin(char opening, char closing);
  JsonWriter& item(std::string_view text);

  std::string text_;
  std::string closings_;  ///< The brackets that are still to come, the innermost last.
  bool needs_comma_ = false;
  bool needs_new_line_ = false;
};

}  // namespace couplet::runtime
