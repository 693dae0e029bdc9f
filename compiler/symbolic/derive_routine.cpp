// The forward-mode transform of routines. A body is read back into a graph, whose own derivatives then apply.

#include <algorithm>
#include <map>
#include <optional>

#include "compiler/symbolic/calls.h"
#include "compiler/symbolic/traverse.h"
#include "runtime/model/table.h"

namespace couplet {
namespace {

using runtime::Routine;
using Moves = std::vector<bool>;

/// The innermost function while its derivative is made, since a call of itself must become one of that derivative.
struct Recursion {
  Moves moves;  ///< It grows if such a call moves an input that has no tangent yet.
  std::size_t result_count;
};

/// The derivatives of the functions that have been met so far, by their digests. One may be called in many places.
using Derived = std::map<std::pair<double, Moves>, std::optional<Routine>>;

std::optional<Routine> derive(const Routine& primal, Moves moves, Recursion* recursion, Derived& known);

/// All of a derivative but its body.
Routine heading_of(const Routine& primal, const Moves& moves, Routine::Kind kind) {
  Routine derivative{.kind = kind,
                     .name = primal.name,
                     .converges = primal.converges,
                     .iterates = primal.iterates,
                     .tangents = primal.tangents,
                     .value_count = primal.value_count};
  const std::size_t first_tangent = primal.input_count - primal.tangents.size();
  const auto bit = static_cast<std::uint32_t>(primal.results.size() / primal.value_count);
  for (Routine::Register k = 0; k < moves.size(); ++k) {
    if (!moves[k]) continue;
    derivative.tangent_inputs.push_back(k);
    const Routine::Tangent lower = k < first_tangent ? Routine::Tangent{k, 0} : primal.tangents[k - first_tangent];
    derivative.tangents.push_back({lower.primal, lower.block | bit});
  }
  return derivative;
}

/// One attempt, with given inputs that move. Those are variables of the graph and the others parameters, so that the
/// derivative in time is the tangent. So are the results of calls, until `finished` puts the calls in their place.
class BodyDeriver {
 public:
  BodyDeriver(const Routine& primal, const Moves& moves, Recursion* recursion, Derived& known)
      : primal_(primal), recursion_(recursion), known_(known), derivative_(heading_of(primal, moves, primal.kind)) {
    for (std::uint32_t k = 0; k < primal.input_count; ++k) {
      values_.push_back(moves[k] ? graph_.variable(VarId{k}) : graph_.parameter(ParamId{k}));
    }
    inputs_ = values_;
    for (const Routine::Register k : derivative_.tangent_inputs) inputs_.push_back(graph_.time_derivative(values_[k]));
    for (const double constant : primal.constants) values_.push_back(graph_.signed_constant(constant));
    values_.resize(primal.register_count);
  }

  /// Marks the inputs that turn out to move in a later pass.
  std::optional<Routine> run(Moves& moves) {
    for (const Routine::Step& step : primal_.steps) {
      const auto [a, b, c] = step.operands;
      if (step.op != Op::call) {
        const ExprId second = runtime::reads_table(step.op) ? graph_.table(primal_.tables[b]) : values_[b];
        values_[step.target] = graph_.apply(step.op, values_[a], arity(step.op) > 1 ? second : ExprGraph::zero,
                                            arity(step.op) > 2 ? values_[c] : ExprGraph::zero);
      } else if (!add_call(step)) {
        return std::nullopt;
      }
    }
    std::vector<ExprId> results;
    results.reserve(2 * primal_.results.size());
    for (const Routine::Register result : primal_.results) results.push_back(finished(values_[result]));
    for (const Routine::Register result : primal_.results) results.push_back(rate(values_[result]));
    derivative_.carried = primal_.carried;
    const std::vector<Routine::Register>& tangents = derivative_.tangent_inputs;
    for (std::size_t k = 0; k < primal_.carried.size(); ++k) {
      const Routine::Register input = primal_.carried[k];
      if (input != Routine::none && results[primal_.results.size() + k] != ExprGraph::zero) moves[input] = true;
      const auto tangent = std::ranges::lower_bound(tangents, input);
      derivative_.carried.push_back(tangent == tangents.end() || *tangent != input
                                        ? Routine::none
                                        : primal_.input_count + (tangent - tangents.begin()));
    }
    record_body(graph_, inputs_, results, derivative_);
    return std::move(derivative_);
  }

