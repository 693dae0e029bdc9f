#include "compiler/lower/lower.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <map>
#include <optional>

#include "compiler/lower/find_strips.h"
#include "compiler/lower/lower_events.h"
#include "compiler/lower/order_rows.h"
#include "compiler/lower/tape.h"
#include "compiler/symbolic/differentiate.h"

namespace couplet {
namespace {

using runtime::no_slot;
using runtime::Slot;

/// The states of one declaration form a family, which shares a floor of its tolerance, if there are this many. Fewer
/// are likely the parts of a lumped model, whose sizes are unrelated.
constexpr std::size_t smallest_family = 32;

/// The share of a sliding mode gets error control, so that the states stay well within its band. Its nominal value is
/// this large since it need not be accurate.
constexpr double share_nominal = 1e3;

class Lowering {
 public:
  Lowering(FlatModel& flat, const ReducedSystem& system, ParameterEvaluator& evaluate)
      : flat_(flat), graph_(flat.graph), system_(system), evaluate_(evaluate) {}

  LoweredModel run() {
    build_rows();
    lay_out_unknowns();
    lay_out_rows();
    describe_dynamics();
    describe_start();
    describe_discretes();
    find_families();
    result_.outputs.reserve(system_.values.size());
    for (const auto [expression, negated] : system_.values) {
      const Node node = graph_[expression];
      const Slot slot = node.op == Op::variable   ? slots_[system_.unknowns.number(node.derivative())]
                        : node.op == Op::discrete ? model_.first_discrete() + index_of(node.discrete())
                                                  : parameter_slot(expression);
      result_.outputs.add({slot, negated});
    }
    for (const auto& [variable, limit, is_upper] : flat_.bounds) {
      model_.bounds.push_back({result_.outputs[variable], parameter_slot(limit), is_upper});
    }
    add_kernels();
    describe_shares();
    return std::move(result_);
  }

 private:
  void build_rows() {
    model_.discrete_count = builder_.discrete_count();
    for (const Assignment& assignment : system_.assignments) {
      builder_.assign(assignment, flat_.equations[assignment.source].origin);
    }
    for (const Residual& constraint : system_.constraints) {
      constraints_.push_back(builder_.place(constraint.expression, flat_.equations[constraint.source].origin));
    }
    builder_.end_dynamics();
    for (auto [lhs, rhs, source] : system_.initial_conditions) {
      if (graph_[lhs].op == Op::negate) {
        lhs = graph_.negate(lhs);
        rhs = graph_.negate(rhs);
      }
      const Operand left = builder_.place(lhs, flat_.initial_equations[source].origin);
      conditions_.emplace_back(left, builder_.place(rhs, flat_.initial_equations[source].origin));
    }
    events_.emplace(flat_, system_.events, builder_, model_);
    rows_ = builder_.finish();
  }

  void lay_out_unknowns() {
    std::vector<std::uint32_t> unknowns = system_.explicit_states;
    unknowns.insert(unknowns.end(), system_.implicit_states.begin(), system_.implicit_states.end());
    model_.state_count = static_cast<std::uint32_t>(unknowns.size());
    model_.algebraic_count = static_cast<std::uint32_t>(system_.algebraics.size());
    unknowns.insert(unknowns.end(), system_.algebraics.begin(), system_.algebraics.end());
    for (const auto& group : system_.groups) {
      unknowns.insert(unknowns.end(), group.candidates.begin(), group.candidates.end());
    }
    // The integrator needs something to integrate, so a model of assignments alone gets a dummy state that stays 0.
    has_dummy_state_ = unknowns.empty();
    model_.state_count += has_dummy_state_;
    model_.unknown_count = static_cast<std::uint32_t>(unknowns.size()) + has_dummy_state_;
    slots_.assign(rows_.cell_count, no_slot);
    for (Slot slot = 0; slot < unknowns.size(); ++slot) slots_[unknowns[slot]] = slot;
    for (const std::uint32_t state : system_.implicit_states) slots_[state + 1] = model_.rate_slot(slots_[state]);
    for (std::uint32_t k = 0; k <= model_.discrete_count; ++k) slots_[rows_.time + k] = model_.time_slot() + k;
  }

