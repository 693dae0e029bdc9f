#pragma once

#include <chrono>
#include <exception>
#include <memory>
#include <optional>
#include <typeinfo>

#include "python/native/convert.h"

namespace couplet::python {

/// A C++ object that Python owns.
template <class T>
Object to_capsule(T value) {
  auto owned = std::make_unique<T>(std::move(value));
  Object capsule(PyCapsule_New(owned.get(), typeid(T).name(), [](PyObject* self) {
    delete static_cast<T*>(PyCapsule_GetPointer(self, typeid(T).name()));
  }));
  std::ignore = owned.release();
  return capsule;
}

/// One call from Python, all of whose arguments are keywords.
class Call {
 public:
  explicit Call(PyObject* keywords) : keywords_(keywords) {}

  template <class T>
  [[nodiscard]] T argument(const char* name) const {
    T value{};
    from_python(required(name), name, value);
    return value;
  }

  /// The struct whose fields are among the arguments.
  template <class T>
  [[nodiscard]] T settings() const {
    T value{};
    from_python(keywords_, "settings", value);
    return value;
  }

  template <class T>
  [[nodiscard]] T& capsule(const char* name) const {
    void* const pointer = PyCapsule_GetPointer(required(name), typeid(T).name());
    if (pointer == nullptr) throw PythonError{};
    return *static_cast<T*>(pointer);
  }

  [[nodiscard]] Model& model() const { return capsule<Model>("model"); }

  /// Lets Python's other threads run during the work, which must use none of its objects.
  template <class Work>
  auto unlocked(Work work) {
    std::optional<decltype(work())> answer;
    std::exception_ptr failure;
    // No destructor takes the lock again: that ends a daemon thread once Python has exited, which would abort there.
    thread_ = PyEval_SaveThread();
    try {
      answer.emplace(work());
    } catch (const std::exception&) {
      failure = std::current_exception();
    }
    PyEval_RestoreThread(thread_);
    if (is_stopped_) throw PythonError{};
    if (failure) std::rethrow_exception(failure);
    return std::move(*answer);
  }

  /// Likewise for work on the model. Now and then it lets Python handle signals, and calls the argument `poll` with the
  /// time of the run. An exception from either ends the work.
  template <class Work>
  auto on_model(Work work) {
    Model& subject = model();
    PyObject* const poll = required("poll");
    next_poll_ = Clock::now() + poll_interval;
    subject.on_progress([this, poll](double time) { return goes_on(poll, time); });
    const auto forget = [](Model* model) { model->on_progress({}); };
    const std::unique_ptr<Model, decltype(forget)> until_return(&subject, forget);
    return unlocked([&] { return work(subject); });
  }

 private:
  using Clock = std::chrono::steady_clock;
  /// Quick for a person, but long beside the 5 ms for which another thread may keep the lock.
  static constexpr std::chrono::milliseconds poll_interval{100};

  [[nodiscard]] PyObject* required(const char* name) const {
    PyObject* const given = keywords_ != nullptr ? PyDict_GetItemString(keywords_, name) : nullptr;
    if (given != nullptr) return given;
    PyErr_Format(PyExc_TypeError, "the argument `%s` is missing", name);
    throw PythonError{};
  }

  bool goes_on(PyObject* poll, double time) {
    if (is_stopped_ || Clock::now() < next_poll_) return !is_stopped_;
    PyEval_RestoreThread(thread_);
    PyObject* const answer = PyErr_CheckSignals() == 0 ? PyObject_CallFunction(poll, "d", time) : nullptr;
    is_stopped_ = answer == nullptr;
    Py_DecRef(answer);
    thread_ = PyEval_SaveThread();
    next_poll_ = Clock::now() + poll_interval;
    return !is_stopped_;
  }

  PyObject* keywords_;
  PyThreadState* thread_ = nullptr;
  Clock::time_point next_poll_;
  bool is_stopped_ = false;
};

}  // namespace couplet::python
