#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "runtime/model/program.h"
#include "runtime/model/routine.h"

namespace couplet::runtime {

/// What one outermost call may do, and what it has done.
struct CallState {
  std::size_t most_steps = Routine::most_steps;
  std::uint64_t run = 0;  ///< The number of its `CallContext`, or 0.

  std::size_t steps = 0;
  std::uint64_t path = 0;
  bool has_given_up = false;
  bool is_in_shared = false;  ///< In a shared function, which causes no event and so has no path.
  bool seeks_limits = false;  ///< An iteration is being followed to its limit, so those inside it give theirs.
};

/// Machine code for the arithmetic in a routine's body. It gives the very same numbers as the interpreter.
struct CompiledBody {
  /// Adjacent steps, as a kernel with one row whose partial derivatives are their targets.
  struct Block {
    std::uint32_t first;
    std::uint32_t count;
    std::vector<Slot> row;
    decltype(Kernel::differentiate) code;
  };
  std::vector<Block> blocks;
  std::shared_ptr<void> memory;
};

/// Whether it is a function that could have been inlined: it has no loop of its own, and does not call itself.
[[nodiscard]] bool is_straight(const Routine& routine);

[[nodiscard]] std::uint64_t hash_of(std::span<const double> inputs);

/// Runs a routine. It holds the registers, so each thread needs its own.
class Interpreter {
 public:
  using Compiler = CompiledBody (*)(const Routine& routine);

  /// From now on, in all threads, a body that has run for long is handed to this.
  static void set_compiler(Compiler compiler);

  /// The routine must outlive it. `function` is the innermost one around it.
  explicit Interpreter(const Routine& routine, Interpreter* function = nullptr);
  /// The one of this thread for a straight function without C. It remembers its recent calls, from whichever routine
  /// they have come.
  [[nodiscard]] static std::shared_ptr<Interpreter> shared(const SharedRoutine& stored);
  Interpreter(const Interpreter&) = delete;
  Interpreter& operator=(const Interpreter&) = delete;

  /// The results are valid until the next call.
  std::span<const double> call(std::span<const double> inputs, CallState& state);
  /// Whether that result of the last call has converged. For the status: whether the iteration has come to rest.
  [[nodiscard]] bool has_converged(std::size_t result) const {
    return routine_.converges && is_converged_[result % is_converged_.size()];
  }
  /// Settles now what code this body, and all that it calls, will have.
  void compile_all(Compiler compiler);

 private:
  friend class IterationLimit;

  struct Memo {
    std::vector<double> frame;  ///< The inputs, and then the results.
    std::size_t steps = 0;
    bool seeks_limits = false;
  };

  double* enter();
  void run_shared(double* registers, double* results);
  const double* run(double* registers, CallState& state);
  void run_body(double* registers);
  void execute(const Routine::Step& step, double* registers);
  void execute_call(const Routine::Step& step, double* registers);
  void run_function(double* registers, double* results);
  void run_loop(double* registers, double* results);
  void pass(double* registers, double* results);
  void carry(const double* results, double* registers) const;
  void iterate(double* registers, double* results, std::size_t most_passes);
  void start_again(double* registers, double* results);
  void run_to_limit(double* registers, double* results);
  void run_differences(const double* inputs, double* results);

  const Routine& routine_;
  Interpreter* function_;
  SharedRoutine stored_;  // of a shared one
  std::vector<Memo> memos_;
  std::vector<std::shared_ptr<Interpreter>> callees_;
  std::vector<Routine::Register> decisions_;  // the targets that make up the path
  std::vector<bool> is_read_;                 // for each register; empty unless a callee may converge
  std::vector<bool> is_converged_;            // for each result that is no tangent
  std::vector<std::vector<double>> frames_;   // for each level of a recursion: its registers, then its results
  std::size_t depth_ = 0;
  std::size_t calls_ = 0;       // since the outermost level began
  std::size_t first_step_ = 0;  // the state's count at that time
  CallState* state_ = nullptr;
  std::size_t interpreted_steps_ = 0;
  bool is_compiled_ = false;
  CompiledBody compiled_;
};

}  // namespace couplet::runtime
