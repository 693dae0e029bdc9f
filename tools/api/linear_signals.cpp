#include "tools/api/linear_signals.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "compiler/flat/outside_signals.h"
#include "compiler/structure/explain/model_wording.h"
#include "compiler/support/suggest.h"
#include "runtime/analyses/linearize.h"
#include "tools/api/columns.h"
#include "tools/common/text.h"

namespace couplet {
namespace {

using Quantity = LinearSignals::Quantity;

/// Not a round number, so that the derivatives of the curve do not cancel against a model's own coefficients.
constexpr double bend_frequency = 0.737;

class SignalTapper {
 public:
  SignalTapper(ModelHandle& handle, FlatModel& model) : handle_(handle), model_(model), graph_(model.graph) {
    for (const EqId id : close_inputs(model))
      closed_.emplace(graph_[model.equations[id].lhs].derivative().variable, id);
    signals_.time = add_outside_value(model);
    for (const AnalysisPoint& point : model.analysis_points) point_names_.push_back(model.names.text(point.name));
  }

  LinearSignals run(const LinearSettings& asked) {
    for (const std::string& pattern : asked.openings) open_loops(pattern, "--open");
    for (const std::string& pattern : asked.loops) open_loops(pattern, "--point");
    for (const std::string& pattern : asked.loops) add_loops(pattern);
    for (const std::string& pattern : asked.inputs) add_inputs(pattern);
    for (const std::string& pattern : asked.outputs) add_quantities(pattern, "--output", signals_.outputs);
    for (const std::string& pattern : asked.states) add_quantities(pattern, "--state", signals_.states);
    for (const VarId id : model_.variables.ids()) {
      const Variable& variable = model_.variables[id];
      if (variable.type != ValueType::real || !asked.loops.empty()) continue;
      if (asked.inputs.empty() && is_top_level(variable, VariableRole::input) && equation_of(id)) add_input(id);
      if (asked.outputs.empty() && is_top_level(variable, VariableRole::output)) {
        signals_.outputs.push_back({variable_name(model_, id), {id}});
      }
    }
    if (std::max({signals_.states.size(), signals_.inputs.size(), signals_.outputs.size()}) >
        runtime::most_linear_states) {
      handle_.refuse("limit", fmt::format("a linear model may have {} states, inputs and outputs each",
                                          runtime::most_linear_states));
    }
    for (Quantity& state : signals_.states) {
      state.rate = add_reading(model_, graph_.variable(state.what.variable, state.what.order + 1));
    }
    for (const auto& [index, signal] : received_) {
      const AnalysisPoint& point = model_.analysis_points[index];
      if (reroute(model_, point, signal)) continue;
      handle_.diags()
          .error("analysis-point", point.origin.span,
                 fmt::format("the signals of the analysis point `{}` are not connected here, or another point that is "
                             "in use lies on the same connection",
                             point_names_[index]))
          .help("put it beside a `connect` of the same signals, with the output first");
      handle_.fail();
    }
    return std::move(signals_);
  }

 private:
  [[nodiscard]] std::vector<std::size_t> points_named(const std::string& pattern) const {
    std::vector<std::size_t> found;
    for (std::size_t index = 0; index < point_names_.size(); ++index) {
      if (is_signal_named(point_names_[index], pattern)) found.push_back(index);
    }
    return found;
  }

  [[nodiscard]] std::optional<EqId> equation_of(VarId input) const {
    const auto closed = closed_.find(input);
    return closed != closed_.end() ? closed->second : defining_equation(model_, input);
  }

  /// The expression that the inputs of an analysis point receive; at first that is its output.
  ExprId& received(std::size_t point) {
    return received_.try_emplace(point, graph_.variable(model_.analysis_points[point].output)).first->second;
  }

  [[noreturn]] void refuse_name(const std::string& pattern, std::string_view flag, std::string_view wanted,
                                std::span<const std::string> choices) const {
    std::string advice = did_you_mean(pattern, choices);
    if (advice.empty() && !choices.empty()) advice = "the model has " + quoted(choices, 12);
    if (advice.empty()) advice = "mark a signal with `name: analysis_point(output, input)`, beside its `connect`";
    handle_.refuse("unknown-signal", fmt::format("{} `{}` is no {} of `{}`", flag, pattern, wanted, model_.name),
                   advice);
  }

  void require_real(VarId id, std::string_view flag) const {
    if (model_.variables[id].type == ValueType::real) return;
    handle_.diags().error(
        "not-continuous", model_.variables[id].declaration,
        fmt::format("{} `{}` is not Real, so it cannot change by a little", flag, variable_name(model_, id)));
    handle_.fail();
  }

  void open_loops(const std::string& pattern, std::string_view flag) {
    const std::vector<std::size_t> points = points_named(pattern);
    if (points.empty()) refuse_name(pattern, flag, "analysis point", point_names_);
    for (const std::size_t point : points) {
      if (received_.contains(point)) continue;
      const LinearSignals::Opening opening{model_.analysis_points[point].output, add_outside_value(model_),
                                           add_outside_value(model_)};
      require_real(opening.output, flag);
      received(point) =
          graph_.select(graph_.discrete(opening.is_open), graph_.discrete(opening.last_value), received(point));
      signals_.openings.push_back(opening);
    }
  }

