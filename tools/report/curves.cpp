#include "tools/report/curves.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "compiler/support/counted.h"
#include "tools/common/text.h"

namespace couplet::report {
namespace {

constexpr std::size_t fewest_thinned_rows = 501;
constexpr std::size_t most_page_rows = 20'001;

std::size_t nesting(const FlatModel& model, VarId id) {
  std::size_t depth = 0;
  for (NameId name = model.variables[id].name; name != NameTree::root; name = model.names.parent(name)) ++depth;
  return depth;
}

/// Writes the keys of a map as a list, each at the index that it maps to.
template <class Indices>
void write_keys(runtime::JsonWriter& json, const Indices& indices) {
  std::vector<const typename Indices::key_type*> keys(indices.size());
  for (const auto& [key, index] : indices) keys[index] = &key;
  json.list(keys, [&](const auto* key) { json.value(*key); });
}

}  // namespace

Excerpt::Excerpt(const FlatModel& model, std::span<const VarId> offered, const runtime::RunSettings& settings,
                 std::size_t series)
    : columns(offered.size()) {
  const std::size_t all_rows =
      settings.output_grid.listed.empty() ? settings.output_grid.points : settings.output_grid.listed.size();
  const std::size_t room = std::clamp(most_page_values / std::max<std::size_t>(offered.size() * series, 1),
                                      fewest_thinned_rows, most_page_rows);
  if (all_rows > room) stride = (all_rows - 2) / (room - 1) + 1;
  rows = (all_rows + stride - 2) / stride + 1;
  if (stride > 1) {
    remarks.notes.push_back(
        fmt::format("This page holds one row in {} of the {}, and so can miss a short peak. A .csv "
                    "or .json result holds them all.",
                    stride, all_rows));
  }

  std::iota(columns.begin(), columns.end(), 0);
  if (const std::size_t most = most_page_values / (rows * series); columns.size() > most) {
    std::ranges::stable_sort(columns, {}, [&](std::size_t column) { return nesting(model, offered[column]); });
    columns.resize(most);
    std::ranges::sort(columns);
    remarks.notes.push_back(
        fmt::format("This page holds {} of the {} variables, the outermost first. Choose others "
                    "with `--var`.",
                    most, offered.size()));
  }
  remarks.facts.push_back(counted(model.equations.size(), "equation"));
}

Curves::Curves(const FlatModel& model, std::vector<double> times)
    : model_(&model), times_(std::move(times)), is_discrete_(model.variables.size()) {
  for (const Discrete& discrete : model.discretes) {
    if (discrete.kind == Discrete::Kind::assigned && discrete.variable != no_id<VarId>)
      is_discrete_[index_of(discrete.variable)] = true;
  }
  caption(NameTree::root);
}

std::size_t Curves::add_constant(double value) {
  series_.push_back({value});
  return series_.size() - 1;
}

std::size_t Curves::add_series(const double* first, std::size_t step) {
  double low = std::numeric_limits<double>::infinity();
  double high = -low;
  bool has_gap = false;
  for (std::size_t row = 0; row < times_.size(); ++row) {
    const double value = first[row * step];
    if (std::isfinite(value)) {
      low = std::min(low, value);
      high = std::max(high, value);
    } else {
      has_gap = true;
    }
  }
  if (low > high || (low == high && !has_gap)) return add_constant(low);

  // Measured from the end that is nearer to 0, single precision resolves both a ripple and the tail of a decay.
  // The scale is a power of two, so that whole numbers stay whole.
  const double base = std::clamp(0.0, low, high);
  const double reach = high - base >= base - low ? high - base : low - base;
  const double scale = reach == 0 ? 1 : std::copysign(std::ldexp(1.0, std::ilogb(reach)), reach);
  std::vector<float> floats(times_.size());
  for (std::size_t row = 0; row < floats.size(); ++row) {
    floats[row] = static_cast<float>((first[row * step] - base) / scale) + 0.0F;
  }
  const std::string_view bytes(reinterpret_cast<const char*>(floats.data()), floats.size() * sizeof(float));
  series_.push_back({base, scale, blobs_.try_emplace(base64(bytes), blobs_.size()).first->second});
  return series_.size() - 1;
}

std::size_t Curves::caption(NameId name) {
  Caption text{std::string(model_->names.unit(name)),
               name == NameTree::root ? "" : std::string(model_->names.description(name))};
  return captions_.try_emplace(std::move(text), captions_.size()).first->second;
}

void Curves::add_variable(VarId id, std::vector<std::size_t> series, std::vector<std::size_t> spread) {
  const Variable& variable = model_->variables[id];
  const NameTree& names = model_->names;
  curves_.push_back({id, caption(variable.name), std::move(series), std::move(spread)});
  for (NameId part = names.parent(variable.name); part != NameTree::root; part = names.parent(part)) {
    if (!names.description(part).empty() && !parts_.contains(part)) parts_[part] = caption(part);
  }
}

void Curves::write_curve(runtime::JsonWriter& json, const Curve& curve) const {
  const Variable& variable = model_->variables[curve.variable];
  json.begin_object().member("name", model_->names.text(variable.name)).member("caption", curve.caption);
  if (variable.type != ValueType::real || is_discrete_[index_of(curve.variable)]) json.member("steps", true);
  json.member("series", curve.series);
  if (!curve.spread.empty()) json.member("spread", curve.spread);
  json.end();
}

void Curves::write_members(runtime::JsonWriter& json) const {
  json.member("time", times_);
  write_keys(json.key("captions"), captions_);
  json.key("variables").list(curves_, [&](const Curve& curve) { write_curve(json, curve); });
  json.key("parts").list(parts_, [&](const auto& part) { json.tuple(model_->names.text(part.first), part.second); });
  json.key("series").list(series_, [&](const Series& series) {
    series.blob ? json.tuple(series.base, series.scale, *series.blob) : json.value(series.base);
  });
  write_keys(json.key("blobs"), blobs_);
}

}  // namespace couplet::report
