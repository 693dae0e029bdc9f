#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>

#include "include/couplet/settings.h"
#include "tools/api/data_files.h"
#include "tools/api/model_handle.h"
#include "tools/sweep/cases.h"
#include "tools/sweep/outcome.h"

namespace couplet::sweep {

/// Runs single cases, from any number of threads.
///
/// Cases that differ only in the nonzero numbers of Real parameters form a family, which shares one compilation.
/// That is always made from the family's first good case, so no result depends on which thread or process came first.
class Runner {
 public:
  struct Family;
  /// Each thread keeps its last family, so that the compilation stays in memory while that family's cases run.
  using Hold = std::shared_ptr<Family>;

  /// The handle and the cases must outlive it. Throws as `ModelHandle` does, if the sweep is wrong for every case.
  Runner(ModelHandle& handle, const Cases& cases, Settings settings, bool keeps_rows, const DataFiles& files = {});

  /// Empty if `go_on`, which is asked after each step, has stopped it.
  [[nodiscard]] std::optional<Outcome> run(std::uint32_t number, Hold& hold, const std::function<bool()>& go_on);

  /// All cases, family by family. In this order each family is compiled once.
  [[nodiscard]] const std::vector<std::uint32_t>& order() const { return order_; }
  /// Changes with the cases, the settings, and the files read so far.
  [[nodiscard]] std::uint64_t digest() const { return digest_; }
  [[nodiscard]] std::size_t compilations() const { return compilations_; }

  // These come from one case that flattens without errors, normally the first.
  [[nodiscard]] const FlatModel& model() const { return sample_.model; }
  [[nodiscard]] const runtime::RunSettings& run_settings() const { return sample_settings_; }
  [[nodiscard]] const std::vector<VarId>& columns() const { return columns_; }
  [[nodiscard]] const std::vector<std::string>& column_names() const { return column_names_; }

 private:
  struct Compilation;

  void take_sample();
  void read_files(const DataFiles& files);
  void form_families();
  void compute_digest();
  [[nodiscard]] std::optional<TransientAnalysis> flatten(std::uint32_t number, Diagnostics& diags);
  [[nodiscard]] std::unique_ptr<Compilation> compile(std::uint32_t number, bool for_family, Diagnostics& diags);
  [[nodiscard]] const Compilation* shared_compilation(std::uint32_t number, Hold& hold);
  [[nodiscard]] std::vector<double> free_values(std::uint32_t number) const;
  [[nodiscard]] RunResult simulate(const Compilation& compilation, std::span<const double> values, Outcome& outcome,
                                   Diagnostics& diags, const std::function<bool()>& go_on);
  void conclude(Outcome& outcome, const Diagnostics& diags);

  ModelHandle& handle_;
  const Cases& cases_;
  Settings settings_;
  bool keeps_rows_;
  std::vector<Override> fixed_;

  TransientAnalysis sample_;
  runtime::RunSettings sample_settings_;
  std::vector<VarId> columns_;
  std::vector<std::string> column_names_;
  std::vector<bool> may_be_free_;  ///< For each varied name: whether it can change without a new compilation.
  std::vector<std::uint32_t> family_of_;
  std::vector<std::uint32_t> order_;
  std::uint64_t digest_ = 0;

  std::mutex mutex_;  ///< Guards the sources, which read files on demand, and the members below.
  std::map<std::uint32_t, std::weak_ptr<Family>> families_;
  std::size_t files_seen_ = 0;
  std::vector<Input> later_inputs_;
  std::atomic<std::size_t> compilations_ = 0;
};

}  // namespace couplet::sweep