  // Index reduction may differentiate an input. So the disturbance has separate factors for its value, its slope and
  // its higher derivatives, and the linear model shows whether anything depends on the last two.
  void disturb(std::string name, VarId variable, ExprId& signal) {
    const auto same = [&](const LinearSignals::Input& input) { return input.name == name; };
    if (std::ranges::any_of(signals_.inputs, same)) return;
    require_real(variable, "--input");
    const LinearSignals::Input input{std::move(name), variable, add_outside_value(model_), add_outside_value(model_),
                                     add_outside_value(model_)};
    const ExprId since = graph_.subtract(ExprGraph::time, graph_.discrete(signals_.time));
    const ExprId angle = graph_.multiply(graph_.constant(bend_frequency), since);
    const ExprId odd = graph_.subtract(graph_.apply(Op::sin, angle), angle);
    const ExprId curve = graph_.add(odd, graph_.subtract(ExprGraph::one, graph_.apply(Op::cos, angle)));
    signal = graph_.add(signal, graph_.discrete(input.value));
    signal = graph_.add(signal, graph_.multiply(graph_.discrete(input.slope), since));
    signal = graph_.add(signal, graph_.multiply(graph_.discrete(input.bend), curve));
    signals_.inputs.push_back(input);
  }

  void add_loops(const std::string& pattern) {
    for (const std::size_t point : points_named(pattern)) {
      const VarId signal = model_.analysis_points[point].output;
      disturb(point_names_[point], signal, received(point));
      if (signals_.outputs.size() < signals_.inputs.size()) signals_.outputs.push_back({point_names_[point], {signal}});
    }
  }

  void add_input(VarId id) { disturb(variable_name(model_, id), id, model_.equations[*equation_of(id)].rhs); }

  void add_inputs(const std::string& pattern) {
    const std::vector<std::size_t> points = points_named(pattern);
    for (const std::size_t point : points) {
      disturb(point_names_[point], model_.analysis_points[point].output, received(point));
    }
    bool is_found = !points.empty();
    std::vector<std::string> choices = point_names_;
    for (const VarId id : model_.variables.ids()) {
      if (!is_top_level(model_.variables[id], VariableRole::input) || !equation_of(id)) continue;
      choices.push_back(variable_name(model_, id));
      if (!is_signal_named(choices.back(), pattern)) continue;
      add_input(id);
      is_found = true;
    }
    if (!is_found) refuse_name(pattern, "--input", "top-level input or analysis point", choices);
  }

  void add_quantities(std::string pattern, std::string_view flag, std::vector<Quantity>& quantities) {
    const std::uint32_t order = strip_derivatives(pattern);
    const auto add = [&](const std::string& name, VarId id) {
      require_real(id, flag);
      const DiscreteId reading = order == 0 ? no_id<DiscreteId> : add_reading(model_, graph_.variable(id, order));
      quantities.push_back({derivative_text(name, order), {id, order}, reading});
    };
    const std::vector<std::size_t> points =
        pattern.find('*') == std::string::npos ? points_named(pattern) : std::vector<std::size_t>();
    for (const std::size_t point : points) add(point_names_[point], model_.analysis_points[point].output);
    if (!points.empty()) return;
    if (pattern == "time") handle_.refuse("unknown-variable", fmt::format("{} cannot be the time", flag));
    const std::optional<std::vector<VarId>> found = select_columns(model_, {&pattern, 1}, handle_.diags(), flag);
    if (!found) handle_.fail();
    for (const VarId id : *found) add(variable_name(model_, id), id);
  }

  ModelHandle& handle_;
  FlatModel& model_;
  ExprGraph& graph_;
  std::map<VarId, EqId> closed_;
  std::vector<std::string> point_names_;
  std::map<std::size_t, ExprId> received_;
  LinearSignals signals_;
};

}  // namespace

bool is_signal_named(const std::string& name, std::string pattern) {
  std::erase(pattern, ' ');
  return matches(pattern, name) || (name.ends_with(']') && matches(pattern, name.substr(0, name.rfind('['))));
}

std::uint32_t strip_derivatives(std::string& name) {
  std::erase(name, ' ');
  std::uint32_t order = 0;
  for (; name.starts_with("der(") && name.ends_with(')'); ++order) name = name.substr(4, name.size() - 5);
  return order;
}

runtime::Slot discrete_slot(const runtime::Model& model, DiscreteId id) {
  return model.first_discrete() + index_of(id);
}

runtime::Slot reading_slot(const runtime::Model& model, DiscreteId reading) {
  return std::ranges::find(model.previous, discrete_slot(model, reading), &runtime::Update::target)->next;
}

LinearSignals tap_signals(ModelHandle& handle, FlatModel& model, const LinearSettings& asked) {
  return SignalTapper(handle, model).run(asked);
}

}  // namespace couplet
