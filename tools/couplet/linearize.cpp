#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <numbers>

#include "compiler/support/counted.h"
#include "runtime/results/json_writer.h"
#include "runtime/results/result_writer.h"
#include "tools/common/text.h"
#include "tools/couplet/analyses.h"
#include "tools/report/linear_page.h"

namespace couplet::cli {
namespace {

using Poles = std::vector<std::complex<double>>;
using runtime::ResultFormat;

constexpr std::size_t most_frequencies = 1'000'000;
constexpr std::size_t widest_printed_matrix = 8;
constexpr std::size_t most_printed_poles = 60;

struct LinearizeOptions : RunOptions {
  LinearSettings signals;
  FrequencyRange range{.count = 0};  ///< What is absent comes from the analysis.
};

double damping_of(std::complex<double> pole) { return -pole.real() / std::abs(pole) + 0.0; }

std::string linear_json(const LinearModel& system, const Poles& poles) {
  runtime::JsonWriter json;
  json.begin_object().member("version", 1).member("model", system.model);
  json.new_line().member("states", system.states);
  json.new_line().member("inputs", system.inputs);
  json.new_line().member("outputs", system.outputs);
  for (const auto& [name, rows] : {std::pair{"A", &system.a}, {"B", &system.b}, {"C", &system.c}, {"D", &system.d}}) {
    json.new_line().key(name).list(*rows, [&](const std::vector<double>& row) { json.new_line().value(row); });
  }
  json.new_line().key("point").begin_object().member("time", system.time).member("states", system.state_values);
  json.member("inputs", system.input_values).member("outputs", system.output_values).end();
  json.new_line().key("poles").list(poles, [&](std::complex<double> pole) {
    json.new_line().begin_object().member("real", pole.real()).member("imaginary", pole.imag());
    json.member("frequency", std::abs(pole)).member("damping", damping_of(pole)).end();
  });
  return json.end().take() + '\n';
}

void write_response(const FrequencyResponse& response, runtime::OutputFile& file) {
  file.write("frequency");
  for (const FrequencyResponse::Channel& channel : response.channels) {
    for (const char* part : {"magnitude", "phase"}) {
      file.write(',' + runtime::csv_field(fmt::format("{}({}/{})", part, channel.output, channel.input)));
    }
  }
  runtime::RowFormatter formatter;
  std::vector<double> row;
  for (std::size_t k = 0; k < response.frequencies.size(); ++k) {
    row.clear();
    for (const auto& channel : response.channels) row.insert(row.end(), {channel.magnitudes[k], channel.phases[k]});
    file.write("\n");
    file.write(formatter.format(response.frequencies[k], row, ResultFormat::csv));
  }
  file.write("\n");
}

std::string linear_html(const FlatModel& model, const LinearModel& system, const Poles& poles) {
  const auto joined = [](const Matrix& rows) {
    std::vector<double> entries;
    for (const std::vector<double>& row : rows) entries.insert(entries.end(), row.begin(), row.end());
    return entries;
  };
  return report::linear_page(model, {system.states, system.inputs, system.outputs, joined(system.a), joined(system.b),
                                     joined(system.c), joined(system.d), poles});
}

/// `[left right]`, with a name for each row and column.
std::string matrices_text(std::string_view title, const LinearModel& system, const std::vector<std::string>& rows,
                          const Matrix& left, const Matrix& right) {
  if (rows.empty()) return {};
  std::size_t margin = title.size();
  for (const std::string& name : rows) margin = std::max(margin, name.size() + 2);
  std::string text = fmt::format("\n{:<{}}", title, margin);
  const auto add_cells = [&](const std::vector<std::string>& columns, const auto& cell) {
    if (&columns == &system.inputs && !columns.empty()) text += " |";
    for (std::size_t k = 0; k < columns.size(); ++k) {
      text += fmt::format(" {:>{}}", cell(k), std::max<std::size_t>(12, columns[k].size() + 1));
    }
  };
  add_cells(system.states, [&](std::size_t k) { return system.states[k]; });
  add_cells(system.inputs, [&](std::size_t k) { return system.inputs[k]; });
  for (std::size_t row = 0; row < rows.size(); ++row) {
    text += fmt::format("\n{:<{}}", "  " + rows[row], margin);
    add_cells(system.states, [&](std::size_t k) { return fmt::format("{:.6g}", left[row][k] + 0.0); });
    add_cells(system.inputs, [&](std::size_t k) { return fmt::format("{:.6g}", right[row][k] + 0.0); });
  }
  return text + '\n';
}

std::string poles_text(const Poles& poles) {
  if (poles.empty()) return {};
  std::string text = fmt::format("\n{:<30}{:>12}{:>12}{:>12}\n", "Poles", "rad/s", "Hz", "damping");
  std::size_t printed = 0;
  std::size_t omitted = 0;
  for (const std::complex<double> pole : poles) {
    if (pole.imag() < 0) continue;
    if (++printed > most_printed_poles && pole.real() <= 0) {
      omitted += pole.imag() > 0 ? 2 : 1;
      continue;
    }
    const std::string pair = pole.imag() > 0 ? fmt::format(" ± {:.6g}i", pole.imag()) : "";
    text +=
        fmt::format("  {:<28}{:>12.6g}{:>12.6g}{:>12}{}\n", fmt::format("{: .6g}{}", pole.real(), pair), std::abs(pole),
                    std::abs(pole) / (2 * std::numbers::pi),
                    pole == 0.0 ? "-" : fmt::format("{:.4g}", damping_of(pole)), pole.real() > 0 ? "  unstable" : "");
  }
  if (omitted > 0) text += fmt::format("  and {} faster ones, none unstable; -o FILE.json has them all\n", omitted);
  return text;
}

std::string linear_summary(const LinearModel& system, const Poles& poles, bool is_steady) {
  std::string text = fmt::format("{}: {}, {} and {}, at {}\n", system.model, counted(system.states.size(), "state"),
                                 counted(system.inputs.size(), "input"), counted(system.outputs.size(), "output"),
                                 is_steady ? "a steady state" : fmt::format("time {}", system.time));
  if (std::max(system.states.size() + system.inputs.size(), system.outputs.size()) <= widest_printed_matrix) {
    text += matrices_text("A | B", system, system.states, system.a, system.b);
    if (system.outputs != system.states) text += matrices_text("C | D", system, system.outputs, system.c, system.d);
  }
  return text + poles_text(poles);
}

FrequencyRange range_of_analysis(ModelHandle& handle, FrequencyRange range) {
  const AnalysisRequest& request = handle.flat().request;
  const bool is_linear = request.kind == AnalysisRequest::Kind::linear;
  if (is_linear && (request.frequency_count < 2 || request.frequency_count > most_frequencies ||
                    (request.highest_frequency > 0 && request.lowest_frequency >= request.highest_frequency))) {
    handle.diags().error("bad-frequencies", handle.definition().node->name.span,
                         fmt::format("`num_frequencies` must be from 2 to {}, and `wl` below `wu`", most_frequencies));
    handle.fail();
  }
  if (!range.lowest && request.lowest_frequency > 0) range.lowest = request.lowest_frequency;
  if (!range.highest && request.highest_frequency > 0) range.highest = request.highest_frequency;
  if (range.count == 0)
    range.count = is_linear ? static_cast<std::size_t>(request.frequency_count) : FrequencyRange{}.count;
  return range;
}

FrequencyRange frequency_range(const std::string& text) {
  const std::vector<std::string_view> parts = split(text, ',');
  FrequencyRange range{.count = 0};
  if (parts.size() == 2 || parts.size() == 3) {
    range.lowest = number("--frequencies", parts[0]);
    range.highest = number("--frequencies", parts[1]);
    if (parts.size() == 3) range.count = count("--frequencies", parts[2], 2, most_frequencies);
    if (*range.lowest > 0 && *range.lowest < *range.highest) return range;
  }
  throw UsageError(fmt::format("--frequencies needs LOW,HIGH or LOW,HIGH,N with 0 < LOW < HIGH, and not `{}`", text),
                   "for example: --frequencies 0.1,1000,401");
}

void declare_linearize(Flags& flags, LinearizeOptions& options) {
  LinearSettings& signals = options.signals;
  add_model(flags, options);
  flags.value("--input", "NAME", "A top-level input or an analysis point; repeats (default the top-level inputs)",
              [&](Text text) { signals.inputs.push_back(text); });
  flags.value("--output", "NAME",
              "A variable or an analysis point; repeats (default the top-level outputs, or the states)",
              [&](Text text) { signals.outputs.push_back(text); });
  flags.value("--state", "NAME", "A variable, or der(NAME), to be the next state; repeats",
              [&](Text text) { signals.states.push_back(text); });
  flags.value("--open", "POINT", "Open the loop at this analysis point; repeats",
              [&](Text text) { signals.openings.push_back(text); });
  flags.value("--start", "T", "Start time (default 0, or the analysis's)",
              [&](Text text) { signals.start = number("--start", text); });
  flags.value("--at", "T", "Linearize at this time of a run (default the start)",
              [&](Text text) { signals.time = number("--at", text); });
  flags.toggle("--steady", signals.steady, "Linearize at the steady state for the signals of that time");
  add_tolerances(flags, options);
  flags.value("--frequencies", "LOW,HIGH[,N]", "Of the response, in rad/s (default 501, around the poles)",
              [&](Text text) { options.range = frequency_range(text); });
  flags.value("-o", "FILE",
              "Write the matrices to FILE.json, the frequency response to FILE.csv or -, or FILE.html; repeats",
              [&](Text text) { options.outputs.push_back(text); });
}

ExitStatus run_linearize(const LinearizeOptions& options) {
  LinearSettings settings = options.signals;
  settings.rtol = options.rtol;
  settings.atol = options.atol;
  return with_model(options, [&](Session& session, ModelHandle& handle) {
    report_linear_model(session, handle, settings, options.outputs, options.range);
  });
}

const Command linearize_command("linearize", "Find A, B, C, D, the poles and the frequency response", declare_linearize,
                                run_linearize);

}  // namespace

void report_linear_model(Session& session, ModelHandle& handle, const LinearSettings& settings,
                         const std::vector<std::string>& outputs, FrequencyRange range) {
  range = range_of_analysis(handle, range);
  session.statistics.lap("read and flatten");
  require_clean(session, handle, outputs);
  std::deque<runtime::OutputFile> files;
  for (const std::string& target : outputs) {
    if (!runtime::result_format(target) && !report::is_page(target)) {
      throw UsageError(fmt::format("cannot tell the format of `{}` from its ending", target),
                       "-o takes a name that ends in .json, .csv or .html, or `-` for CSV on standard output");
    }
    files.emplace_back(target);
  }
  const LinearModel system = Model(handle).linearize(settings);
  session.statistics.lap("compile and linearize");
  require_clean(session, handle);
  const Poles all_poles = poles(system);
  for (runtime::OutputFile& file : files) {
    if (report::is_page(file.target())) {
      file.write(linear_html(handle.flat().model, system, all_poles));
    } else if (runtime::result_format(file.target()) == ResultFormat::json) {
      file.write(linear_json(system, all_poles));
    } else if (system.inputs.empty() || system.outputs.empty()) {
      throw UsageError("a frequency response needs an input and an output", "name them with --input and --output");
    } else {
      write_response(frequency_response(system, range), file);
    }
  }
  for (runtime::OutputFile& file : files) file.commit();
  session.statistics.lap("poles and results");
  const bool is_steady = settings.steady || handle.flat().request.kind == AnalysisRequest::Kind::steady_state;
  if (!writes_to_output(outputs)) print(linear_summary(system, all_poles, is_steady));
}

}  // namespace couplet::cli
