#include "runtime/modes/emit_mode.h"

#include <algorithm>
#include <numbers>
#include <optional>

namespace couplet::runtime {
namespace {

using Motion = ModeGraph::Motion;
using Node = ModeGraph::Node;
using Kind = Mode::Recurrence::Kind;

constexpr std::uint8_t unused = 4;  ///< In place of a `Mode::Part`.

/// How far one step may move the argument of a function and still resolve it: an angle by a radian, and a divisor by
/// half. Functions such as `log` and `sqrt` need no entry, since their derivatives have a divisor.
std::optional<Mode::Reach> reach_of(const Node& node) {
  const auto [a, b, c] = node.operands;
  switch (node.op) {
    case Op::divide: return Mode::Reach{b, 0, 0.5};
    case Op::exp:
    case Op::tanh: return Mode::Reach{a, 1, 0.5};
    case Op::sin:
    case Op::tan:
    case Op::sinh: return Mode::Reach{a, 1, 0};
    case Op::sind: return Mode::Reach{a, 180 / std::numbers::pi, 0};
    case Op::sinpi: return Mode::Reach{a, std::numbers::inv_pi, 0};
    default: return std::nullopt;
  }
}

class Emitter {
 public:
  Emitter(const Model& model, const ModeGraph& graph, const ModeOutputs& outputs)
      : model_(model), graph_(graph), outputs_(outputs), parts_(nodes_.size(), unused), numbers_(nodes_.size()) {}

  Mode emit() {
    for (const NodeId node : outputs_.inputs) need(node, Mode::Part::inputs);
    for (const Mode::Pivot& pivot : outputs_.pivots) need(pivot.node, Mode::Part::inputs);
    for (const FormId rate : outputs_.rates) {
      for (const auto& term : graph_.forms()[rate]) need(term.node, Mode::Part::rates);
    }
    const std::vector<bool> timed = find_series(true);
    const std::vector<bool> curved = find_series(false);
    for (const NodeId node : outputs_.implicit) need(node, Mode::Part::implicit);
    need(graph_.one(), Mode::Part::inputs);
    number_nodes();
    for (const FormId rate : outputs_.rates) add_sum(rate);
    for (std::uint8_t part = 0; part < unused; ++part) {
      for (NodeId id = 0; id < nodes_.size(); ++id) {
        if (parts_[id] == part && is_computed(id)) add_operation(id);
      }
      mode_.part_starts[part + 1] = static_cast<std::uint32_t>(mode_.operations.size());
    }
    for (NodeId id = 0; id < nodes_.size(); ++id) {
      if (timed[id] && is_computed(id)) mode_.timed_recurrences.push_back(recurrence_of(id));
      if (curved[id] && is_computed(id)) add_recurrence(id);
    }
    for (const NodeId id : kinks_) mode_.kinks.push_back({numbers_[nodes_[id].operands[0]], numbers_[id]});
    for (const NodeId node : outputs_.inputs) mode_.inputs.push_back(numbers_[node]);
    for (const NodeId node : outputs_.implicit) mode_.implicit.push_back(numbers_[node]);
    for (const auto [node, least] : outputs_.pivots) mode_.pivots.push_back({numbers_[node], least});
    return std::move(mode_);
  }

 private:
  [[nodiscard]] bool moves(NodeId id) const { return nodes_[id].motion > Motion::still; }
  [[nodiscard]] bool is_computed(NodeId id) const { return nodes_[id].op == Op::variable || arity(nodes_[id].op) > 0; }

  /// Puts the node, and all that its value needs, into this part unless an earlier part has it.
  void need(NodeId root, Mode::Part part) {
    for (stack_.assign(1, root); !stack_.empty();) {
      const NodeId id = stack_.back();
      stack_.pop_back();
      if (parts_[id] != unused) continue;
      parts_[id] = static_cast<std::uint8_t>(part);
      const Node& node = nodes_[id];
      if (node.op == Op::variable) {
        for (const auto& term : graph_.forms()[node.form]) stack_.push_back(term.node);
      }
      stack_.insert(stack_.end(), node.operands.begin(),
                    node.operands.begin() + (reads_table(node.op) ? 1 : arity(node.op)));
    }
  }

  /// The nodes whose coefficients are needed, for the timed crossings or else for all the rest.
  std::vector<bool> find_series(bool is_timed) {
    std::vector<NodeId> open;
    const auto add_terms = [&](FormId form) {
      for (const auto& term : graph_.forms()[form]) open.push_back(term.node);
    };
    for (std::uint32_t k = 0; k < outputs_.inputs.size(); ++k) {
      if (!moves(outputs_.inputs[k]) || model_.crossings[k].affine_in_time != is_timed) continue;
      (is_timed ? mode_.timed_crossings : mode_.curved_crossings).push_back(k);
      open.push_back(outputs_.inputs[k]);
    }
    if (!is_timed) std::ranges::for_each(outputs_.rates, add_terms);
    for (NodeId id = 0; !is_timed && id < nodes_.size(); ++id) {
      if (parts_[id] == unused || !is_comparison(nodes_[id].op) || !moves(nodes_[id].operands[0])) continue;
      kinks_.push_back(id);
      open.push_back(nodes_[id].operands[0]);
    }
    std::vector<bool> found(nodes_.size());
    while (!open.empty()) {
      const NodeId id = open.back();
      open.pop_back();
      if (found[id]) continue;
      found[id] = true;
      need(id, Mode::Part::slopes);
      const Node& node = nodes_[id];
      if (!moves(id)) continue;
      add_terms(node.form);
      if (node.form != AffineForms::zero) continue;
      open.insert(open.end(), node.operands.begin(), node.operands.begin() + arity(node.op));
      if (node.slope != no_slot) open.push_back(node.slope);
    }
    for (NodeId id = 0; id < nodes_.size(); ++id) found[id] = found[id] && moves(id);
    return found;
  }

