#include "runtime/modes/affine_forms.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace couplet::runtime {
namespace {

/// What is left of a difference below this fraction of its terms is their rounding.
constexpr long double cancelled = 4 * std::numeric_limits<long double>::epsilon();

}  // namespace

void AffineForms::clear() {
  terms_.clear();
  starts_.assign(2, 0);
}

FormId AffineForms::finish() {
  if (terms_.size() == starts_.back()) return zero;
  starts_.push_back(static_cast<std::uint32_t>(terms_.size()));
  return static_cast<FormId>(count() - 1);
}

FormId AffineForms::single(NodeId node, long double value) {
  if (value != 0) terms_.push_back({value, static_cast<double>(std::abs(value)), node});
  return finish();
}

FormId AffineForms::combine(FormId a, long double factor, FormId b) {
  if (factor == 0 || b == zero) return a;
  if (factor == 1 && a == zero) return b;
  return combine(a, {factor, static_cast<double>(std::abs(factor))}, b);
}

FormId AffineForms::combine(FormId a, Weight factor, FormId b, NodeId dropped) {
  const auto factor_value = static_cast<double>(std::abs(factor.value));
  std::uint32_t left = starts_[a];
  std::uint32_t right = starts_[b];
  while (left < starts_[a + 1] || right < starts_[b + 1]) {
    const NodeId left_node = left < starts_[a + 1] ? terms_[left].node : no_slot;
    const NodeId right_node = right < starts_[b + 1] ? terms_[right].node : no_slot;
    Term term = left_node <= right_node ? terms_[left++] : Term{0, 0, right_node};
    if (right_node <= left_node) {
      const Term& other = terms_[right++];
      const long double added = factor.value * other.value;
      term.value += added;
      term.size += std::max(factor_value * other.size, factor.size * static_cast<double>(std::abs(other.value)));
      if (std::abs(term.value) <= cancelled * std::abs(added) && std::isfinite(term.size)) continue;
    }
    if (term.node != dropped) terms_.push_back(term);
  }
  return finish();
}

FormId AffineForms::substitute(FormId form, NodeId node, FormId replacement) {
  const std::span<const Term> terms = (*this)[form];
  const auto found = std::ranges::lower_bound(terms, node, {}, &Term::node);
  if (found == terms.end() || found->node != node) return form;
  return combine(form, {found->value, found->size}, replacement, node);
}

}  // namespace couplet::runtime