 private:
  ExprId finished(ExprId value) {
    return rewriter_.substitute(value, [&](Derivative leaf) {
      const auto call = calls_.find(leaf);
      return call != calls_.end() ? call->second : graph_.variable(leaf);
    });
  }
  ExprId rate(ExprId value) { return finished(graph_.time_derivative(value)); }

  std::optional<Routine> derived(const Routine& callee, const Moves& moves) {
    if (callee.kind != Routine::Kind::function) return derive(callee, moves, recursion_, known_);
    const auto [entry, is_new] = known_.try_emplace({runtime::store(callee)->digest, moves});
    if (is_new) entry->second = derive(callee, moves, recursion_, known_);
    return entry->second;
  }

  // Values and tangents come from one call, or a recursion would double its work at each level.
  bool add_call(const Routine::Step& step) {
    const std::uint32_t* list = &primal_.arguments[step.operands[0]];
    const Routine* callee = step.operands[1] == Routine::none ? nullptr : &primal_.callees[step.operands[1]];
    std::vector<ExprId> arguments(callee != nullptr ? callee->input_count : recursion_->moves.size(), ExprGraph::zero);
    std::vector<ExprId> rates = arguments;
    Moves moves(arguments.size());
    for (std::uint32_t k = 0; k < list[1]; ++k) {
      arguments[k] = finished(values_[list[2 + k]]);
      if (k >= Routine::first_argument) rates[k] = rate(values_[list[2 + k]]);
      moves[k] = rates[k] != ExprGraph::zero;
    }
    const bool any_moves = std::ranges::count(moves, true) > 0;
    ExprId table = self_table(graph_);
    if (callee == nullptr) {
      for (std::size_t k = 0; k < moves.size(); ++k) {
        if (moves[k]) recursion_->moves[k] = true;
        if (recursion_->moves[k]) arguments.push_back(rates[k]);
      }
    } else if (any_moves) {
      const std::optional<Routine> derivative = derived(*callee, moves);
      if (!derivative) return false;
      for (const Routine::Register k : derivative->tangent_inputs) arguments.push_back(rates[k]);
      table = graph_.table_for(*derivative);
    } else {
      table = graph_.table_for(*callee);
    }
    const std::size_t result_count = callee != nullptr ? callee->results.size() : recursion_->result_count;
    const ExprId all = argument_list(graph_, arguments);
    for (std::uint32_t k = 0; k < list[0]; ++k) {
      const VarId leaf{step.target + k};
      values_[step.target + k] = graph_.variable(leaf);
      calls_[{leaf, 0}] = call_result(graph_, all, table, k);
      calls_[{leaf, 1}] = any_moves ? call_result(graph_, all, table, result_count + k) : ExprGraph::zero;
    }
    return true;
  }