  void number_nodes() {
    mode_.state_count = model_.state_count;
    mode_.sources = {model_.time_slot()};
    for (; mode_.size <= model_.state_count; ++mode_.size) numbers_[mode_.size] = mode_.size;
    const auto number = [&](auto has_turn) {
      for (NodeId id = graph_.one(); id < nodes_.size(); ++id) {
        if (parts_[id] == unused || !has_turn(id)) continue;
        numbers_[id] = mode_.size++;
        if (nodes_[id].op == Op::discrete) mode_.sources.push_back(nodes_[id].operands[0]);
        if (nodes_[id].op == Op::constant) mode_.constants.push_back(nodes_[id].number);
      }
    };
    number([&](NodeId id) { return nodes_[id].op == Op::discrete; });
    number([&](NodeId id) { return nodes_[id].op == Op::constant; });
    number([&](NodeId id) { return is_computed(id); });
  }

  std::uint32_t add_sum(FormId form) {
    const auto add_terms = [&](auto has_turn) {
      for (const auto& term : graph_.forms()[form]) {
        if (has_turn(term.node)) mode_.terms.push_back({numbers_[term.node], static_cast<double>(term.value)});
      }
      return static_cast<std::uint32_t>(mode_.terms.size());
    };
    mode_.sums.push_back({static_cast<std::uint32_t>(mode_.terms.size()),
                          add_terms([&](NodeId id) { return id < model_.state_count; }),
                          add_terms([&](NodeId id) { return id >= model_.state_count && moves(id); }),
                          add_terms([&](NodeId id) { return !moves(id); })});
    return static_cast<std::uint32_t>(mode_.sums.size() - 1);
  }

  /// The index of the node's sum.
  std::uint32_t sum_of(NodeId id) {
    sums_.resize(nodes_.size(), no_slot);
    if (sums_[id] == no_slot) sums_[id] = add_sum(nodes_[id].form);
    return sums_[id];
  }

  void add_operation(NodeId id) {
    const Node& node = nodes_[id];
    const auto [a, b, c] = node.operands;
    mode_.operations.push_back({node.op, numbers_[id], node.op == Op::variable ? sum_of(id) : numbers_[a],
                                reads_table(node.op) ? b : numbers_[b], numbers_[c]});
  }

  /// A node that is constant between events gets its higher coefficients, all 0, only if a recurrence reads them.
  NodeId with_coefficients(NodeId id, std::vector<Mode::Recurrence>& recurrences) {
    if (!moves(id)) recurrences.push_back({Kind::sum, numbers_[id], add_sum(AffineForms::zero)});
    return numbers_[id];
  }

  Mode::Recurrence recurrence_of(NodeId id, bool is_timed = true) {
    std::vector<Mode::Recurrence>& list = is_timed ? mode_.timed_recurrences : mode_.recurrences;
    const Node& node = nodes_[id];
    const auto [a, b, c] = node.operands;
    const NodeId target = numbers_[id];
    if (node.form != AffineForms::zero) return {Kind::sum, target, sum_of(id)};
    if (node.op == Op::select)
      return {Kind::choice, target, numbers_[a], with_coefficients(b, list), with_coefficients(c, list)};
    if (node.op == Op::multiply) return {moves(b) ? Kind::product : Kind::scaled, target, numbers_[a], numbers_[b]};
    if (node.op == Op::divide && moves(b)) return {Kind::quotient, target, with_coefficients(a, list), numbers_[b]};
    return {node.op == Op::divide ? Kind::scaled : Kind::function, target, numbers_[a], numbers_[node.slope]};
  }

  void add_recurrence(NodeId id) {
    const Mode::Recurrence recurrence = recurrence_of(id, false);
    mode_.recurrences.push_back(recurrence);
    if (recurrence.kind == Kind::sum || recurrence.kind == Kind::scaled) return;
    mode_.is_linear = false;
    if (const auto reach = reach_of(nodes_[id]))
      mode_.reaches.push_back({numbers_[reach->node], reach->fixed, reach->share});
  }

  const Model& model_;
  const ModeGraph& graph_;
  const std::vector<Node>& nodes_ = graph_.nodes();
  const ModeOutputs& outputs_;
  std::vector<std::uint8_t> parts_;
  std::vector<NodeId> numbers_;
  std::vector<std::uint32_t> sums_;
  std::vector<NodeId> kinks_;
  std::vector<NodeId> stack_;
  Mode mode_;
};

}  // namespace

Mode emit_mode(const Model& model, const ModeGraph& graph, const ModeOutputs& outputs) {
  return Emitter(model, graph, outputs).emit();
}

}  // namespace couplet::runtime