  void lay_out_rows() {
    std::vector<Cell> residual_cells;
    residual_cells.reserve(system_.explicit_states.size() + constraints_.size());
    for (const std::uint32_t state : system_.explicit_states) residual_cells.push_back(state + 1);
    for (const Operand constraint : constraints_)
      residual_cells.push_back(constraint.is_parameter ? rows_.time : constraint.index);
    const std::vector<std::uint32_t> order = order_rows(rows_, residual_cells);
    for (Slot k = 0; k < order.size(); ++k) slots_[rows_.target(order[k])] = model_.first_target() + k;
    model_.start_values.resize(model_.first_target() + order.size());
    model_.program.table.reserve(rows_.operands.size());
    model_.routines = graph_.routines();
    model_.program.row_kernels.reserve(order.size());
    model_.program.row_starts.reserve(order.size());
    result_.row_origins.reserve(order.size());
    lay_out_parameters(order);
    std::vector<Slot> slots;
    for (const std::uint32_t row : order) {
      const auto& [shape, start, origin] = rows_.rows[row];
      const std::uint32_t cells = 1 + rows_.shapes[shape].varying;
      slots.clear();
      for (const std::uint32_t operand :
           std::span(rows_.operands).subspan(start, cells + rows_.shapes[shape].parameters)) {
        slots.push_back(slot_of({operand, slots.size() >= cells}));
      }
      model_.program.add_row(shape, slots);
      result_.row_origins.push_back(origin);
    }
  }

  /// Column by column, so that adjacent rows read adjacent slots.
  void lay_out_parameters(std::span<const std::uint32_t> order) {
    for (std::size_t first = 0, end = 0; first < order.size(); first = end) {
      const std::uint32_t shape = rows_.rows[order[first]].shape;
      while (end < order.size() && rows_.rows[order[end]].shape == shape) ++end;
      for (std::uint32_t column = 0; column < rows_.shapes[shape].parameters; ++column) {
        const std::uint32_t position = 1 + rows_.shapes[shape].varying + column;
        for (const std::uint32_t row : order.subspan(first, end - first)) {
          parameter_slot(static_cast<ExprId>(rows_.operands[rows_.rows[row].start + position]));
        }
      }
    }
  }

  Slot slot_of(Operand operand) {
    return operand.is_parameter ? parameter_slot(static_cast<ExprId>(operand.index)) : slots_[operand.index];
  }

  void set_start_value(Slot slot, ExprId expression) {
    model_.start_values[slot] = evaluate_(expression);
    if (!graph_.is_constant(expression)) result_.start_value_sources.push_back({slot, expression});
  }

  void add_entries(ExprId table) {
    Slot slot = model_.tables.emplace_back(parameter_slots_[table]);
    std::ranges::copy(graph_.entries(table), std::back_inserter(model_.start_values));
    if (const auto found = system_.table_entries.find(table); found != system_.table_entries.end()) {
      for (const ExprId entry : found->second) set_start_value(++slot, entry);
    }
  }

  Slot parameter_slot(ExprId expression) {
    if (!parameter_slots_.contains(expression)) {
      parameter_slots_.set(expression, static_cast<Slot>(model_.start_values.size()));
      model_.start_values.push_back(0);
      set_start_value(parameter_slots_[expression], expression);
      if (graph_[expression].op == Op::table) add_entries(expression);
    }
    return parameter_slots_[expression];
  }

  [[nodiscard]] std::vector<Slot> slots_of(const std::vector<Cell>& cells, std::uint32_t offset = 0) const {
    std::vector<Slot> slots;
    slots.reserve(cells.size());
    for (const Cell cell : cells) slots.push_back(slots_[cell + offset]);
    return slots;
  }

  void describe_dynamics() {
    const Slot zero = parameter_slot(ExprGraph::zero);
    model_.explicit_rates = has_dummy_state_ ? std::vector{zero} : slots_of(system_.explicit_states, 1);
    for (const Operand constraint : constraints_) model_.constraints.push_back({slot_of(constraint), zero});
    for (const auto& group : system_.groups) {
      model_.groups.push_back({slots_of(group.candidates), slots_of(group.candidates, 1), group.constraints});
    }
    for (const runtime::ZeroCrossing& item : rows_.crossings) {
      const Slot table = item.table == no_slot ? no_slot : slot_of({item.table, true});
      model_.crossings.push_back({slots_[item.result], slots_[item.input], item.kind, item.affine_in_time, table});
      if (item.band == no_slot) continue;
      model_.crossings.back().band = slots_[item.band];
      model_.crossings.back().share = slots_[item.share];
    }
    events_->resolve_placeholders([&](Operand operand) { return slot_of(operand); });
    model_.differentiated = slots_of(system_.differentiated);
  }

  void describe_shares() {
    if (std::ranges::all_of(model_.crossings, [](const auto& item) { return item.share == no_slot; })) return;
    std::vector<bool> is_implicit(model_.first_parameter());
    std::fill(is_implicit.begin() + model_.state_count,
              is_implicit.begin() + model_.state_count + model_.algebraic_count, true);
    const runtime::Program& program = model_.program;
    for (runtime::Row row = 0; row < program.size(); ++row) {
      is_implicit[program.target(row)] =
          std::ranges::any_of(program.inputs(row), [&](Slot input) { return is_implicit[input]; });
      if (program.kernel(row).is_share && !is_implicit[program.target(row)])
        model_.nominals[program.target(row)] = share_nominal;
    }
  }

