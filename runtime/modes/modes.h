#pragma once

#include <memory>
#include <unordered_map>

#include "runtime/core/run_data.h"
#include "runtime/modes/specialize.h"

namespace couplet::runtime {

/// A cache of the `Mode`s that a run has come to.
class Modes {
 public:
  /// What the integrator has learnt of a mode.
  struct History {
    virtual ~History() = default;
  };
  struct Entry {
    std::vector<double> key;
    std::optional<Mode> mode;
    std::unique_ptr<History> history;
  };

  Modes(const Model& model, RunData& data);

  /// The entry for the run's point. Null if there is no mode, or if modes have recurred too rarely to pay for a new
  /// one. The next call replaces it.
  [[nodiscard]] const std::shared_ptr<Entry>& find();
  /// After parameters have changed.
  void clear();

  /// Computes the inputs of the zero crossings at the run's point, and returns the nodes. They serve until the next
  /// call.
  const double* evaluate_inputs(const Mode& mode);
  /// Gives the run's point its implicit part. False, with nothing changed, if that is not finite or the mode does not
  /// hold.
  bool solve(const Mode& mode);

 private:
  [[nodiscard]] bool matches(const Entry& entry) const;
  [[nodiscard]] std::shared_ptr<Entry> look_up();
  [[nodiscard]] std::shared_ptr<Entry> build(std::uint64_t hash);

  RunData& data_;
  ModePlan plan_;
  Specializer specializer_;
  std::unordered_multimap<std::uint64_t, std::shared_ptr<Entry>> entries_;
  std::vector<double> nodes_;
  const Mode* evaluated_ = nullptr;  ///< The mode that `nodes_` belong to.
  std::size_t stored_terms_ = 0;
  std::shared_ptr<Entry> last_;  ///< The result of the last `find`.
  CallMemory memory_;
  double credit_;  ///< How many more modes may be made.
};

}  // namespace couplet::runtime
