// The text stays one run of plain text, so the browser shapes, orders and wraps it as it would anywhere.
// Bars are then placed under the characters' measured boxes. Users' strings enter the page only as text nodes.

const TEXT_HEIGHT = 28;
const LANE_HEIGHT = 21;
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
    return { mark, label, start: units[start], end: units[end] };
  });
  const layer = element("div", "layer", ...marks.map(({ mark }) => mark));
  layer.dir = "ltr";
  const drawing = element("div", "drawing", box, layer);
  drawn.set(drawing, { box, node, marks });
  return drawing;
}

// An entity has one piece for each line that it lies on, and more where the text changes direction.
function measure({ box, node, marks }) {
  const frame = box.getBoundingClientRect();
  const rightToLeft = box.matches(":dir(rtl)");
  const range = new Range();
  return marks.map(({ mark, label, start, end }) => {
    range.setStart(node, start);
    range.setEnd(node, end);
    const pieces = [...range.getClientRects()].map((rect) => ({
      line: Math.floor((rect.top + rect.height / 2 - frame.top) / TEXT_HEIGHT),
      left: rect.left - frame.left,
      right: Math.min(rect.right, frame.right) - frame.left,
    }));
    const line = pieces[0]?.line ?? 0;
    const first = pieces.filter((piece) => piece.line === line);
    const width = label.offsetWidth;
    const wanted = rightToLeft ? Math.max(...first.map((p) => p.right)) - width : Math.min(...first.map((p) => p.left));
    const left = Math.max(0, Math.min(wanted, frame.width - width));
    return { mark, label, pieces, caption: { line, left, right: left + width + 6 } };
  });
}

// Inner entities come first, and each takes the first lane with room for its bars and its label.
function place({ box }, measured) {
  const taken = new Map();
  const neighbours = (lane, { line }) => taken.get(`${lane} ${line}`) ?? [];
  let lanes = 0;
  for (const entity of measured) {
    const needs = [...entity.pieces, entity.caption];
    const collides = (lane) => needs.some((a) => neighbours(lane, a).some((b) => a.left < b.right && b.left < a.right));
    for (entity.lane = 0; collides(entity.lane); ) entity.lane++;
    for (const need of needs) taken.set(`${entity.lane} ${need.line}`, [...neighbours(entity.lane, need), need]);
    lanes = Math.max(lanes, entity.lane + 1);
  }
  const room = lanes * LANE_HEIGHT;
  Object.assign(box.style, { lineHeight: `${TEXT_HEIGHT + room}px`, top: `${-room / 2}px` });
  for (const { mark, label, pieces, caption, lane } of measured) {
    const at = ({ line, left }) => ({
      left: `${left}px`,
      top: `${line * (TEXT_HEIGHT + room) + TEXT_HEIGHT - 2 + lane * LANE_HEIGHT}px`,
    });
    Object.assign(label.style, at(caption));
    const bars = pieces.map((piece) => {
      const bar = element("span", "bar");
      Object.assign(bar.style, at(piece), { width: `${piece.right - piece.left}px` });
      return bar;
    });
    mark.replaceChildren(...bars, label);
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
