#include "runtime/model/external_code.h"

#include <dlfcn.h>

#include <algorithm>
#include <bit>
#include <climits>
#include <cmath>
#include <csetjmp>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <mutex>
#include <stdexcept>
#include <utility>
#include <vector>

#include "runtime/model/run_text.h"

namespace couplet::runtime {
namespace {

using Type = ExternalCode::Type;
using Adapter = void (*)(void* function, void** arguments);
using Destructor = void (*)(void* object);

/// What stands for a result of code that is not run: a number that makes no usual term vanish.
constexpr double made_up_number = 0.6180339887;
constexpr double inexact_integers = 0x1p53;

thread_local std::jmp_buf* return_point = nullptr;
thread_local const char* running_name = "";
thread_local std::string raised_text;
thread_local std::string last_error;

[[noreturn]] void raise_error(const char* text) {
  if (return_point == nullptr) {
    std::fprintf(stderr, "error: `couplet_error` is called outside a call by the model: %s\n", text);
    std::abort();
  }
  raised_text = text;
  std::longjmp(*return_point, 1);
}

/// C code that ends the process, as LAPACK does for a bad argument, must not pass for a success.
void report_exit() {
  if (return_point == nullptr) return;
  constexpr int failed_run = 3;
  std::fflush(nullptr);
  std::fprintf(stderr, "error: the external function `%s` has ended the program [external-code]\n", running_name);
  std::_Exit(failed_run);
}

/// Throws what the C code raises. Only frames of C lie between here and `raise_error`.
template <class Call>
[[gnu::noinline]] void catching(const char* name, Call call) {
  running_name = name;
  std::jmp_buf point;
  return_point = &point;
  if (setjmp(point) != 0) {
    return_point = nullptr;
    throw std::runtime_error(raised_text);
  }
  call();
  return_point = nullptr;
}

/// Names an object or a call by the bits of its inputs, so that a NaN equals itself.
using Key = std::vector<std::uint64_t>;

Key key_of(std::span<const double> inputs) {
  Key key(inputs.size());
  std::ranges::transform(inputs, key.begin(), [](double input) { return std::bit_cast<std::uint64_t>(input); });
  return key;
}

struct Run {
  /// The solver may evaluate an equation any number of times. So the results of an impure call are kept, until the same
  /// place in the model makes a call at another time.
  struct Site {
    double time = 0;
    std::map<Key, std::vector<double>> results;
  };

  Run() = default;
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;
  ~Run() { destroy_objects(); }

  void destroy_objects() {
    for (; !made.empty(); made.pop_back()) {
      try {
        catching("destructor", [&] { made.back().first(made.back().second); });
      } catch (const std::runtime_error& error) {
        std::fprintf(stderr, "warning: a destructor in C has reported an error: %s\n", error.what());
      }
    }
    objects.clear();
  }

