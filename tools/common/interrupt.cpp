#include "tools/common/interrupt.h"

#include <semaphore.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <exception>
#include <system_error>
#include <utility>

namespace couplet {
namespace {

using std::chrono::milliseconds;

// Together these leave time to save and to exit within half a second.
constexpr milliseconds time_to_stop{250};
constexpr milliseconds time_to_release{100};
constexpr milliseconds poll_interval{2};

std::atomic<int> noted_signal = 0;
/// Wakes the watcher. Unlike a condition variable, it may be posted by a signal handler.
sem_t news;

void note_signal(int signal) {
  noted_signal = signal;
  sem_post(&news);
}

}  // namespace

DeferredInterrupt::DeferredInterrupt(std::function<void()> rescue) : rescue_(std::move(rescue)) {
  sem_init(&news, 0, 0);
  try {
    watcher_ = std::thread(&DeferredInterrupt::watch, this);
  } catch (const std::system_error&) {
    return;  // so a signal acts at once, and nothing is saved
  }
  struct sigaction action{};
  action.sa_handler = note_signal;
  action.sa_flags = SA_RESETHAND | SA_RESTART;
  for (std::size_t k = 0; k < signals.size(); ++k) {
    sigaction(signals[k], nullptr, &earlier_[k]);
    // A shell starts background jobs with SIGINT ignored, and that must stay so.
    if (earlier_[k].sa_handler != SIG_IGN) sigaction(signals[k], &action, nullptr);
  }
}

DeferredInterrupt::~DeferredInterrupt() {
  if (!watcher_.joinable()) return;
  for (std::size_t k = 0; k < signals.size(); ++k) sigaction(signals[k], &earlier_[k], nullptr);
  is_over_ = true;
  sem_post(&news);
  watcher_.join();
}

std::unique_lock<std::timed_mutex> DeferredInterrupt::hold() {
  // The mutex is not fair, so a busy thread could keep the watcher from it.
  while (is_overdue_) pause();
  return std::unique_lock(mutex_);
}

void DeferredInterrupt::watch() {
  while (!is_over_ && !interrupted()) sem_wait(&news);
  const auto deadline = std::chrono::steady_clock::now() + time_to_stop;
  while (!is_over_ && std::chrono::steady_clock::now() < deadline) std::this_thread::sleep_for(poll_interval);
  if (is_over_) return;
  is_overdue_ = true;
  try {
    if (mutex_.try_lock_for(time_to_release)) rescue_();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
  }
  die_if_interrupted();
}

bool interrupted() { return noted_signal != 0; }

void die_if_interrupted() {
  if (!interrupted()) return;
  std::signal(noted_signal, SIG_DFL);
  std::raise(noted_signal);
}

}  // namespace couplet
