#pragma once

#include <map>

#include "include/couplet/settings.h"
#include "runtime/serialize/serialized_model.h"
#include "tools/export/general_model.h"

namespace couplet::exchange {

/// What goes into an FMU of either version.
struct Contents {
  TunableModel model;
  runtime::SerializedModel serialized;  ///< `fmu_archive` sets its token.
  std::vector<NameId> origins;          ///< For each signal, the name that has its unit and description.
};

/// Lets each top-level input that has no equation follow a discrete value, which only the caller changes.
[[nodiscard]] std::map<VarId, DiscreteId> open_inputs(FlatModel& flat);

/// Top-level inputs without an equation become the FMU's inputs. Its outputs are the top-level ones and the
/// `variables` of the settings. Throws as `ModelHandle` does.
[[nodiscard]] Contents gather_contents(ModelHandle& handle, const Settings& asked);

}  // namespace couplet::exchange
