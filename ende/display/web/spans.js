// The text stays one run of plain text, so the browser shapes, orders and wraps it as it would anywhere.
// Bars are then placed under the characters' measured boxes. Users' strings enter the page only as text nodes.

const TEXT_HEIGHT = 28;
const LANE_HEIGHT = 23;
const LABEL_GAP = 6;
const HUES = new Map(TYPES.map((type, i) => [type, (255 + i * 137.5) % 360]));
const drawn = new WeakMap();
const byId = (id) => document.getElementById(id);

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

// Entities count code points. Call layOut() once the result is in the document.
function drawSpans(text, entities) {
  const units = [0];
  for (const character of text) units.push(units.at(-1) + character.length);
  const node = document.createTextNode(text);
  const box = element("div", "spans", node);
  box.dir = "auto";
  const innerFirst = [...entities].sort((a, b) => a.end - a.start - (b.end - b.start));
  const marks = innerFirst.map(({ start, end, type, score, kind, faded }) => {
    const wrong = kind && kind !== "correct";
    const label = element("span", "label", element("bdi", "", type));
    if (score != null) label.append(element("small", "", score.toFixed(2)));
    if (wrong) label.append(element("em", "", kind));
    const mark = element("span", `mark${wrong ? " wrong" : ""}${faded ? " faded" : ""}`, label);
    mark.title = `${type}: ${text.slice(units[start], units[end])}`;
    mark.style.setProperty("--hue", HUES.get(type) ?? 0);
    return { mark, start: units[start], end: units[end] };
  });
  const layer = element("div", "layer", ...marks.map(({ mark }) => mark));
  layer.dir = "ltr";
  const drawing = element("div", "drawing", box, layer);
  drawn.set(drawing, { box, node, marks });
  return drawing;
}

// An entity has a piece on each line that it lies on. A piece has several bars where the text changes direction.
function measure({ box, node, marks }) {
  const frame = box.getBoundingClientRect();
  const rightToLeft = box.matches(":dir(rtl)");
  const range = new Range();
  return marks.flatMap(({ mark, start, end }) => {
    range.setStart(node, start);
    range.setEnd(node, end);
    const label = mark.querySelector(".label");
    const width = label.offsetWidth;
    const lineOf = (rect) => Math.floor((rect.top + rect.height / 2 - frame.top) / TEXT_HEIGHT);
    return [...Map.groupBy(range.getClientRects(), lineOf)].map(([line, rects]) => {
      const bars = rects.map((rect) => [Math.max(rect.left, frame.left), Math.min(rect.right, frame.right)]);
      const edges = bars.flat();
      const wanted = rightToLeft ? Math.max(...edges) - width : Math.min(...edges);
      const left = Math.max(frame.left, Math.min(wanted, frame.right - width));
      return { mark, label, line, bars, caption: [left, left + width + LABEL_GAP], origin: frame.left };
    });
  });
}

const extents = ({ bars, caption }) => [...bars, caption];
const meet = (some, others) => some.some(([a, b]) => others.some(([c, d]) => a + 1 < d && c + 1 < b));

// Inner entities come first, and each piece takes the first lane with room that lies below the entities inside it.
function place({ box }, pieces) {
  const lines = [];
  for (const piece of pieces) {
    const lanes = (lines[piece.line] ??= []);
    piece.lane = 1 + lanes.findLastIndex((lane) => lane.some((other) => meet(piece.bars, other.bars)));
    while (lanes[piece.lane]?.some((other) => meet(extents(piece), extents(other)))) piece.lane++;
    (lanes[piece.lane] ??= []).push(piece);
    piece.mark.replaceChildren();
  }
  const room = LANE_HEIGHT * lines.reduce((most, lanes) => Math.max(most, lanes.length), 0);
  Object.assign(box.style, { lineHeight: `${TEXT_HEIGHT + room}px`, top: `${-room / 2}px` });
  for (const { mark, label, line, lane, bars, caption, origin } of pieces) {
    const top = `${line * (TEXT_HEIGHT + room) + TEXT_HEIGHT - 1 + lane * LANE_HEIGHT}px`;
    const add = (part, left, style) =>
      Object.assign(mark.appendChild(part).style, { top, left: `${left - origin}px`, ...style });
    for (const [left, right] of bars) add(element("span", "bar"), left, { width: `${right - left}px` });
    add(label.cloneNode(true), caption[0]);
  }
}

// All reading comes before all writing, so the browser lays the page out once.
function layOut() {
  const drawings = [...document.querySelectorAll(".drawing")].map((drawing) => drawn.get(drawing));
  const scrolled = scrollY;
  for (const { box } of drawings) box.style.lineHeight = `${TEXT_HEIGHT}px`;
  drawings.map(measure).forEach((measured, i) => place(drawings[i], measured));
  scrollTo(scrollX, scrolled);
}

addEventListener("resize", layOut);
