#pragma once

#include <string>

#include "model.h"

/// Files for other programs. Each appears whole or not at all.
namespace couplet {

/// The `variables` become outputs too. The times and tolerances are the FMU's default experiment.
struct FmuSettings : Settings {
  int fmi_version = 3;  ///< 2 or 3.
};

/// Writes a co-simulation FMU, as `couplet export` does. The path must end in `.fmu`.
void export_fmu(Model& model, const std::string& path, const FmuSettings& settings = {});

/// Writes the rows as `couplet simulate` does, as CSV or JSON by the path's ending. JSON holds the model's name.
void write_result(const Result& result, const std::string& path, const std::string& model_name = {});

}  // namespace couplet
