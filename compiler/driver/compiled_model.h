#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/flat/flat_model.h"
#include "compiler/support/diagnostics.h"
#include "runtime/core/run.h"

namespace couplet {

struct Provenance;
namespace runtime {
struct Checkpoint;
struct Continuation;
struct Model;
struct RunDiagnostic;
}  // namespace runtime

struct CompileStatistics {
  struct Stage {
    std::string_view name;
    double seconds = 0;
  };
  struct Size {
    std::string_view name;
    std::size_t count = 0;
  };
  std::vector<Stage> stages;
  std::vector<Size> sizes;  ///< Among them "equations" and "states".
};

enum class RunOutcome : std::uint8_t {
  finished,
  wrong_model,     ///< Such as initial conditions that contradict each other.
  solver_gave_up,  ///< Also a failed `assert`.
  interrupted,     ///< By `RunObserver::progress`.
};

/// Something that happened at an instant: a `when` fired, a contact changed, or an equation switched branches.
struct RunEvent {
  double time = 0;
  std::string_view kind;  ///< As in the events file.
  Origin origin;
  std::optional<double> impulse;
};

struct RunResult {
  RunOutcome outcome = RunOutcome::finished;
  double time = 0;  ///< How far the run came.
  /// If a `terminate` finished the run early, its message; the last row is then at `time`.
  std::optional<std::string> termination;
  runtime::RunStatistics statistics;
  std::shared_ptr<const runtime::Checkpoint> checkpoint;  ///< Of the end, if a `Continuation` has asked for one.
};

/// A model as machine code. It is immutable: any number of threads may simulate it at once. Copies share it.
class CompiledModel {
 public:
  /// `decisions` receives the parameter expressions that the structure relies on to be 0, or to be nonzero.
  static std::optional<CompiledModel> compile(FlatModel flat, Diagnostics& diagnostics,
                                              std::vector<ExprId>* decisions = nullptr);

  /// A model that shares this one's code, and whose numbers `retune` has changed. Linear in the model.
  [[nodiscard]] CompiledModel with_numbers(const std::function<void(FlatModel&, runtime::Model&)>& retune) const;

  [[nodiscard]] const FlatModel& flat() const;
  [[nodiscard]] const CompileStatistics& statistics() const;

  [[nodiscard]] Provenance provenance() const;
  /// Reports why a run has failed.
  RunOutcome explain(const runtime::RunDiagnostic& failure, Diagnostics& diagnostics) const;

  /// Reports `columns` at each row time. Warnings and the reason for a failure go to `diagnostics`.
  /// `retuned`, if given, is a copy of the lowered model with other parameter values.
  RunResult simulate(const runtime::RunSettings& settings, std::span<const VarId> columns,
                     const runtime::RunObserver& observer, Diagnostics& diagnostics,
                     const std::function<void(const RunEvent&)>& on_event = {}, const runtime::Model* retuned = nullptr,
                     const runtime::Continuation* continuation = nullptr) const;

 private:
  struct Parts;
  explicit CompiledModel(std::shared_ptr<const Parts> parts);
  std::shared_ptr<const Parts> parts_;
};

/// Whether the equations determine the variables; it generates no code.
bool check_structure(FlatModel flat, Diagnostics& diagnostics);

/// The sorted index-1 system, as text.
std::optional<std::string> reduced_text(FlatModel flat, Diagnostics& diagnostics);

/// The kernels, as LLVM assembly.
std::optional<std::string> llvm_text(FlatModel flat, Diagnostics& diagnostics);

}  // namespace couplet