  void describe_start() {
    for (const auto& [left, right] : conditions_) model_.initial_conditions.push_back({slot_of(left), slot_of(right)});
    if (has_dummy_state_) model_.initial_conditions.push_back({0, parameter_slot(ExprGraph::zero)});
    model_.fallback_states = slots_of(system_.fallback_states);
    model_.nominals.resize(model_.first_parameter());
    std::fill_n(model_.nominals.begin(), model_.unknown_count, 1.0);
    result_.slot_unknowns.assign(model_.first_parameter(), no_slot);
    for (std::uint32_t unknown = 0; unknown < system_.unknowns.size(); ++unknown) {
      const Unknowns::Traits& traits = system_.unknowns[unknown];
      const Slot slot = slots_[unknown];
      if (!traits.is_root && !traits.is_auxiliary) result_.slot_unknowns[slot] = unknown;
      if (traits.name != no_id<VarId>) {
        const double nominal = traits.nominal == no_id<ExprId> ? 1 : std::abs(evaluate_(traits.nominal));
        model_.nominals[slot] = std::isnormal(nominal) ? nominal : 1;
        if (traits.nominal != no_id<ExprId>) result_.nominal_sources.push_back({slot, traits.nominal});
      }
      if (traits.guess != no_id<ExprId>) {
        set_start_value(slot, traits.guess);
        model_.guessed.push_back(slot);
      }
    }
  }

  void describe_discretes() {
    for (const runtime::Delay& delay : model_.delays) model_.nominals[delay.value] = 1;  // initialization finds it
    for (const DiscreteId id : flat_.discretes.ids()) {
      const Discrete& discrete = flat_.discretes[id];
      if (discrete.variable == no_id<VarId>) continue;
      const Slot slot = model_.first_discrete() + index_of(id);
      const ExprId guess = flat_.variables[discrete.variable].guess;
      if (guess != no_id<ExprId>) set_start_value(slot, guess);
      if (discrete.is_initialized) model_.nominals[slot] = 1;
      if (discrete.kind != Discrete::Kind::assigned) continue;
      model_.nominals[slot] = 1;
      model_.fallback_states.push_back(slot);
    }
  }

  void find_families() {
    std::map<std::pair<std::uint32_t, std::uint32_t>, std::vector<Slot>> members;  // by declaration and derivative
    for (Slot slot = 0; slot < model_.unknown_count && !has_dummy_state_; ++slot) {
      if (result_.slot_unknowns[slot] == no_slot) continue;
      const Derivative unknown = system_.unknowns[result_.slot_unknowns[slot]].derivative;
      if (index_of(unknown.variable) >= flat_.variables.size()) continue;
      members[{flat_.variables[unknown.variable].declaration.begin, unknown.order}].push_back(slot);
    }
    for (auto& [key, slots] : members) {
      if (slots.size() >= smallest_family) model_.families.push_back(std::move(slots));
    }
  }

  void add_kernels() {
    KernelSource& source = result_.kernels;
    source.graph = std::move(rows_.shape_graph);
    source.shapes = std::move(rows_.shapes);
    for (const EquationShape& shape : source.shapes) {
      model_.program.kernels.push_back({nullptr, nullptr, shape.varying, 1 + shape.varying + shape.parameters,
                                        shape.is_crossing, shape.is_share, tape_of(source.graph, shape)});
    }
    find_strips(model_.program, source.graph, source.shapes);
    PartialDifferentiator partial(source.graph);
    for (const EquationShape& shape : source.shapes) {
      std::vector<ExprId>& partials = source.partials.emplace_back();
      if (source.graph[shape.value].op == Op::call) continue;
      for (std::uint32_t k = 0; k < shape.varying; ++k) {
        partials.push_back(partial(shape.value, source.graph.variable(static_cast<VarId>(k))));
      }
    }
  }

  FlatModel& flat_;
  ExprGraph& graph_;
  const ReducedSystem& system_;
  ParameterEvaluator& evaluate_;
  LoweredModel result_;
  runtime::Model& model_ = result_.model;
  RowBuilder builder_{graph_, system_, EventLowering::discrete_count(system_.events)};
  Rows rows_;
  std::vector<Operand> constraints_;
  std::vector<std::pair<Operand, Operand>> conditions_;
  std::optional<EventLowering> events_;
  std::vector<Slot> slots_;
  NodeMap<Slot> parameter_slots_;
  bool has_dummy_state_ = false;
};

}  // namespace

LoweredModel lower(FlatModel& flat, const ReducedSystem& system, ParameterEvaluator& evaluate) {
  return Lowering(flat, system, evaluate).run();
}

}  // namespace couplet
