#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "compiler/support/ids.h"
#include "compiler/support/source_span.h"

namespace couplet {

enum class NameId : std::uint32_t {};
/// One part of a dotted name, shared by all instances that have it; for an array, by all its elements.
enum class LabelId : std::uint32_t {};

/// What a declaration says for people to read. Any part may be empty.
struct Caption {
  std::string unit;
  std::string description;
  SourceSpan import;  ///< The declaration, if it makes an instance from another library than the model's.
};

/// The names of a model's instances, variables and parameters. They become text only for output.
class NameTree {
 public:
  /// The model itself; its text is empty.
  static constexpr NameId root{0};

  NameTree() { entries_.add({root, add_label(""), 0}); }

  LabelId add_label(std::string_view text, std::span<const std::uint32_t> shape = {}, Caption caption = {});
  /// `element` counts an array's elements from 0, row by row.
  NameId add(NameId parent, LabelId label, std::uint32_t element = 0) { return entries_.add({parent, label, element}); }

  /// The name before the last dot: `bar[2]` for `bar[2].r[1]`, and the root for `bar[2]` and for itself.
  [[nodiscard]] NameId parent(NameId id) const { return entries_[id].parent; }
  /// Ids count from 0, and a parent's is below its children's.
  [[nodiscard]] std::uint32_t size() const { return entries_.size(); }
  /// As the model would write it: `body.r[1]`, `T[2,3]`.
  [[nodiscard]] std::string text(NameId id) const;
  /// The last part, without subscripts: `r`, `T`.
  [[nodiscard]] const std::string& label(NameId id) const { return labels_[entries_[id].label].text; }
  /// As it was written: `N.m`.
  [[nodiscard]] const std::string& unit(NameId id) const { return labels_[entries_[id].label].caption.unit; }
  /// Of a variable, a parameter or an instance; the root has that of its definition.
  [[nodiscard]] const std::string& description(NameId id) const {
    return labels_[entries_[id].label].caption.description;
  }
  /// The last declaration on the way to `id` that the model's author wrote, if the way leads on into another library.
  [[nodiscard]] SourceSpan import_of(NameId id) const;
  void describe_root(std::string description) { labels_[LabelId{0}].caption.description = std::move(description); }

 private:
  struct Label {
    std::string text;
    std::vector<std::uint32_t> shape;
    Caption caption;
  };
  struct Entry {
    NameId parent;
    LabelId label;
    std::uint32_t element;
  };

  void append_text(NameId id, std::string& text) const;

  Store<LabelId, Label> labels_;
  Store<NameId, Entry> entries_;
};

}  // namespace couplet
