#include "include/couplet/files.h"

#include <fmt/core.h>

#include "runtime/results/result_writer.h"
#include "tools/api/usage_error.h"
#include "tools/export/fmu_archive.h"

namespace couplet {
namespace {

[[noreturn]] void refuse_output(const runtime::OutputError& error) {
  throw Error(Error::Kind::wrong_input, error.what(),
              {{.code = "cannot-write", .summary = error.what(), .text = error.what()}});
}

}  // namespace

void export_fmu(Model& model, const std::string& path, const FmuSettings& settings) try {
  ModelHandle& handle = model.begin_request();
  if (!path.ends_with(".fmu")) throw UsageError(fmt::format("an FMU's name must end in .fmu, unlike `{}`", path));
  if (settings.fmi_version != 2 && settings.fmi_version != 3) {
    throw UsageError(fmt::format("the version of FMI must be 2 or 3, and not {}", settings.fmi_version));
  }
  runtime::OutputFile file(path);
  exchange::Contents contents = exchange::gather_contents(handle, settings);
  file.write(
      fmu_archive(contents, static_cast<exchange::FmiVersion>(settings.fmi_version), exchange::Signals::left_alone));
  file.commit();
} catch (const runtime::OutputError& error) {
  refuse_output(error);
}

void write_result(const Result& result, const std::string& path, const std::string& model_name) try {
  if (!runtime::result_format(path)) {
    throw UsageError(fmt::format("cannot tell the format of `{}` from its ending", path), "use .csv or .json");
  }
  bool is_whole = result.columns.size() == result.names.size();
  for (const std::vector<double>& column : result.columns) is_whole = is_whole && column.size() == result.times.size();
  if (!is_whole) throw UsageError("a result needs a column for each name, with a value for each time");
  runtime::ResultWriter writer({&path, 1}, {model_name, result.times.size(), result.names});
  std::vector<double> values(result.columns.size());
  for (std::size_t row = 0; row < result.times.size(); ++row) {
    for (std::size_t k = 0; k < values.size(); ++k) values[k] = result.columns[k][row];
    writer.write_row(result.times[row], values);
  }
  writer.finish();
} catch (const runtime::OutputError& error) {
  refuse_output(error);
}

}  // namespace couplet
