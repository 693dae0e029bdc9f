#pragma once

#include <dlfcn.h>

#include <cstdarg>
#include <cstdio>
#include <filesystem>
#include <pugixml.hpp>

#include "tests/cli/project.h"

/// A small importer, written from the standard and without the FMU's own headers.
namespace couplet::harness {

enum Status : int { ok, warning, discard, error };  // NOLINT(performance-enum-size): as in C

class LoadedFmu {
 public:
  LoadedFmu(const std::string& model, int version, Words flags = {}) : version_(version) {
    project_.write("m.dyad", model);
    flags.insert(flags.begin(), {"export", "m.dyad", "-o", "m.fmu", "--fmi", std::to_string(version)});
    project_.run(flags);
    project_.shell("unzip -q m.fmu");
    REQUIRE(description_.load_file(project_.path("modelDescription.xml").c_str()));
    const std::string folder = std::filesystem::directory_iterator(project_.path("binaries"))->path();
    library_ = dlopen((folder + '/' + text("//CoSimulation/@modelIdentifier") + ".so").c_str(), RTLD_NOW);
    REQUIRE_MESSAGE(library_ != nullptr, std::string(dlerror()));
  }
  LoadedFmu(const LoadedFmu&) = delete;
  LoadedFmu& operator=(const LoadedFmu&) = delete;
  ~LoadedFmu() { dlclose(library_); }

  [[nodiscard]] const Project& project() const { return project_; }
  [[nodiscard]] bool is_3() const { return version_ == 3; }
  /// What an XPath finds in the description.
  [[nodiscard]] std::string text(const std::string& path) const {
    return pugi::xpath_query(path.c_str()).evaluate_string(description_);
  }
  [[nodiscard]] std::string attribute(const std::string& variable, const std::string& name) const {
    return text("//ModelVariables/*[@name='" + variable + "']/descendant-or-self::*/@" + name);
  }

  template <class Result = Status, class... Arguments>
  [[nodiscard]] Result call(const std::string& name, Arguments... arguments) const {
    void* function = dlsym(library_, ("fmi" + std::to_string(version_) + name).c_str());
    if (function == nullptr) throw std::runtime_error("the FMU lacks " + name);
    return reinterpret_cast<Result (*)(Arguments...)>(function)(arguments...);
  }

 private:
  int version_;
  Project project_;
  pugi::xml_document description_;
  void* library_ = nullptr;
};

class FmuRun {
 public:
  explicit FmuRun(const LoadedFmu& fmu) : fmu_(fmu) {
    const std::string token = fmu.text("/*/@guid | /*/@instantiationToken");
    void* none = nullptr;
    instance_ = fmu.is_3() ? fmu.call<void*>("InstantiateCoSimulation", "run", token.c_str(), "", false, false, false,
                                             false, none, std::size_t{0}, static_cast<void*>(this), &log_3, none)
                           : fmu.call<void*>("Instantiate", "run", 1, token.c_str(), "", &callbacks_, 0, 0);
    if (instance_ == nullptr) throw std::runtime_error(log);
  }
  FmuRun(const FmuRun&) = delete;
  FmuRun& operator=(const FmuRun&) = delete;
  ~FmuRun() { fmu_.call<void>("FreeInstance", instance_); }  // NOLINT(bugprone-exception-escape): it ends the test

  Status set(const std::string& name, double value) { return access("Set", name, &value); }
  double get(const std::string& name) {
    double value = 0;
    if (access("Get", name, &value) > warning) throw std::runtime_error(log);
    return value;
  }

  /// With no stop time.
  Status start() {
    time = 0;
    if (fmu_.is_3()) {
      std::ignore = fmu_.call("EnterInitializationMode", instance_, true, 1e-9, 0.0, false, 0.0);
    } else {
      std::ignore = fmu_.call("SetupExperiment", instance_, 1, 1e-9, 0.0, 0, 0.0);
      std::ignore = fmu_.call("EnterInitializationMode", instance_);
    }
    return fmu_.call("ExitInitializationMode", instance_);
  }

  /// `discard` if the model has ended the run.
  Status step(double length) {
    if (fmu_.is_3()) {
      bool has_event = false;
      bool has_ended = false;
      bool is_early = false;
      const Status status =
          fmu_.call("DoStep", instance_, time, length, true, &has_event, &has_ended, &is_early, &time);
      return has_ended ? discard : status;
    }
    const Status status = fmu_.call("DoStep", instance_, time, length, 1);
    time += length;
    if (status == discard) std::ignore = fmu_.call("GetRealStatus", instance_, 2, &time);
    return status;
  }

  Status reset() { return fmu_.call("Reset", instance_); }

  double time = 0;
  std::string log;

 private:
  Status access(const std::string& verb, const std::string& name, double* value) {
    const auto reference = static_cast<unsigned>(std::stoul(fmu_.attribute(name, "valueReference")));
    const std::size_t one = 1;
    return fmu_.is_3() ? fmu_.call(verb + "Float64", instance_, &reference, one, value, one)
                       : fmu_.call(verb + "Real", instance_, &reference, one, value);
  }

  static void log_3(void* run, Status /*status*/, const char* /*category*/, const char* message) {
    static_cast<FmuRun*>(run)->log += message;
  }
  static void log_2(void* run, const char* /*name*/, Status status, const char* category, const char* format, ...) {
    std::string message(1000, '\0');
    std::va_list arguments;
    va_start(arguments, format);
    std::vsnprintf(message.data(), message.size(), format, arguments);
    va_end(arguments);
    log_3(run, status, category, message.c_str());
  }

  struct Callbacks {
    decltype(&log_2) logger;
    void *allocate, *free, *step_finished, *environment;
  };

  const LoadedFmu& fmu_;
  Callbacks callbacks_{log_2, nullptr, nullptr, nullptr, this};
  void* instance_ = nullptr;
};

}  // namespace couplet::harness
