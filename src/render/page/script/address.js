// The reader's choices in the address, so that a link shares the view and Back undoes a change.
/* exported choicesIn, addressOf */

/**
 * Anything that is not understood is left as the page opens.
 * @param {string} hash
 * @returns {Choices}
 */
function choicesIn(hash) {
  const fields = new URLSearchParams(hash.slice(1));
  const [from, to, finding] = ["from", "to", "finding"].map((name) =>
    Number.parseFloat(fields.get(name) ?? ""),
  );
  const gpus = fields.get("gpus")?.match(/\d+|^$/g);
  const side = fields.get("side");
  const clock = fields.get("clock");
  return {
    zoom: from < to ? { from, to } : null,
    gpus: gpus?.filter((digits) => digits !== "").map(Number) ?? null,
    side: side === "A" || side === "B" ? side : null,
    finding: Number.isInteger(finding) ? finding : null,
    clock: clock === "utc" || clock === "local" ? clock : "elapsed",
  };
}

/**
 * @param {Choices} choices
 * @returns {string}
 */
function addressOf({ zoom, gpus, side, finding, clock }) {
  const fields = [];
  if (zoom !== null) {
    fields.push(`from=${Number(zoom.from.toFixed(4))}`, `to=${Number(zoom.to.toFixed(4))}`);
  }
  if (gpus !== null) {
    fields.push(`gpus=${gpus.join(",")}`);
  }
  if (side !== null) {
    fields.push(`side=${side}`);
  }
  if (finding !== null) {
    fields.push(`finding=${finding}`);
  }
  if (clock !== "elapsed") {
    fields.push(`clock=${clock}`);
  }
  // A bare # would scroll to the top.
  return `#${fields.join("&") || "all"}`;
}
