#pragma once

#include <cstdint>
#include <vector>

#include "compiler/structure/system/aliases.h"

namespace couplet {

/// Numbers the kept variables and their derivatives, and holds what the model says of each under any of its names.
class Unknowns {
 public:
  struct Traits {
    Derivative derivative;
    ExprId guess = no_id<ExprId>;
    ExprId nominal = no_id<ExprId>;
    VarId name = no_id<VarId>;  ///< The plainest variable of the model that equals it or its negative, if any.
    std::int32_t priority = 0;
    bool differentiated = false;  ///< By the model itself, rather than by index reduction.
    bool has_initial_value = false;
    bool is_real = true;
    bool is_root = false;
    bool is_auxiliary = false;  ///< It stands for a part that many equations share.
  };

  /// `written_orders` are the highest ones before index reduction.
  Unknowns(FlatModel& model, const AliasFreeSystem& system, ParameterEvaluator& evaluate,
           const Store<VarId, std::uint32_t>& written_orders, const Store<VarId, std::uint32_t>& highest_orders);

  /// One more, for a root, with a variable that the model does not have. Returns its number.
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
