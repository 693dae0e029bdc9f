#pragma once

#include <span>
#include <vector>

#include "runtime/modes/mode.h"

namespace couplet::runtime {

using FormId = std::uint32_t;

/// Weighted sums of nodes, with extra digits in the weights: a leakage of 1e-12 beside a conductance of 1e5 survives.
class AffineForms {
 public:
  struct Weight {
    long double value;
    double size;  ///< The sum of the magnitudes that it was added up from, which measures its rounding error.
  };
  struct Term {
    long double value;
    double size;
    NodeId node;
  };
  static constexpr FormId zero = 0;

  void clear();
  [[nodiscard]] FormId single(NodeId node, long double value = 1);
  /// `a` plus `factor` times `b`. The term of the node `dropped` is left out.
  [[nodiscard]] FormId combine(FormId a, Weight factor, FormId b, NodeId dropped = no_slot);
  [[nodiscard]] FormId combine(FormId a, long double factor, FormId b);
  /// In the order of their nodes. The next new form invalidates them.
  [[nodiscard]] std::span<const Term> operator[](FormId form) const {
    return {terms_.data() + starts_[form], starts_[form + 1] - starts_[form]};
  }
  [[nodiscard]] std::size_t count() const { return starts_.size() - 1; }
  /// A measure of the work so far.
  [[nodiscard]] std::size_t term_count() const { return terms_.size(); }

  /// `form` with `replacement` for the node.
  [[nodiscard]] FormId substitute(FormId form, NodeId node, FormId replacement);

 private:
  FormId finish();

  std::vector<Term> terms_;
  std::vector<std::uint32_t> starts_{0, 0};
};

}  // namespace couplet::runtime
