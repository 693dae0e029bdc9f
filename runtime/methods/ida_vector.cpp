#include "runtime/methods/ida_vector.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <new>
#include <optional>
#include <utility>

#include "runtime/core/vector_loops.h"

namespace couplet::runtime {
namespace {

struct Content {
  std::vector<double> elements;
  const double* noise = nullptr;
  const std::vector<std::uint32_t>* wanted = nullptr;
  Combination* noted = nullptr;
  std::optional<double> next_norm;
};

Content& content(N_Vector vector) { return *static_cast<Content*>(vector->content); }
double* data(N_Vector vector) { return content(vector).elements.data(); }
std::size_t size(N_Vector vector) { return content(vector).elements.size(); }

N_Vector with_content(N_Vector vector, std::size_t length, const double* noise) {
  if (vector == nullptr) throw std::bad_alloc();
  vector->content = new Content{std::vector<double>(length), noise};
  return vector;
}

N_Vector clone(N_Vector model) {
  N_Vector vector = with_content(N_VNewEmpty(model->sunctx), size(model), content(model).noise);
  N_VCopyOps(model, vector);
  return vector;
}

void destroy(N_Vector vector) {
  delete &content(vector);
  N_VFreeEmpty(vector);
}

int combine(int count, double* factors, N_Vector* x, N_Vector z) {
  std::array<const double*, Combination::most_terms> terms{};
  std::transform(x, x + count, terms.begin(), data);
  const std::span used(factors, static_cast<std::size_t>(count));
  if (Combination* noted = content(z).noted) {
    noted->count = used.size();
    std::ranges::copy(used, noted->factors.begin());
    noted->terms = terms;
    return 0;
  }
  if (content(z).wanted == nullptr) {
    linear_combination(size(z), used, terms.data(), data(z));
    return 0;
  }
  for (const std::uint32_t i : *content(z).wanted) data(z)[i] = combination_at(i, used, terms.data());
  return 0;
}

// IDA relies on the order here: each sum reads the one before. The pieces stay in the cache meanwhile.
int linear_sums(int count, double a, N_Vector* x, double b, N_Vector* y, N_Vector* z) {
  for (std::size_t start = 0; start < size(z[0]); start += cached_piece) {
    const std::size_t length = std::min(cached_piece, size(z[0]) - start);
    for (int k = 0; k < count; ++k)
      linear_sum(length, a, data(x[k]) + start, b, data(y[k]) + start, data(z[k]) + start);
  }
  return 0;
}

int scale_each(int count, double* factors, N_Vector* x, N_Vector* z) {
  for (int k = 0; k < count; ++k) scale(size(z[k]), factors[k], data(x[k]), data(z[k]));
  return 0;
}

template <class Function>
void map(N_Vector x, N_Vector z, Function function) {
  std::ranges::transform(elements(x), data(z), function);
}

}  // namespace

IdaVector make_ida_vector(std::span<const double> noise, SUNContext context) {
  N_Vector vector = with_content(N_VNewEmpty(context), noise.size(), noise.data());
  auto& ops = *vector->ops;
  ops.nvgetvectorid = [](N_Vector) { return SUNDIALS_NVEC_CUSTOM; };
  ops.nvclone = clone;
  ops.nvdestroy = destroy;
  ops.nvgetarraypointer = data;
  ops.nvgetlength = [](N_Vector x) { return static_cast<sunindextype>(size(x)); };
  ops.nvlinearsum = [](double a, N_Vector x, double b, N_Vector y, N_Vector z) {
    if (content(z).wanted == nullptr) {
      linear_sum(size(z), a, data(x), b, data(y), data(z));
    } else {
      for (const std::uint32_t i : *content(z).wanted) data(z)[i] = a * data(x)[i] + b * data(y)[i];
    }
  };
  ops.nvscale = [](double a, N_Vector x, N_Vector z) { scale(size(z), a, data(x), data(z)); };
  ops.nvwrmsnorm = [](N_Vector x, N_Vector weights) {
    if (const std::optional<double> norm = std::exchange(content(x).next_norm, std::nullopt)) return *norm;
    return weighted_norm(size(x), data(x), content(x).noise, data(weights));
  };
  ops.nvconst = [](double c, N_Vector z) {
    // The first form becomes a fast fill of bytes.
    c == 0 ? std::ranges::fill(elements(z), 0.0) : std::ranges::fill(elements(z), c);
  };
  ops.nvprod = [](N_Vector x, N_Vector y, N_Vector z) {
    std::ranges::transform(elements(x), elements(y), data(z), std::multiplies{});
  };
  ops.nvabs = [](N_Vector x, N_Vector z) { map(x, z, [](double value) { return std::abs(value); }); };
  ops.nvinv = [](N_Vector x, N_Vector z) { map(x, z, [](double value) { return 1 / value; }); };
  ops.nvaddconst = [](N_Vector x, double b, N_Vector z) { map(x, z, [b](double value) { return value + b; }); };
  ops.nvmin = [](N_Vector x) { return std::ranges::min(elements(x)); };
  ops.nvlinearcombination = combine;
  ops.nvlinearsumvectorarray = linear_sums;
  ops.nvscalevectorarray = scale_each;
  return {vector, N_VDestroy};
}

std::span<double> elements(N_Vector vector) { return content(vector).elements; }

void limit_combinations(N_Vector vector, const std::vector<std::uint32_t>* wanted) { content(vector).wanted = wanted; }

void defer_combinations(N_Vector vector, Combination& noted) { content(vector).noted = &noted; }

void foretell_norm(N_Vector vector, double norm) { content(vector).next_norm = norm; }

}  // namespace couplet::runtime
