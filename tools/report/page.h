#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/flat/flat_model.h"

/// Reports: single HTML files that need nothing else. The scripts in page/ draw what these writers put in them;
/// page/types.d.ts describes that data.
namespace couplet::report {

/// Whether the name ends in `.html`, in either case.
bool is_page(const std::string& target);

struct Remarks {
  std::vector<std::string> facts;  ///< A few words each.
  std::vector<std::string> notes;  ///< What is left out, or went wrong.
};

enum class Content : std::uint8_t { curves, curves_and_space, linear };

/// The whole file, around `data`, which is JSON.
std::string page_text(const FlatModel& model, const Remarks& remarks, Content content, std::string_view data);

/// A JSON list of what `text` makes of each item.
template <class Items, class Text>
std::string json_list(const Items& items, Text text) {
  std::string list = "[";
  for (const auto& item : items) {
    if (list.size() > 1) list += ',';
    list += text(item);
  }
  list += ']';
  return list;
}

/// `null` unless it is finite.
std::string json_number(double value);

}  // namespace couplet::report
