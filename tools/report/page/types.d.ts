// The data that tools/report/*.cpp put in the page, and the libraries that are loaded before it.

declare const Dygraph: any;
declare const THREE: any;

/** A constant, null for no value, or `base + scale * x` for each 32-bit float x of a blob. */
type StoredSeries = number | null | [base: number, scale: number, blob: number];

interface Variable {
  name: string;
  /** Index into `captions`. */
  caption: number;
  /** Whether it only ever jumps. */
  steps?: boolean;
  /** One for each run. */
  series: number[];
  /** In a sweep: the least, mean and greatest value over all runs. */
  spread?: [number, number, number];
}

/** Triangles in the unit cube about 0, and the box that they fill in their file. */
interface Mesh {
  geometry: any;
  center: Vector;
  size: Vector;
}

interface Figure {
  kind: string;
  /** Index into `assets`. The page makes `mesh` or `image` of it. */
  asset?: number;
  mesh?: Mesh;
  /** A data URL. */
  image?: string;
  /** Each number of each argument is a series. */
  arguments: Record<string, number[] | undefined>;
}

interface Heading {
  title: string;
  description: string;
  facts: string[];
  /** What is left out, or went wrong. */
  notes: string[];
  /** The first of them. */
  parameters: [name: string, value: number, unit: string, description: string][];
  parameterCount: number;
}

interface TimeData {
  time: number[];
  captions: [unit: string, description: string][];
  variables: Variable[];
  /** The descriptions of components, as indices into `captions`. */
  parts: [name: string, caption: number][];
  picked: string[];
  events: [time: number, kind: string, instance: string][];
  figures: Figure[];
  assets?: [name: string, mediaType: string, base64: string][];
  /** In a sweep: the names of its parameters, and their values in each run that the page holds. */
  swept: string[];
  runs: { number: number; values: string[]; failed: boolean }[];
  /** What the `spread` of the variables is, if not that of all runs. */
  band?: string;
  series: StoredSeries[];
  blobs: string[];
}

/** Each row by row. */
type Matrices = Record<string, number[]>;

type Root = [re: number, im: number];

interface LinearView {
  title: string;
  /** 0 in continuous time. */
  sampleTime: number;
  states: string[];
  inputs: string[];
  outputs: string[];
  /** Absent if they are too large. */
  matrices?: Matrices;
  poles: Root[];
  /** These two have all outputs of the first input, then those of the next; or nothing if the model is too large. */
  zeros: Root[][];
  steps: (number | null)[][];
  times: number[];
  /** The matrices are those of an open loop, with these poles, and the rest is of the closed one. */
  loop?: { poles: Root[]; sensitivityPeak: number | null };
}

interface LinearData {
  /** The first row of each has its heads. */
  tables: string[][][];
  views: LinearView[];
}

interface FitCurve {
  experiment: string;
  variable: string;
  unit: string;
  points: [time: number, measured: number, fitted: number][];
  model: [time: number, value: number][];
}

interface FitData {
  /** The remark says why there is no standard error. */
  parameters: [name: string, value: number, error: number | null, remark: string, start: number, unit: string][];
  correlation: (number | null)[][];
  curves: FitCurve[];
}

interface ReportData {
  heading: Heading;
  fit?: FitData;
  time?: TimeData;
  linear?: LinearData;
}

type Vector = [number, number, number];
type Basis = [Vector, Vector, Vector];

/** How a spring is wound. */
interface Coil {
  windings: number;
  points: number;
  /** The share of the length that is straight at each end. */
  endRatio: number;
}

/** A figure at one time, in world axes. What goes from one point to another lies along its own x. */
interface Shape {
  kind: string;
  visible: boolean;
  center: Vector;
  basis: Basis;
  /** Whole extents along the basis. Those of a plane may be infinite. */
  size: Vector;
  color: number[];
  specular: number;
  /** The thickness of a wheel's rim. */
  rim: number;
  /** How often a plane's image repeats along each side. */
  tile: number;
  coil: Coil;
  /** Whether the figure says how it is turned, so that a mark can show its spin. */
  turns: boolean;
}

interface Bounds {
  center: Vector;
  size: Vector;
}

interface Stage {
  canvas: HTMLCanvasElement;
  /** With `focus`, the view follows that point. */
  draw(time: number, focus: Vector | null): void;
  /** Takes the view back to where all of `bounds` shows. */
  fit(bounds: Bounds): void;
  resize(width: number, height: number): void;
}
