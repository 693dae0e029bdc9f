#include "compiler/lower/rows.h"

#include <algorithm>
#include <cmath>

#include "compiler/symbolic/calls.h"
#include "runtime/model/call_rows.h"

namespace couplet {
namespace {

/// In operations. Larger rows would make more distinct shapes, and smaller ones more traffic through memory.
constexpr int largest_row = 48;
constexpr std::size_t usual_row_width = 6;
/// A whole exponent up to this is part of the shape, so that the kernel multiplies and does not call `pow`.
constexpr double largest_unrolled_exponent = 16;
constexpr auto within_band = static_cast<float>(runtime::ZeroCrossing::within_band);
static_assert(within_band == runtime::ZeroCrossing::within_band);
/// A shared term that costs this much is computed once. An arithmetic operation costs 1.
constexpr int worth_sharing = 8;
constexpr int division_cost = 4;

int cost_of(Op op) {
  if (op == Op::negate) return 0;
  const bool is_function =
      (op >= Op::sqrt && op <= Op::atanh) || op == Op::atan2 || op == Op::hypot || op == Op::modulo_error;
  return is_function ? worth_sharing : op == Op::divide || op == Op::power ? division_cost : 1;
}

bool is_small_integer(const Node& node) {
  return node.op == Op::constant && node.number() == std::floor(node.number()) &&
         std::abs(node.number()) <= largest_unrolled_exponent;
}

/// Whether the solution may slide along the threshold of this comparison (a Filippov sliding mode).
bool may_slide(const Node& node) { return node.has_variable && (node.op == Op::less || node.op == Op::less_equal); }

}  // namespace

RowBuilder::RowBuilder(ExprGraph& graph, const ReducedSystem& system, std::uint32_t discrete_count)
    : graph_(graph),
      unknowns_(system.unknowns),
      unknown_variabilities_(unknowns_.size(), Variability::general),
      unknown_shares_(unknowns_.size()),
      unknowns_reading_shares_(unknowns_.size()) {
  rows_.time = unknowns_.size();
  time_remainder_ = next_band_ = discrete_cell(discrete_count);
  std::vector<ExprId> roots;
  roots.reserve(system.assignments.size() + system.constraints.size());
  for (const Assignment& assignment : system.assignments) roots.push_back(assignment.value);
  for (const Residual& constraint : system.constraints) roots.push_back(constraint.expression);
  uses_ = count_uses(graph, roots);
  if (graph.has_varying({Op::less, Op::less_equal})) {
    for (std::uint32_t index = 0; index < graph.size(); ++index) {
      if (uses_[index] > 0 && may_slide(graph[ExprId{index}])) ++time_remainder_;
    }
  }
  rows_.cell_count = time_remainder_ + 1;
  const std::size_t expected_rows = roots.size() + roots.size() / 4;
  rows_.rows.reserve(expected_rows);
  rows_.operands.reserve(usual_row_width * expected_rows);
}

Rows RowBuilder::finish() {
  rows_.shape_graph = std::move(shapes_.graph);
  rows_.shapes = std::move(shapes_.shapes);
  return std::move(rows_);
}

[[gnu::always_inline]] inline RowBuilder::Facts RowBuilder::facts_of(ExprId id) const {
  const Node node = graph_[id];
  if (node.is_parameter_expression()) return {};
  if (node.op == Op::time) return {rows_.time, 0, 0, Variability::affine_in_time};
  if (node.op == Op::discrete) return {discrete_cell(index_of(node.discrete()))};
  if (node.op != Op::variable) return facts_[id];
  const Cell cell = unknowns_.number(node.derivative());
  return {cell, 0, 0, unknown_variabilities_[cell], unknown_shares_[cell], unknowns_reading_shares_[cell]};
}

[[gnu::always_inline]] inline RowBuilder::OperandFacts RowBuilder::operand_facts(const Node& node) const {
  OperandFacts facts{};
  for (std::size_t k = 0; k < arity(node.op); ++k) facts[k] = facts_of(node.fields[k]);
  return facts;
}

inline RowBuilder::Variability RowBuilder::variability_of(Op op, const OperandFacts& operands) {
  if (is_correction(op)) return Variability::constant;
  const Variability most = std::max({operands[0].variability, operands[1].variability, operands[2].variability});
  if (most != Variability::affine_in_time) return most;
  const auto is_constant = [&](std::size_t k) { return operands[k].variability == Variability::constant; };
  const bool linear = op == Op::negate || op == Op::add || op == Op::subtract ||
                      (op == Op::multiply && (is_constant(0) || is_constant(1))) ||
                      (op == Op::divide && is_constant(1)) || (op == Op::select && is_constant(0));
  return linear ? most : Variability::time_alone;
}

Cell RowBuilder::add_share(runtime::ZeroCrossing& crossing) {
  shapes_.begin_row();
  const Step input = shapes_.input(crossing.input);
  const Step place = shapes_.apply(Op::divide, input, shapes_.input(crossing.band));
  const Step result = shapes_.input(crossing.result);
  const Step middle = shapes_.constant(within_band);
  const Step ramp = shapes_.apply(Op::subtract, middle, shapes_.apply(Op::multiply, middle, place));
  crossing.share = rows_.cell_count++;
  commit_row(shapes_.apply(Op::select, shapes_.apply(Op::equal, result, middle), ramp, result), crossing.share, false,
             true);
  return crossing.share;
}

RowBuilder::Facts RowBuilder::add_crossing(const Node& node) {
  using Kind = runtime::ZeroCrossing::Kind;
  const auto [a, b, c] = node.fields;
  const ExprId input = is_comparison(node.op) ? graph_.subtract(a, b) : a;
  const Cell input_cell = cell_for(input);
  const Cell result_cell = rows_.cell_count++;
  const Kind kind = node.op == Op::floor    ? Kind::floor
                    : node.op == Op::search ? Kind::search
                    : node.op == Op::less   ? Kind::less
                    : node.op == Op::equal  ? Kind::equal
                                            : Kind::less_equal;
  rows_.crossings.push_back(
      {result_cell, input_cell, kind, facts_of(input).variability == Variability::affine_in_time});
  if (kind == Kind::search) rows_.crossings.back().table = index_of(b);
  shapes_.begin_row();
  const Step first = shapes_.input(input_cell);
  const Step result = shapes_.apply(node.op, first, kind == Kind::search ? shapes_.parameter(b) : shapes_.constant(0));
  if (!may_slide(node) || facts_of(input).variability != Variability::general || next_band_ == time_remainder_) {
    commit_row(result, result_cell, true);
    return {result_cell};
  }
  const Step band = shapes_.input(rows_.crossings.back().band = next_band_++);
  const Step is_within = shapes_.apply(Op::less, shapes_.apply(Op::abs, first), band);
  commit_row(shapes_.apply(Op::select, is_within, shapes_.constant(within_band), result), result_cell, true);
  return {.cell = add_share(rows_.crossings.back()), .is_share = true, .reads_share = true};
}

inline bool RowBuilder::gives_share(const Node& node) const {
  const bool is_logical = node.op == Op::logical_not || node.op == Op::logical_and || node.op == Op::logical_or;
  if (!is_logical && node.op != Op::select) return false;
  // A conditional between numbers is marked too. That does no harm, since only a Boolean is ever a condition.
  return std::ranges::any_of(node.operands(), [&](ExprId operand) { return facts_of(operand).is_share; });
}

/// Whether the comparisons are opposite, as `x > 0` and `x < 0` are.
bool RowBuilder::mirrors(ExprId first, ExprId second) const {
  const Node a = graph_[first];
  const Node b = graph_[second];
  return may_slide(a) && may_slide(b) && a.fields[0] == b.fields[1] && a.fields[1] == b.fields[0];
}

// In a sliding mode a condition is a share between 0 and 1. These formulas treat shares as independent probabilities,
// and give the usual results for 0 and 1.
RowBuilder::Step RowBuilder::record_with_shares(const Node& node, const std::array<Step, 3>& operands) {
  const auto [a, b, c] = operands;
  if (node.op == Op::logical_not) return shapes_.apply(Op::subtract, shapes_.constant(1), a);
  if (node.op == Op::logical_and) return shapes_.apply(Op::multiply, a, b);
  if (node.op == Op::logical_or) {
    const Step sum = shapes_.apply(Op::add, a, b);
    return shapes_.apply(Op::subtract, sum, shapes_.apply(Op::multiply, a, b));
  }
  if (!facts_of(node.fields[0]).is_share) return shapes_.apply(Op::select, a, b, c);
  // Of three branches, as in a `sign`, the one for exactly 0 gets no share.
  const Node rest = graph_[node.fields[2]];
  const bool is_sign = rest.op == Op::select && mirrors(node.fields[0], rest.fields[0]);
  return shapes_.apply(Op::blend, a, b, is_sign ? shapes_.without_blend(c) : c);
}

// The corners of a function of time cost little to locate, and a step that ends on one keeps its order.
RowBuilder::Facts RowBuilder::add_corner(const Node& node) {
  const auto [a, b, c] = node.fields;
  const ExprId choice = node.op == Op::abs   ? graph_.select(graph_.apply(Op::less, a), graph_.negate(a), a)
                        : node.op == Op::min ? graph_.select(graph_.apply(Op::less, a, b), a, b)
                                             : graph_.select(graph_.apply(Op::less, b, a), a, b);
  const Cell cell = cell_for(choice);
  return {cell, 0, 0, facts_of(choice).variability};
}

// The row is laid out as `runtime::CallRow` reads it.
Cell RowBuilder::add_call(const Node& node) {
  using runtime::Routine;
  const std::vector<ExprId> arguments = arguments_of(graph_, node);
  const auto varies = [&](ExprId id) { return !graph_[id].is_parameter_expression(); };
  std::vector<Cell> cells(arguments.size());
  std::vector<bool> moves(arguments.size());
  for (std::size_t k = 0; k < arguments.size(); ++k) {
    if (!varies(arguments[k])) continue;
    cells[k] = cell_for(arguments[k]);
    const Op op = graph_[arguments[k]].op;
    moves[k] = k >= Routine::first_argument && (op == Op::discrete || !is_piecewise_constant(op));
  }
  shapes_.begin_row();
  Step list = shapes_.constant(0);
  for (std::size_t k = 0; k < arguments.size(); ++k) {
    if (varies(arguments[k])) list = shapes_.apply(Op::argument, list, shapes_.input(cells[k]));
  }
  const std::span<const Cell> inputs = shapes_.cells();
  const std::uint32_t result = result_of(graph_, node);
  std::vector<double> layout{static_cast<double>(result)};
  std::size_t next_parameter = inputs.size() + runtime::CallRow::table_count;
  for (std::size_t k = 0; k < arguments.size(); ++k) {
    const std::size_t place =
        varies(arguments[k]) ? std::ranges::find(inputs, cells[k]) - inputs.begin() : next_parameter++;
    layout.push_back(static_cast<double>(1 + place));
  }
  const bool has_slopes = result != 0 && result < Routine::path && std::ranges::count(moves, true) > 0 &&
                          !has_impure_part(routine_of(graph_, node));
  const Step layout_table = shapes_.parameter(graph_.table(std::move(layout)));
  const Step routine = shapes_.parameter(node.fields[1]);
  shapes_.parameter(has_slopes ? derived_routine(graph_, node.fields[1], moves) : node.fields[1]);
  for (const ExprId argument : arguments) {
    if (!varies(argument)) shapes_.parameter(argument);
  }
  const Cell cell = rows_.cell_count++;
  commit_row(shapes_.apply(Op::call, list, routine, layout_table), cell, false);
  return cell;
}

RowBuilder::Facts RowBuilder::examine(ExprId id, bool is_root) {
  const Node node = graph_[id];
  const auto is_no_event = [&](ExprId operand) { return graph_[operand].op == Op::no_event; };
  const OperandFacts operands = operand_facts(node);
  const Variability variability = variability_of(node.op, operands);
  const bool reads_share = std::ranges::any_of(operands, &Facts::reads_share);
  // A test of a switched value, as in `mode == 2`, changes only at the events of its switches. To hold its result would
  // hide from the Jacobian how the rates follow their shares.
  const bool is_switched = reads_share && variability == Variability::constant;
  if (is_crossing(node.op) && !is_switched && std::ranges::none_of(node.operands(), is_no_event))
    return add_crossing(node);
  if (node.op == Op::argument) return {.variability = variability, .reads_share = reads_share};
  if (node.op == Op::call) {
    const auto is_loop = [](const runtime::Routine& part) { return part.kind == runtime::Routine::Kind::loop; };
    const bool is_iterated = variability == Variability::time_alone && any_routine(routine_of(graph_, node), is_loop);
    return {add_call(node), 0, 0, is_iterated ? Variability::iterated_in_time : variability, false, reads_share};
  }
  if (variability == Variability::time_alone && (node.op == Op::abs || node.op == Op::min || node.op == Op::max)) {
    return add_corner(node);
  }
  const int size = 1 + operands[0].size + operands[1].size + operands[2].size;
  const int cost = cost_of(node.op) + operands[0].cost + operands[1].cost + operands[2].cost;
  const Facts inlined{runtime::no_slot,
                      static_cast<std::uint8_t>(size),
                      static_cast<std::uint8_t>(std::min(cost, worth_sharing)),
                      variability,
                      gives_share(node),
                      reads_share};
  if (is_root || (size < largest_row && (cost < worth_sharing || uses_of(id) < 2))) return inlined;
  facts_.set(id, inlined);
  return {cell_for(id), 0, 0, variability, inlined.is_share, reads_share};
}

void RowBuilder::prepare(ExprId root) {
  const auto done = [&](ExprId id) {
    const Node node = graph_[id];
    return arity(node.op) == 0 || node.is_parameter_expression() || facts_.contains(id);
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

// The time is the sum of two doubles. Adding the second last gives `time - t0` all its digits, however late `t0` is.
RowBuilder::Step RowBuilder::with_time_remainder(const Node& node, Step step) {
  if (node.op != Op::add && node.op != Op::subtract) return step;
  const auto [a, b, c] = node.fields;
  const auto is_time = [&](ExprId id) { return id == ExprGraph::time; };
  const auto is_constant = [&](ExprId id) { return facts_of(id).variability == Variability::constant; };
  if (!(is_time(a) && is_constant(b)) && !(is_time(b) && is_constant(a))) return step;
  return shapes_.apply(is_time(a) ? Op::add : node.op, step, shapes_.input(time_remainder_));
}

// The recursion is as deep as a row is large, at most.
RowBuilder::Step RowBuilder::record(ExprId id) {
  const Node node = graph_[id];
  if (node.is_parameter_expression()) return shapes_.parameter(id);
  if (const Cell cell = facts_of(id).cell; cell != runtime::no_slot) return shapes_.input(cell);
  if (node.op == Op::no_event) return record(node.fields[0]);
  const bool may_recur = uses_of(id) != 1;
  if (may_recur) {
    const auto known = std::ranges::find(recorded_, id, &std::pair<ExprId, Step>::first);
    if (known != recorded_.end()) return known->second;
  }
  std::array<Step, 3> operands{};
  for (std::size_t k = 0; k < arity(node.op); ++k) {
    const bool is_in_code = node.op == Op::power && k == 1 && is_small_integer(graph_[node.fields[k]]);
    operands[k] =
        is_in_code ? shapes_.constant(static_cast<float>(graph_[node.fields[k]].number())) : record(node.fields[k]);
  }
  Step step = 0;
  if (gives_share(node)) {
    step = record_with_shares(node, operands);
  } else {
    step = shapes_.apply(node.op, operands[0], operands[1], operands[2]);
    if (node.has_time) step = with_time_remainder(node, step);
  }
  if (may_recur) recorded_.emplace_back(id, step);
  return step;
}

void RowBuilder::add_row(ExprId expression, Cell target) {
  shapes_.begin_row();
  recorded_.clear();
  commit_row(record(expression), target, false);
  const Facts facts = facts_of(expression);
  if (!graph_[expression].is_parameter_expression() && facts.cell == runtime::no_slot) {
    facts_.set(expression, {target, 0, 0, facts.variability, facts.is_share, facts.reads_share});
  }
}

void RowBuilder::commit_row(Step result, Cell target, bool is_crossing, bool is_share) {
  const auto start = static_cast<std::uint32_t>(rows_.operands.size());
  rows_.rows.push_back({shapes_.end_row(result, is_crossing, is_share), start, origin_});
  rows_.operands.push_back(target);
  for (const Cell cell : shapes_.cells()) rows_.operands.push_back(cell);
  for (const std::uint32_t parameter : shapes_.parameters()) rows_.operands.push_back(parameter);
}

void RowBuilder::assign(const Assignment& assignment, const Origin& origin) {
  origin_ = origin;
  prepare(assignment.value);
  unknown_variabilities_[assignment.unknown] = facts_of(assignment.value).variability;
  unknown_shares_[assignment.unknown] = facts_of(assignment.value).is_share;
  unknowns_reading_shares_[assignment.unknown] = facts_of(assignment.value).reads_share;
  add_row(assignment.value, assignment.unknown);
}

void RowBuilder::stand_in(ExprId expression, Cell cell) { facts_.set(expression, {cell}); }

Operand RowBuilder::place(ExprId expression, const Origin& origin) {
  origin_ = origin;
  if (graph_[expression].is_parameter_expression()) return {index_of(expression), true};
  return {cell_for(expression), false};
}

}  // namespace couplet
