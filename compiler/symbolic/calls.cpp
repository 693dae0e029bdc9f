#include "compiler/symbolic/calls.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <unordered_map>

#include "compiler/symbolic/traverse.h"
#include "runtime/model/table.h"

namespace couplet {
namespace {

using runtime::Routine;

/// A whole exponent up to this becomes products, as in a kernel.
constexpr double largest_unrolled_exponent = 16;

class BodyRecorder {
 public:
  BodyRecorder(const ExprGraph& graph, Routine& routine) : graph_(graph), routine_(routine) {}

  void run(std::span<const ExprId> inputs, std::span<const ExprId> results) {
    for (const ExprId input : inputs) registers_.emplace(input, next_++);
    routine_.input_count = next_;
    std::vector<ExprId> order;
    std::vector<ExprId> stack;
    const auto is_done = [&](ExprId id) { return registers_.contains(id); };
    for (const ExprId result : results) {
      visit_operands_first(graph_, result, stack, is_done, [&](ExprId id) {
        const Node node = graph_[id];
        registers_[id] = node.op == Op::constant ? next_++ : Routine::none;
        if (node.op == Op::constant) routine_.constants.push_back(node.number());
        if (arity(node.op) > 0 && node.op != Op::argument) order.push_back(id);
        if (node.op != Op::call) return;
        std::uint32_t& count = calls_[{node.fields[0], node.fields[1]}].result_count;
        count = std::max(count, result_of(graph_, node) + 1);
      });
    }
    for (const ExprId id : order) registers_[id] = record(graph_[id]);
    for (const ExprId result : results) routine_.results.push_back(registers_.at(result));
    routine_.register_count = next_;
  }

 private:
  struct Call {
    std::uint32_t result_count = 0;
    Routine::Register first = Routine::none;
  };

  template <class Item, class Make>
  std::uint32_t place_of(ExprId table, std::vector<Item>& items, Make make) {
    const auto [entry, is_new] = places_.try_emplace(table, items.size());
    if (is_new) items.push_back(make(graph_.entries(table)));
    return entry->second;
  }

  Routine::Register record(const Node& node) {
    const auto [a, b, c] = node.fields;
    if (node.op == Op::call) return record_call(node);
    if (node.op == Op::no_event) return registers_.at(a);
    if (node.op == Op::power && graph_.is_constant(b)) {
      const double exponent = graph_[b].number();
      if (exponent >= 2 && exponent <= largest_unrolled_exponent && exponent == std::floor(exponent))
        return record_power(registers_.at(a), static_cast<int>(exponent));
    }
    Routine::Step step{node.op, next_++, {}};
    for (std::size_t k = 0; k < arity(node.op); ++k) step.operands[k] = registers_.at(node.fields[k]);
    if (runtime::reads_table(node.op)) {
      step.operands[1] = place_of(b, routine_.tables, [](std::span<const double> entries) {
        return std::vector(entries.begin(), entries.end());
      });
    }
    routine_.steps.push_back(step);
    return step.target;
  }

  Routine::Register record_power(Routine::Register base, int exponent) {
    if (exponent == 1) return base;
    const Routine::Register factor = record_power(base, exponent % 2 == 0 ? exponent / 2 : exponent - 1);
    routine_.steps.push_back({Op::multiply, next_, {factor, exponent % 2 == 0 ? factor : base}});
    return next_++;
  }

  /// One step gives all results of a call.
  Routine::Register record_call(const Node& node) {
    const ExprId table = node.fields[1];
    Call& call = calls_.at({node.fields[0], table});
    if (call.first == Routine::none) {
      call.first = std::exchange(next_, next_ + call.result_count);
      const std::uint32_t callee = runtime::is_self(graph_.entries(table))
                                       ? Routine::none
                                       : place_of(table, routine_.callees, [](std::span<const double> entries) {
                                           return runtime::stored_routine(entries)->routine;
                                         });
      std::vector<std::uint32_t>& list = routine_.arguments;
      routine_.steps.push_back({Op::call, call.first, {static_cast<std::uint32_t>(list.size()), callee}});
      const std::vector<ExprId> arguments = arguments_of(graph_, node);
      list.insert(list.end(), {call.result_count, static_cast<std::uint32_t>(arguments.size())});
      for (const ExprId argument : arguments) list.push_back(registers_.at(argument));
    }
    return call.first + result_of(graph_, node);
  }

  const ExprGraph& graph_;
  Routine& routine_;
  Routine::Register next_ = 0;
  std::unordered_map<ExprId, Routine::Register> registers_;
  std::unordered_map<ExprId, std::uint32_t> places_;
  std::map<std::pair<ExprId, ExprId>, Call> calls_;
};

}  // namespace

ExprId argument_list(ExprGraph& graph, std::span<const ExprId> arguments, ExprId list) {
  for (const ExprId argument : arguments) list = graph.apply(Op::argument, list, argument);
  return list;
}

std::vector<ExprId> arguments_of(const ExprGraph& graph, const Node& call) {
  std::vector<ExprId> arguments;
  for (Node list = graph[call.fields[0]]; list.op == Op::argument; list = graph[list.fields[0]]) {
    arguments.push_back(list.fields[1]);
  }
  std::ranges::reverse(arguments);
  return arguments;
}

const Routine* find_call(const ExprGraph& graph, bool (*test)(const Routine&)) {
  for (std::uint32_t index = 0; index < graph.size(); ++index) {
    const Node node = graph[ExprId{index}];
    if (node.op == Op::call && !runtime::is_self(graph.entries(node.fields[1])) && test(routine_of(graph, node)))
      return &routine_of(graph, node);
  }
  return nullptr;
}

void record_body(const ExprGraph& graph, std::span<const ExprId> inputs, std::span<const ExprId> results,
                 Routine& routine) {
  BodyRecorder(graph, routine).run(inputs, results);
}

}  // namespace couplet
