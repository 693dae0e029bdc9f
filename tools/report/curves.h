#pragma once

#include <cstddef>
#include <map>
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
  /// Each variable takes `series` lists of numbers.
  Excerpt(const FlatModel& model, std::span<const VarId> offered, const runtime::RunSettings& settings,
          std::size_t series);

  std::size_t stride = 1;            ///< Every such row is kept, and the last.
  std::size_t rows = 0;              ///< At most.
  std::vector<std::size_t> columns;  ///< Places in `offered`, ascending.
  Remarks remarks;
};

/// Collects the page's `TimeData`. Series that are equal but for their sign, as aliases are, share their numbers.
class Curves {
 public:
  Curves(const FlatModel& model, std::vector<double> times);

  /// Takes a value for each time, at a distance of `step`. Returns the series's number, as JSON.
  std::string add_series(const double* first, std::size_t step = 1);
  std::string add_constant(double value);
  /// `fields` says, as JSON, which series it has.
  void add_variable(VarId id, const std::string& fields);
  /// `fields` are those that depend on the kind of report.
  [[nodiscard]] std::string json(const std::string& fields) const;

 private:
  std::size_t caption(NameId name);

  const FlatModel* model_;
  std::vector<double> times_;
  std::vector<std::string> series_;
  std::unordered_map<std::string, std::size_t> blobs_;
  std::unordered_map<std::string, std::size_t> captions_;
  std::vector<std::string> variables_;
  std::map<NameId, std::size_t> parts_;
  std::vector<bool> is_held_;
};

}  // namespace couplet::report
