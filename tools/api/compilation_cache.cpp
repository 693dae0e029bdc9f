#include "tools/api/compilation_cache.h"

#include <algorithm>

#include "tools/api/model_digest.h"
#include "tools/api/model_messages.h"

namespace couplet {
namespace {

/// Enough for a loop that simulates, trims and linearizes in turn; each holds a whole model in memory.
constexpr std::size_t most_cached_compilations = 6;

}  // namespace

std::optional<CompiledModel> CompilationCache::compile(FlatModel model, std::span<const NameId> free_names,
                                                       Diagnostics& diags) {
  std::vector<ParamId> free;
  std::vector<double> values;
  for (const ParamId id : model.parameters.ids()) {
    const Parameter& parameter = model.parameters[id];
    if (std::ranges::count(free_names, parameter.name) == 0 || !model.graph.is_constant(parameter.binding)) continue;
    free.push_back(id);
    values.push_back(model.parameter_values[id]);
  }
  const std::uint64_t digest = model_digest(model, free);
  for (auto entry = entries_.begin(); entry != entries_.end(); ++entry) {
    if (entry->digest != digest || !entry->model.serves(values)) continue;
    CompiledModel compiled = entry->model.compiled_for(values);
    if (!std::ranges::equal(compiled.flat().parameter_values, model.parameter_values)) continue;
    append(entry->warnings, diags);
    std::rotate(entries_.begin(), entry, entry + 1);
    return compiled;
  }

  ++misses_;
  Diagnostics found;
  std::optional<TunableModel> compiled = TunableModel::compile(std::move(model), free, found);
  append(found, diags);
  if (!compiled) return std::nullopt;
  if (entries_.size() == most_cached_compilations) entries_.pop_back();
  entries_.push_front({digest, std::move(*compiled), std::move(found)});
  return entries_.front().model.compiled_for(values);
}

}  // namespace couplet
