#include "runtime/events/sliding.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>
#include <utility>

#include "runtime/core/sweeps.h"
#include "runtime/nonlinear/settle.h"

namespace couplet::runtime {
namespace {

/// A resolved oscillation takes more than `quick_steps` for half a period. `chattering_returns` quicker returns in a
/// row are chattering, or come from the errors of the steps.
constexpr std::uint64_t quick_steps = 5;
constexpr int chattering_returns = 6;
/// A return within this fraction of the run is quick too, if the input has hardly moved. The band of another zero
/// crossing may make it take many steps.
constexpr double quick_share = 1e-6;
/// Returns within this fraction of the run count however far the input has moved. An input that starts at rest on its
/// threshold has no range to compare its swings with.
constexpr double hopeless_share = 1e-12;
/// Rounding can blur a threshold in an algebraic loop, as of an ideal diode, for dozens of events that then get across.
constexpr int chattering_implicit_returns = 100;
/// A band is at least `above_noise` times the noise of the input, so that noise hardly shows in the share. It is also
/// `above_overshoot` times what the input has overshot, so that the motion begins well inside.
constexpr double above_noise = 1e3;
constexpr double above_overshoot = 4;
/// If the tolerance allows, it is also this many last digits of the unknowns, of which the steps leave dozens
/// uncertain.
constexpr double clear_of_noise = 1e6;
/// An input is on its threshold if a change of the unknowns by this fraction would take it there. Further off, it has
/// jumped across, as when it reads the result of another zero crossing.
constexpr double threshold_reach = 1e-6;
/// An oscillation is put to rest once its amplitude is below this fraction of the relative tolerance times the input's
/// range, as the bounces of a contact are.
constexpr double resting_margin = 0.1;
/// The damping of what is left of it within the band. More would slow the integrator's iteration.
constexpr double damping_ratio = 0.3;
/// An input that has been at rest from the start has no range to go by. Its band is wide enough that it takes this
/// fraction of the run to swing across, if the nominal values allow that.
constexpr double quickest_swing = 1e-4;
/// The least band, for an input that has never moved, as a fraction of the absolute tolerance.
constexpr double resting_share = 1e-14;
/// Where the edges of a band chatter in their turn, it is widened by this factor, at most so often.
constexpr double widening = 8;
constexpr int most_widenings = 2;

}  // namespace

Sliding::Sliding(const Model& model, RunData& data, Dynamics& dynamics, Tolerance tolerance, const Listener& listener)
    : model_(model),
      data_(data),
      dynamics_(dynamics),
      tolerance_(tolerance),
      listener_(listener),
      records_(model.crossings.size()) {}

bool Sliding::keeps_returning(std::size_t crossing, bool is_faint, std::uint64_t steps, double remaining) {
  Record& record = records_[crossing];
  const double elapsed = data_.elapsed();
  const double interval = (elapsed - std::exchange(record.last_time, elapsed)) / (elapsed + remaining);
  const bool is_quick =
      steps - std::exchange(record.last_step, steps) <= quick_steps || (is_faint && interval < quick_share);
  const bool is_hopeless = interval < hopeless_share;
  record.quick_returns = !is_faint && !is_hopeless ? 0 : record.quick_returns + (is_quick ? 1 : 0);
  const ZeroCrossing& item = model_.crossings[crossing];
  if (item.share == no_slot || record.quick_returns < chattering_returns) return false;
  if (model_.nominals[item.share] == 0 && record.quick_returns < chattering_implicit_returns) {
    // If the rates jump, waiting does not get past the noise, and each delayed event would overshoot further.
    if (record.quick_returns > chattering_returns || !is_quick || candidates(std::span(&item.result, 1)).empty())
      return false;
    const double band = least_band(item);
    if (!probe_->jumps(finder_->surface_of(item, band), band)) return false;
  }
  record.quick_returns = 0;
  return true;
}

void Sliding::report(Event::Kind kind, const ZeroCrossing& item) {
  listener_.event({kind, data_.values[model_.time_slot()], model_.row_of(item.result)});
}

/// Propagates an uncertainty of the unknowns to the inputs of the zero crossings. That of an unknown is the lesser of
/// `of_ranges` times its range, and `of_sizes` times its size plus `of_nominals` times its nominal value.
std::vector<double> Sliding::spread(double of_ranges, double of_sizes, double of_nominals) const {
  std::vector<double> bounds(data_.values.size());
  for (Slot k = 0; k < model_.unknown_count; ++k) {
    const double size = std::abs(data_.values[k]);
    bounds[k] = std::fmin(of_ranges * data_.ranges[k], of_sizes * size + of_nominals * model_.nominals[k]) +
                std::clamp(tolerance_.relative, above_noise * epsilon, clear_of_noise * epsilon) * size;
  }
  propagate_bounds(model_.program, finder_->inputs(), data_.partials.data(), bounds.data());
  return bounds;
}

/// The crossings with these results that may slide. If there are any, it prepares for finding their bands.
std::vector<const ZeroCrossing*> Sliding::candidates(std::span<const Slot> results) {
  if (!finder_) finder_.emplace(model_, data_);
  std::vector<const ZeroCrossing*> found;
  for (const ZeroCrossing& item : model_.crossings) {
    if (finder_->may_slide(item) && std::ranges::find(results, item.result) != results.end()) found.push_back(&item);
  }
  if (found.empty()) return found;
  if (!probe_) probe_.emplace(model_, data_, *finder_, tolerance_);
  finder_->linearize();
  tolerances_ = spread(tolerance_.relative, tolerance_.relative, tolerance_.absolute);
  return found;
}

double Sliding::least_band(const ZeroCrossing& item) const {
  return std::max({tolerances_[item.input], above_noise * data_.crossing_scales[index_of(item)].rounding,
                   resting_share * tolerance_.absolute});
}

double Sliding::least_band(const SwitchingSurface& surface) const {
  double band = 0;
  for (const auto [crossing, slope] : surface.members) band = std::max(band, least_band(*crossing) / std::abs(slope));
  return band;
}

/// Puts an oscillation about the surface to rest, in a band that it may widen. False if it is still too high for that.
bool Sliding::end_oscillation(SwitchingSurface& surface, double& band, double remaining) {
  const ZeroCrossing& first = surface.first();
  if (model_.nominals[first.share] == 0) return true;
  const double tolerance = resting_margin * data_.resting_tolerance;
  Oscillation oscillation = probe_->oscillation(surface);
  const std::optional<double> amplitude = oscillation.amplitude();
  if (!amplitude) return true;
  const auto [range, rounding] = data_.crossing_scales[index_of(first)];
  const double unmoved = std::min(spread(HUGE_VAL, 0, tolerance)[first.input],
                                  oscillation.reach(quickest_swing * (data_.elapsed() + remaining)));
  const double margin = range < unmoved ? unmoved : tolerance * range;
  if (*amplitude > std::max(margin, above_noise * rounding)) {
    // Each return is looked at from now on, so that all runs of a check end the same swing.
    for (const auto& member : surface.members) records_[index_of(*member.crossing)].quick_returns = chattering_returns;
    return false;
  }
  band = std::max(band, margin);
  // The lead is left out if the input reads a state with an implicit rate. Newton's method for that rate would need its
  // exact derivative.
  const Schedule input = model_.schedule(std::span(&first.input, 1));
  bool is_explicit = true;
  for (auto state = static_cast<Slot>(model_.explicit_rates.size()); state < model_.state_count; ++state)
    is_explicit &= !input.needs(state) && !input.needs(model_.rate_slot(state));
  if (is_explicit) surface.lead = 2 * damping_ratio * std::sqrt(2 * band / oscillation.reach(1));
  if (const auto unknowns = oscillation.rest(band)) std::ranges::copy(*unknowns, data_.values.begin());
  return true;
}

// The bands are in proportion, so that all members have one share.
void Sliding::open(Slide slide, double band) {
  for (const auto [crossing, slope] : slide.surface.members) {
    if (std::exchange(data_.values[crossing->band], band * std::abs(slope)) == 0) report(Event::Kind::slide, *crossing);
    data_.values[crossing->result] = ZeroCrossing::within_band;
    for (Slide& other : slides_) {
      std::erase_if(other.surface.members, [&](const auto& member) { return member.crossing == crossing; });
    }
  }
  slides_.push_back(std::move(slide));
}

void Sliding::renew_blend() {
  std::erase_if(slides_, [](const Slide& slide) { return slide.surface.members.empty(); });
  std::vector<SwitchingSurface> surfaces;
  for (Slide& slide : slides_) {
    const double first_slope = slide.surface.members.front().slope;
    for (SwitchingSurface::Member& member : slide.surface.members) member.slope /= first_slope;
    if (slide.jumps && !slide.is_algebraic && (!slide.surface.nonlinear.empty() || slide.surface.lead > 0))
      surfaces.push_back(slide.surface);
  }
  data_.blend = surfaces.empty() ? nullptr : std::make_shared<BranchBlend>(model_, std::move(surfaces));
}

void Sliding::judge(Slide& slide, double remaining) {
  if (!slide.jumps || !slide.surface.is_sliding(data_.values.data())) return;
  std::vector<const SwitchingSurface*> others;
  for (const Slide& other : slides_) {
    if (&other != &slide && other.jumps && !other.is_algebraic) others.push_back(&other.surface);
  }
  using enum BranchProbe::Verdict;
  const BranchProbe::Verdict verdict = probe_->judge(slide.surface, others, data_.elapsed() + remaining);
  if (std::exchange(slide.is_algebraic, verdict == algebraic) != (verdict == algebraic)) renew_blend();
  if (verdict == sound || verdict == algebraic) return;
  const Slot result = slide.surface.first().result;
  RunDiagnostic diagnostic = diagnostic_about(RunDiagnostic::Kind::chattering, model_, data_.values, {result});
  if (verdict == delayed) diagnostic.variables.push_back({probe_->blurred_delay().value, 0});
  if (verdict == unsound) diagnostic.equations.push_back({{EquationRef::Kind::row, model_.row_of(result)}});
  throw RunFailure{std::move(diagnostic)};
}

/// Checks the last `count` bands, which have just been opened.
void Sliding::admit_last(std::size_t count, double remaining) {
  if (count == 0) return;
  renew_blend();
  for (Slide& slide : std::span(slides_).last(std::min(count, slides_.size()))) judge(slide, remaining);
}

bool Sliding::open_bands(std::span<const Slot> results, double remaining) {
  const std::vector<const ZeroCrossing*> items = candidates(results);
  if (items.empty()) return false;
  const std::vector<double> by_sizes = spread(HUGE_VAL, threshold_reach, threshold_reach);
  std::vector<bool> is_done(model_.program.size());
  std::size_t count = 0;
  for (const ZeroCrossing* item : items) {
    Record& record = records_[index_of(*item)];
    if (is_done[model_.row_of(item->result)] || record.widenings >= most_widenings) continue;
    const double old_band = data_.values[item->band];
    const double overshoot = old_band == 0 ? std::abs(data_.values[item->input]) : 0;
    const double range = data_.crossing_scales[index_of(*item)].range;
    if (overshoot > std::max({by_sizes[item->input], threshold_reach * range, least_band(*item)})) continue;
    const double wanted = std::max({least_band(*item), widening * old_band, above_overshoot * overshoot});
    Slide slide{finder_->surface_of(*item, wanted)};
    double band = std::max(wanted, least_band(slide.surface));
    slide.jumps = probe_->jumps(slide.surface, band);
    for (const SwitchingSurface::Member& member : slide.surface.members)
      is_done[model_.row_of(member.crossing->result)] = true;
    if (slide.jumps && !end_oscillation(slide.surface, band, remaining)) continue;
    for (const SwitchingSurface::Member& member : slide.surface.members) {
      records_[index_of(*member.crossing)].widenings += old_band == 0 ? 0 : 1;
    }
    // Comparisons that read this one have changed only because it has, and need no band.
    for (const Row row : slide.surface.rows) is_done[row] = is_done[row] || slide.jumps;
    open(std::move(slide), band);
    ++count;
  }
  admit_last(count, remaining);
  return count > 0;
}

// A result that would go from one side to the other stops within its band. Otherwise the iteration would never land in
// a narrow band.
void Sliding::settle_through_bands() {
  std::vector<double>& values = data_.values;
  const std::vector<Slot> results = model_.crossing_results();
  const Schedule live = model_.schedule(results, Crossings::live);
  CrossingResults scratch(model_.program, live);
  std::vector<double> before(results.size());
  const auto update = [&] {
    std::ranges::transform(results, before.begin(), [&](Slot result) { return values[result]; });
    live.evaluate(values.data());
    for (std::size_t k = 0; k < results.size(); ++k) {
      const Slot band = model_.crossings[k].band;
      if (band != no_slot && values[band] > 0 && std::abs(values[results[k]] - before[k]) == 1)
        values[results[k]] = ZeroCrossing::within_band;
    }
  };
  std::ignore = settle_on_the_spot(update, scratch, data_, dynamics_.implicit_part());
}

bool Sliding::blend_loop(std::span<const Slot> results, double remaining) {
  std::vector<std::pair<SwitchingSurface, double>> tried;
  std::map<const ZeroCrossing*, double> other_bands;  // the bands that are tried, and meanwhile those before
  for (const ZeroCrossing* item : candidates(results)) {
    if (other_bands.contains(item) || !dynamics_.reads_implicit_part(model_.schedule(std::span(&item->input, 1))))
      continue;
    const double wanted = std::max(least_band(*item), data_.values[item->band]);
    SwitchingSurface surface =
        finder_->surface_of(*item, wanted + threshold_reach * std::abs(data_.values[item->input]));
    const double band = std::max(wanted, least_band(surface));
    if (!probe_->jumps(surface, band)) continue;
    for (const auto [crossing, slope] : surface.members) other_bands[crossing] = band * std::abs(slope);
    tried.emplace_back(std::move(surface), band);
  }
  if (tried.empty()) return false;
  for (auto& [item, band] : other_bands) {
    std::swap(data_.values[item->band], band);
    data_.values[item->result] = ZeroCrossing::within_band;
  }
  settle_through_bands();
  for (const auto& [item, band] : other_bands) data_.values[item->band] = band;
  std::size_t count = 0;
  for (auto& [surface, band] : tried) {
    if (!surface.is_sliding(data_.values.data())) continue;
    open({std::move(surface), true, true}, band);
    ++count;
  }
  admit_last(count, remaining);
  return true;
}

void Sliding::start() {
  std::vector<Slot> results;
  for (const ZeroCrossing& item : model_.crossings) {
    if (item.band == no_slot) continue;
    if (data_.values[item.result] == ZeroCrossing::within_band)
      results.push_back(item.result);
    else
      data_.values[item.band] = 0;
  }
  if (results.empty()) return;
  const std::vector<const ZeroCrossing*> items = candidates(results);
  if (items.size() < results.size())
    throw RunFailure{diagnostic_about(RunDiagnostic::Kind::chattering, model_, data_.values, results)};
  for (const ZeroCrossing* item : items) {
    report(Event::Kind::slide, *item);
    const double band = data_.values[item->band];
    open({finder_->surface_of(*item, band), true, true}, band);
  }
  renew_blend();
}

std::vector<Sliding::Saved> Sliding::saved() const {
  std::vector<Saved> all;
  all.reserve(slides_.size());
  for (const auto& [surface, jumps, is_algebraic] : slides_)
    all.push_back({static_cast<std::uint32_t>(index_of(surface.first())), surface.lead, jumps, is_algebraic});
  return all;
}

void Sliding::resume(std::span<const Saved> slides) {
  std::vector<std::pair<Slide, double>> found;
  for (const auto& [crossing, lead, jumps, is_algebraic] : slides) {
    const ZeroCrossing& item = model_.crossings[crossing];
    if (data_.values[item.result] != ZeroCrossing::within_band || candidates(std::span(&item.result, 1)).empty())
      continue;
    const double band = data_.values[item.band];
    found.emplace_back(Slide{finder_->surface_of(item, band), jumps, is_algebraic}, band).first.surface.lead = lead;
  }
  for (const ZeroCrossing& item : model_.crossings) {
    if (item.band != no_slot) data_.values[item.band] = 0;
  }
  for (auto& [slide, band] : found) open(std::move(slide), band);
  renew_blend();
}

bool Sliding::close_bands() {
  std::size_t count = 0;
  for (Slide& slide : slides_) {
    count += std::erase_if(slide.surface.members, [&](const SwitchingSurface::Member& member) {
      const ZeroCrossing& item = *member.crossing;
      if (data_.values[item.result] == ZeroCrossing::within_band) return false;
      data_.values[item.band] = 0;
      records_[index_of(item)].widenings = 0;
      report(Event::Kind::slide_end, item);
      return true;
    });
  }
  if (count > 0) renew_blend();
  return count > 0;
}

void Sliding::check(double remaining) {
  for (std::size_t count = remaining > 0 ? 1 : slides_.size(); count > 0; --count) {
    Slide& slide = slides_[checks_++ % slides_.size()];
    if (!slide.jumps) {
      slide.jumps = probe_->jumps(slide.surface, data_.values[slide.surface.first().band]);
      if (slide.jumps) renew_blend();
    }
    judge(slide, remaining);
  }
}

}  // namespace couplet::runtime
