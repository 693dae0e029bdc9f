#include "tools/api/outside_values.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>

#include "compiler/experiment/initial_values.h"
#include "compiler/flat/plain_variable.h"
#include "tools/api/columns.h"
#include "tools/common/text.h"

namespace couplet {
namespace {

class InitialOverrides {
 public:
  InitialOverrides(TransientAnalysis& analysis, SourceFiles& files, Diagnostics& diags)
      : analysis_(analysis), model_(analysis.model), files_(files), diags_(diags) {}

  /// Call it for the last override first, since that one wins.
  void add(const Override& override) {
    std::string name(variable_of_initial(override.name));
    std::erase(name, ' ');
    if (!analysis_.request.parameters.empty() && name.starts_with("model.")) name.erase(0, name.find('.') + 1);
    const std::optional<double> number = finite_number(override.expression);
    const SourceSpan source = number ? source_of(override) : SourceSpan();
    for (const VarId id : variables_named(name, number.has_value(), source)) {
      if (values_.contains(id)) continue;
      if (!number) {
        take_from_front_end(id);
      } else if (suits(id, *number, source)) {
        // A parameter must follow one override alone, and so an array's value makes none.
        const bool may_vary =
            model_.variables[id].type == ValueType::real && model_.names.text(model_.variables[id].name) == name;
        const ExprId value =
            may_vary ? add_initial_parameter(model_, id, *number, source) : model_.graph.constant(*number);
        values_[id] = {id, value, source};
      }
    }
  }

  void apply() {
    if (values_.empty()) return;
    const auto values = std::views::values(values_);
    replace_initial_values(model_, std::vector(values.begin(), values.end()));
  }

 private:
  SourceSpan source_of(const Override& override) {
    const SourceFile& file = files_.add("--set", fmt::format("{}={}", override.name, override.expression));
    return {file.begin, file.begin + static_cast<std::uint32_t>(file.text.size())};
  }

  std::vector<VarId> variables_named(const std::string& name, bool is_required, SourceSpan source) {
    Diagnostics found;
    std::optional<std::vector<VarId>> ids = select_columns(model_, {&name, 1}, found, "--var");
    if (ids && !ids->empty()) return std::move(*ids);
    if (!is_required) return {};
    const auto is_it = [&](const Parameter& parameter) { return model_.names.text(parameter.name) == name; };
    if (std::ranges::any_of(model_.parameters, is_it)) {
      diags_.error("not-a-variable", source, fmt::format("`{}` is a parameter, so it has no initial value", name))
          .help("leave out the `.initial`");
    } else {
      const std::string advice = found.all().empty() ? "" : found.all()[0].advice;
      diags_.error("unknown-variable", source, fmt::format("`{}` has no variable `{}`", model_.name, name))
          .help(advice.starts_with("did you mean") ? advice : "`couplet flatten` lists the variables");
    }
    return {};
  }

  bool suits(VarId id, double value, SourceSpan source) {
    const Variable& variable = model_.variables[id];
    const bool is_boolean = variable.type == ValueType::boolean;
    if (variable.type == ValueType::real || (is_boolean ? value == 0 || value == 1 : value == std::floor(value)))
      return true;
    diags_.error("wrong-type", source,
                 fmt::format("`{}` is {}, and cannot start at {}", model_.names.text(variable.name),
                             is_boolean ? "a Boolean" : "an Integer", value));
    return false;
  }

  /// The front end has made an equation of the expression, which is yet to replace its rivals.
  void take_from_front_end(VarId id) {
    for (const Equation& equation : model_.initial_equations) {
      if (plain_variable(model_.graph, equation.lhs) != id) continue;
      const std::optional<SourceLocation> place = files_.locate(equation.origin.span.begin);
      if (place && place->file->path.starts_with("--set")) values_[id] = {id, equation.rhs, equation.origin.span};
    }
  }

  TransientAnalysis& analysis_;
  FlatModel& model_;
  SourceFiles& files_;
  Diagnostics& diags_;
  std::map<VarId, InitialValue> values_;
};

}  // namespace

bool is_plain_initial_value(const Override& override) {
  return !variable_of_initial(override.name).empty() && finite_number(override.expression);
}

bool apply_initial_values(TransientAnalysis& analysis, std::span<const Override> overrides, SourceFiles& files,
                          Diagnostics& diags) {
  const std::size_t errors = diags.error_count();
  InitialOverrides initial(analysis, files, diags);
  for (const Override& override : std::views::reverse(overrides)) {
    if (!variable_of_initial(override.name).empty()) initial.add(override);
  }
  if (diags.error_count() > errors) return false;
  initial.apply();
  return true;
}

}  // namespace couplet
