#include "tools/linear_results/result_files.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "runtime/control/state_space.h"
#include "runtime/results/json_writer.h"
#include "runtime/results/result_writer.h"

namespace couplet::linear_results {
namespace {

using runtime::JsonWriter;

/// A reader of version 1 would take a discrete-time model for a continuous one.
constexpr int continuous_version = 1;
constexpr int discrete_version = 2;
constexpr int loop_version = 1;
constexpr int tuning_version = 1;

void write_roots(JsonWriter& json, const Roots& roots, double sample_time) {
  json.list(roots, [&](std::complex<double> root) {
    const std::complex<double> s = runtime::continuous_root(root, sample_time);
    json.new_line().begin_object().member("real", root.real()).member("imaginary", root.imag());
    json.member("frequency", std::abs(s)).member("damping", damping_of(s)).end();
  });
}

void write_step(JsonWriter& json, const LinearModel& system, const std::optional<StepRange>& range) {
  if (!range) return;
  const StepResponse response = step_response(system, *range);
  json.new_line().key("step").begin_object().member("times", response.times);
  json.new_line().key("channels").list(response.channels, [&](const StepResponse::Channel& channel) {
    json.new_line().begin_object().member("input", channel.input).member("output", channel.output);
    json.member("values", channel.values).end();
  });
  json.end();
}

void write_matrices(JsonWriter& json, const LinearModel& system) {
  json.new_line().member("states", system.states);
  json.new_line().member("inputs", system.inputs);
  json.new_line().member("outputs", system.outputs);
  for (const auto& [name, rows] : {std::pair{"A", &system.a}, {"B", &system.b}, {"C", &system.c}, {"D", &system.d}}) {
    json.new_line().key(name).list(*rows, [&](const std::vector<double>& row) { json.new_line().value(row); });
  }
}

void write_system(JsonWriter& json, std::string_view key, const LinearModel& system,
                  const std::optional<StepRange>& step = {}) {
  write_matrices(json.new_line().key(key).begin_object(), system);
  write_step(json, system, step);
  json.end();
}

void write_margin(JsonWriter& json, Margin margin) {
  json.begin_object().member("value", margin.value).member("frequency", margin.frequency).end();
}

/// As members of the present object.
void write_margins(JsonWriter& json, const Margins& margins) {
  json.member("point", margins.point).member("stable", margins.is_stable);
  for (const auto& [name, margin] : {std::pair{"gain_increase", margins.gain_increase},
                                     {"gain_decrease", margins.gain_decrease},
                                     {"phase", margins.phase},
                                     {"delay", margins.delay},
                                     {"disk", margins.disk},
                                     {"sensitivity_peak", margins.sensitivity_peak},
                                     {"complementary_peak", margins.complementary_peak}}) {
    write_margin(json.new_line().key(name), margin);
  }
  const auto write = [&](Margin margin) { write_margin(json, margin); };
  json.new_line().key("gain_crossovers").list(margins.gain_crossovers, write);
  json.new_line().key("phase_crossovers").list(margins.phase_crossovers, write);
}

struct Column {
  std::string name;
  std::vector<double> values;
};

std::string channel_name(const NamedSystem& named, const auto& channel) {
  if (named.symbol.empty()) return channel.output + '/' + channel.input;
  if (channel.output == channel.input) return fmt::format("{}({})", named.symbol, channel.input);
  return fmt::format("{}({}/{})", named.symbol, channel.output, channel.input);
}

void write_columns(const Column& first, const std::vector<Column>& others, runtime::OutputFile& file) {
  file.write(first.name);
  for (const Column& column : others) file.write(',' + runtime::csv_field(column.name));
  runtime::RowFormatter formatter;
  std::vector<double> row(others.size());
  for (std::size_t k = 0; k < first.values.size(); ++k) {
    for (std::size_t column = 0; column < others.size(); ++column) row[column] = others[column].values[k];
    file.write("\n");
    file.write(formatter.format(first.values[k], row, runtime::ResultFormat::csv));
  }
  file.write("\n");
}

}  // namespace

std::string linear_json(const LinearModel& system, const Roots& poles, std::optional<StepRange> step) {
  JsonWriter json;
  json.begin_object().member("version", system.sample_time > 0 ? discrete_version : continuous_version);
  json.member("model", system.model);
  if (system.sample_time > 0) json.member("sample_time", system.sample_time);
  write_matrices(json, system);
  json.new_line().key("point").begin_object().member("time", system.time).member("states", system.state_values);
  json.member("inputs", system.input_values).member("outputs", system.output_values).end();
  write_roots(json.new_line().key("poles"), poles, system.sample_time);
  if (is_small(system)) {
    const std::vector<Roots> zeros = all_zeros(system);
    json.new_line().key("zeros").begin_list();
    for (std::size_t k = 0; k < zeros.size(); ++k) {
      json.new_line().begin_object().member("input", system.inputs[k / system.outputs.size()]);
      write_roots(json.member("output", system.outputs[k % system.outputs.size()]).key("zeros"), zeros[k],
                  system.sample_time);
      json.end();
    }
    json.end();
  }
  write_step(json, system, step);
  return json.end().take() + '\n';
}

std::string loop_json(const LoopAnalysis& loops, std::optional<StepRange> step) {
  const LinearModel& closed = loops.sensitivity;
  JsonWriter json;
  json.begin_object().member("version", loop_version).member("model", closed.model).member("time", closed.time);
  json.member("sample_time", closed.sample_time).new_line().key("margins").begin_list();
  for (std::size_t point = 0; point < loops.loops.size(); ++point) {
    write_margins(json.new_line().begin_object(), loops.margins[point]);
    write_system(json, "loop", loops.loops[point]);
    json.end();
  }
  json.end().new_line().key("peaks").list(loops.peaks, [&](const std::vector<Margin>& row) {
    json.new_line().list(row, [&](Margin peak) { write_margin(json, peak); });
  });
  write_roots(json.new_line().key("poles"), poles(closed), closed.sample_time);
  write_system(json, "sensitivity", closed, step);
  write_system(json, "complementary", loops.complementary, step);
  return json.end().take() + '\n';
}

std::string tuning_json(const PidTuning& tuning, const PidSettings& settings, std::optional<StepRange> step) {
  JsonWriter json;
  json.begin_object().member("version", tuning_version).member("model", tuning.loop.model);
  json.new_line().key("parameters").begin_object().member("kp", tuning.kp).member("ki", tuning.ki);
  json.member("kd", tuning.kd).member("tf", tuning.tf).member("damping", tuning.damping).end();
  json.new_line().member("filter_order", settings.filter_order).member("cost", tuning.cost);
  write_margins(json.new_line().key("margins").begin_object(), tuning.margins);
  write_margin(json.end().new_line().key("noise_peak"), tuning.noise_peak);
  write_roots(json.new_line().key("poles"), poles(tuning.closed_loop), 0);
  write_system(json, "controller", tuning.controller);
  write_system(json, "loop", tuning.loop);
  write_system(json, "closed_loop", tuning.closed_loop, step);
  return json.end().take() + '\n';
}

void write_frequency_responses(std::span<const NamedSystem> systems, FrequencyRange range, runtime::OutputFile& file) {
  Column frequencies{"frequency", {}};
  std::vector<Column> columns;
  for (const NamedSystem& named : systems) {
    FrequencyResponse response = frequency_response(*named.system, range);
    range = {response.frequencies.front(), response.frequencies.back(), range.count};
    frequencies.values = std::move(response.frequencies);
    for (FrequencyResponse::Channel& channel : response.channels) {
      columns.push_back({"magnitude(" + channel_name(named, channel) + ')', std::move(channel.magnitudes)});
      columns.push_back({"phase(" + channel_name(named, channel) + ')', std::move(channel.phases)});
    }
  }
  write_columns(frequencies, columns, file);
}

void write_step_responses(std::span<const NamedSystem> systems, StepRange range, runtime::OutputFile& file) {
  Column times{"time", {}};
  std::vector<Column> columns;
  for (const NamedSystem& named : systems) {
    StepResponse response = step_response(*named.system, range);
    if (!range.duration) range.duration = response.times.back();
    times.values = std::move(response.times);
    for (StepResponse::Channel& channel : response.channels)
      columns.push_back({"step(" + channel_name(named, channel) + ')', std::move(channel.values)});
  }
  for (const Column& column : columns) times.values.resize(std::min(times.values.size(), column.values.size()));
  write_columns(times, columns, file);
}

}  // namespace couplet::linear_results
