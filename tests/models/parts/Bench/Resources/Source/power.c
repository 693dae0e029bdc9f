double bench_power(double x, int exponent) { return exponent == 0 ? 1 : x * bench_power(x, exponent - 1); }
