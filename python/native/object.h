#pragma once

#include <Python.h>

#include <utility>

namespace couplet::python {

/// Thrown while a Python exception is set, to unwind to the interpreter.
struct PythonError {};

/// Owns one reference. Like any use of Python's objects, destroying it needs the interpreter's lock.
class Object {
 public:
  /// Takes the new reference that a function of Python's API has returned, which is null after an exception.
  explicit Object(PyObject* returned) : object_(returned) {
    if (returned == nullptr) throw PythonError{};
  }
  Object(Object&& other) noexcept : object_(other.release()) {}
  Object& operator=(Object&&) = delete;
  ~Object() { Py_DecRef(object_); }

  static Object none() { return Object(Py_BuildValue("")); }

  [[nodiscard]] PyObject* get() const { return object_; }
  [[nodiscard]] PyObject* release() { return std::exchange(object_, nullptr); }

 private:
  PyObject* object_;
};

/// For the functions of Python's API that return -1 after an exception.
inline void check(int status) {
  if (status < 0) throw PythonError{};
}

}  // namespace couplet::python
