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

bool may_slide(const Node& node) { return node.has_variable && (node.op == Op::less || node.op == Op::less_equal); }

}  // namespace

RowBuilder::RowBuilder(ExprGraph& graph, const ReducedSystem& system, std::uint32_t held_count)
    : graph_(graph),
      unknowns_(system.unknowns),
      uses_(graph.size()),
      unknown_motions_(unknowns_.size(), Motion::general),
      unknown_shares_(unknowns_.size()) {
  rows_.time = unknowns_.size();
  time_remainder_ = next_band_ = held_cell(held_count);
  for (const Assignment& assignment : system.assignments) count_uses(assignment.value);
  for (const Residual& constraint : system.constraints) count_uses(constraint.expression);
  rows_.cell_count = time_remainder_ + 1;
}

void RowBuilder::count_uses(ExprId root) {
  stack_.push_back(root);
  while (!stack_.empty()) {
    const ExprId id = stack_.back();
    stack_.pop_back();
    const Node node = graph_[id];
    if (node.is_parameter_expression() || uses_[index_of(id)] == 2 || ++uses_[index_of(id)] == 2) continue;
    if (may_slide(node)) ++time_remainder_;
    for (const ExprId operand : node.operands()) stack_.push_back(operand);
  }
}

RowBuilder::Facts RowBuilder::facts_of(ExprId id) const {
  const Node node = graph_[id];
  if (node.is_parameter_expression()) return {};
  if (node.op == Op::time) return {rows_.time, 0, 0, Motion::affine_in_time};
  if (node.op == Op::discrete) return {held_cell(index_of(node.discrete()))};
  if (node.op != Op::variable) return facts_[id];
  const Cell cell = unknowns_.number(node.derivative());
  return {cell, 0, 0, unknown_motions_[cell], unknown_shares_[cell]};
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

Cell RowBuilder::add_share(runtime::ZeroCrossing& crossing) {
  ExprGraph& shapes = rows_.shape_graph;
  varying_ = {crossing.input, crossing.band, crossing.result};
  const ExprId held = shapes.variable(VarId{2});
  const ExprId middle = shapes.constant(runtime::ZeroCrossing::within_band);
  const ExprId place = shapes.divide(shapes.variable(VarId{0}), shapes.variable(VarId{1}));
  const ExprId ramp = shapes.subtract(middle, shapes.multiply(middle, place));
  crossing.share = rows_.cell_count++;
  commit_row(shapes.select(shapes.apply(Op::equal, held, middle), ramp, held), crossing.share, false, true);
  return crossing.share;
}

RowBuilder::Facts RowBuilder::add_crossing(const Node& node) {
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
  ExprGraph& shapes = rows_.shape_graph;
  const ExprId result = shapes.apply(node.op, shapes.variable(VarId{0}), second);
  if (!may_slide(node) || facts_of(input).motion != Motion::general || next_band_ == time_remainder_) {
    commit_row(result, held, true);
    return {held};
  }
  varying_.push_back(rows_.crossings.back().band = next_band_++);
  const ExprId is_within =
      shapes.apply(Op::less, shapes.apply(Op::abs, shapes.variable(VarId{0})), shapes.variable(VarId{1}));
  commit_row(shapes.select(is_within, shapes.constant(runtime::ZeroCrossing::within_band), result), held, true);
  return {.cell = add_share(rows_.crossings.back()), .is_share = true};
}

bool RowBuilder::gives_share(const Node& node) const {
  const bool is_logical = node.op == Op::logical_not || node.op == Op::logical_and || node.op == Op::logical_or;
  if (!is_logical && node.op != Op::select) return false;
  // A choice between numbers counts too, which does no harm: only a truth value is ever a condition.
  return std::ranges::any_of(node.operands(), [&](ExprId operand) { return facts_of(operand).is_share; });
}

/// As `x > 0` and `x < 0` do.
bool RowBuilder::mirrors(ExprId first, ExprId second) const {
  const Node a = graph_[first];
  const Node b = graph_[second];
  return may_slide(a) && may_slide(b) && a.fields[0] == b.fields[1] && a.fields[1] == b.fields[0];
}

// These give the same for 0 and 1, and treat shares as independent probabilities.
ExprId RowBuilder::shape_with_shares(const Node& node, const std::array<ExprId, 3>& operands) {
  ExprGraph& shapes = rows_.shape_graph;
  auto [a, b, c] = operands;
  if (node.op == Op::logical_not) return shapes.subtract(ExprGraph::one, a);
  if (node.op == Op::logical_and) return shapes.multiply(a, b);
  if (node.op == Op::logical_or) return shapes.subtract(shapes.add(a, b), shapes.multiply(a, b));
  if (!facts_of(node.fields[0]).is_share) return shapes.select(a, b, c);
  // Of three branches, as in a `sign`, the one for exactly 0 gets no share.
  const Node rest = graph_[node.fields[2]];
  if (rest.op == Op::select && mirrors(node.fields[0], rest.fields[0]) && shapes[c].op == Op::blend) {
    c = shapes.select(shapes[c].fields[0], shapes[c].fields[1], shapes[c].fields[2]);
  }
  return shapes.apply(Op::blend, a, b, c);
}

RowBuilder::Facts RowBuilder::examine(ExprId id, bool is_root) {
  const Node node = graph_[id];
  const auto is_no_event = [&](ExprId operand) { return graph_[operand].op == Op::no_event; };
  if (is_crossing(node.op) && std::ranges::none_of(node.operands(), is_no_event)) return add_crossing(node);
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
                      static_cast<std::uint8_t>(std::min(cost, worth_sharing)), motion, gives_share(node)};
  if (is_root || (size < largest_row && !(shared && cost >= worth_sharing))) return inlined;
  facts_.set(id, inlined);
  return {cell_for(id), 0, 0, motion, inlined.is_share};
}

