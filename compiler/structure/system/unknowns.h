#pragma once

#include <cstdint>
#include <vector>

#include "compiler/structure/system/aliases.h"

namespace couplet {

/// Numbers the kept variables and their derivatives. Each gets the attributes of all its aliases, merged.
class Unknowns {
 public:
  struct Traits {
    Derivative derivative;
    ExprId guess = no_id<ExprId>;
    ExprId nominal = no_id<ExprId>;
    VarId name = no_id<VarId>;  ///< Of its aliases, the one that messages should name, if any.
    std::int32_t priority = 0;
    bool differentiated = false;  ///< By the model itself, rather than by index reduction.
    bool has_initial_value = false;
    bool is_real = true;
    bool is_root = false;       ///< From `lift_roots`.
    bool is_auxiliary = false;  ///< From `name_shared_subexpressions`.
  };

  /// `written_orders` are the highest derivatives before index reduction, and `highest_orders` those after it.
  Unknowns(FlatModel& model, const AliasFreeSystem& system, ParameterEvaluator& evaluate,
           const Store<VarId, std::uint32_t>& written_orders, const Store<VarId, std::uint32_t>& highest_orders);

  /// Adds an unknown for `lift_roots`, with a variable that the model does not have, and returns its number.
  std::uint32_t add_root() {
    traits_.push_back({.derivative = {first_.add(size())}, .is_root = true});
    return size() - 1;
  }

  [[nodiscard]] std::uint32_t size() const { return static_cast<std::uint32_t>(traits_.size()); }
  /// A derivative's number is one more than that of what it is the derivative of.
  [[nodiscard]] std::uint32_t number(Derivative derivative) const {
    return first_[derivative.variable] + derivative.order;
  }
  [[nodiscard]] const Traits& operator[](std::uint32_t number) const { return traits_[number]; }

 private:
  Store<VarId, std::uint32_t> first_;
  std::vector<Traits> traits_;
};

}  // namespace couplet
