#pragma once

#include <optional>
#include <span>
#include <vector>

#include "runtime/events/branch_probe.h"

namespace couplet::runtime {

/// Follows a sliding motion: one along a switching surface that both branches drive the state onto.
///
/// Such a comparison is given a *band* around its threshold, one tolerance wide. Within it the result passes linearly
/// from 1 to 0, and all that reads it takes that *share* of each branch. The state settles where the shares keep it on
/// the surface, which is Filippov's solution as the band narrows (Utkin's boundary layer). A band also ends the
/// spurious events of a continuous law, such as a square root at zero flow, whose threshold only the errors of the
/// steps cross.
///
/// Opening and checking bands throws a `RunFailure` where the blend is not Filippov's solution. `remaining` is the time
/// that the run has left.
class Sliding {
 public:
  /// A surface with a band, in a checkpoint.
  struct Saved {
    std::uint32_t crossing;  ///< Its first member.
    double lead;
    bool jumps, is_algebraic;
  };

  Sliding(const Model& model, RunData& data, Dynamics& dynamics, Tolerance tolerance, const Listener& listener);

  /// Takes over the bands that initialization has opened.
  void start();
  [[nodiscard]] std::vector<Saved> saved() const;
  /// In place of `start`. The run's values must hold the bands of the checkpoint.
  void resume(std::span<const Saved> slides);
  /// After an event of this zero crossing, at this count of steps: whether it chatters, by returning faster than the
  /// steps resolve.
  [[nodiscard]] bool keeps_returning(std::size_t crossing, bool is_faint, std::uint64_t steps, double remaining);
  /// Gives a band, or a wider one, to the crossings with these results that are on their thresholds. False if none can
  /// have one.
  bool open_bands(std::span<const Slot> results, double remaining);
  /// Within an event, for zero crossings of an algebraic loop that are consistent with neither result: puts those
  /// across which the constraints jump into a band, and solves the loop there. False if there are none.
  bool blend_loop(std::span<const Slot> results, double remaining);
  /// After an event: takes the bands from those that have left them. Returns whether there were any.
  bool close_bands();

  [[nodiscard]] bool is_active() const { return !slides_.empty(); }
  /// After a step. What was affine or continuous when a band opened need not stay so. Each call checks one band again,
  /// and the last call of a run checks all.
  void check(double remaining);

 private:
  struct Record {
    std::uint64_t last_step = 0;
    double last_time = 0;  ///< Since the start of the run.
    int quick_returns = 0;
    int widenings = 0;
  };
  struct Slide {
    SwitchingSurface surface;
    bool jumps = false;
    bool is_algebraic = false;
  };

  [[nodiscard]] std::size_t index_of(const ZeroCrossing& item) const { return &item - model_.crossings.data(); }
  std::vector<const ZeroCrossing*> candidates(std::span<const Slot> results);
  [[nodiscard]] std::vector<double> spread(double of_ranges, double of_sizes, double of_nominals) const;
  [[nodiscard]] double least_band(const ZeroCrossing& item) const;
  [[nodiscard]] double least_band(const SwitchingSurface& surface) const;
  bool end_oscillation(SwitchingSurface& surface, double& band, double remaining);
  void open(Slide slide, double band);
  void admit_last(std::size_t count, double remaining);
  void settle_through_bands();
  void renew_blend();
  void judge(Slide& slide, double remaining);
  void report(Event::Kind kind, const ZeroCrossing& item);

  const Model& model_;
  RunData& data_;
  Dynamics& dynamics_;
  Tolerance tolerance_;
  const Listener& listener_;
  std::optional<SurfaceFinder> finder_;
  std::optional<BranchProbe> probe_;
  std::vector<Record> records_;
  std::vector<double> tolerances_;  ///< The tolerance of each slot, at the point where bands were last opened.
  std::vector<Slide> slides_;
  std::size_t checks_ = 0;
};

}  // namespace couplet::runtime
