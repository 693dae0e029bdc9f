#include "compiler/structure/massless_friction.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

namespace couplet {
namespace {

void reform(FlatModel& model, Contact& contact) {
  ExprGraph& graph = model.graph;
  contact.load = contact.load == Contact::Load::inertia ? Contact::Load::damper : Contact::Load::spring;
  const ExprId direction = graph.discrete(contact.direction);
  ExprId if_sliding = graph.subtract(contact.force, graph.multiply(direction, contact.limit));
  if (contact.load == Contact::Load::spring) if_sliding = graph.time_derivative(if_sliding);
  const ExprId if_stuck = graph.subtract(contact.gap, graph.discrete(contact.applied));
  model.equations[contact.equation].rhs = graph.select(direction, if_sliding, if_stuck);
}

}  // namespace

bool reform_massless_friction(FlatModel& model, const EventExpressions& events, const EquationTable& equations,
                              const Differentiation& differentiation, OccurrenceFinder& find) {
  if (std::ranges::none_of(model.contacts, &Contact::is_friction)) return false;
  std::vector<std::uint32_t> equation_for(model.variables.size());
  std::unordered_map<EqId, std::uint32_t> rows;
  for (std::uint32_t equation = 0; equation < differentiation.leading.size(); ++equation) {
    equation_for[differentiation.matching.column_of(equation)] = equation;
    rows[equations[equation].source] = equation;
  }
  // An equation can set an expression if an alternating path leads from that to the equation.
  const auto can_set = [&](std::uint32_t equation, ExprId expression) {
    std::vector<std::uint32_t> queue;
    std::unordered_set<std::uint32_t> seen;
    const auto visit = [&](graph::Index variable) {
      if (seen.insert(equation_for[variable]).second) queue.push_back(equation_for[variable]);
    };
    for (const Occurrence& occurrence : find(expression)) {
      const auto [variable, order] = occurrence.derivative;
      if (order == differentiation.highest_orders[variable]) visit(index_of(variable));
    }
    for (std::size_t next = 0; next < queue.size() && !seen.contains(equation); ++next) {
      for (const graph::Index variable : differentiation.leading[queue[next]]) visit(variable);
    }
    return seen.contains(equation);
  };

  bool changed = false;
  for (std::size_t k = 0; k < model.contacts.size(); ++k) {
    Contact& contact = model.contacts[k];
    if (!contact.is_friction || contact.other_axis != 0 || contact.load == Contact::Load::spring) continue;
    const auto row = rows.find(contact.equation);
    if (row == rows.end() || can_set(row->second, events.contacts[k].contact.force)) continue;
    reform(model, contact);
    changed = true;
  }
  return changed;
}

}  // namespace couplet