  const Routine& primal_;
  Recursion* recursion_;
  Derived& known_;
  Routine derivative_;
  ExprGraph graph_;
  Rewriter rewriter_{graph_};
  std::vector<ExprId> inputs_;
  std::vector<ExprId> values_;  // of the primal's registers
  std::map<Derivative, ExprId> calls_;
};

/// A function that calls the external routine for the values, and its declared derivative for the tangents.
Routine derive_external(const Routine& primal, const Moves& moves) {
  Routine derivative = heading_of(primal, moves, Routine::Kind::function);
  ExprGraph graph;
  std::vector<ExprId> inputs(primal.input_count);
  for (ExprId& input : inputs) input = graph.local();
  const ExprId list = argument_list(graph, inputs);
  std::vector<ExprId> tangents(primal.input_count, ExprGraph::zero);
  for (const Routine::Register k : derivative.tangent_inputs) inputs.push_back(tangents[k] = graph.local());
  std::vector<ExprId> results;
  for (const auto& [arguments, routine] :
       {std::pair{list, &primal}, {argument_list(graph, tangents, list), primal.for_derivatives.data()}}) {
    const ExprId table = graph.table_for(*routine);
    for (std::size_t k = 0; k < primal.results.size(); ++k) results.push_back(call_result(graph, arguments, table, k));
  }
  record_body(graph, inputs, results, derivative);
  return derivative;
}

std::optional<Routine> derive(const Routine& primal, Moves moves, Recursion* recursion, Derived& known) {
  if (!primal.for_derivatives.empty()) {
    return primal.kind == Routine::Kind::external
               ? derive_external(primal, moves)
               : derive(primal.for_derivatives[0], std::move(moves), recursion, known);
  }
  if (primal.is_search || primal.kind > Routine::Kind::loop) return std::nullopt;
  const bool is_function = primal.kind == Routine::Kind::function;
  while (true) {
    Recursion own{moves, primal.results.size()};
    std::optional<Routine> derivative =
        BodyDeriver(primal, moves, is_function ? &own : recursion, known).run(own.moves);
    if (!derivative || own.moves == moves) return derivative;
    moves = std::move(own.moves);
  }
}

Routine differences_of(const Routine& primal, const Moves& moves) {
  Routine derivative = heading_of(primal, moves, Routine::Kind::differences);
  derivative.register_count = derivative.input_count = primal.input_count + derivative.tangent_inputs.size();
  derivative.results.resize(2 * primal.results.size());
  derivative.carried = primal.carried;
  derivative.callees = {primal};
  return derivative;
}

ExprId tangent_call(ExprGraph& graph, const Node& call, const Moves& moves, std::span<const ExprId> rates) {
  if (result_of(graph, call) >= Routine::path || std::ranges::count(moves, true) == 0) return ExprGraph::zero;
  const ExprId table = derived_routine(graph, call.fields[1], moves);
  const Routine& derivative = runtime::routine_of(graph.entries(table));
  const std::size_t result = (derivative.results.size() / 2) + result_of(graph, call);
  // Register 0 is an input, so this does not hold for a routine without a body.
  const std::size_t constant = derivative.results[result] - std::size_t{derivative.input_count};
  const bool is_carried = result < derivative.carried.size() && derivative.carried[result] != Routine::none;
  const bool is_zero = !is_carried && constant < derivative.constants.size() && derivative.constants[constant] == 0;
  // The limit of an iteration may move though none of its passes does.
  if (is_zero && !derivative.converges) return ExprGraph::zero;
  ExprId list = call.fields[0];
  for (const Routine::Register k : derivative.tangent_inputs) list = graph.apply(Op::argument, list, rates[k]);
  return call_result(graph, list, table, result);
}

}  // namespace

ExprId derived_routine(ExprGraph& graph, ExprId table, const Moves& moves) {
  const auto [entry, is_new] = graph.derived_routines.try_emplace({table, moves});
  if (!is_new) return entry->second;
  const Routine& primal = runtime::stored_routine(graph.entries(table))->routine;
  Derived known;
  const std::optional<Routine> exact = derive(primal, moves, nullptr, known);
  return entry->second = graph.table_for(exact ? *exact : differences_of(primal, moves));
}

ExprId call_rule(ExprGraph& graph, const Node& call, ExprId rates_list) {
  std::vector<ExprId> rates = arguments_of(graph, {.fields = {rates_list}});
  rates.insert(rates.begin(), routine_of(graph, call).input_count - rates.size(), ExprGraph::zero);
  Moves moves(rates.size());
  for (std::size_t k = Routine::first_argument; k < rates.size(); ++k) moves[k] = rates[k] != ExprGraph::zero;
  return tangent_call(graph, call, moves, rates);
}

ExprId call_slope(ExprGraph& graph, const Node& call, std::size_t argument) {
  const std::vector<ExprId> arguments = arguments_of(graph, call);
  Moves moves(arguments.size());
  for (std::size_t k = Routine::first_argument; k < arguments.size(); ++k) {
    moves[k] = !graph[arguments[k]].is_parameter_expression() && !is_piecewise_constant(graph[arguments[k]].op);
  }
  std::vector<ExprId> rates(arguments.size(), ExprGraph::zero);
  rates[argument] = ExprGraph::one;
  return moves[argument] ? tangent_call(graph, call, moves, rates) : ExprGraph::zero;
}

}  // namespace couplet