  std::map<Key, void*> objects;
  std::vector<std::pair<Destructor, void*>> made;
  std::map<double, Site> sites;
};

struct Process {
  std::recursive_mutex lock;
  std::string folder;
  std::map<std::string, void*> files;
  std::map<std::string, std::pair<Adapter, void*>> functions;  // by the name of the adapter
  std::map<std::uint64_t, Run> runs;
};

Process& process() {
  static Process only;
  return only;
}

void* require_symbol(const std::string& file, const std::string& symbol) {
  void* address = find_external(file, symbol);
  if (address == nullptr) throw std::runtime_error("there is no function `" + symbol + "` in C");
  return address;
}

int to_int(double number) {
  if (!(std::abs(number) <= INT_MAX)) throw std::runtime_error("an Integer argument does not fit into an `int`");
  return static_cast<int>(std::lround(number));
}

void* object_for(const Routine& constructor, std::span<const double> inputs, Run& run);

/// The function gets copies, so it may write to any array.
void invoke(const Routine& routine, std::span<const double> inputs, void* result, Run& run) {
  const ExternalCode& code = routine.code;
  auto found = process().functions.find(code.adapter);
  if (found == process().functions.end()) {
    void* function = require_symbol(code.unit, code.symbol);
    const auto adapter = reinterpret_cast<Adapter>(require_symbol(code.adapter, adapter_symbol));
    found = process().functions.try_emplace(code.adapter, adapter, function).first;
  }
  std::vector<double> reals(inputs.begin(), inputs.end());
  std::vector<int> integers(inputs.size());
  std::vector<std::string> texts = code.texts;
  std::vector<void*> arguments;
  arguments.reserve(code.arguments.size() + 1);
  for (const auto [type, first, count, item] : code.arguments) {
    if (type == Type::text) {
      if (count > 0) texts[item] = assemble_text(std::span(code.texts).subspan(item), inputs.subspan(first, count));
      arguments.push_back(texts[item].data());
    } else if (type == Type::object) {
      arguments.push_back(object_for(routine.callees[item], inputs.subspan(first, count), run));
    } else if (type == Type::real || type == Type::reals) {
      arguments.push_back(reals.data() + first);
    } else {
      std::ranges::transform(inputs.subspan(first, count), integers.begin() + first, to_int);
      arguments.push_back(integers.data() + first);
    }
  }
  arguments.push_back(result);
  catching(routine.name.c_str(), [&] { found->second.first(found->second.second, arguments.data()); });
}

void* object_for(const Routine& constructor, std::span<const double> inputs, Run& run) {
  Key key = key_of(inputs);
  if (const auto found = run.objects.find(key); found != run.objects.end()) return found->second;
  void* object = nullptr;
  try {
    const auto destructor =
        reinterpret_cast<Destructor>(require_symbol(constructor.code.unit, constructor.code.destructor));
    invoke(constructor, inputs, static_cast<void*>(&object), run);
    if (object == nullptr) throw std::runtime_error("it has returned a null pointer");
    run.made.emplace_back(destructor, object);
  } catch (const std::runtime_error& error) {
    throw std::runtime_error("`" + constructor.name + "` could not make its object: " + error.what());
  }
  return run.objects[std::move(key)] = object;
}

void compute_results(const Routine& routine, std::span<const double> inputs, std::span<double> results, Run& run) {
  if (routine.code.result == Type::real || routine.code.result == Type::reals) {
    invoke(routine, inputs, results.data(), run);
    return;
  }
  if (routine.code.result != Type::integers) {
    invoke(routine, inputs, results.data(), run);
    if (std::abs(results[0]) >= inexact_integers)
      throw std::runtime_error("its result is 2^53 or more, and an Integer would lose its last digits");
    return;
  }
  std::vector<int> integers(results.size());
  invoke(routine, inputs, integers.data(), run);
  std::ranges::copy(integers, results.begin());
}

}  // namespace

void set_external_folder(const std::string& folder) {
  const std::scoped_lock lock(process().lock);
  process().folder = folder;
}

void* find_external(const std::string& file, const std::string& symbol) {
  const std::scoped_lock lock(process().lock);
  void*& handle = process().files[file];
  if (handle == nullptr) {
    handle = dlopen((process().folder + '/' + file).c_str(), RTLD_NOW | RTLD_LOCAL);
    if (handle == nullptr) throw std::runtime_error(dlerror());
    [[maybe_unused]] static const int once = std::atexit(report_exit);
    using Raise = void (*)(const char*);
    if (void* raise = dlsym(handle, raise_symbol)) *static_cast<Raise*>(raise) = raise_error;
  }
  return dlsym(handle, symbol.c_str());
}

void call_external(const Routine& routine, const double* inputs, double* results, std::uint64_t run) {
  const std::span given(inputs, routine.input_count);
  const std::span outputs(results + 1, routine.results.size() - 1);
  if (routine.code.adapter.empty()) {
    const bool is_real = routine.code.result == Type::real || routine.code.result == Type::reals;
    std::ranges::fill(outputs, is_real ? made_up_number : 1);
    return;
  }
  const std::scoped_lock lock(process().lock);
  Run& own = process().runs[process().runs.contains(run) ? run : 0];
  std::vector<double>* kept = nullptr;
  if (routine.is_impure) {
    const std::span arguments = given.subspan(Routine::first_argument);
    Run::Site& site = own.sites[arguments[0]];
    if (std::exchange(site.time, arguments[1]) != arguments[1]) site.results.clear();
    kept = &site.results[key_of(arguments)];
    std::ranges::copy(*kept, results);
    if (!kept->empty()) return;
  }
  try {
    compute_results(routine, given, outputs, own);
  } catch (const std::runtime_error& error) {
    last_error = external_error_heading(routine.name) + ": " + error.what();
    results[0] = Routine::gave_up;
    std::ranges::fill(outputs, std::nan(""));
  }
  if (kept != nullptr) kept->assign(results, results + routine.results.size());
}

std::string external_error_heading(const std::string& name) { return "the call of `" + name + "` has failed"; }

std::string take_external_error() { return std::exchange(last_error, {}); }

void open_external_run(std::uint64_t run) {
  const std::scoped_lock lock(process().lock);
  process().runs[run];
}

void close_external_run(std::uint64_t run) {
  const std::scoped_lock lock(process().lock);
  if (run == 0) {
    process().runs[run].destroy_objects();
  } else {
    process().runs.erase(run);
  }
}

}  // namespace couplet::runtime
