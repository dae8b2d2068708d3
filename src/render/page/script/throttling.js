// When GPUs were throttled, and by what.
/* exported throttlingOf */

/** @type {ThrottleCause[]} */
const THROTTLE_CAUSES = [
  { name: "power limit", mask: 0b001, colour: "#56b4e9", opacity: 0.08 },
  { name: "heat", mask: 0b010, colour: "#d55e00", opacity: 0.13 },
  { name: "hardware", mask: 0b100, colour: "#cc79a7", opacity: 0.13 },
];

/**
 * For every cause, also one that never applied, the spans in which it slowed any of these GPUs.
 * @param {Line[]} gpus
 * @returns {Throttling[]}
 */
function throttlingOf(gpus) {
  return THROTTLE_CAUSES.map((cause) => {
    const spans = gpus.flatMap((gpu) => throttledSpans(gpu, cause));
    return { cause, spans: mergeSpans(spans) };
  });
}

/**
 * @param {Line} gpu
 * @param {ThrottleCause} cause
 * @returns {Span[]} One for each throttled bucket.
 */
function throttledSpans(gpu, cause) {
  const spans = [];
  const gaps = new Set(gpu.packed.gaps);
  for (const [bucket, span] of gpu.spans.entries()) {
    const causeBits = Number(gpu.packed.throttled[bucket]);
    if ((causeBits & cause.mask) === 0) {
      continue;
    }
    // A sample tells of the time since the one before, unless a gap lies between them.
    const followsOn = bucket > 0 && !gaps.has(bucket);
    const from = followsOn ? gpu.spans[bucket - 1].to : span.from;
    spans.push({ from, to: span.to });
  }
  return spans;
}

/**
 * Joins spans that touch, since shades that overlap would be darker.
 * @param {Span[]} spans
 * @returns {Span[]}
 */
function mergeSpans(spans) {
  const inOrder = [...spans].sort((a, b) => a.from - b.from);
  /** @type {Span[]} */
  const merged = [];
  for (const span of inOrder) {
    const last = merged.at(-1);
    if (last !== undefined && span.from <= last.to) {
      last.to = Math.max(last.to, span.to);
    } else {
      merged.push({ ...span });
    }
  }
  return merged;
}
