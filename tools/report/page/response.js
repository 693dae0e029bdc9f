// The frequency response C (iw - A)^-1 B + D of one input and one output. In discrete time, exp(iwT) takes the place of iw.

/** @typedef {[re: number, im: number]} Complex */

const pointsToADecade = 60;
const mostPoints = 600;

/**
 * The system [A b; c d] after a change of states that leaves nothing below A's subdiagonal, so that each frequency
 * takes n² steps (Laub 1981). Elimination, unlike rotation, leaves the zeros of a chain exact.
 * @param {LinearView} data
 * @param {number} input
 * @param {number} output
 */
function hessenberg({ states, inputs, matrices }, input, output) {
  const { A, B, C, D } = /** @type {Matrices} */ (matrices);
  const n = states.length;
  const rows = states.map((_, row) => Float64Array.of(...A.slice(row * n, (row + 1) * n), B[row * inputs.length + input]));
  rows.push(Float64Array.of(...C.slice(output * n, (output + 1) * n), D[output * inputs.length + input]));
  for (let next = 1; next < n - 1; ++next) {
    const column = next - 1;
    let pivot = next;
    for (let row = next; row < n; ++row) if (Math.abs(rows[row][column]) > Math.abs(rows[pivot][column])) pivot = row;
    [rows[next], rows[pivot]] = [rows[pivot], rows[next]];
    for (const row of rows) [row[next], row[pivot]] = [row[pivot], row[next]];
    for (let below = next + 1; below < n; ++below) {
      if (rows[below][column] === 0) continue;
      const factor = rows[below][column] / rows[next][column];
      for (let at = column; at <= n; ++at) rows[below][at] -= factor * rows[next][at];
      for (const row of rows) row[next] += factor * row[below];
    }
  }
  return rows;
}

/**
 * Eliminates the states from [A - s, b; c, d], which leaves the response in the corner.
 * @param {Float64Array[]} system
 * @param {Complex} s
 * @returns {Complex}
 */
function responseAt(system, s) {
  const n = system.length - 1;
  /** @param {number} index */
  const complexRow = (index) => {
    const row = { re: system[index].slice(), im: new Float64Array(n + 1) };
    if (index < n) [row.re[index], row.im[index]] = [row.re[index] - s[0], -s[1]];
    return row;
  };
  const last = complexRow(n);
  let pivot = complexRow(0);
  for (let column = 0; column < n; ++column) {
    const others = [last];
    if (column + 1 < n) others.push(complexRow(column + 1));
    if (others[1] && Math.abs(others[1].re[column]) > Math.hypot(pivot.re[column], pivot.im[column])) {
      [pivot, others[1]] = [others[1], pivot];
    }
    const size = pivot.re[column] ** 2 + pivot.im[column] ** 2;
    for (const row of others) {
      const re = (row.re[column] * pivot.re[column] + row.im[column] * pivot.im[column]) / size;
      const im = (row.im[column] * pivot.re[column] - row.re[column] * pivot.im[column]) / size;
      for (let at = column + 1; at <= n; ++at) {
        row.re[at] -= re * pivot.re[at] - im * pivot.im[at];
        row.im[at] -= re * pivot.im[at] + im * pivot.re[at];
      }
    }
    pivot = others[1];
  }
  return [last.re[n], last.im[n]];
}

/**
 * In rad/s: whole decades around the poles, and points close to each resonance so that its peak shows.
 * They end at the Nyquist frequency, if there is one.
 * @param {Complex[]} poles As values of s.
 * @param {number} sampleTime
 */
export function frequenciesAround(poles, sampleTime) {
  const nyquist = Math.PI / sampleTime;
  const sizes = [...poles.map(([re, im]) => Math.hypot(re, im)), nyquist].filter(Number.isFinite);
  const largest = Math.max(0, ...sizes) || 1;
  const smallest = Math.min(largest, ...sizes.filter((size) => size > 1e-12 * largest));
  const [low, high] = [Math.floor(Math.log10(smallest) - 1.2), Math.ceil(Math.log10(largest) + 1.2)];
  const steps = (high - low) * Math.min(pointsToADecade, Math.floor(mostPoints / (high - low)));
  const even = Array.from({ length: steps + 1 }, (_, step) => 10 ** (low + (step * (high - low)) / steps));
  const resonances = poles.filter(([re, im]) => im > 5 * Math.abs(re) && im > 10 ** (low + 1)).slice(0, 40);
  const close = resonances.flatMap(([re, im]) => {
    const isDamped = Math.abs(re) > 1e-7 * im;
    return (isDamped ? [-2, -1, 0, 1, 2].map((step) => step * re) : [-1e-3 * im, 1e-3 * im]).map((offset) => im + offset);
  });
  const all = [...even, ...close].map((frequency) => Math.min(frequency, nyquist));
  return Array.from(new Set(all)).sort((a, b) => a - b);
}

/**
 * @param {LinearView} data
 * @param {number} input
 * @param {number} output
 * @param {number[]} frequencies
 */
export function response(data, input, output, frequencies) {
  const system = hessenberg(data, input, output);
  const period = data.sampleTime;
  return frequencies.map((w) => responseAt(system, period > 0 ? [Math.cos(w * period), Math.sin(w * period)] : [0, w]));
}
