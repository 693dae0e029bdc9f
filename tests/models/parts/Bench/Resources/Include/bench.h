#pragma once

#include <stddef.h>  // NOLINT(modernize-deprecated-headers): this is C

void* bench_open(const double* coefficients, size_t count);
void bench_close(void* line);
double bench_value(void* line, double x, int order);
const char* bench_first_line(const char* path);
void bench_store(double x);
double bench_recall(int key);
