// `couplet._native`: the public C++ API as plain functions, for Python's stable ABI. python/couplet has the classes.
#include <array>
#include <functional>
#include <new>

#include "python/native/call.h"

namespace couplet::python {
namespace {

using Names = std::vector<std::string>;
using Overrides = std::vector<std::pair<std::string, std::string>>;

Object load(Call& call) {
  const auto source = call.argument<std::string>("source");
  const auto name = call.argument<std::string>("name");
  const auto libraries = call.argument<Names>("libraries");
  const auto is_text = call.argument<bool>("is_text");
  return to_capsule(call.unlocked(
      [&] { return is_text ? Model::from_text(source, name, libraries) : Model(source, name, libraries); }));
}

Object set(Call& call) {
  for (const std::string& name : call.argument<Names>("unset")) call.model().unset(name);
  for (const auto& [name, expression] : call.argument<Overrides>("values")) call.model().set(name, expression);
  return Object::none();
}

Object name(Call& call) { return to_python(call.model().name()); }
Object overrides(Call& call) { return to_python(call.model().overrides()); }
Object messages(Call& call) { return to_python(call.model().messages()); }
Object compilations(Call& call) { return to_python(call.model().compilations()); }
Object partial_result(Call& call) { return to_python(call.model().partial_result()); }

/// For a member of `Model` that takes nothing.
template <auto Member>
Object ask(Call& call) {
  return to_python(call.on_model([](Model& model) { return (model.*Member)(); }));
}

/// For a member of `Model`, or a function of a model, that takes settings.
template <class Asked, auto Analysis>
Object analyse(Call& call) {
  const auto asked = call.settings<Asked>();
  return to_python(call.on_model([&](Model& model) { return std::invoke(Analysis, model, asked); }));
}

/// Returns the names of the inputs.
Object drive(Call& call) {
  const auto inputs = call.argument<std::vector<Input>>("inputs");
  const auto path = call.argument<std::string>("path");
  const auto interpolation = call.argument<Interpolation>("interpolation");
  const auto format = call.argument<TableFormat>("format");
  return to_python(call.on_model([&](Model& model) {
    Names names = path.empty() ? Names() : model.drive_from_file(path, interpolation, format);
    for (const Input& input : inputs) {
      model.drive(input);
      names.push_back(input.name);
    }
    return names;
  }));
}

Object read_table(Call& call) {
  const auto path = call.argument<std::string>("path");
  const auto format = call.argument<TableFormat>("format");
  return to_python(call.unlocked([&] { return read_time_series(path, format); }));
}

Object read_state(Call& call) { return to_python(SavedState::read(call.argument<std::string>("path"))); }

Object write_state(Call& call) {
  SavedState::from_text(call.argument<std::string>("state")).write(call.argument<std::string>("path"));
  return Object::none();
}

Object find_sensitivities(Call& call) {
  const auto parameters = call.argument<Names>("by");
  const auto asked = call.settings<Settings>();
  return to_python(call.on_model([&](Model& model) { return sensitivities(model, parameters, asked); }));
}

Object sweep(Call& call) {
  const auto axes = call.argument<std::vector<SweepAxis>>("axes");
  const auto asked = call.settings<SweepSettings>();
  return to_python(call.on_model([&](Model& model) { return simulate_cases(model, axes, asked); }));
}

Object write_fmu(Call& call) {
  const auto path = call.argument<std::string>("path");
  const auto asked = call.settings<FmuSettings>();
  return to_python(call.on_model([&](Model& model) { return export_fmu(model, path, asked), true; }));
}

Object write_rows(Call& call) {
  const auto path = call.argument<std::string>("path");
  const auto model = call.argument<std::string>("name");
  const auto result = call.settings<Result>();
  return to_python(call.unlocked([&] { return write_result(result, path, model), true; }));
}

Object start_run(Call& call) {
  const auto asked = call.settings<CoSimulationSettings>();
  CoSimulation run = call.on_model([&](Model& model) { return CoSimulation(model, asked); });
  std::pair names{run.variables(), run.inputs()};
  return to_python(std::pair{to_capsule(std::move(run)), std::move(names)});
}

Object run_status(Call& call) {
  const auto& run = call.capsule<CoSimulation>("run");
  return to_python(std::pair{run.time(), run.termination()});
}

Object get_variable(Call& call) {
  return to_python(call.capsule<CoSimulation>("run").get(call.argument<std::string>("name")));
}

Object set_input(Call& call) {
  call.capsule<CoSimulation>("run").set(call.argument<std::string>("name"), call.argument<double>("value"));
  return Object::none();
}

Object advance(Call& call) {
  auto& run = call.capsule<CoSimulation>("run");
  const auto time = call.argument<double>("time");
  return to_python(call.on_model([&](Model&) { return run.advance_to(time), true; }));
}

Object find_zeros(Call& call) {
  const auto system = call.argument<LinearModel>("system");
  const auto input = call.argument<std::size_t>("input");
  const auto output = call.argument<std::size_t>("output");
  return to_python(call.unlocked([&] { return zeros(system, input, output); }));
}

Object discretize(Call& call) {
  const auto system = call.argument<LinearModel>("system");
  const auto sample_time = call.argument<double>("sample_time");
  return to_python(call.unlocked([&] { return discretized(system, sample_time); }));
}

/// For a function of a linear model alone.
template <auto Analysis>
Object ask_system(Call& call) {
  const auto system = call.argument<LinearModel>("system");
  return to_python(call.unlocked([&] { return Analysis(system); }));
}

/// For a function of a linear model and settings.
template <class Asked, auto Analysis>
Object analyse_system(Call& call) {
  const auto system = call.argument<LinearModel>("system");
  const auto asked = call.settings<Asked>();
  return to_python(call.unlocked([&] { return Analysis(system, asked); }));
}

/// Python chooses the class of the exception.
void raise_error(const Error& error) noexcept try {
  const Object errors(PyImport_ImportModule("couplet._errors"));
  const Object raised(PyObject_CallMethod(errors.get(), "error_of", "iOO", static_cast<int>(error.kind()),
                                          to_python(std::string(error.what())).get(),
                                          to_python(error.messages()).get()));
  PyErr_SetObject(Object(PyObject_Type(raised.get())).get(), raised.get());
} catch (const PythonError&) {
  return;  // that exception stands in its place
}

template <Object (*Function)(Call&)>
PyObject* guarded(PyObject*, PyObject*, PyObject* keywords) {
  try {
    Call call(keywords);
    return Function(call).release();
  } catch (const PythonError&) {
    return nullptr;
  } catch (const Error& error) {
    raise_error(error);
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  } catch (const std::exception& error) {
    raise_error(Error(Error::Kind::wrong_input, error.what()));
  }
  return nullptr;
}

template <Object (*Function)(Call&)>
PyMethodDef method(const char* name) {
  // Python's API takes each kind of function as the same type; the cast by way of `void (*)()` says that this is meant.
  return {name, reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(guarded<Function>)),
          METH_VARARGS | METH_KEYWORDS, nullptr};
}

Object make_module() {
  static std::array methods{
      method<load>("load"),
      method<set>("set"),
      method<name>("name"),
      method<overrides>("overrides"),
      method<messages>("messages"),
      method<compilations>("compilations"),
      method<partial_result>("partial_result"),
      method<ask<&Model::describe>>("describe"),
      method<ask<&Model::parameters>>("parameters"),
      method<analyse<Settings, &Model::simulate>>("simulate"),
      method<analyse<Settings, &Model::initialize>>("initialize"),
      method<analyse<SteadySettings, &Model::steady>>("steady"),
      method<analyse<LinearSettings, &Model::linearize>>("linearize"),
      method<sweep>("sweep"),
      method<write_fmu>("write_fmu"),
      method<write_rows>("write_rows"),
      method<start_run>("start_run"),
      method<run_status>("run_status"),
      method<get_variable>("get_variable"),
      method<set_input>("set_input"),
      method<advance>("advance"),
      method<drive>("drive"),
      method<read_table>("read_table"),
      method<read_state>("read_state"),
      method<write_state>("write_state"),
      method<find_sensitivities>("sensitivities"),
      method<analyse<ExperimentFiles, read_experiment>>("read_experiment"),
      method<analyse<FitSettings, fit>>("fit"),
      method<ask_system<poles>>("poles"),
      method<ask_system<margins>>("margins"),
      method<ask_system<analyze_loop>>("analyze_loop"),
      method<find_zeros>("zeros"),
      method<discretize>("discretized"),
      method<analyse_system<StepRange, step_response>>("step_response"),
      method<analyse_system<PidSettings, tune_pid>>("tune_pid"),
      method<analyse_system<FrequencyRange, frequency_response>>("frequency_response"),
      PyMethodDef{},
  };
  static PyModuleDef definition{PyModuleDef_HEAD_INIT, "couplet._native", nullptr, -1, methods.data()};
  Object module(PyModule_Create(&definition));
  check(PyModule_AddStringConstant(module.get(), "version", COUPLET_VERSION));
  return module;
}

}  // namespace
}  // namespace couplet::python

// NOLINTNEXTLINE(readability-identifier-naming): Python looks for this name
PyMODINIT_FUNC PyInit__native() try {
  return couplet::python::make_module().release();
} catch (const couplet::python::PythonError&) {
  return nullptr;
}
