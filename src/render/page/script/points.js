// Finding a curve's points by their time.
/* exported pointsIn, nearestPoint, pointAt, pointAfter, pointBefore */

/** Times are stored to the millisecond. */
const ROUNDING_S = 1e-3;

/**
 * The place of the first point that is later than `time`, or the number of points.
 * @param {Point[]} points
 * @param {number} time
 * @returns {number}
 */
function placeAfter(points, time) {
  let low = 0;
  let high = points.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (points[middle].time > time) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return low;
}

/**
 * With one more on each side, to which the curve leads.
 * @param {Point[]} points
 * @param {Span} span
 * @returns {Point[]}
 */
function pointsIn(points, span) {
  const first = Math.max(0, placeAfter(points, span.from) - 1);
  return points.slice(first, placeAfter(points, span.to) + 1);
}

/**
 * @param {Point[]} points
 * @param {number} time
 * @returns {Point | undefined}
 */
function pointAfter(points, time) {
  return points[placeAfter(points, time)];
}

/**
 * @param {Point[]} points
 * @param {number} time
 * @returns {Point | undefined}
 */
function pointBefore(points, time) {
  return points[placeAfter(points, time - ROUNDING_S / 2) - 1];
}

/**
 * However far away it is.
 * @param {Point[]} points At least one.
 * @param {number} time
 * @returns {Point}
 */
function nearestPoint(points, time) {
  const place = placeAfter(points, time);
  const before = points[Math.max(place - 1, 0)];
  const after = points[Math.min(place, points.length - 1)];
  return time - before.to <= after.from - time ? before : after;
}

/**
 * The nearest point. There is none in a gap, or beyond the curve's ends.
 * @param {Point[]} points
 * @param {number} time
 * @returns {Point | null}
 */
function pointAt(points, time) {
  if (points.length === 0) {
    return null;
  }
  const nearest = nearestPoint(points, time);
  if (pointAfter(points, time)?.joinsLast) {
    return nearest;
  }
  const distance = Math.max(nearest.from - time, time - nearest.to);
  return distance <= reachOf(points, placeAfter(points, nearest.time) - 1) ? nearest : null;
}

/**
 * How far a point at an end still counts. GPUs are read in turn, so a sweep takes some time.
 * @param {Point[]} points
 * @param {number} place
 * @returns {number}
 */
function reachOf(points, place) {
  const later = points[place].joinsLast ? place : place + 1;
  if (!points[later]?.joinsLast) {
    return ROUNDING_S;
  }
  return Math.max((points[later].from - points[later - 1].to) / 2, ROUNDING_S);
}
