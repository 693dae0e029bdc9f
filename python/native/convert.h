#pragma once

#include <complex>
#include <map>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include "python/native/fields.h"
#include "python/native/object.h"

/// C++ values to Python's and back. A struct is a dict of its `fields`, and an empty optional is None. A vector of
/// doubles comes from any iterable, and becomes a bytearray, which NumPy can use without a copy.
namespace couplet::python {

template <class T, template <class...> class Template>
inline constexpr bool is_a = false;
template <template <class...> class Template, class... Arguments>
inline constexpr bool is_a<Template<Arguments...>, Template> = true;

/// It takes the value, so that each column of a large result is freed as soon as it has been copied.
template <class T>
Object to_python(T value) {
  if constexpr (std::is_same_v<T, Object>) {
    return value;
  } else if constexpr (std::is_same_v<T, bool>) {
    return Object(PyBool_FromLong(value));
  } else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
    return Object(PyLong_FromLongLong(static_cast<long long>(value)));
  } else if constexpr (std::is_same_v<T, double>) {
    return Object(PyFloat_FromDouble(value));
  } else if constexpr (is_a<T, std::complex>) {
    return Object(PyComplex_FromDoubles(value.real(), value.imag()));
  } else if constexpr (std::is_same_v<T, std::string>) {
    return Object(PyUnicode_DecodeUTF8(value.data(), std::ssize(value), "replace"));
  } else if constexpr (std::is_same_v<T, std::vector<double>>) {
    const auto size = static_cast<Py_ssize_t>(value.size() * sizeof(double));
    return Object(PyByteArray_FromStringAndSize(reinterpret_cast<const char*>(value.data()), size));
  } else if constexpr (std::is_same_v<T, SavedState>) {
    return Object(Py_BuildValue("{sOsdsO}", "text", to_python(value.text()).get(), "time", value.time(), "origin",
                                to_python(value.origin()).get()));
  } else if constexpr (is_a<T, std::optional>) {
    return value ? to_python(std::move(*value)) : Object::none();
  } else if constexpr (is_a<T, std::pair>) {
    return Object(PyTuple_Pack(2, to_python(std::move(value.first)).get(), to_python(std::move(value.second)).get()));
  } else if constexpr (is_a<T, std::vector>) {
    Object list(PyList_New(0));
    for (auto& item : value) check(PyList_Append(list.get(), to_python(std::move(item)).get()));
    return list;
  } else {
    Object dict(PyDict_New());
    fields(value, [&](const char* name, auto& field) {
      check(PyDict_SetItemString(dict.get(), name, to_python(std::move(field)).get()));
    });
    return dict;
  }
}

[[noreturn]] inline void refuse_type(PyObject* given, const char* name, const char* need) {
  if (PyErr_Occurred() != nullptr && PyErr_ExceptionMatches(PyExc_Exception) == 0) throw PythonError{};  // Ctrl-C
  PyErr_Clear();
  PyErr_Format(PyExc_TypeError, "`%s` needs %s, and not %.80R", name, need, given);
  throw PythonError{};
}

/// Bytes are taken as they are, since that is how paths come.
inline std::string text_from(PyObject* given, const char* name) {
  if (PyUnicode_Check(given)) return text_from(Object(PyUnicode_AsUTF8String(given)).get(), name);
  if (!PyBytes_Check(given)) refuse_type(given, name, "text");
  return {PyBytes_AsString(given), static_cast<std::size_t>(PyBytes_Size(given))};
}

template <class Take>
void for_each_item(PyObject* given, const char* name, Take take) {
  PyObject* const start = PyUnicode_Check(given) || PyBytes_Check(given) ? nullptr : PyObject_GetIter(given);
  if (start == nullptr) refuse_type(given, name, "a sequence");
  const Object iterator(start);
  while (PyObject* const item = PyIter_Next(iterator.get())) take(Object(item).get());
  if (PyErr_Occurred() != nullptr) throw PythonError{};
}

/// `name` is that of the argument, for a TypeError. A field that is absent or None keeps its default.
template <class T>
void from_python(PyObject* given, const char* name, T& value) {
  if constexpr (std::is_same_v<T, bool>) {
    const int truth = PyObject_IsTrue(given);
    check(truth);
    value = truth == 1;
  } else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
    const long long number = PyLong_AsLongLong(given);
    value = static_cast<T>(number);
    if (PyErr_Occurred() != nullptr) refuse_type(given, name, "a whole number");
    if (static_cast<long long>(value) != number || (std::is_unsigned_v<T> && number < 0)) {
      PyErr_Format(PyExc_ValueError, "`%s` cannot be %lld", name, number);
      throw PythonError{};
    }
  } else if constexpr (std::is_same_v<T, double>) {
    value = PyFloat_AsDouble(given);
    if (value == -1 && PyErr_Occurred() != nullptr) refuse_type(given, name, "a number");
  } else if constexpr (std::is_same_v<T, std::string>) {
    value = text_from(given, name);
  } else if constexpr (std::is_same_v<T, std::optional<SavedState>>) {
    value = SavedState::from_text(text_from(given, name));
  } else if constexpr (is_a<T, std::optional>) {
    from_python(given, name, value.emplace());
  } else if constexpr (is_a<T, std::pair>) {
    from_python(Object(PySequence_GetItem(given, 0)).get(), name, value.first);
    from_python(Object(PySequence_GetItem(given, 1)).get(), name, value.second);
  } else if constexpr (is_a<T, std::map>) {
    std::vector<std::pair<std::string, typename T::mapped_type>> items;
    from_python(Object(PyMapping_Items(given)).get(), name, items);
    value = {items.begin(), items.end()};
  } else if constexpr (is_a<T, std::vector>) {
    value.clear();
    for_each_item(given, name, [&](PyObject* item) { from_python(item, name, value.emplace_back()); });
  } else {
    if (!PyDict_Check(given)) refuse_type(given, name, "a dict");
    fields(value, [&](const char* key, auto& field) {
      PyObject* const item = PyDict_GetItemString(given, key);
      if (item != nullptr && item != Py_None) from_python(item, key, field);
    });
  }
}

}  // namespace couplet::python
