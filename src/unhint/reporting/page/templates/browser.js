// The case browser. Prompts and replies reach the page only as text nodes.
"use strict";

const PAGE_SIZE = 15;
const CONTEXT_LINES = 3;
const TYPING_PAUSE_MS = 150;

const byId = (id) => document.getElementById(id);

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

async function unpack(script) {
  const binary = atob(script.textContent);
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < binary.length; at++) bytes[at] = binary.charCodeAt(at);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream).json();
}

// A side is one trial: [the answer's position, a mark or a number for each metric]. Null where none was made.
const MARKS = { P: ["✓ ", "good"], F: ["✗ ", ""], "-": ["", ""], U: ["", "muted"] };
const markOf = (side, metric) => (side ? side[1][metric] : "U");

function standing(index, view, metric, [position, , ...sides]) {
  const own = sides.map((side) => markOf(side, metric));
  const marks = own.join("");
  const moved = own.length === 2 && own[0] !== own[1] && !own.some((mark) => mark in MARKS);
  const unanswered = marks.includes("U");
  return {
    all: true,
    unanswered,
    flipped: marks === "PF" || marks === "FP" || moved,
    changed: sides.length === 2 && !unanswered && sides[0][0] !== sides[1][0],
    free: marks === "PP" && view.masked[metric].includes(index.groupOf[position]),
    passed: marks === "P",
    failed: marks === "F",
  };
}

const PAIR_FILTERS = [["flipped", "flipped"], ["changed", "answer changed"], ["free", "free points"]];
const SINGLE_FILTERS = [["failed", "failed"], ["passed", "passed"]];

const FILTERS = ["view", "metric", "group", "show"];

function fill(select, options, chosen = select.value) {
  select.replaceChildren(...options.map(([value, text]) => new Option(text, value)));
  if (options.some(([value]) => String(value) === String(chosen))) select.value = chosen;
  select.parentElement.hidden = options.length < 2;
}

const numbered = (names) => names.map((name, position) => [position, name]);

// A stretch is [the same words, those removed, those added].
function rewordedView(stretches, side, className, sign, tag) {
  const pieces = stretches.flatMap((stretch) => [
    stretch[0].replaceAll("\n", `\n${sign}`),
    stretch[side] && element(tag, "", stretch[side].replaceAll("\n", `\n${sign}`)),
  ]);
  return element("span", `line ${className}`, sign, ...pieces);
}

// A change is [first line, line after the last, new lines], and the stretches if it rewords.
function diffView(lines, changes) {
  const shown = element("pre", "boxed");
  const add = (className, sign, some) =>
    some.forEach((line) => shown.append(element("span", `line ${className}`, sign + line)));
  const context = (some, before, after) => {
    if (some.length <= before + after + 1) return add("", "  ", some);
    add("", "  ", some.slice(0, before));
    add("gap", "  ", [`… ${some.length - before - after} lines are the same …`]);
    add("", "  ", some.slice(some.length - after));
  };
  let done = 0;
  changes.forEach(([start, end, added, stretches], number) => {
    context(lines.slice(done, start), number ? CONTEXT_LINES : 0, CONTEXT_LINES);
    if (stretches) {
      shown.append(rewordedView(stretches, 1, "bad", "- ", "del"));
      shown.append(rewordedView(stretches, 2, "good", "+ ", "ins"));
    } else {
      add("bad", "- ", lines.slice(start, end));
      add("good", "+ ", added);
    }
    done = end;
  });
  context(lines.slice(done), CONTEXT_LINES, 0);
  return shown;
}

const folded = (title, text) =>
  element("details", "more", element("summary", "", title), element("pre", "boxed", text));

function promptView(view, details) {
  const text = details.prompts[view.prompt];
  if (text === undefined) return [];
  const changes = details.changes[view.diff];
  if (!changes) return [element("h4", "", "Prompt"), element("pre", "boxed", text)];
  return [
    element("h4", "", "What changed in the prompt"),
    changes.length ? diffView(text.split("\n"), changes) : element("p", "muted", "Nothing."),
    folded("The whole prompt", text),
  ];
}

