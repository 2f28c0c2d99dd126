// Lays a directed graph out in rows, with what imports above what is imported.

/** @typedef {{x: number, y: number, width: number}} Box x is its middle, y its top */

export const boxHeight = 46;
const [gapX, gapY, margin] = [20, 58, 24];

/**
 * Gives each node the length of the longest chain that leads to it. The links
 * that break a rule come last, so that they are the ones left pointing upwards.
 * @param {string[]} ids
 * @param {{from: string, to: string, imports: number, violations: number}[]} links
 */
function ranks(ids, links) {
  const above = new Map(ids.map((id) => [id, /** @type {string[]} */ ([])]));
  /** @param {string} id @param {string} goal @param {Set<string>} seen @returns {boolean} */
  const under = (id, goal, seen) => id === goal || !seen.has(id) && (seen.add(id), (above.get(id) ?? []).some((up) => under(up, goal, seen)));
  for (const link of links.toSorted((a, b) => Math.sign(a.violations) - Math.sign(b.violations) || b.imports - a.imports)) {
    if (!under(link.from, link.to, new Set())) above.get(link.to)?.push(link.from);
  }
  /** @type {Map<string, number>} */
  const rank = new Map();
  /** @param {string} id @returns {number} */
  const of = (id) => {
    if (!rank.has(id)) rank.set(id, Math.max(-1, ...(above.get(id) ?? []).map(of)) + 1);
    return rank.get(id) ?? 0;
  };
  // Nodes without links go below the rest.
  const linked = new Set(links.flatMap((link) => [link.from, link.to]));
  const rows = [...Map.groupBy(ids, (id) => (linked.has(id) ? of(id) : ids.length))].sort(([a], [b]) => a - b).map(([, row]) => row);
  return { rows, above };
}

/**
 * @param {Map<string, number>} widths of the nodes, by id
 * @param {{from: string, to: string, imports: number, violations: number}[]} links
 * @param {number} room the width in which to stay
 */
export function layout(widths, links, room) {
  const { rows, above } = ranks([...widths.keys()], links);
  /** @type {Map<string, Box>} */
  const boxes = new Map();
  let y = margin;
  for (const row of rows) {
    // Each goes near the middle of those that import it, so that fewer links cross.
    const pull = (/** @type {string} */ id) => (above.get(id) ?? []).reduce((sum, up, _, all) => sum + (boxes.get(up)?.x ?? 0) / all.length, 0);
    for (const waiting = row.toSorted((a, b) => pull(a) - pull(b)); waiting.length; y += boxHeight + gapY) {
      const line = [];
      let used = 0;
      while (waiting.length && (!line.length || used + (widths.get(waiting[0]) ?? 0) + gapX <= room - margin)) {
        used += (widths.get(waiting[0]) ?? 0) + gapX;
        line.push(/** @type {string} */ (waiting.shift()));
      }
      const gap = Math.min(90, (room - margin - used) / line.length + gapX);
      let x = (room - used - (gap - gapX) * line.length + gap) / 2;
      for (const id of line) {
        const width = widths.get(id) ?? 0;
        boxes.set(id, { x: x + width / 2, y, width });
        x += width + gap;
      }
    }
  }
  return { boxes, height: y - gapY + margin };
}

/** The curve from one box to another. It bends around any box that would otherwise hide it. @param {Box} from @param {Box} to @param {Box[]} all */
export function curve(from, to, all) {
  const down = to.y > from.y;
  const lean = (/** @type {Box} */ box, /** @type {Box} */ other) => box.x + (down ? 0 : 16) + Math.max(-0.3, Math.min(0.3, (other.x - box.x) / 900)) * box.width;
  const [x1, x2] = [lean(from, to), lean(to, from)];
  const [y1, y2] = down ? [from.y + boxHeight, to.y - 2] : [from.y, to.y + boxHeight + 2];
  const points = [[x1, y1]];
  const between = all.filter((box) => box.y > Math.min(from.y, to.y) && box.y < Math.max(from.y, to.y));
  for (const [top, row] of [...Map.groupBy(between, (box) => box.y)].sort(([a], [b]) => (down ? a - b : b - a))) {
    let x = x1 + (x2 - x1) * (top + boxHeight / 2 - y1) / (y2 - y1);
    const hit = row.find((box) => Math.abs(box.x - x) < box.width / 2 + 10);
    if (hit) x = hit.x + (x > hit.x || x === hit.x && !down ? 1 : -1) * (hit.width / 2 + (down ? 10 : 15));
    points.push([x, down ? top : top + boxHeight], [x, down ? top + boxHeight : top]);
  }
  points.push([x2, y2]);
  return `M${points[0]}${points.slice(1).map(([x, y], i) => {
    const middle = (points[i][1] + y) / 2;
    return `C${points[i][0]},${middle} ${x},${middle} ${x},${y}`;
  }).join('')}`;
}
