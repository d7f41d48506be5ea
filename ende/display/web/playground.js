let prompts = [];

async function post(route, text) {
  const token = byId("token").value.trim();
  const response = await fetch(route, {
    method: "POST",
    headers: { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }) },
    body: JSON.stringify({ text }),
  });
  if (response.status === 401) byId("token").hidden = false;
  if (response.status === 500) throw new Error("The server failed. Its log has the cause.");
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.detail);
  return answer;
}

function drawDemonstration({ text, entities, scores }) {
  const views = Object.entries(scores).map(([view, score]) => `${view} ${score.toFixed(2)}`);
  return element("article", "row", element("div", "quiet", views.join(" · ")), drawSpans(text, entities));
}

function showPrompt() {
  const { prompt = "", demonstrations = [] } = prompts[byId("which").selectedIndex] ?? {};
  byId("prompt").textContent = prompt;
  byId("demonstrations").replaceChildren(...(demonstrations.length ? demonstrations.map(drawDemonstration) : ["None."]));
  layOut();
}

function showResult(record) {
  byId("entities").replaceChildren(drawSpans(record.text, record.entities));
  const say = (className, words) => byId("entities").append(element("p", className, words));
  if (record.status !== "ok") say("failure", `${record.status}: ${record.error ?? "no full answer"}`);
  else if (!record.entities.length) say("quiet", "No entities.");
  byId("which").replaceChildren(...prompts.map((_, i) => new Option(`${i + 1} of ${prompts.length}`)));
  byId("which").hidden = prompts.length < 2;
  byId("explanation").hidden = !prompts.length;
  byId("result").hidden = false;
  showPrompt();
}

byId("ask").onsubmit = async (event) => {
  event.preventDefault();
  const text = byId("text").value;
  byId("send").disabled = byId("failure").hidden = byId("result").hidden = true;
  try {
    const record = await post("extract", text);
    ({ prompts } = await post("prompt", text));
    showResult(record);
  } catch (error) {
    Object.assign(byId("failure"), { textContent: error.message, hidden: false });
  } finally {
    byId("send").disabled = false;
  }
};

byId("text").onkeydown = (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return; // Enter also ends a word in Chinese input
  event.preventDefault();
  byId("send").click();
};
byId("which").onchange = showPrompt;
