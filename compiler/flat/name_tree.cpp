#include "compiler/flat/name_tree.h"

#include <functional>
#include <numeric>

namespace couplet {

LabelId NameTree::add_label(std::string_view text, std::span<const std::uint32_t> shape, Caption caption) {
  return labels_.add({std::string(text), {shape.begin(), shape.end()}, std::move(caption)});
}

std::string NameTree::text(NameId id) const {
  std::string text;
  append_text(id, text);
  return text;
}

SourceSpan NameTree::import_of(NameId id) const {
  SourceSpan outermost;
  for (; id != root; id = parent(id)) {
    if (const SourceSpan span = labels_[entries_[id].label].caption.import; span.known()) outermost = span;
  }
  return outermost;
}

// The recursion is bounded by the limit on instance depth.
void NameTree::append_text(NameId id, std::string& text) const {
  if (id == root) return;
  const Entry& entry = entries_[id];
  append_text(entry.parent, text);
  if (entry.parent != root) text += '.';
  const Label& label = labels_[entry.label];
  text += label.text;
  if (label.shape.empty()) return;
  std::uint32_t stride = std::accumulate(label.shape.begin(), label.shape.end(), 1U, std::multiplies<>());
  char separator = '[';
  for (const std::uint32_t extent : label.shape) {
    stride /= extent;
    text += separator;
    text += std::to_string((entry.element / stride % extent) + 1);
    separator = ',';
  }
  text += ']';
}

}  // namespace couplet
