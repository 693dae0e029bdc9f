#pragma once

#include "tools/api/free_parameters.h"
#include "tools/api/model_handle.h"

namespace couplet::exchange {

/// A compilation that serves as many values of the parameters as it can, since an FMU cannot compile again.
struct GeneralModel {
  CompiledModel compiled;
  std::vector<ParamId> free;
  TracedParameters parameters;  ///< Its cells hold the model's own values.
};

/// The compiler builds on zeros and coincidences among the parameters, so it is shown nearby values without any.
/// A zero stays only where the model would otherwise get other states, or no longer start as it does.
/// Throws as `ModelHandle` does, if the model does not compile or start.
[[nodiscard]] GeneralModel compile_general(ModelHandle& handle, const FlatModel& flat,
                                           const runtime::RunSettings& settings);

}  // namespace couplet::exchange
