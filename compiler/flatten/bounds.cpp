#include "compiler/flatten/bounds.h"

#include <fmt/core.h>

#include <cmath>

#include "compiler/flatten/context.h"
#include "compiler/flatten/settings.h"

namespace couplet::flattening {
namespace {

/// A parameter that is computed may miss its limit by this fraction, through rounding.
constexpr double rounding_share = 1e-12;

/// Calls `visit(element, limit, is_upper)`. A limit that varies, or that only Julia could compute, is passed over.
template <class Visit>
void for_each_limit(Context& context, const Settings& settings, const Value& values, Visit visit) {
  for (const Attribute attribute : {Attribute::min, Attribute::max}) {
    std::span<Settings::Element> limits;
    try {
      limits = settings.elements(attribute, values.shape());
    } catch (const NeedsJulia&) {
      continue;
    }
    for (std::size_t at = 0; at < limits.size(); ++at) {
      if (!limits[at].value.is_scalar()) continue;
      const ExprId limit = context.algebra.expr(limits[at].value);
      if (context.model.graph[limit].invariant()) visit(values.elements()[at], limit, attribute == Attribute::max);
    }
  }
}

}  // namespace

void Bounds::add_variables(const Settings& settings, const Value& leaves) {
  for_each_limit(context_, settings, leaves, [&](const Value& leaf, ExprId limit, bool is_upper) {
    context_.model.bounds.push_back({context_.model.graph[leaf.expr].derivative().variable, limit, is_upper});
  });
}

void Bounds::add_parameters(const Settings& settings, const Value& values) {
  const ExprGraph& graph = context_.model.graph;
  for_each_limit(context_, settings, values, [&](const Value& value, ExprId limit, bool is_upper) {
    if (value.is_constant()) {
      parameters_.push_back({context_.algebra.expr(value), limit, is_upper, settings.value_span(), settings.name()});
    } else if (graph[value.expr].op == Op::parameter) {
      parameters_.push_back({value.expr, limit, is_upper});
    }
  });
}

void Bounds::finish() {
  FlatModel& model = context_.model;
  Parameters& parameters = context_.parameters;
  std::erase_if(model.bounds, [&](const Bound& bound) { return !std::isfinite(parameters.value_of(bound.limit)); });
  const Temporarily no_instance(context_.report.place, {});
  for (ParameterBound& bound : parameters_) {
    const double value = parameters.value_of(bound.value);
    const double limit = parameters.value_of(bound.limit);
    const bool is_outside = (bound.is_upper ? value - limit : limit - value) > rounding_share * std::abs(limit);
    if (!is_outside) continue;
    if (const Node node = model.graph[bound.value]; node.op == Op::parameter) {
      const NameId name = model.parameters[node.parameter()].name;
      const SourceSpan import = model.names.import_of(name);
      bound.name = model.names.text(name);
      bound.span = import.known() ? import : parameters.binding_span(node.parameter());
    }
    context_.report
        .warning("out-of-bounds", bound.span,
                 fmt::format("the parameter `{}` is {}, which is {} of {}", bound.name, value,
                             bound.is_upper ? "above its `max`" : "below its `min`", limit))
        .help("correct the value, or widen the bound");
  }
}

}  // namespace couplet::flattening
