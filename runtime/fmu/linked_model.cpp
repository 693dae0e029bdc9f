#include "runtime/fmu/linked_model.h"

using couplet::runtime::Kernel;

struct KernelCode {
  decltype(Kernel::evaluate)::Function evaluate;
  decltype(Kernel::differentiate) differentiate;
};

extern "C" {
// NOLINTBEGIN(*-avoid-c-arrays): the model's object file defines them, and only it knows their lengths
extern const KernelCode couplet_kernels[];
extern const char couplet_data[];
// NOLINTEND(*-avoid-c-arrays)
extern const std::uint64_t couplet_data_size;

// The kernels call these.
double couplet_compute(int op, double a, double b) { return couplet::compute(static_cast<couplet::Op>(op), a, b); }
double search(double value, const double* table) {
  return couplet::runtime::search_table(value, couplet::runtime::table_at(table));
}
double lookup(double position, const double* table) {
  return couplet::runtime::look_up(position, couplet::runtime::table_at(table));
}
}

namespace couplet::fmu {

const runtime::SerializedModel& linked_model() {
  static const runtime::SerializedModel linked = [] {
    runtime::SerializedModel serialized = runtime::deserialize_model({couplet_data, couplet_data_size});
    const KernelCode* code = couplet_kernels;
    for (Kernel& kernel : serialized.model.program.kernels) {
      kernel.evaluate = code->evaluate;
      kernel.differentiate = (code++)->differentiate;
    }
    return serialized;
  }();
  return linked;
}

}  // namespace couplet::fmu
