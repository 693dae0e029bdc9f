#include "tools/linear_results/summaries.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "compiler/support/counted.h"
#include "runtime/control/state_space.h"

namespace couplet::linear_results {
namespace {

constexpr std::size_t widest_printed_matrix = 8;
constexpr std::size_t most_printed_roots = 60;
constexpr std::size_t most_channels_with_printed_zeros = 4;
/// Channels times the cube of the states, which is a few tenths of a second: one channel of 200 states.
constexpr double most_unasked_work = 8e6;
/// Each channel also costs about as much as this many states.
constexpr std::size_t least_channel_states = 20;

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

/// In discrete time, the frequency and the damping are those of `log(z) / T`. `growing` marks those of a growing mode.
std::string roots_text(std::string_view title, const Roots& roots, double sample_time, std::string_view growing) {
  if (roots.empty()) return {};
  std::string text = fmt::format("\n{:<30}{:>12}{:>12}{:>12}\n", title, "rad/s", "Hz", "damping");
  std::size_t printed = 0;
  std::size_t omitted = 0;
  for (const std::complex<double> root : roots) {
    const std::complex<double> s = runtime::continuous_root(root, sample_time);
    if (root.imag() < 0) continue;
    if (++printed > most_printed_roots && s.real() <= 0) {
      omitted += root.imag() > 0 ? 2 : 1;
      continue;
    }
    const std::string pair = root.imag() > 0 ? fmt::format(" ± {:.6g}i", root.imag()) : "";
    text += fmt::format("  {:<28}{:>12.6g}{:>12.6g}{:>12}{}\n", fmt::format("{: .6g}{}", root.real(), pair),
                        std::abs(s), std::abs(s) / (2 * std::numbers::pi),
                        s == 0.0 ? "-" : fmt::format("{:.4g}", damping_of(s)), s.real() > 0 ? growing : "");
  }
  if (omitted > 0) text += fmt::format("  and {} faster ones, none unstable; -o FILE.json has them all\n", omitted);
  return text;
}

std::string poles_text(std::string title, const Roots& poles, double sample_time) {
  return roots_text(sample_time > 0 ? title += ", in z" : title, poles, sample_time, "  unstable");
}

std::string table_text(const TextTable& table) {
  std::size_t margin = 28;
  for (const auto& row : table) margin = std::max(margin, row[0].size() + 3);
  std::string text = "\n";
  for (const auto& row : table) {
    std::string line = fmt::format("{:<{}}", (&row == table.data() ? "" : "  ") + row[0], margin);
    for (std::size_t k = 1; k < row.size(); ++k) line += fmt::format("  {:<22}", row[k]);
    text += line.erase(line.find_last_not_of(' ') + 1) + '\n';
  }
  return text;
}

std::string ratio_text(double ratio) {
  return fmt::format("{:.5g} ({:.1f} dB)", ratio, std::round(200 * std::log10(ratio)) / 10 + 0.0);
}

std::vector<std::string> margin_row(std::string name, Margin margin, std::string value) {
  if (std::isnan(margin.frequency)) return {std::move(name), "no limit", ""};
  return {std::move(name), std::move(value),
          std::isinf(margin.frequency) ? "highest" : fmt::format("{:.5g}", margin.frequency)};
}

std::string period_text(double sample_time) {
  return sample_time > 0 ? fmt::format(", in discrete time with a period of {:.9g} s", sample_time) : "";
}

}  // namespace

bool is_small(const LinearModel& system) {
  const auto states = static_cast<double>(std::max(system.states.size(), least_channel_states));
  return static_cast<double>(system.inputs.size() * system.outputs.size()) * std::pow(states, 3) <= most_unasked_work;
}

std::vector<Roots> all_zeros(const LinearModel& system) {
  std::vector<Roots> found;
  for (std::size_t input = 0; is_small(system) && input < system.inputs.size(); ++input) {
    for (std::size_t output = 0; output < system.outputs.size(); ++output)
      found.push_back(zeros(system, input, output));
  }
  return found;
}

double damping_of(std::complex<double> root) {
  return std::isinf(root.real()) ? 1 : -root.real() / std::abs(root) + 0.0;
}

bool has_loop(const LinearModel& loop) {
  return loop.d[0][0] != 0 || !connected_states(runtime::state_space(loop)).empty();
}

TextTable margins_table(const Margins& margins) {
  TextTable table{{"Margins at " + margins.point, margins.is_stable ? "stable" : "not stable", "rad/s"},
                  margin_row("gain, upwards", margins.gain_increase, ratio_text(margins.gain_increase.value)),
                  margin_row("gain, downwards", margins.gain_decrease, ratio_text(margins.gain_decrease.value)),
                  margin_row("phase", margins.phase, fmt::format("{:.5g}°", margins.phase.value))};
  if (!margins.is_stable) return table;
  table.push_back(margin_row("delay", margins.delay, fmt::format("{:.5g} s", margins.delay.value)));
  table.push_back(margin_row("disk", margins.disk, fmt::format("{:.5g}", margins.disk.value)));
  table.push_back(margin_row("peak of S, Ms", margins.sensitivity_peak, ratio_text(margins.sensitivity_peak.value)));
  table.push_back(
      margin_row("peak of T, Mt", margins.complementary_peak, ratio_text(margins.complementary_peak.value)));
  return table;
}

TextTable peaks_table(const LoopAnalysis& loops) {
  TextTable table{{"Peaks between the points", "", "rad/s"}};
  const std::vector<std::string>& points = loops.sensitivity.inputs;
  for (std::size_t input = 0; input < points.size(); ++input) {
    for (std::size_t output = 0; output < points.size(); ++output) {
      const Margin peak = loops.peaks[output][input];
      if (input == output || peak.value == 0 || !loops.margins[output].is_stable) continue;
      table.push_back(
          margin_row(fmt::format("from {} to {}", points[input], points[output]), peak, ratio_text(peak.value)));
    }
  }
  return table.size() > 1 ? table : TextTable{};
}

TextTable tuning_table(const PidTuning& tuning, const PidSettings& settings) {
  const auto number = [](double value) { return fmt::format("{:.6g}", value); };
  TextTable table{{"Controller", "", ""},
                  {"kp", number(tuning.kp), ""},
                  {"ki", number(tuning.ki), ""},
                  {"kd", number(tuning.kd), ""},
                  {"tf", number(tuning.tf), ""}};
  if (settings.filter_order == 2) {
    table.push_back({"damping", number(tuning.damping), ""});
  } else if (tuning.kp != 0) {
    table[0][2] = "as a LimPID";
    table[1][2] = "k = " + number(tuning.kp);
    table[2][2] = tuning.ki == 0 ? "with_I = false" : "Ti = " + number(tuning.kp / tuning.ki);
    table[3][2] = tuning.kd == 0 ? "with_D = false" : "Td = " + number(tuning.kd / tuning.kp);
    table[4][2] = tuning.kd == 0 ? "" : "Nd = " + number(tuning.kd / tuning.kp / tuning.tf);
  }
  table.push_back({"peak of K S, Mks", number(tuning.noise_peak.value), ""});
  table.push_back({"cost", number(tuning.cost), ""});
  return table;
}

std::string linear_summary(const LinearModel& system, const Roots& poles, std::string_view place) {
  std::string text = fmt::format("{}: {}, {} and {}, at {}{}\n", system.model, counted(system.states.size(), "state"),
                                 counted(system.inputs.size(), "input"), counted(system.outputs.size(), "output"),
                                 place, period_text(system.sample_time));
  if (std::max(system.states.size() + system.inputs.size(), system.outputs.size()) <= widest_printed_matrix) {
    text += matrices_text("A | B", system, system.states, system.a, system.b);
    if (system.outputs != system.states) text += matrices_text("C | D", system, system.outputs, system.c, system.d);
  }
  text += poles_text("Poles", poles, system.sample_time);
  if (system.inputs.size() * system.outputs.size() > most_channels_with_printed_zeros) return text;
  const std::vector<Roots> zeros = all_zeros(system);
  for (std::size_t k = 0; k < zeros.size(); ++k) {
    const std::size_t outputs = system.outputs.size();
    text += roots_text(fmt::format("Zeros of {}/{}", system.outputs[k % outputs], system.inputs[k / outputs]), zeros[k],
                       system.sample_time, "  non-minimum phase");
  }
  return text;
}

std::string loop_summary(const LoopAnalysis& loops, std::string_view place) {
  const LinearModel& closed = loops.sensitivity;
  std::string text = fmt::format("{}: the closed loop is {}, at {}{}\n", closed.model,
                                 std::ranges::all_of(loops.margins, &Margins::is_stable) ? "stable" : "not stable",
                                 place, period_text(closed.sample_time));
  for (std::size_t point = 0; point < loops.loops.size(); ++point) {
    text += has_loop(loops.loops[point]) ? table_text(margins_table(loops.margins[point]))
                                         : fmt::format("\nNo loop passes through {}.\n", closed.inputs[point]);
  }
  if (const TextTable peaks = peaks_table(loops); !peaks.empty()) text += table_text(peaks);
  return text + poles_text("Closed-loop poles", poles(closed), closed.sample_time);
}

std::string tuning_summary(const PidTuning& tuning, const PidSettings& settings, std::string_view place) {
  return fmt::format("{}: K = {}, tuned at {}\n", tuning.loop.model,
                     settings.filter_order == 1 ? "kp + ki / s + kd s / (tf s + 1)"
                                                : "(kp + ki / s + kd s) / ((tf s / (2 damping))^2 + tf s + 1)",
                     place) +
         table_text(tuning_table(tuning, settings)) + table_text(margins_table(tuning.margins)) +
         poles_text("Closed-loop poles", poles(tuning.closed_loop), 0);
}

}  // namespace couplet::linear_results
