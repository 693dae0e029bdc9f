#include "runtime/initial/independent_conditions.h"

#include <cmath>
#include <numeric>

#include "runtime/core/numerics.h"
#include "runtime/core/sweeps.h"

namespace couplet::runtime {
namespace {

using Vector = std::vector<double>;

/// The dense basis takes cubic time, so a larger model is not tested.
constexpr std::size_t most_equalities = 1000;
constexpr std::size_t most_slots = 4000;
/// A gradient is independent of the basis if more than this fraction of it is left.
constexpr double independent_share = 1e-10;

/// The gradient of an equality by the unknowns, their rates and the discrete values.
Vector gradient(const Model& model, const Schedule& schedule, const RunData& data, Equality equality) {
  Vector weights(data.values.size());
  weights[equality.left] += 1;
  weights[equality.right] -= 1;
  propagate_adjoints(model.program, schedule, data.partials.data(), weights.data());
  weights[model.time_slot()] = weights[model.time_remainder_slot()] = 0;
  return {weights.begin(), weights.begin() + model.first_target()};
}

/// False if the vector lies in the span already. The second pass removes the rounding errors of the first.
bool extend(std::vector<Vector>& basis, Vector vector) {
  const double length = std::sqrt(dot(vector, vector));
  orthogonalize(basis, vector);
  orthogonalize(basis, vector);
  return extend_basis(basis, std::move(vector), independent_share * length);
}

}  // namespace

std::vector<std::uint32_t> independent_conditions_first(const Model& model, RunData& data) {
  std::vector<Equality> equalities = model.constraints;
  equalities.insert(equalities.end(), model.initial_conditions.begin(), model.initial_conditions.end());
  if (equalities.size() > most_equalities || model.first_target() > most_slots) return {};
  const bool tests_fallbacks = equalities.size() + model.fallback_states.size() <= most_equalities;
  std::vector<Slot> wanted = slots_of(equalities);
  wanted.insert(wanted.end(), model.fallback_states.begin(), model.fallback_states.end());
  const Schedule schedule = model.schedule(wanted);
  schedule.evaluate(data.values.data());
  schedule.differentiate(data.values.data(), data.partials.data());

  std::vector<Vector> basis;
  for (const Equality constraint : model.constraints) extend(basis, gradient(model, schedule, data, constraint));
  std::vector<std::uint32_t> order;
  std::vector<std::uint32_t> dependent;
  std::uint32_t number = 0;
  const auto place = [&](Equality equality, bool is_tested) {
    const bool adds = !is_tested || extend(basis, gradient(model, schedule, data, equality));
    (adds ? order : dependent).push_back(number++);
  };
  for (const Equality condition : model.initial_conditions) place(condition, true);
  // A fallback is the condition `state = constant`. The time serves as the constant, since its gradient is 0 here.
  for (const Slot state : model.fallback_states) place({state, model.time_slot()}, tests_fallbacks);
  order.insert(order.end(), dependent.begin(), dependent.end());
  return order;
}

}  // namespace couplet::runtime
