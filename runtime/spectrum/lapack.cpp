#include "runtime/spectrum/lapack.h"

#include <dlfcn.h>

#include <algorithm>
#include <mutex>

namespace couplet::runtime {
namespace {

template <class Function>
Function* find_function(void* library, const char* name) {
  return library == nullptr ? nullptr : reinterpret_cast<Function*>(dlsym(library, name));
}

/// Fortran takes all arguments by address, and after them the length of each string.
using Dgehrd = void(const int* size, const int* low, const int* high, double* matrix, const int* stride,
                    double* factors, double* work, const int* work_size, int* status);
using Dhseqr = void(const char* job, const char* vectors, const int* size, const int* low, const int* high,
                    double* matrix, const int* stride, double* real, double* imaginary, double* basis,
                    const int* basis_stride, double* work, const int* work_size, int* status, std::size_t, std::size_t);

struct Lapack {
  void* library = dlopen("liblapack.so.3", RTLD_LAZY | RTLD_LOCAL);
  Dgehrd* reduce = find_function<Dgehrd>(library, "dgehrd_");
  Dhseqr* iterate = find_function<Dhseqr>(library, "dhseqr_");
  int (*threads)() = find_function<int()>(library, "openblas_get_num_threads");
  void (*set_threads)(int) = find_function<void(int)>(library, "openblas_set_num_threads");
  std::mutex mutex;  ///< Not every build of the library is safe on several threads.
};

/// Both routines ask for no more than their blocks of up to 64 columns, and a triangle of that width.
constexpr int widest_block = 64;

}  // namespace

std::optional<std::vector<std::complex<double>>> lapack_eigenvalues(const Matrix& matrix) {
  static Lapack lapack;
  if (lapack.reduce == nullptr || lapack.iterate == nullptr) return std::nullopt;
  const auto size = static_cast<int>(matrix.size());
  // Columns that lie a power of 2 apart would compete for the same places in the cache.
  const int stride = (size + 7) / 16 * 16 + 8;
  std::vector<double> entries(static_cast<std::size_t>(stride) * size);
  for (std::size_t i = 0; i < matrix.size(); ++i) {
    for (std::size_t j = 0; j < matrix.size(); ++j) entries[j * stride + i] = matrix[i][j];
  }
  const int work_size = (size + 2 * widest_block) * widest_block;
  std::vector<double> work(work_size);
  std::vector<double> real(size);
  std::vector<double> imaginary(size);
  const int one = 1;
  int status = 0;
  {
    const std::scoped_lock lock(lapack.mutex);
    const int threads = lapack.threads != nullptr && lapack.set_threads != nullptr ? lapack.threads() : 1;
    if (threads > 1) lapack.set_threads(1);
    lapack.reduce(&size, &one, &size, entries.data(), &stride, real.data(), work.data(), &work_size, &status);
    lapack.iterate("E", "N", &size, &one, &size, entries.data(), &stride, real.data(), imaginary.data(), nullptr, &one,
                   work.data(), &work_size, &status, 1, 1);
    if (threads > 1) lapack.set_threads(threads);
  }
  if (status != 0) return std::nullopt;
  std::vector<std::complex<double>> values(size);
  std::ranges::transform(real, imaginary, values.begin(), [](double x, double y) { return std::complex(x, y); });
  return values;
}

}  // namespace couplet::runtime
