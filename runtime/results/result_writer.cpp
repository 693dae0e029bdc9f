#include "runtime/results/result_writer.h"

#include <fmt/core.h>
#include <strings.h>

#include <algorithm>
#include <utility>

#include "runtime/results/json_writer.h"

namespace couplet::runtime {
namespace {

constexpr int json_layout_version = 1;

bool has_ending(const std::string& target, std::string_view ending) {
  return target.size() >= ending.size() &&
         strncasecmp(&target[target.size() - ending.size()], ending.data(), ending.size()) == 0;
}

std::string partial_path(const std::string& target) { return target.substr(0, target.rfind('.')) + ".partial.csv"; }

/// Turns the rows of the JSON layout into CSV lines, piece by piece.
class JsonRowsToCsv {
 public:
  std::string_view convert(std::string_view piece) {
    lines_.clear();
    for (const char c : piece) {
      if (c == '[' || c == ']') {
        in_row_ = c == '[';
        if (!in_row_) lines_ += '\n';
      } else if (in_row_ && c != '"') {
        lines_ += c;
      }
    }
    return lines_;
  }

 private:
  std::string lines_;
  bool in_row_ = false;
};

}  // namespace

std::optional<ResultFormat> result_format(const std::string& target) {
  if (has_ending(target, ".json")) return ResultFormat::json;
  if (has_ending(target, ".csv") || is_stream(target)) return ResultFormat::csv;
  return std::nullopt;
}

ResultWriter::ResultWriter(std::span<const std::string> targets, ResultLayout layout,
                           const std::optional<std::string>& event_target)
    : layout_(std::move(layout)) {
  const std::uint64_t width = layout_.columns.size() + 1;
  if (!targets.empty() && layout_.rows > max_result_values / width) {
    throw OutputError(fmt::format("{} rows of {} columns pass the limit of {} numbers in a result; ask for fewer",
                                  layout_.rows, width, max_result_values));
  }
  for (const std::string& target : targets) {
    const std::optional<ResultFormat> format = result_format(target);
    if (!format) throw OutputError(fmt::format("cannot tell the format of `{}` from its ending", target));
    if (const Output* other = output_at(target)) {
      if (other->format == *format) continue;
      throw OutputError(fmt::format("`{}` and `{}` are one file", other->file->target(), target));
    }
    outputs_.push_back({std::make_unique<OutputFile>(target), *format});
    outputs_.back().file->require_room(2 * width * layout_.rows);  // a digit and a separator, at the least
  }
  if (event_target) {
    if (output_at(*event_target) != nullptr) {
      throw OutputError(fmt::format("`{}` cannot take both the rows and the events", *event_target));
    }
    event_log_.emplace(*event_target).write("time,kind,file,line,instance,impulse\n");
  }
  for (Output& output : outputs_) {
    write_header(*output.file, output.format);
    // A full disk fails now, and not after the run. A stream gets nothing before there is a row to follow.
    if (!output.file->streams()) output.file->flush();
    output.header_size = output.file->size();
  }
}

const ResultWriter::Output* ResultWriter::output_at(const std::string& target) const {
  for (const Output& output : outputs_) {
    if (same_target(output.file->target(), target)) return &output;
  }
  return nullptr;
}

void ResultWriter::write_header(OutputFile& file, ResultFormat format) const {
  if (format == ResultFormat::json) {
    JsonWriter json;
    json.begin_object().member("version", json_layout_version).member("model", layout_.model);
    json.new_line().key("columns").begin_list().value("time");
    for (const std::string& column : layout_.columns) json.value(column);
    file.write(json.end().new_line().key("rows").begin_list().take());
    return;
  }
  file.write("time");
  for (const std::string& column : layout_.columns) file.write(',' + csv_field(column));
  file.write("\n");
}

void ResultWriter::write_row(double time, std::span<const double> values) {
  for (const Output& output : outputs_) {
    const bool json = output.format == ResultFormat::json;
    if (json) output.file->write(rows_ == 0 ? "\n[" : ",\n[");
    output.file->write(formatter_.format(time, values, output.format));
    output.file->write(json ? "]" : "\n");
  }
  ++rows_;
}

void ResultWriter::write_event(const EventRecord& event) {
  // Unlike a name in a model, a path can begin as a spreadsheet's formula does.
  const std::string file = event.file.find_first_of("=+-@\t\r") == 0 ? "./" + event.file : event.file;
  const auto text = [&](double number) { return std::string(formatter_.format(number, {}, ResultFormat::csv)); };
  event_log_->write(fmt::format("{},{},{},{},{},{}\n", text(event.time), event.kind, csv_field(file), event.line,
                                csv_field(event.instance), event.impulse ? text(*event.impulse) : ""));
  ++events_;
}

void ResultWriter::finish() {
  // Every byte is written before any file is replaced, so that a full disk cannot leave old and new results mixed.
  for (const Output& output : outputs_) {
    if (output.format == ResultFormat::json) output.file->write("\n]}\n");
    output.file->flush();
  }
  if (event_log_) event_log_->commit();
  for (const Output& output : outputs_) output.file->commit();
}

bool ResultWriter::streams() const {
  return (event_log_ && event_log_->streams()) ||
         std::ranges::any_of(outputs_, [](const Output& output) { return output.file->streams(); });
}

std::optional<std::string> ResultWriter::keep_partial() {
  std::optional<std::string> path;
  const auto first = std::ranges::find_if(outputs_, [](const Output& output) { return !output.file->streams(); });
  if (first != outputs_.end() && rows_ > 0) {
    path = partial_path(first->file->target());
    // A copy of a large result would keep the user waiting after Ctrl-C.
    if (first->format == ResultFormat::csv && first->file->rename_to(*path)) {
      first->file->commit();
    } else {
      copy_as_csv(*first, *path);
    }
  }
  // A stream's JSON stays unclosed, so that no reader takes it for a whole result.
  for (const Output& output : outputs_) {
    if (output.file->streams() && rows_ > 0) output.file->flush();
  }
  return path;
}

std::optional<std::string> ResultWriter::keep_partial_events() {
  if (events_ == 0) return std::nullopt;
  event_log_->flush();
  if (event_log_->streams()) return std::nullopt;
  // The result `run.json` and the event log `run.csv` would both be kept as `run.partial.csv`.
  std::string path = partial_path(event_log_->target());
  const auto takes_path = [&](const Output& output) { return same_target(partial_path(output.file->target()), path); };
  if (std::ranges::any_of(outputs_, takes_path)) path.insert(path.rfind(".partial"), ".events");
  OutputFile copy(path);
  event_log_->read_back(0, [&](std::string_view piece) { copy.write(piece); });
  copy.commit();
  return path;
}

void ResultWriter::copy_as_csv(const Output& output, const std::string& path) const {
  OutputFile copy(path);
  write_header(copy, ResultFormat::csv);
  JsonRowsToCsv converter;
  output.file->read_back(output.header_size, [&](std::string_view piece) {
    copy.write(output.format == ResultFormat::json ? converter.convert(piece) : piece);
  });
  copy.commit();
}

}  // namespace couplet::runtime
