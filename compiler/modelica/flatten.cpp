#include "compiler/modelica/flatten.h"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

#include "compiler/build/drawing_builder.h"
#include "compiler/modelica/expansion.h"
#include "compiler/support/suggest.h"

namespace couplet::modelica {
namespace {

class Flattener {
 public:
  Flattener(Libraries& libraries, Diagnostics& diags, build::Purpose purpose)
      : builder(libraries.files(), diags, purpose), libraries_(libraries), diags_(diags) {}

  /// Returns whether the model is whole and free of errors.
  bool run(const std::string& name, std::span<const Override> overrides) {
    const std::size_t errors = diags_.error_count();
    return report_.succeeds([&] { expand(name, overrides); }) && diags_.error_count() == errors && report_.complete();
  }

  /// Whether a model around it would have to connect it, or give it an input.
  [[nodiscard]] bool is_open() const {
    return std::ranges::any_of(root_->components,
                               [](const Element* element) {
                                 if (element->type == nullptr || element->is_protected() ||
                                     element->prefixes.direction == Direction::output)
                                   return false;
                                 return element->type->is_connector() ||
                                        element->prefixes.direction == Direction::input;
                               }) ||
           !expansion_.classes.automatic_inners.empty();
  }

  build::ModelBuilder builder;
  TransientSettings settings{.stop = 1};
  Drawing* drawing = nullptr;

 private:
  void expand(const std::string& name, std::span<const Override> overrides) {
    Element* element = expansion_.classes.element_named(name);
    if (element == nullptr) report_.fail("no-model", {}, fmt::format("there is no class `{}`", name));
    Class& type = *expansion_.classes.resolve(*element).type;
    FlatModel& model = builder.model;
    model.name = type.name;
    model.definition = type.definition->name.span;
    model.names.describe_root(std::string(type.definition->description));
    root_ = &components_.create_top(type, {}, NameTree::root, model.definition);
    for (const Override& override : overrides) add_setting(override);
    expansion_.add(*root_);
    expansion_.connect();
    builder.close_connections();
    expansion_.relate();
    read_experiment(type);
    builder.finish();
    if (report_.complete()) check_settings();
    if (!report_.complete() || drawing == nullptr) return;
    build::DrawingBuilder figures(model, builder.parameters, *drawing);
    for (Figure& figure : expansion_.figures()) figures.add(std::move(figure));
  }

  void add_setting(const Override& override) {
    // Programs write an array of numbers as Dyad does, and Modelica would read that as one row of a matrix.
    std::string text = override.expression;
    if (text.find_first_not_of("[], +-.0123456789Etruefals") == std::string::npos) {
      std::ranges::replace(text, '[', '{');
      std::ranges::replace(text, ']', '}');
    }
    const syntax::Expr* value = libraries_.parse_expression("--set", text);
    if (value == nullptr) report_.fail_as_reported();
    std::string name = override.name;
    std::erase(name, ' ');
    components_.settings[name] = {{.value = value, .scope = &root_->top(), .span = value->span},
                                  override.kind == Override::Kind::initial_value};
  }

  void check_settings() {
    const FlatModel& model = builder.model;
    for (const auto& [name, setting] : components_.settings) {
      if (setting.is_used) continue;
      Suggestion suggestion(name);
      for (const Parameter& parameter : model.parameters) suggestion.consider(model.names.text(parameter.name));
      const bool is_variable = std::ranges::any_of(
          model.variables, [&, &wanted = name](const Variable& at) { return model.names.text(at.name) == wanted; });
      report_
          .error("bad-override", setting.layer.span,
                 fmt::format("`{}` has no {} `{}`", model.name, setting.is_start ? "variable" : "parameter", name))
          .help(is_variable ? fmt::format("it is a variable; `--set {}.initial=...` sets where it starts", name)
                            : suggestion.advice());
    }
  }

  void read_experiment(const Class& type) {
    const syntax::Modification* experiment = find_argument(type.definition->annotation, "experiment");
    for (const Frame* frame : root_->frames) {
      if (experiment == nullptr) experiment = find_argument(frame->definition->annotation, "experiment");
    }
    const auto read = [&](std::string_view name, double& setting) {
      const syntax::Expr* written = find_value(experiment, name);
      if (written == nullptr) return false;
      const Value value = expansion_.evaluator.evaluate(*written, {&root_->top()}).value;
      setting = builder.algebra.constant(components_.force(value, written->span, name), written->span, name);
      return true;
    };
    if (read("StartTime", settings.start)) settings.stop = settings.start + 1;
    settings.states_span = read("StopTime", settings.stop);
    read("Interval", settings.saveat);
    settings.states_tolerance = read("Tolerance", settings.reltol);
    settings.abstol = settings.reltol;
    if (!(settings.reltol >= 1e-15 && settings.reltol < 1 && settings.saveat >= 0 && settings.stop >= settings.start))
      report_.fail("bad-interval", experiment->span,
                   "an experiment needs a StopTime from its StartTime on, no negative Interval, and a Tolerance from "
                   "1e-15 to below 1");
  }

  Libraries& libraries_;
  Diagnostics& diags_;
  Reporter& report_ = builder.report;
  Expansion expansion_{libraries_, builder};
  Components& components_ = expansion_.evaluator.components;
  Instance* root_ = nullptr;
};

}  // namespace

std::optional<TransientAnalysis> flatten(Libraries& libraries, const std::string& name,
                                         std::span<const Override> overrides, Diagnostics& diags, Drawing* drawing) {
  Flattener flattener(libraries, diags, build::Purpose::simulate);
  flattener.drawing = drawing;
  if (flattener.run(name, overrides)) return TransientAnalysis{std::move(flattener.builder.model), flattener.settings};
  if (!diags.has_errors()) throw std::logic_error("a part of the model has been left out with no message");
  return std::nullopt;
}

std::optional<FlatModel> check_class(Libraries& libraries, const std::string& name, std::span<const Override> overrides,
                                     Diagnostics& diags) {
  Flattener flattener(libraries, diags, build::Purpose::check);
  if (!flattener.run(name, overrides) || flattener.is_open()) return std::nullopt;
  return std::move(flattener.builder.model);
}

}  // namespace couplet::modelica
