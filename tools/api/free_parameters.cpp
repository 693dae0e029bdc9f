#include "tools/api/free_parameters.h"

#include <algorithm>
#include <utility>

namespace couplet {

bool names_overlap(std::string_view first, std::string_view second) {
  for (std::string_view* name : {&first, &second}) {
    if (name->starts_with("model.")) name->remove_prefix(6);
  }
  if (first.size() > second.size()) std::swap(first, second);
  return second.starts_with(first) &&
         (first.size() == second.size() || second[first.size()] == '.' || second[first.size()] == '[');
}

std::optional<ParamId> settable_parameter(const TransientAnalysis& analysis, std::string name) {
  const AnalysisRequest& request = analysis.request;
  std::erase(name, ' ');
  if (request.follows_model) return std::nullopt;
  if (!request.parameters.empty() && name.starts_with("model.")) {
    name.erase(0, 6);
  } else if (std::ranges::count(request.parameters, name.substr(0, name.find_first_of(".["))) > 0) {
    return std::nullopt;
  }
  const FlatModel& model = analysis.model;
  for (const ParamId id : model.parameters.ids()) {
    const Parameter& parameter = model.parameters[id];
    if (parameter.type != ValueType::real || !model.graph.is_constant(parameter.binding)) continue;
    if (model.names.text(parameter.name) == name) return id;
  }
  return std::nullopt;
}

}  // namespace couplet
