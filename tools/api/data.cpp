// What include/couplet/data.h declares, and the members of `Model` that take it.

#include "include/couplet/data.h"

#include "compiler/support/render_diagnostic.h"
#include "include/couplet/model.h"
#include "runtime/results/output_file.h"
#include "tools/api/data_files.h"
#include "tools/api/model_handle.h"
#include "tools/state/state_file.h"

namespace couplet {
namespace {

[[noreturn]] void throw_first_error(const Diagnostics& diags, const SourceFiles& files) {
  const Diagnostic& fault = *std::ranges::find(diags.all(), Severity::error, &Diagnostic::severity);
  const std::optional<SourceLocation> place = files.locate(fault.span.begin);
  const Message message{.code = std::string(fault.code),
                        .summary = fault.message,
                        .advice = fault.advice,
                        .text = render_diagnostic(fault, files),
                        .file = place ? place->file->path : "",
                        .line = place ? place->line : 0,
                        .column = place ? place->column : 0};
  throw Error(Error::Kind::wrong_input, message.text, {message});
}

SavedState state_or_error(std::optional<state::RunState> found, const Diagnostics& diags) {
  if (!found) throw_first_error(diags, {});
  return SavedState(std::make_shared<state::RunState>(std::move(*found)));
}

}  // namespace

void Model::drive(const Input& input) {
  Sources& sources = begin_request().sources();
  const Override signal = sources.add_signal(
      {input.name, input.times, input.values, static_cast<InputSignal::Between>(input.interpolation)});
  set(signal.name, signal.expression);
  sources.forget_unused_signals();
}

std::vector<std::string> Model::drive_from_file(const std::string& path, Interpolation interpolation,
                                                const TableFormat& format) {
  ModelHandle& handle = begin_request();
  Sources& sources = handle.sources();
  // The signals so far may be the very ones that are faulty, or that have no time in common with the new ones.
  const std::optional<TransientAnalysis> analysis = sources.flatten_undriven(handle.definition());
  const auto signals = analysis ? read_input_file(sources, analysis->model, path, interpolation, format) : std::nullopt;
  if (!signals) handle.fail();
  std::vector<std::string> names;
  for (const Override& signal : *signals) {
    set(signal.name, signal.expression);
    names.push_back(signal.name);
  }
  sources.forget_unused_signals();
  return names;
}

TimeSeries read_time_series(const std::string& path, const TableFormat& format) {
  SourceFiles files;
  Diagnostics diags;
  const data::TableFormat stated = internal_format(format);
  const SourceFile* file = files.load(path, diags);
  const auto quantities = file ? quantities_in(*file, stated, files, diags) : std::nullopt;
  auto table = quantities ? read_time_table(*file, *quantities, stated, files, diags) : std::nullopt;
  if (!table) throw_first_error(diags, files);
  TimeSeries series{.times = std::move(table->times), .origin = table->origin};
  for (data::TimeTable::Column& column : table->columns) {
    series.names.push_back(column.name);
    series.units.push_back((*quantities)[column.wanted].unit);
    series.columns.push_back(std::move(column.values));
  }
  return series;
}

SavedState SavedState::read(const std::string& path) {
  Diagnostics diags;
  return state_or_error(state::read_state(path, diags), diags);
}

SavedState SavedState::from_text(const std::string& text) {
  Diagnostics diags;
  return state_or_error(state::parse_state(text, "<text>", diags), diags);
}

void SavedState::write(const std::string& path) const try {
  runtime::OutputFile file(path);
  file.write(text());
  file.commit();
} catch (const runtime::OutputError& error) {
  Diagnostics diags;
  diags.error("cannot-write", {}, error.what());
  throw_first_error(diags, {});
}

std::string SavedState::text() const { return state::state_text(*contents_); }
double SavedState::time() const { return contents_->time; }
std::optional<std::int64_t> SavedState::origin() const { return contents_->origin; }

}  // namespace couplet
