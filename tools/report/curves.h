#pragma once

#include <array>
#include <cstddef>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "runtime/core/run.h"
#include "tools/report/page.h"

namespace couplet::report {

/// The most numbers that a page holds for its variables, and again for its shapes: about 40 MB of text.
inline constexpr std::size_t most_page_values = 8'000'000;

/// The part of a result that fits in a page. Rows are thinned first, and then the most deeply nested variables go.
struct Excerpt {
  /// `series` is how many curves the page holds for each variable.
  Excerpt(const FlatModel& model, std::span<const VarId> offered, const runtime::RunSettings& settings,
          std::size_t series);

  std::size_t stride = 1;            ///< One row in this many is kept, and the last.
  std::size_t rows = 0;              ///< How many are kept, unless the run ends early.
  std::vector<std::size_t> columns;  ///< Places in `offered`, ascending.
  Remarks remarks;
};

/// Collects the page's `TimeData`. Series that are equal but for their sign, as aliases are, share their numbers.
class Curves {
 public:
  Curves(const FlatModel& model, std::vector<double> times);

  /// Takes a value for each time, `step` apart in memory. Returns the index of the series.
  std::size_t add_series(const double* first, std::size_t step = 1);
  std::size_t add_constant(double value);
  /// `series` has one index for each run. `spread`, in a sweep, has those of the least, mean and greatest value.
  void add_variable(VarId id, std::vector<std::size_t> series, std::vector<std::size_t> spread = {});
  /// Writes the members of `TimeData` that all kinds of report have, into an object that is open.
  void write_members(runtime::JsonWriter& json) const;

 private:
  /// `base + scale * x` for each float x of a blob; without a blob, the constant `base`.
  struct Series {
    double base;
    double scale = 0;
    std::optional<std::size_t> blob;
  };
  struct Curve {
    VarId variable;
    std::size_t caption;
    std::vector<std::size_t> series;
    std::vector<std::size_t> spread;
  };
  /// A unit and a description.
  using Caption = std::array<std::string, 2>;

  std::size_t caption(NameId name);
  void write_curve(runtime::JsonWriter& json, const Curve& curve) const;

  const FlatModel* model_;
  std::vector<double> times_;
  std::vector<Series> series_;
  std::vector<Curve> curves_;
  // These give each distinct value its index.
  std::unordered_map<std::string, std::size_t> blobs_;
  std::map<Caption, std::size_t> captions_;
  std::map<NameId, std::size_t> parts_;  ///< The caption of each component that has a description.
  std::vector<bool> is_discrete_;
};

}  // namespace couplet::report
