#pragma once

#include <optional>
#include <string>
#include <vector>

#include "include/couplet/settings.h"
#include "tools/api/sources.h"

namespace couplet {

[[nodiscard]] data::TableFormat internal_format(const TableFormat& format);

/// Reads the columns of a file that name top-level inputs of the model, as overrides for `Sources::overrides`. There is
/// at least one. Empty after an error.
[[nodiscard]] std::optional<std::vector<Override>> read_input_file(Sources& sources, const FlatModel& model,
                                                                   const std::string& path, Interpolation interpolation,
                                                                   const TableFormat& format);

/// The files that the flags of a run name.
struct DataFiles {
  std::vector<std::string> inputs;
  Interpolation interpolation = Interpolation::linear;
  std::optional<std::string> times;
  std::optional<std::string> state;
  TableFormat format;
};

/// Reads them. The inputs drive the analysis, and join the sources' overrides for later flattenings; an input that is
/// set there already stays so. The times and the state go into the settings. Returns false after an error.
[[nodiscard]] bool read_data_files(const DataFiles& files, Sources& sources, TransientAnalysis& analysis,
                                   Settings& settings);

}  // namespace couplet
