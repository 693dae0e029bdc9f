#pragma once

#include <span>
#include <string>
#include <string_view>

#include "tools/doc/index.h"

namespace couplet::doc {

/// `diagram` is markup, or empty.
[[nodiscard]] std::string definition_page(const Index& index, const Entry& entry, const std::string& diagram);
[[nodiscard]] std::string section_page(const Index& index, const Section& section);
[[nodiscard]] std::string home_page(const Index& index);
/// Every definition, in alphabetical order.
[[nodiscard]] std::string all_names_page(const Index& index);

/// A whole page around its content, with the navigation around that. `section` and `entry` may be null.
[[nodiscard]] std::string framed(const Index& index, const Section* section, const Entry* entry, std::string_view title,
                                 std::string_view content);

/// A table of entries with the first sentence of each one's description. Empty for none.
[[nodiscard]] std::string listing(const Index& index, std::span<const Entry* const> entries, bool has_full_names);
/// "partial component", "connector"
[[nodiscard]] std::string kind_of(const Entry& entry);
/// The `units` of a type or a member, which may come from the types that it is derived from. Empty for none.
[[nodiscard]] std::string_view units_of(const Index& index, const Entry& owner, const syntax::Name& type,
                                        syntax::List<syntax::Modification> attributes);

}  // namespace couplet::doc
