#include "runtime/core/side_thread.h"

#include <atomic>
#include <exception>
#include <system_error>
#include <thread>
#include <utility>

namespace couplet::runtime {

struct SideThread::Worker {
  enum State : int { idle, posted, running, closing };

  void serve() {
    for (int seen = idle; seen != closing; seen = state) {
      if (seen != posted) {
        state.wait(seen);
      } else if (state.compare_exchange_strong(seen, running)) {
        try {
          job();
        } catch (...) {
          exception = std::current_exception();
        }
        set(idle);
      }
    }
  }

  void set(State next) {
    state = next;
    state.notify_all();
  }

  /// Returns whether the job is still to be done. Otherwise it is over.
  bool take_back() {
    int seen = posted;
    if (state.compare_exchange_strong(seen, idle)) return true;
    state.wait(running);
    return false;
  }

  std::atomic<int> state = idle;
  std::function<void()> job;
  std::exception_ptr exception;
  std::thread thread{&Worker::serve, this};
};

SideThread::SideThread(bool is_wanted) {
  try {
    if (is_wanted) worker_ = std::make_unique<Worker>();
  } catch (const std::system_error&) {
    worker_.reset();  // the system has no thread to spare
  }
}

SideThread::~SideThread() {
  if (!worker_) return;
  worker_->take_back();
  worker_->set(Worker::closing);
  worker_->thread.join();
}

void SideThread::post(std::function<void()> job) {
  wait();
  worker_->job = std::move(job);
  worker_->set(Worker::posted);
}

void SideThread::wait() {
  if (worker_->take_back()) worker_->job();
  if (worker_->exception) std::rethrow_exception(std::exchange(worker_->exception, nullptr));
}

}  // namespace couplet::runtime
