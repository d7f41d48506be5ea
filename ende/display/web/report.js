// Filters run over the data and only one page is drawn, so a large report stays quick.

const PAGE_SIZE = 50;
let matching = ROWS;
let chosen = () => true;
let first = 0;

function drawRow(row) {
  const side = (name, marks) => {
    const drawing = drawSpans(row.text, marks.map((mark) => ({ ...mark, faded: !chosen(mark) })));
    return name ? element("div", "side", element("span", "quiet", name), drawing) : drawing;
  };
  const made = element("article", "row", element("div", "quiet", element("bdi", "", row.name)));
  if (row.failure) made.append(element("p", "failure", row.failure));
  if (!HAS_GOLD) made.append(side("", row.predicted));
  else if (!row.failure && !row.marks.some(isError)) made.append(side("both", row.predicted));
  else made.append(side("gold", row.gold), side("predicted", row.predicted));
  return made;
}

const isError = (mark) => mark.kind !== "correct";

function show(from) {
  first = from;
  const page = matching.slice(first, first + PAGE_SIZE);
  byId("rows").replaceChildren(...(page.length ? page.map(drawRow) : ["Nothing matches."]));
  const [low, high, all] = [first + 1, first + page.length, matching.length].map((n) => n.toLocaleString("en"));
  byId("shown").textContent = page.length ? `${low}–${high} of ${all}` : "";
  byId("previous").disabled = first === 0;
  byId("next").disabled = first + PAGE_SIZE >= matching.length;
  layOut();
}

function filter() {
  const type = TYPES[byId("type").selectedIndex - 1];
  const failures = byId("kind").value === "failure";
  const kind = failures ? "" : byId("kind").value;
  const words = byId("search").value.toLowerCase();
  chosen = (mark) =>
    (type === undefined || mark.type === type) && (!kind || (kind === "error" ? isError(mark) : mark.kind === kind));
  matching = ROWS.filter(
    (row) =>
      (!failures || row.failure) &&
      ((type === undefined && !kind) || row.marks.some(chosen)) &&
      `${row.name}\n${row.text}`.toLowerCase().includes(words),
  );
  show(0);
}

function turn(by) {
  show(first + by * PAGE_SIZE);
  byId("filters").scrollIntoView();
}

for (const row of ROWS) row.marks = [...row.gold, ...row.predicted];
byId("filters").oninput = filter;
byId("filters").onsubmit = (event) => event.preventDefault();
byId("previous").onclick = () => turn(-1);
byId("next").onclick = () => turn(1);
addEventListener("pageshow", filter); // after the browser has restored the filters of a page that it returns to
