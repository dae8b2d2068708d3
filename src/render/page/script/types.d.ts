// The shapes that the script's files share. Only the type checker reads this file.
// Times are in seconds. A job's count from its first sample, and all others from the page's 0.

type Side = "A" | "B";

/** One job, as the page's `data` element holds it. A comparison has two. */
interface Job {
  side: Side | null;
  /** The time of the job that is the page's 0. */
  zero_s: number;
  charts: {
    origin_unix: number | null;
    is_timed: boolean;
    gpus: PackedLine[];
    hosts: PackedLine[];
    phases: { name: string; from_s: number; to_s: number }[];
  };
  events: { at_s: number; message: string }[];
}

/**
 * One GPU's or host's buckets, as the page's `data` element holds them.
 * A bucket is one sample, or in a thinned job several.
 */
interface PackedLine {
  name: string;
  /** From the first sample of the bucket before to each one's first. */
  steps_ms: number[];
  /** From each bucket's first sample to its last. Empty if all are 0. */
  lengths_ms: number[];
  /** The positions of buckets that follow a gap. */
  gaps: number[];
  /** Likewise of those that were asked for only some readings. */
  briefs: number[];
  /** A digit for each bucket, with a bit for each of `THROTTLE_CAUSES`. */
  throttled: string;
  /** By the metric's key. */
  values: Record<string, PackedCurve>;
}

/** In the unit of its chart. `lowest` and `highest` are empty if they never differ. */
interface PackedCurve {
  mean: (number | null)[];
  lowest: (number | null)[];
  highest: (number | null)[];
}

/** A stretch of time. */
interface Span {
  from: number;
  to: number;
}

/** One GPU or host. */
interface Line {
  name: string;
  job: Job;
  /** Its place among its job's GPUs. Null for a host. */
  gpuId: number | null;
  /** Counts through the style sheet's colours for lines. */
  colourNumber: number;
  /** Of each bucket, from its first sample to its last. */
  spans: Span[];
  packed: PackedLine;
}

/** A bucket that has a value. */
interface Point extends Span {
  /** Halfway between its first sample and its last. */
  time: number;
  mean: number;
  lowest: number;
  highest: number;
  /** No gap and no failed reading lies between it and the point before. */
  joinsLast: boolean;
}

/** One line's values of one metric. */
interface Curve {
  line: Line;
  points: Point[];
  /** Of the limit that is drawn with it. */
  limits: Point[];
}

/** What a chart is of. */
interface Metric {
  title: string;
  unit: string;
  key: string;
  /** The key of a limit to draw with it. */
  limitKey?: string;
  /** The most that it can be. Without this, the axis reaches the highest value. */
  ceiling?: number;
  /** Whether the axis fits the values, instead of starting at zero. */
  omitsZero?: boolean;
}

interface ThrottleCause {
  name: string;
  /** Its bit in a digit of `throttled`. */
  mask: number;
  colour: string;
  /** Of its shade behind the lines. */
  opacity: number;
}

/** When one cause slowed some of a job's GPUs. */
interface Throttling {
  cause: ThrottleCause;
  spans: Span[];
}

/** A finding that the charts can show. */
interface Finding {
  element: HTMLElement;
  span: Span | null;
  line: Line | null;
  side: Side | null;
}

type ClockName = "elapsed" | "utc" | "local";

/** All that the reader has chosen. The address holds it. Null is the page as it opens. */
interface Choices {
  zoom: Span | null;
  /** The places of those on show among all GPUs. */
  gpus: number[] | null;
  side: Side | null;
  /** Its place among the findings. */
  finding: number | null;
  clock: ClockName;
}

interface Chart {
  view: View;
  metric: Metric;
  /** The top chart also names the phases and events. */
  isFirst: boolean;
  curves: Curve[];
  figure: HTMLElement;
  /** Holds the values under the cursor. */
  readout: HTMLElement;
}

interface Window {
  gpuRecordPlots?: () => uPlot[];
}
