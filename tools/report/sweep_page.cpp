#include "tools/report/sweep_page.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "compiler/support/counted.h"

namespace couplet::report {
namespace {

constexpr std::size_t most_shown_runs = 24;
constexpr std::size_t series_of_spread = 3;

double time_of_row(const runtime::RunSettings& settings, std::size_t row) {
  if (!settings.output_grid.listed.empty()) return settings.output_grid.listed[row];
  const double span = settings.stop - settings.start;
  return settings.start + span * static_cast<double>(row) / static_cast<double>(settings.output_grid.points - 1);
}

}  // namespace

SweepPage::SweepPage(const FlatModel& model, std::span<const VarId> columns, const runtime::RunSettings& settings,
                     std::vector<std::string> swept, std::size_t runs)
    : model_(&model),
      columns_(columns.begin(), columns.end()),
      swept_(std::move(swept)),
      run_count_(runs),
      excerpt_(model, columns, settings, std::min(runs, most_shown_runs) + series_of_spread),
      least_(excerpt_.rows * excerpt_.columns.size(), std::nan("")),
      mean_(least_),
      greatest_(least_),
      counts_(excerpt_.rows) {
  const std::size_t last =
      (settings.output_grid.listed.empty() ? settings.output_grid.points : settings.output_grid.listed.size()) - 1;
  for (std::size_t row = 0; row < excerpt_.rows; ++row) {
    kept_rows_.push_back(std::min(row * excerpt_.stride, last));
    times_.push_back(time_of_row(settings, kept_rows_.back()));
  }
  const std::size_t shown = std::min(runs, most_shown_runs);
  for (std::size_t at = 0; at < shown; ++at) {
    shown_[at * (runs - 1) / std::max<std::size_t>(shown - 1, 1)].table = least_;
  }
}

void SweepPage::add_run(std::size_t run, std::vector<std::string> values, std::span<const double> rows, bool failed) {
  failures_ += failed ? 1 : 0;
  const auto shown = shown_.find(run);
  if (shown != shown_.end()) {
    shown->second.values = std::move(values);
    shown->second.failed = failed;
  }
  const std::size_t width = 1 + columns_.size();
  const double slack = 1e-12 * std::max(std::abs(times_.front()), std::abs(times_.back()));
  std::size_t cell = 0;
  for (std::size_t row = 0; row < kept_rows_.size(); ++row) {
    const std::size_t first = kept_rows_[row] * width;
    if (first >= rows.size() || std::abs(rows[first] - times_[row]) > slack) break;  // as after a `terminate`
    const std::uint32_t count = ++counts_[row];
    for (const std::size_t column : excerpt_.columns) {
      const double value = rows[first + 1 + column];
      least_[cell] = std::fmin(least_[cell], value);
      greatest_[cell] = std::fmax(greatest_[cell], value);
      mean_[cell] = count == 1 ? value : mean_[cell] + (value - mean_[cell]) / count;
      if (shown != shown_.end()) shown->second.table[cell] = value;
      ++cell;
    }
  }
}

std::string SweepPage::text() const {
  Remarks remarks = excerpt_.remarks;
  remarks.facts.push_back(counted(run_count_, "run"));
  if (counts_.back() < run_count_ || failures_ > 0) {
    remarks.notes.push_back(
        fmt::format("Of {}, {} failed and {} reached the last row. At each time, the spread is over "
                    "those that came so far.",
                    counted(run_count_, "run"), failures_, counts_.back()));
  }
  if (shown_.size() < run_count_) {
    remarks.notes.push_back(
        fmt::format("The band covers all {} runs; {} of them have curves of their own.", run_count_, shown_.size()));
  }

  Curves curves(*model_, times_);
  const std::size_t width = excerpt_.columns.size();
  for (std::size_t column = 0; column < width; ++column) {
    const auto series = [&](const std::vector<double>& table) { return curves.add_series(&table[column], width); };
    std::vector<std::size_t> runs;
    runs.reserve(shown_.size());
    for (const auto& [number, run] : shown_) runs.push_back(series(run.table));
    curves.add_variable(columns_[excerpt_.columns[column]], std::move(runs),
                        {series(least_), series(mean_), series(greatest_)});
  }
  return page_text(*model_, remarks, Content::curves, [&](runtime::JsonWriter& json) {
    json.begin_object().key("picked").tuple().key("events").tuple().key("figures").tuple().member("swept", swept_);
    json.key("runs").list(shown_, [&](const auto& entry) {
      const auto& [number, run] = entry;
      json.begin_object().member("number", number + 1).member("values", run.values).member("failed", run.failed).end();
    });
    curves.write_members(json);
    json.end();
  });
}

}  // namespace couplet::report