void RowBuilder::prepare(ExprId root) {
  const auto done = [&](ExprId id) {
    return graph_[id].is_parameter_expression() || arity(graph_[id].op) == 0 || facts_.contains(id);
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
  if (node.is_parameter_expression()) {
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
  shaped_.set(id, gives_share(node)
                      ? shape_with_shares(node, operands)
                      : with_time_remainder(node, shapes.apply(node.op, operands[0], operands[1], operands[2])));
  return shaped_[id];
}

void RowBuilder::add_row(ExprId expression, Cell target) {
  shaped_.clear();
  varying_.clear();
  invariants_.clear();
  commit_row(shape_of(expression), target, false);
  const Facts facts = facts_of(expression);
  if (!graph_[expression].is_parameter_expression() && facts.cell == runtime::no_slot) {
    facts_.set(expression, {target, 0, 0, facts.motion, facts.is_share});
  }
}

void RowBuilder::commit_row(ExprId shape, Cell target, bool is_crossing, bool is_share) {
  // Folding can drop a leaf, as in `x - x`, so one expression may stand for rows of several widths.
  const std::uint64_t key = std::uint64_t{index_of(shape)} << 32U | varying_.size() << 16U | invariants_.size();
  const auto [known, is_new] = shape_numbers_.try_emplace(key, static_cast<std::uint32_t>(rows_.shapes.size()));
  if (is_new) {
    rows_.shapes.push_back({shape, static_cast<std::uint32_t>(varying_.size()),
                            static_cast<std::uint32_t>(invariants_.size()), is_crossing, is_share});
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
  unknown_shares_[assignment.unknown] = facts_of(assignment.value).is_share;
  add_row(assignment.value, assignment.unknown);
}

void RowBuilder::stand_in(ExprId expression, Cell cell) { facts_.set(expression, {cell}); }

Operand RowBuilder::place(ExprId expression, const Origin& origin) {
  origin_ = origin;
  if (graph_[expression].is_parameter_expression()) return {index_of(expression), true};
  return {cell_for(expression), false};
}

}  // namespace couplet
