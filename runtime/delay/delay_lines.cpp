#include "runtime/delay/delay_lines.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace couplet::runtime {
namespace {

/// A jump below this share of the tolerance is recorded, but causes no event when it arrives. Otherwise the echoes of a
/// jump in a feedback loop would never end.
constexpr double negligible_jump = 0.1;
/// In rounding errors of the input.
constexpr double noise_margin = 16;

}  // namespace

void DelayLines::Line::observe(double input) {
  if (!std::isfinite(input)) return;
  lowest = std::fmin(lowest, input);
  highest = std::fmax(highest, input);
}

std::vector<double> DelayLines::Record::numbers() const {
  std::vector<double> all{lowest, highest, noise, input};
  history.append_to(all);
  return all;
}

std::optional<DelayLines::Record> DelayLines::Record::from_numbers(std::span<const double> numbers) {
  constexpr std::size_t head = 4;
  std::optional<History> history = numbers.size() < head ? std::nullopt : History::from_numbers(numbers.subspan(head));
  if (!history) return std::nullopt;
  return Record{std::move(*history), numbers[0], numbers[1], numbers[2], numbers[3]};
}

DelayLines::DelayLines(const Model& model, RunData& data, const ErrorWeights& weights)
    : model_(model), data_(data), weights_(weights) {}

void DelayLines::start() {
  for (const Delay& delay : model_.delays) {
    const double value = values_[delay.value];
    lines_.push_back({delay, History(value), {}, value, value, 0, value});
    values_[delay.start] = data_.start;
    values_[delay.from] = values_[delay.until] = Delay::no_jump;
  }
  connect();
}

std::vector<DelayLines::Record> DelayLines::records() const {
  std::vector<Record> all;
  for (const Line& line : lines_) {
    all.push_back({line.history, line.lowest, line.highest, line.noise, values_[line.slots.input]});
    all.back().history.cut_at(data_.elapsed());
  }
  return all;
}

void DelayLines::resume(std::span<const Record> records) {
  for (std::size_t k = 0; k < records.size(); ++k) {
    const Delay& delay = model_.delays[k];
    const Record& record = records[k];
    History::Interval segment;
    if (values_[delay.from] != Delay::no_jump) segment.from = values_[delay.from];
    if (values_[delay.until] != Delay::no_jump) segment.until = values_[delay.until];
    lines_.push_back({delay, record.history, segment, record.lowest, record.highest, record.noise, record.input});
  }
  connect();
}

void DelayLines::connect() {
  if (empty()) return;
  inputs_ = model_.schedule(slots_of(model_.delays, &Delay::input));
  lookbacks_ = model_.schedule(slots_of(model_.delays, &Delay::lookback));
  for (const Delay& delay : model_.delays) nested_count_ += lookbacks_.needs(delay.value) ? 1 : 0;
  data_.look_back = [this] { look_back(false); };
  refresh();
}

double DelayLines::tolerance(const Line& line, double magnitude) const {
  const auto [relative, absolute] = weights_.tolerance();
  return std::min(relative * line.range(), relative * magnitude + absolute) + noise_margin * epsilon * magnitude;
}

void DelayLines::look_back(bool has_changed) {
  bool has_moved = true;
  for (std::size_t pass = 0; pass <= nested_count_ && std::exchange(has_moved, false); ++pass) {
    lookbacks_.evaluate(values_.data());
    for (const Line& line : lines_) {
      const double lookback = values_[line.slots.lookback];
      if ((lookback == values_[line.slots.center] && !has_changed) || !std::isfinite(lookback)) continue;
      const auto [value, slope] = line.history.at(lookback, line.segment);
      has_moved |= std::exchange(values_[line.slots.value], value) != value;
      values_[line.slots.slope] = slope;
      values_[line.slots.center] = lookback;
    }
  }
}

void DelayLines::begin_event(double lateness) {
  if (empty()) return;
  lateness_ = lateness;
  data_.evaluate(inputs_);
  for (Line& line : lines_) {
    line.before_event = values_[line.slots.input];
    line.history.cut_at(data_.elapsed());
  }
}

bool DelayLines::pass_jumps() {
  if (empty()) return false;
  data_.evaluate(lookbacks_);
  bool has_moved = false;
  for (Line& line : lines_) {
    const History::Interval segment = line.history.segment_at(values_[line.slots.lookback]);
    if (std::exchange(line.segment, segment) == segment) continue;
    has_moved = true;
    values_[line.slots.from] = std::isfinite(segment.from) ? segment.from : Delay::no_jump;
    values_[line.slots.until] = std::isfinite(segment.until) ? segment.until : Delay::no_jump;
  }
  if (has_moved) refresh();
  return has_moved;
}

bool DelayLines::record_jumps() {
  if (empty()) return false;
  data_.evaluate(inputs_);
  bool has_jumped = false;
  for (Line& line : lines_) {
    const double input = values_[line.slots.input];
    line.observe(input);
    const double magnitude = std::max(std::abs(input), std::abs(line.before_event));
    const double least = line.slots.is_stepwise ? 0 : negligible_jump * tolerance(line, magnitude);
    if (same_result(input, line.before_event) || std::abs(input - line.before_event) < least) continue;
    line.history.add_jump(data_.elapsed() - lateness_, input);
    line.before_event = input;
    has_jumped = true;
  }
  if (has_jumped) refresh();
  return has_jumped;
}

}  // namespace couplet::runtime
