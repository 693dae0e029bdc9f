#include "compiler/lower/rows.h"

#include <algorithm>
#include <cmath>

namespace couplet {
namespace {

constexpr int largest_row = 48;
/// A shared term that costs this much is computed once. An arithmetic operation costs 1.
constexpr int worth_sharing = 8;

int cost_of(Op op) {
  if (op == Op::negate) return 0;
  const bool is_function =
      (op >= Op::sqrt && op <= Op::atanh) || op == Op::atan2 || op == Op::hypot || op == Op::modulo_error;
  return is_function ? worth_sharing : op == Op::divide || op == Op::power ? 4 : 1;
}

}  // namespace

RowBuilder::RowBuilder(ExprGraph& graph, const ReducedSystem& system, std::uint32_t held_count)
    : graph_(graph),
      unknowns_(system.unknowns),
      uses_(graph.size()),
      unknown_motions_(unknowns_.size(), Motion::general) {
  rows_.time = unknowns_.size();
  rows_.cell_count = held_cell(held_count);
  time_remainder_ = rows_.cell_count - 1;
  for (const Assignment& assignment : system.assignments) count_uses(assignment.value);
  for (const Residual& constraint : system.constraints) count_uses(constraint.expression);
}

void RowBuilder::count_uses(ExprId root) {
  stack_.push_back(root);
  while (!stack_.empty()) {
    const ExprId id = stack_.back();
    stack_.pop_back();
    const Node node = graph_[id];
    if (node.invariant() || uses_[index_of(id)] == 2 || ++uses_[index_of(id)] == 2) continue;
    for (const ExprId operand : node.operands()) stack_.push_back(operand);
  }
}

RowBuilder::Facts RowBuilder::facts_of(ExprId id) const {
  const Node node = graph_[id];
  if (node.invariant()) return {};
  if (node.op == Op::time) return {rows_.time, 0, 0, Motion::affine_in_time};
  if (node.op == Op::held) return {held_cell(index_of(node.held()))};
  if (node.op != Op::variable) return facts_[id];
  const Cell cell = unknowns_.number(node.derivative());
  return {cell, 0, 0, unknown_motions_[cell]};
}

RowBuilder::Motion RowBuilder::motion_of(const Node& node) const {
  if (is_correction(node.op)) return Motion::constant;
  Motion most = Motion::constant;
  int moving = 0;
  for (const ExprId operand : node.operands()) {
    most = std::max(most, facts_of(operand).motion);
    moving += facts_of(operand).motion != Motion::constant;
  }
  const auto is_still = [&](std::size_t k) { return facts_of(node.fields[k]).motion == Motion::constant; };
  const bool linear = node.op == Op::negate || node.op == Op::add || node.op == Op::subtract ||
                      (node.op == Op::multiply && moving < 2) || (node.op == Op::divide && is_still(1)) ||
                      (node.op == Op::select && is_still(0));
  return linear || most == Motion::constant ? most : std::max(most, Motion::time_alone);
}

Cell RowBuilder::add_crossing(const Node& node) {
  using Kind = runtime::ZeroCrossing::Kind;
  const auto [a, b, c] = node.fields;
  const ExprId input = is_comparison(node.op) ? graph_.subtract(a, b) : a;
  const Cell input_cell = cell_for(input);
  const Cell held = rows_.cell_count++;
  const Kind kind = node.op == Op::floor    ? Kind::floor
                    : node.op == Op::search ? Kind::search
                    : node.op == Op::less   ? Kind::less
                    : node.op == Op::equal  ? Kind::equal
                                            : Kind::less_equal;
  rows_.crossings.push_back({held, input_cell, kind, facts_of(input).motion == Motion::affine_in_time});
  varying_ = {input_cell};
  invariants_.clear();
  if (kind == Kind::search) rows_.crossings.back().table = index_of(b);
  const ExprId second = kind == Kind::search ? shape_of(b) : ExprGraph::zero;
  commit_row(rows_.shape_graph.apply(node.op, rows_.shape_graph.variable(VarId{0}), second), held, true);
  return held;
}

RowBuilder::Facts RowBuilder::examine(ExprId id, bool is_root) {
  const Node node = graph_[id];
  const auto is_no_event = [&](ExprId operand) { return graph_[operand].op == Op::no_event; };
  if (is_crossing(node.op) && std::ranges::none_of(node.operands(), is_no_event)) return {add_crossing(node)};
  const Motion motion = motion_of(node);
  const auto [a, b, c] = node.fields;
  // The corners of a signal come at times that cost little to locate, and steps that end there keep their order.
  if (motion == Motion::time_alone && (node.op == Op::abs || node.op == Op::min || node.op == Op::max)) {
    const ExprId choice = node.op == Op::abs   ? graph_.select(graph_.apply(Op::less, a), graph_.negate(a), a)
                          : node.op == Op::min ? graph_.select(graph_.apply(Op::less, a, b), a, b)
                                               : graph_.select(graph_.apply(Op::less, b, a), a, b);
    const Cell cell = cell_for(choice);
    return {cell, 0, 0, facts_of(choice).motion};
  }
  int size = 1;
  int cost = cost_of(node.op);
  for (const ExprId operand : node.operands()) {
    size += facts_of(operand).size;
    cost += facts_of(operand).cost;
  }
  const bool shared = index_of(id) < uses_.size() && uses_[index_of(id)] > 1;
  const Facts inlined{runtime::no_slot, static_cast<std::uint8_t>(size),
                      static_cast<std::uint8_t>(std::min(cost, worth_sharing)), motion};
  if (is_root || (size < largest_row && !(shared && cost >= worth_sharing))) return inlined;
  facts_.set(id, inlined);
  return {cell_for(id), 0, 0, motion};
}

void RowBuilder::prepare(ExprId root) {
  const auto done = [&](ExprId id) {
    return graph_[id].invariant() || arity(graph_[id].op) == 0 || facts_.contains(id);
  };
  visit_operands_first(graph_, root, stack_, done, [&](ExprId id) { facts_.set(id, examine(id, id == root)); });
}

Cell RowBuilder::cell_for(ExprId id) {
  prepare(id);
  const Facts facts = facts_of(id);
  if (facts.cell != runtime::no_slot) return facts.cell;
  const Cell cell = rows_.cell_count++;
  add_row(id, cell);
  return cell;
}

ExprId RowBuilder::input_shape(Cell cell) {
  const auto position = static_cast<std::size_t>(std::ranges::find(varying_, cell) - varying_.begin());
  if (position == varying_.size()) varying_.push_back(cell);
  return rows_.shape_graph.variable(static_cast<VarId>(position));
}

// `time - t0` then has all its digits, however late `t0` is.
ExprId RowBuilder::with_time_remainder(const Node& node, ExprId shape) {
  if (node.op != Op::add && node.op != Op::subtract) return shape;
  const auto [a, b, c] = node.fields;
  const auto is_time = [&](ExprId id) { return id == ExprGraph::time; };
  const auto is_still = [&](ExprId id) { return facts_of(id).motion == Motion::constant; };
  if (!(is_time(a) && is_still(b)) && !(is_time(b) && is_still(a))) return shape;
  return rows_.shape_graph.apply(is_time(a) ? Op::add : node.op, shape, input_shape(time_remainder_));
}

// The recursion is as deep as a row is large, at most.
ExprId RowBuilder::shape_of(ExprId id) {
  ExprGraph& shapes = rows_.shape_graph;
  const Node node = graph_[id];
  if (node.invariant()) {
    invariants_.push_back(index_of(id));
    return shapes.parameter(static_cast<ParamId>(invariants_.size() - 1));
  }
  if (const Cell cell = facts_of(id).cell; cell != runtime::no_slot) return input_shape(cell);
  if (node.op == Op::no_event) return shape_of(node.fields[0]);
  if (shaped_.contains(id)) return shaped_[id];
  std::array<ExprId, 3> operands{};
  for (std::size_t k = 0; k < arity(node.op); ++k) {
    const Node operand = graph_[node.fields[k]];
    const bool small_exponent = node.op == Op::power && k == 1 && operand.op == Op::constant &&
                                operand.number() == std::floor(operand.number()) && std::abs(operand.number()) <= 16;
    operands[k] = small_exponent ? shapes.constant(operand.number()) : shape_of(node.fields[k]);
  }
  shaped_.set(id, with_time_remainder(node, shapes.apply(node.op, operands[0], operands[1], operands[2])));
  return shaped_[id];
}

void RowBuilder::add_row(ExprId expression, Cell target) {
  shaped_.clear();
  varying_.clear();
  invariants_.clear();
  commit_row(shape_of(expression), target, false);
  const Facts facts = facts_of(expression);
  if (!graph_[expression].invariant() && facts.cell == runtime::no_slot) {
    facts_.set(expression, {target, 0, 0, facts.motion});
  }
}

void RowBuilder::commit_row(ExprId shape, Cell target, bool is_crossing) {
  // Folding can drop a leaf, as in `x - x`, so one expression may stand for rows of several widths.
  const std::uint64_t key = std::uint64_t{index_of(shape)} << 32U | varying_.size() << 16U | invariants_.size();
  const auto [known, is_new] = shape_numbers_.try_emplace(key, static_cast<std::uint32_t>(rows_.shapes.size()));
  if (is_new) {
    rows_.shapes.push_back({shape, static_cast<std::uint32_t>(varying_.size()),
                            static_cast<std::uint32_t>(invariants_.size()), is_crossing});
  }
  ++rows_.shapes[known->second].row_count;
  rows_.rows.push_back({known->second, static_cast<std::uint32_t>(rows_.operands.size()), origin_});
  rows_.operands.push_back(target);
  rows_.operands.insert(rows_.operands.end(), varying_.begin(), varying_.end());
  rows_.operands.insert(rows_.operands.end(), invariants_.begin(), invariants_.end());
}

void RowBuilder::assign(const Assignment& assignment, const Origin& origin) {
  origin_ = origin;
  prepare(assignment.value);
  unknown_motions_[assignment.unknown] = facts_of(assignment.value).motion;
  add_row(assignment.value, assignment.unknown);
}

void RowBuilder::stand_in(ExprId expression, Cell cell) { facts_.set(expression, {cell}); }

Operand RowBuilder::place(ExprId expression, const Origin& origin) {
  origin_ = origin;
  if (graph_[expression].invariant()) return {index_of(expression), true};
  return {cell_for(expression), false};
}

}  // namespace couplet
