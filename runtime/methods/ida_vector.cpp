#include "runtime/methods/ida_vector.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <new>
#include <optional>
#include <utility>
#include <vector>

#include "runtime/core/vector_loops.h"

namespace couplet::runtime {
namespace {

/// The elements begin on a line of the cache, so that no load of a vector register straddles two.
constexpr std::size_t cache_line = 64;

struct Content {
  Content(PassQueue& queue, const double* noise_of_norm)
      : passes(queue), noise(noise_of_norm), memory(queue.size() + cache_line / sizeof(double)) {
    void* first = memory.data();
    std::size_t bytes = memory.size() * sizeof(double);
    elements = static_cast<double*>(std::align(cache_line, queue.size() * sizeof(double), first, bytes));
  }

  PassQueue& passes;
  const double* noise;
  std::vector<double> memory;
  double* elements;
  Combination* noted = nullptr;
  std::optional<double> next_norm;
};

Content& content(N_Vector vector) { return *static_cast<Content*>(vector->content); }
double* data(N_Vector vector) { return content(vector).elements; }

N_Vector with_content(N_Vector vector, PassQueue& passes, const double* noise) {
  if (vector == nullptr) throw std::bad_alloc();
  vector->content = new Content(passes, noise);
  return vector;
}

N_Vector clone(N_Vector model) {
  N_Vector vector = with_content(N_VNewEmpty(model->sunctx), content(model).passes, content(model).noise);
  N_VCopyOps(model, vector);
  return vector;
}

void destroy(N_Vector vector) {
  delete &content(vector);
  N_VFreeEmpty(vector);
}

int combine(int count, double* factors, N_Vector* x, N_Vector z) {
  Combination combination{static_cast<std::size_t>(count)};
  std::copy_n(factors, count, combination.factors.begin());
  std::transform(x, x + count, combination.terms.begin(), data);
  if (Combination* noted = content(z).noted) {
    *noted = combination;
  } else {
    content(z).passes.add(
        [combination, to = data(z)](std::size_t begin, std::size_t end) { combination.write(begin, end, to); });
  }
  return 0;
}

void assign_sum(double a, N_Vector x, double b, N_Vector y, N_Vector z) {
  if (Combination* noted = content(z).noted) {
    *noted = {2, {a, b}, {data(x), data(y)}};
    return;
  }
  content(z).passes.add([a, b, left = data(x), right = data(y), to = data(z)](std::size_t begin, std::size_t end) {
    linear_sum(end - begin, a, left + begin, b, right + begin, to + begin);
  });
}

void assign_multiple(double a, N_Vector x, N_Vector z) {
  content(z).passes.add([a, from = data(x), to = data(z)](std::size_t begin, std::size_t end) {
    scale(end - begin, a, from + begin, to + begin);
  });
}

void assign_constant(double c, N_Vector z) {
  content(z).passes.add([c, to = data(z)](std::size_t begin, std::size_t end) {
    // The first form becomes a fast fill of bytes.
    c == 0 ? std::fill(to + begin, to + end, 0.0) : std::fill(to + begin, to + end, c);
  });
}

double norm(N_Vector x, N_Vector weights) {
  if (const std::optional<double> preset = std::exchange(content(x).next_norm, std::nullopt)) return *preset;
  return content(x).passes.run_and_maximize([&](std::size_t begin, std::size_t end) {
    return weighted_norm(end - begin, data(x) + begin, content(x).noise + begin, data(weights) + begin);
  });
}

// IDA relies on the order here: each sum reads the one before.
int assign_sums(int count, double a, N_Vector* x, double b, N_Vector* y, N_Vector* z) {
  for (int k = 0; k < count; ++k) assign_sum(a, x[k], b, y[k], z[k]);
  return 0;
}

int assign_multiples(int count, double* factors, N_Vector* x, N_Vector* z) {
  for (int k = 0; k < count; ++k) assign_multiple(factors[k], x[k], z[k]);
  return 0;
}

template <class Function>
void map(N_Vector x, N_Vector z, Function function) {
  std::ranges::transform(elements(x), data(z), function);
}

}  // namespace

IdaVector make_ida_vector(PassQueue& passes, std::span<const double> noise, SUNContext context) {
  N_Vector vector = with_content(N_VNewEmpty(context), passes, noise.data());
  auto& ops = *vector->ops;
  ops.nvgetvectorid = [](N_Vector) { return SUNDIALS_NVEC_CUSTOM; };
  ops.nvclone = clone;
  ops.nvdestroy = destroy;
  ops.nvgetarraypointer = [](N_Vector x) { return elements(x).data(); };
  ops.nvgetlength = [](N_Vector x) { return static_cast<sunindextype>(storage(x).size()); };
  ops.nvlinearsum = assign_sum;
  ops.nvscale = assign_multiple;
  ops.nvwrmsnorm = norm;
  ops.nvconst = assign_constant;
  ops.nvlinearcombination = combine;
  ops.nvlinearsumvectorarray = assign_sums;
  ops.nvscalevectorarray = assign_multiples;
  // IDA requires these, but no step calls them.
  ops.nvprod = [](N_Vector x, N_Vector y, N_Vector z) {
    std::ranges::transform(elements(x), elements(y), data(z), std::multiplies{});
  };
  ops.nvabs = [](N_Vector x, N_Vector z) { map(x, z, [](double value) { return std::abs(value); }); };
  ops.nvinv = [](N_Vector x, N_Vector z) { map(x, z, [](double value) { return 1 / value; }); };
  ops.nvaddconst = [](N_Vector x, double b, N_Vector z) { map(x, z, [b](double value) { return value + b; }); };
  ops.nvmin = [](N_Vector x) { return std::ranges::min(elements(x)); };
  return {vector, N_VDestroy};
}

std::span<double> elements(N_Vector vector) {
  content(vector).passes.run();
  return storage(vector);
}

std::span<double> storage(N_Vector vector) { return {data(vector), content(vector).passes.size()}; }

void defer_combinations(N_Vector vector, Combination& noted) { content(vector).noted = &noted; }

void preset_norm(N_Vector vector, double norm) { content(vector).next_norm = norm; }

}  // namespace couplet::runtime
