#include "compiler/structure/index/pantelides.h"

#include <algorithm>

namespace couplet {

using graph::Index;

graph::Adjacency smooth_incidence(const EquationTable& equations) {
  graph::Adjacency incidence = equations.room_for_incidence();
  for (Index equation = 0; equation < equations.size(); ++equation) {
    for (const Occurrence& occurrence : equations.occurrences(equation)) {
      if (occurrence.smooth) incidence.add(index_of(occurrence.derivative.variable));
    }
    incidence.end_row();
  }
  return incidence;
}

std::optional<Differentiation> find_differentiation(const EquationTable& equations,
                                                    Store<VarId, std::uint32_t> least_orders) {
  const Index variable_count = least_orders.size();
  Differentiation result{std::vector<std::uint32_t>(equations.size()),
                         std::move(least_orders),
                         {},
                         {},
                         {equations.size(), variable_count}};
  const graph::Adjacency incidence = smooth_incidence(equations);
  std::vector<std::uint32_t> orders;
  orders.reserve(incidence.columns.size());
  for (Index equation = 0; equation < equations.size(); ++equation) {
    for (const auto& [derivative, coefficient, smooth, is_summand] : equations.occurrences(equation)) {
      std::uint32_t& highest = result.highest_orders[derivative.variable];
      highest = std::max(highest, derivative.order);
      if (smooth) orders.push_back(derivative.order);
    }
  }
  const auto leads = [&](Index equation, Index edge) {
    return result.leads(equation, {static_cast<VarId>(incidence.columns[edge]), orders[edge]});
  };

  graph::Matching& matching = result.matching;
  if (!matching.complete(incidence, leads)) {
    // Without this test, a singular system would be differentiated for ever.
    if (!graph::Matching(matching).complete(incidence, [](Index, Index) { return true; })) return std::nullopt;
    for (Index equation = 0; equation < equations.size(); ++equation) {
      while (matching.column_of(equation) == graph::none && !matching.augment(incidence, equation, leads)) {
        ++result.times[equation];
        for (const Index variable : matching.reached()) {
          ++result.highest_orders[static_cast<VarId>(variable)];
          ++result.times[matching.row_of(variable)];
        }
        matching.reopen();
      }
    }
  }

  result.leading = equations.room_for_incidence();
  result.coefficients.reserve(orders.size());
  for (Index equation = 0; equation < equations.size(); ++equation) {
    for (const auto& [derivative, coefficient, smooth, is_summand] : equations.occurrences(equation)) {
      if (!smooth || !result.leads(equation, derivative)) continue;
      result.leading.add(index_of(derivative.variable));
      result.coefficients.push_back(coefficient);
    }
    result.leading.end_row();
  }
  return result;
}

}  // namespace couplet
