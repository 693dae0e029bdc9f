/* A polynomial as an external object. */
#include "bench.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "ModelicaUtilities.h"

double bench_power(double x, int exponent); /* in another file, which only this one needs */

void* bench_open(const double* coefficients, size_t count) {
  double* line = malloc((count + 1) * sizeof(double));
  line[0] = (double)count;
  memcpy(line + 1, coefficients, count * sizeof(double));
  return line;
}

void bench_close(void* line) { free(line); }

double bench_value(void* object, double x, int order) {
  const double* line = object;
  double sum = 0;
  if (x > 100) ModelicaFormatError("%g is past the end of the line", x);
  for (int k = order; k < line[0]; ++k) sum += line[1 + k] * (order ? k : 1) * bench_power(x, k - order);
  return sum;
}

const char* bench_first_line(const char* path) {
  char* text = ModelicaAllocateString(80);
  FILE* file = fopen(path, "r");
  if (file == NULL || fscanf(file, "%80s", text) != 1) ModelicaFormatError("cannot read %s", path);
  fclose(file);
  return text;
}

static double stored;

void bench_store(double x) { stored = x; }

double bench_recall(int key) { return key == 7 ? stored : -1; }
