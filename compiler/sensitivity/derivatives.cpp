#include "compiler/sensitivity/derivatives.h"

#include <algorithm>
#include <cmath>

#include "compiler/driver/trace_parameters.h"
#include "compiler/symbolic/differentiate.h"

namespace couplet {
namespace {

using Rates = std::array<ExprId, 3>;

/// NaN where the node is on a corner or a jump that its operands' rates move it across, or where a condition of it is.
/// Otherwise 0.
ExprId mark_of_corner(ExprGraph& graph, ExprId id, const Rates& rates) {
  const Node node = graph[id];
  const auto mark = [&](ExprId a, ExprId b, ExprId rate_a, ExprId rate_b) {
    const ExprId moves = graph.apply(Op::logical_not, graph.apply(Op::equal, rate_a, rate_b));
    const ExprId crosses = graph.apply(Op::logical_and, graph.apply(Op::equal, a, b), moves);
    return graph.select(crosses, graph.constant(NAN), ExprGraph::zero);
  };
  const auto [a, b, c] = node.fields;
  if (is_comparison(node.op) || node.op == Op::min || node.op == Op::max) return mark(a, b, rates[0], rates[1]);
  switch (node.op) {
    case Op::abs: return mark(a, ExprGraph::zero, rates[0], ExprGraph::zero);
    case Op::floor: return mark(a, id, rates[0], ExprGraph::zero);
    case Op::logical_not:
    case Op::select: return rates[0];
    case Op::logical_and:
    case Op::logical_or: return graph.add(rates[0], rates[1]);
    default: return ExprGraph::zero;
  }
}

ExprId partial_by_parameter(ExprGraph& graph, ExprId expression, ExprId leaf) {
  NodeMap<ExprId> rates;
  rates.set(leaf, ExprGraph::one);
  std::vector<ExprId> stack;
  const auto is_done = [&](ExprId id) {
    return arity(graph[id].op) == 0 || is_piecewise_constant(graph[id].op) || rates.contains(id);
  };
  visit_operands_first(graph, expression, stack, is_done, [&](ExprId id) {
    const Node node = graph[id];
    Rates operands{};
    std::ranges::transform(node.operands(), operands.begin(), [&](ExprId operand) { return rates[operand]; });
    rates.set(id, chain_rule(graph, id, operands));
  });
  return rates[expression];
}

/// Breaks the other way all ties that this input can move.
ExprId other_side(ExprGraph& graph, ExprId partial, ExprId input) {
  NodeMap<ExprId> images;
  NodeMap<bool> moves;
  moves.set(input, true);
  const auto image = [&](ExprId id) { return arity(graph[id].op) == 0 ? id : images[id]; };
  const auto is_done = [&](ExprId id) { return arity(graph[id].op) == 0 || images.contains(id); };
  std::vector<ExprId> stack;
  visit_operands_first(graph, partial, stack, is_done, [&](ExprId id) {
    const Node node = graph[id];
    Rates operands{};
    std::ranges::transform(node.operands(), operands.begin(), image);
    const bool reads_input = std::ranges::any_of(node.operands(), [&](ExprId operand) { return moves[operand]; });
    moves.set(id, reads_input && !is_piecewise_constant(node.op));
    // A negative base has no derivative by its exponent. This makes the two sides differ there.
    if (node.op == Op::log) operands[0] = graph.apply(Op::abs, operands[0]);
    const Op flipped = node.op == Op::less ? Op::less_equal : node.op == Op::less_equal ? Op::less : node.op;
    images.set(id, graph.apply(reads_input ? flipped : node.op, operands[0], operands[1], operands[2]));
  });
  return image(partial);
}

}  // namespace

std::vector<bool> find_dependents(const FlatModel& model, std::span<const ParamId> parameters) {
  std::vector<bool> depends(model.graph.size());
  const auto is_dependent = [&](ExprId id) -> bool { return depends[index_of(id)]; };
  for (const ExprId id : parameter_expressions_in_order(model)) {
    const Node node = model.graph[id];
    depends[index_of(id)] = node.op == Op::parameter ? std::ranges::count(parameters, node.parameter()) > 0 ||
                                                           is_dependent(model.parameters[node.parameter()].binding)
                                                     : std::ranges::any_of(node.operands(), is_dependent);
  }
  return depends;
}

std::vector<SeedExpression> derive_start_values(FlatModel& model, std::span<const ParamId> parameters,
                                                std::span<const ParameterDependent> sources, Corners corners) {
  ExprGraph& graph = model.graph;
  const std::vector<bool> depends = find_dependents(model, parameters);
  std::vector<ExprId> order = parameter_expressions_in_order(model);
  std::erase_if(order, [&](ExprId id) { return !depends[index_of(id)]; });
  std::vector<SeedExpression> seeds;
  for (std::size_t place = 0; place < parameters.size(); ++place) {
    NodeMap<ExprId> rates;  // the default is `zero`
    for (const ExprId id : order) {
      const Node node = graph[id];
      if (node.op == Op::parameter) {
        const ParamId own = node.parameter();
        rates.set(id, own == parameters[place] ? ExprGraph::one : rates[model.parameters[own].binding]);
        continue;
      }
      Rates operands{};
      std::ranges::transform(node.operands(), operands.begin(), [&](ExprId operand) { return rates[operand]; });
      if (operands == Rates{}) continue;
      const ExprId rate = chain_rule(graph, id, operands);
      const bool is_marked = corners == Corners::refuse && node.op != Op::argument;
      rates.set(id, is_marked ? graph.add(rate, mark_of_corner(graph, id, operands)) : rate);
    }
    for (const auto [slot, expression] : sources) {
      if (rates[expression] != ExprGraph::zero) seeds.push_back({slot, place, rates[expression]});
    }
  }
  return seeds;
}

void add_parameter_partials(KernelSource& source, const runtime::Model& model, std::span<const SeedExpression> seeds) {
  std::vector<bool> has_seed(model.start_values.size());
  for (const SeedExpression& seed : seeds) has_seed[seed.slot] = true;
  std::vector<std::vector<bool>> is_wanted;
  is_wanted.reserve(source.shapes.size());
  for (const EquationShape& shape : source.shapes) is_wanted.emplace_back(shape.parameters);
  for (runtime::Row row = 0; row < model.program.size(); ++row) {
    const std::uint32_t number = model.program.row_kernels[row];
    const EquationShape& shape = source.shapes[number];
    const std::span<const runtime::Slot> slots = model.program.slots(row).subspan(1 + shape.varying);
    for (std::size_t k = 0; k < slots.size(); ++k) {
      // A strip takes its partial derivatives from its plain shape.
      if (has_seed[slots[k]]) is_wanted[shape.strip ? shape.strip->plain : number][k] = true;
    }
  }
  ExprGraph& graph = source.graph;
  for (std::size_t number = 0; number < source.shapes.size(); ++number) {
    const EquationShape& shape = source.shapes[number];
    if (graph[shape.value].op == Op::call) continue;
    for (std::uint32_t k = 0; k < shape.parameters; ++k) {
      if (!is_wanted[number][k]) continue;
      source.partials[number].resize(shape.varying + k, ExprGraph::zero);
      source.partials[number].push_back(partial_by_parameter(graph, shape.value, graph.parameter(ParamId{k})));
    }
  }
}

void take_other_sides(KernelSource& source) {
  ExprGraph& graph = source.graph;
  for (std::size_t number = 0; number < source.shapes.size(); ++number) {
    const std::uint32_t varying = source.shapes[number].varying;
    std::vector<ExprId>& partials = source.partials[number];
    for (std::uint32_t k = 0; k < partials.size(); ++k) {
      partials[k] = other_side(graph, partials[k],
                               k < varying ? graph.variable(VarId{k}) : graph.parameter(ParamId{k - varying}));
    }
  }
}

}  // namespace couplet
