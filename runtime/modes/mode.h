#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "runtime/model/model.h"

namespace couplet::runtime {

using NodeId = std::uint32_t;

/// A small cache of the results of functions. The modes that one event passes through mostly make the same calls.
class CallMemory {
 public:
  double compute(Op op, double a, double b);

 private:
  struct Call {
    std::uint64_t a, b;
    double result;
    Op op;
  };
  static constexpr unsigned index_bits = 6;
  std::array<Call, 1U << index_bits> calls_{};
};

/// The model for one combination of the results of its zero crossings, such as one topology of a switched circuit. It
/// is solved for its rates, as a short program on numbered nodes.
///
/// All that is linear has been multiplied out, the constraints included. So a rate or the input of a zero crossing is
/// one weighted sum of the states and of a few nonlinear terms. The nodes are the states, the `sources`, the
/// `constants`, and then the targets of the `operations`.
struct Mode {
  struct Term {
    NodeId node;
    double factor;
  };
  /// Adjacent terms: first the states, then what else moves between events, then the rest.
  struct Sum {
    std::uint32_t begin, states_end, moving_end, end;
  };
  /// `Op::variable` stands for the sum with the index `a`. A lookup or a search has its table's slot in `b`.
  struct Operation {
    Op op;
    NodeId target, a, b, c;
  };
  /// How the Taylor coefficients of a node follow from those of others.
  struct Recurrence {
    enum class Kind : std::uint8_t {
      sum,       ///< With the index `a`.
      scaled,    ///< `a` times `b`, which is constant between events.
      product,   ///< `a` times `b`.
      quotient,  ///< `a` over `b`.
      function,  ///< Of `a`, with the slope `b`.
      choice,    ///< `b` if `a` is not 0, or else `c`.
    };
    Kind kind;
    NodeId target, a, b, c;
  };
  /// The argument of a function that could hide a feature. A step may move it by `fixed`, or by `share` of its size.
  struct Reach {
    NodeId node;
    double fixed, share;
  };
  /// A comparison that causes no event. A step ends where its `input` changes sign.
  struct Kink {
    NodeId input, result;
  };
  /// A pivot in an algebraic loop whose coefficients vary. The mode is valid while the node has the sign of `least`,
  /// and at least its size.
  struct Pivot {
    NodeId node;
    double least;
  };
  /// The operations are in this order, and each part needs only those before it.
  enum class Part : std::uint8_t { inputs, rates, slopes, implicit };

  /// Puts the states, the sources and the constants into `nodes`.
  void load(const double* values, double* nodes) const;
  [[nodiscard]] bool has_loaded(const double* values, const double* nodes) const;
  /// Computes the parts from `first` to `last`.
  void evaluate(Part first, Part last, const double* values, double* nodes) const;
  /// The coefficients of one order, in a table with a row of `size` nodes for each order. The lower rows must be
  /// complete, and this one must have the states and the time.
  void expand(std::span<const Recurrence> part, std::size_t order, double* table) const;

  [[nodiscard]] double add_up(std::uint32_t begin, std::uint32_t end, const double* nodes) const {
    double sum = 0;
    for (const Term *term = terms.data() + begin, *last = terms.data() + end; term != last; ++term)
      sum += term->factor * nodes[term->node];
    return sum;
  }
  /// Whether all pivots are still large enough. The part `inputs` must have been evaluated.
  [[nodiscard]] bool holds(const double* nodes) const {
    return std::ranges::all_of(pivots, [&](const Pivot& pivot) { return nodes[pivot.node] / pivot.least >= 1; });
  }
  /// A sum that is only the rounding of its terms gives 0. So a balance that is exact in the model as written stays
  /// exact when it is multiplied out.
  [[nodiscard]] double value_of(const Sum& sum, const double* nodes) const {
    constexpr double rounding = 3 * std::numeric_limits<double>::epsilon();
    double total = 0;
    double magnitude = 0;
    for (const Term *term = terms.data() + sum.begin, *last = terms.data() + sum.end; term != last; ++term) {
      total += term->factor * nodes[term->node];
      magnitude += std::abs(term->factor * nodes[term->node]);
    }
    return std::abs(total) < rounding * magnitude ? 0 : total;
  }
  [[nodiscard]] NodeId time_node() const { return state_count; }

  CallMemory* memory = nullptr;  ///< Shared by the modes of a run.
  std::uint32_t state_count = 0;
  std::uint32_t size = 0;
  std::vector<Slot> sources;  ///< The time, and then discrete values.
  std::vector<double> constants;
  std::vector<Term> terms;
  std::vector<Sum> sums;  ///< The first are the states' rates, which have no node.
  std::vector<Operation> operations;
  std::array<std::uint32_t, 5> part_starts{};
  std::vector<Recurrence> recurrences;
  std::vector<Recurrence> timed_recurrences;  ///< For the inputs of `timed_crossings`.
  std::vector<Reach> reaches;
  std::vector<Kink> kinks;
  std::vector<Pivot> pivots;

  std::vector<NodeId> inputs;                   ///< Of each zero crossing.
  std::vector<std::uint32_t> timed_crossings;   ///< Those whose input is affine in time.
  std::vector<std::uint32_t> curved_crossings;  ///< The others whose input moves.
  std::vector<NodeId> implicit;                 ///< For each unknown of the implicit part.
  bool is_linear = true;                        ///< In the states and the time.
};

}  // namespace couplet::runtime
