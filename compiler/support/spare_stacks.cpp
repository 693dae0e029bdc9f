#include "compiler/support/spare_stacks.h"

#include <sys/mman.h>
#include <ucontext.h>

#include <exception>
#include <new>

#include "compiler/support/temporarily.h"

namespace couplet {
namespace {

struct Job {
  const std::function<void()>& step;
  std::exception_ptr failure;
};

/// `makecontext` cannot pass a pointer.
thread_local Job* starting = nullptr;

void run_job() {
  Job& job = *starting;
  try {
    job.step();
  } catch (...) {
    job.failure = std::current_exception();
  }
}

}  // namespace

SpareStacks::~SpareStacks() {
  for (void* stack : stacks_) munmap(stack, stack_bytes);
}

void SpareStacks::run(const std::function<void()>& step) {
  if (in_use_ == stacks_.size()) {
    void* stack = mmap(nullptr, stack_bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (stack == MAP_FAILED) throw std::bad_alloc();
    stacks_.push_back(stack);
  }
  ucontext_t caller;
  ucontext_t callee;
  getcontext(&callee);
  callee.uc_stack.ss_sp = stacks_[in_use_];
  callee.uc_stack.ss_size = stack_bytes;
  callee.uc_link = &caller;
  makecontext(&callee, run_job, 0);
  Job job{step};
  const Temporarily handed_over(starting, &job);
  const Temporarily deeper(in_use_, in_use_ + 1);
  swapcontext(&caller, &callee);
  if (job.failure) std::rethrow_exception(job.failure);
}

}  // namespace couplet
