#include "compiler/build/bounds.h"

#include <fmt/core.h>

#include <cmath>

namespace couplet::build {
namespace {

/// A parameter that is computed may miss its limit by this fraction, through rounding.
constexpr double rounding_share = 1e-12;

}  // namespace

void Bounds::finish() {
  std::erase_if(model_.bounds, [&](const Bound& bound) { return !std::isfinite(parameters_.value_of(bound.limit)); });
  const Temporarily no_instance(report_.place, {});
  for (ParameterBound& bound : bounds_) {
    const double value = parameters_.value_of(bound.value);
    const double limit = parameters_.value_of(bound.limit);
    model_.checked_orders.push_back(bound.is_upper ? CheckedOrder{bound.value, bound.limit}
                                                   : CheckedOrder{bound.limit, bound.value});
    const bool is_outside = (bound.is_upper ? value - limit : limit - value) > rounding_share * std::abs(limit);
    if (!is_outside) continue;
    if (const Node node = model_.graph[bound.value]; node.op == Op::parameter) {
      const NameId name = model_.parameters[node.parameter()].name;
      const SourceSpan import = model_.names.import_of(name);
      bound.name = model_.names.text(name);
      bound.span = import.known() ? import : parameters_.binding_span(node.parameter());
    }
    report_
        .warning("out-of-bounds", bound.span,
                 fmt::format("the parameter `{}` is {}, which is {} of {}", bound.name, value,
                             bound.is_upper ? "above its `max`" : "below its `min`", limit))
        .help("correct the value, or widen the bound");
  }
}

}  // namespace couplet::build
