#include "compiler/dyad/format/json_text.h"

#include <algorithm>

#include "compiler/dyad/format/words.h"

namespace couplet::format {
namespace {

class JsonReader {
 public:
  explicit JsonReader(std::string_view text) : rest_(text) {}

  JsonText value() {
    skip_separators();
    const std::string_view start = rest_;
    JsonText read;
    if (rest_[0] == '{' || rest_[0] == '[') {
      container(read);
    } else {
      read.flat_width = width_of(scalar());
    }
    read.text = start.substr(0, start.size() - rest_.size());
    return read;
  }

 private:
  void skip_separators() { rest_.remove_prefix(rest_.find_first_not_of(" \t\r\n,:")); }

  std::string_view scalar() {
    std::size_t length = 1;
    if (rest_[0] == '"') {
      while (rest_[length] != '"') length += rest_[length] == '\\' ? 2 : 1;
      ++length;
    } else {
      length = rest_.find_first_of(" \t\r\n,]}");
    }
    const std::string_view text = rest_.substr(0, length);
    rest_.remove_prefix(text.size());
    return text;
  }

  void container(JsonText& read) {
    const bool is_object = rest_[0] == '{';
    rest_.remove_prefix(1);
    for (skip_separators(); rest_[0] != '}' && rest_[0] != ']'; skip_separators()) {
      const std::string_view key = is_object ? scalar() : "";
      JsonText& item = read.items.emplace_back(value());
      item.key = key;
      item.flat_width += is_object ? width_of(key) + 2 : 0;
      read.flat_width += item.flat_width + 2;
      read.height = std::max(read.height, item.height);
    }
    rest_.remove_prefix(1);
    read.flat_width = std::max<std::size_t>(read.flat_width, 2);
    read.height += is_object ? 1 : 0;
  }

  std::string_view rest_;
};

}  // namespace

const JsonText& JsonText::operator[](std::string_view name) const {
  static const JsonText absent;
  for (const JsonText& item : items) {
    if (item.key.size() == name.size() + 2 && item.key.substr(1, name.size()) == name) return item;
  }
  return absent;
}

void JsonText::append_flat(std::string& out) const {
  if (!is_container()) {
    out += text;
    return;
  }
  out += text.front();
  for (const JsonText& item : items) {
    if (&item != items.data()) out += ", ";
    if (!item.key.empty()) out.append(item.key).append(": ");
    item.append_flat(out);
  }
  out += text.back();
}

JsonText read_json(std::string_view text) { return JsonReader(text).value(); }

JsonText read_metadata(const syntax::Metadata* metadata, const JsonText& links) {
  if (metadata == nullptr) return {};
  return metadata->form == syntax::Metadata::Form::link ? links[metadata->text] : read_json(metadata->text);
}

}  // namespace couplet::format