function replyView(title, reply) {
  const shown = element("div", "", element("h4", "", title));
  const [text, remark, reasoning] = reply ?? ["", "No call was made."];
  if (text) shown.append(element("pre", "boxed", text));
  if (remark) shown.append(element("p", "muted", remark));
  if (reasoning) shown.append(folded("Reasoning", reasoning));
  return shown;
}

const repliesOf = (view, details, repeat) =>
  view.columns.map((column) => details.replies[`${column}/${repeat}`]);

async function start() {
  // The chunks come after this script, so that cases are listed while a large file still loads.
  const packed = new Promise((resolve) =>
    addEventListener("DOMContentLoaded", () => resolve(document.querySelectorAll("script.chunk"))),
  );
  const index = await unpack(byId("index"));
  const chunks = [];
  const chunk = (number) => (chunks[number] ??= packed.then((all) => unpack(all[number])));
  const detailsOf = async (position) =>
    (await chunk(Math.floor(position / index.chunkSize)))[position % index.chunkSize];
  const currentView = () => index.views[byId("view").value];
  let found = [];
  let page = 0;
  let latestFilter = 0;

  function rowView(view, metric, row) {
    const [position, repeat, ...sides] = row;
    const is = standing(index, view, metric, row);
    const answers = sides.map((side) => {
      const mark = markOf(side, metric);
      const [sign, tone] = MARKS[mark] ?? [`[${mark}] `, ""];
      return element("span", tone, sign + (side ? index.answers[side[0]] : "no call"));
    });
    const summary = element(
      "summary",
      "",
      element("span", "", index.cases[position] + (index.repeats > 1 ? ` (${repeat + 1})` : "")),
      element("span", "muted", index.groups[index.groupOf[position]] ?? ""),
      ...answers,
    );
    if (is.flipped) summary.append(element("span", "bad", "flipped"));
    if (is.free) summary.append(element("span", "warn", "free point"));
    const shown = element("details", "case", summary);
    const open = async () => {
      const details = await detailsOf(position);
      const replies = repliesOf(view, details, repeat).map((reply, side) =>
        replyView(view.titles.length > 1 ? `Reply, ${view.titles[side]}` : "Reply", reply),
      );
      const body = element("div", "", ...promptView(view, details));
      body.append(element("div", "columns", ...replies));
      const passing = details.passing[metric];
      if (passing) body.append(element("p", "muted", `Right answer: ${passing}`));
      shown.append(body);
    };
    shown.addEventListener("toggle", open, { once: true });
    return shown;
  }

  function draw() {
    const first = page * PAGE_SIZE;
    const rows = found.slice(first, first + PAGE_SIZE);
    const view = currentView();
    const titles = ["case", index.groups.length ? "group" : "", ...view.titles];
    byId("titles").replaceChildren(...titles.map((title) => element("span", "", title)));
    byId("rows").replaceChildren(...rows.map((row) => rowView(view, byId("metric").value, row)));
    const [from, to, total] = [first + 1, first + rows.length, found.length].map((number) =>
      number.toLocaleString("en"),
    );
    const unrun = index.unrun ? ` ${index.unrun.toLocaleString("en")} of the cases were not run.` : "";
    byId("count").textContent = rows.length ? `${from}–${to} of ${total}` : `No case matches.${unrun}`;
    // A closed list cuts a long name.
    const names = ["view", "metric", "group"].map((id) => byId(id).selectedOptions[0].text);
    byId("chosen").textContent = names.slice(0, byId("group").value === "all" ? 2 : 3).join(" · ");
    remember();
    byId("previous").disabled = page === 0;
    byId("next").disabled = first + PAGE_SIZE >= found.length;
  }

  async function matches(view, [position, repeat], wanted) {
    const details = await detailsOf(position);
    const texts = [
      index.cases[position],
      details.prompts[view.prompt],
      ...(details.changes[view.diff] ?? []).map(([, , added]) => added.join("\n")),
      ...repliesOf(view, details, repeat).flat(),
    ];
    return texts.some((text) => text?.toLowerCase().includes(wanted));
  }

  async function search(view, rows, wanted) {
    const hits = await Promise.all(rows.map((row) => matches(view, row, wanted)));
    return rows.filter((_, at) => hits[at]);
  }

  function choose(view) {
    for (const [id, value] of [["view", view], ["group", "all"], ["show", "all"]]) byId(id).value = value;
    return filter();
  }

  // Arms run on different cases, so a search also looks in those that are not shown.
  async function searchElsewhere(wanted) {
    const seen = new Set(found.map(([position]) => position));
    const others = [];
    for (const [number, view] of index.views.entries()) {
      if (view === currentView()) continue;
      const rows = await search(view, view.rows.filter(([position]) => !seen.has(position)), wanted);
      rows.forEach(([position]) => seen.add(position));
      if (rows.length) others.push([number, rows.length]);
    }
    return others;
  }

  async function filter({ typed = false, saved = {} } = {}) {
    const thisFilter = ++latestFilter;
    const view = currentView();
    const particular = view.columns.length === 2 ? PAIR_FILTERS : SINGLE_FILTERS;
    fill(byId("show"), [["all", "all"], ...particular, ["unanswered", "unanswered"]], saved.show);
    const [, metric, group, show] = FILTERS.map((id) => byId(id).value);
    let rows = view.rows.filter(
      (row) =>
        (group === "all" || index.groupOf[row[0]] === Number(group)) &&
        standing(index, view, metric, row)[show],
    );
    const wanted = byId("search").value.trim().toLowerCase();
    byId("elsewhere").replaceChildren();
    if (wanted) {
      byId("count").textContent = "Searching…";
      rows = await search(view, rows, wanted);
      if (thisFilter !== latestFilter) return;
    }
    [found, page] = [rows, saved.page * PAGE_SIZE < rows.length ? saved.page : 0];
    draw();
    const others = wanted ? await searchElsewhere(wanted) : [];
    if (thisFilter !== latestFilter) return;
    const isNarrowed = group !== "all" || show !== "all";
    if (typed && !rows.length && !isNarrowed && others.length) return choose(others[0][0]);
    for (const [number, count] of others) {
      const button = element("button", "", `${count} more under “${index.views[number].name}”`);
      button.addEventListener("click", () => choose(number).then(() => byId("view").focus()));
      byId("elsewhere").append(button);
    }
  }

  // The history keeps it through a reload. The address is left alone, since it may be signed.
  function remember() {
    const chosen = [...FILTERS, "search"].map((id) => [id, byId(id).value]);
    history.replaceState({ ...Object.fromEntries(chosen), page }, "");
  }

  const saved = history.state ?? { metric: index.metric };
  fill(byId("view"), numbered(index.views.map((view) => view.name)), saved.view);
  fill(byId("metric"), numbered(index.metrics), saved.metric);
  fill(byId("group"), [["all", "all"], ...numbered(index.groups)], saved.group);
  byId("search").value = saved.search ?? "";
  addEventListener("hashchange", remember);
  for (const id of FILTERS) byId(id).addEventListener("change", () => filter());
  let typing;
  byId("search").addEventListener("input", () => {
    clearTimeout(typing);
    typing = setTimeout(filter, TYPING_PAUSE_MS, { typed: true });
  });
  for (const [id, step, other] of [["previous", -1, "next"], ["next", 1, "previous"]]) {
    byId(id).addEventListener("click", () => {
      page += step;
      draw();
      if (byId(id).disabled) byId(other).focus();
    });
  }
  await filter({ saved });
}

start();
