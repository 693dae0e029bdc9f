#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/dyad/syntax/tree.h"

namespace couplet::format {

/// A JSON value as it is written: its members keep their order, and its numbers and strings their spelling.
struct JsonText {
  std::string_view key;   ///< With its quotes; empty unless this is a member of an object.
  std::string_view text;  ///< Empty for a value that is not there.
  std::vector<JsonText> items;
  std::size_t flat_width = 0;  ///< On one line, with its key.
  std::size_t height = 0;      ///< Levels of objects, its own too.

  [[nodiscard]] bool present() const { return !text.empty(); }
  [[nodiscard]] bool is_container() const { return text.starts_with('{') || text.starts_with('['); }
  /// The member of that name, or a value that is not there.
  [[nodiscard]] const JsonText& operator[](std::string_view name) const;
  /// With no white space but one after each `:` and `,`.
  void append_flat(std::string& out) const;
};

/// Needs valid JSON, as the parser leaves in `Metadata`.
[[nodiscard]] JsonText read_json(std::string_view text);

/// The value of a definition's or an item's metadata. A link is sought in `links`, the `"_links"` of its definition.
[[nodiscard]] JsonText read_metadata(const syntax::Metadata* metadata, const JsonText& links = {});

}  // namespace couplet::format
