// Names and SQL are untrusted text. They enter the page only as text nodes, never as markup.
const SVG = "http://www.w3.org/2000/svg";
const CHART = { left: 52, right: 476, top: 10, bottom: 120 };

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}
const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) => fill(document.createElementNS(SVG, tag), attributes, children);
const number = (value) => value.toLocaleString("en-US");
const short = (value) => value.toLocaleString("en-US", { notation: "compact" });
const clock = (date) => date.toLocaleTimeString("en-GB");

function size(bytes) {
  const power = Math.min(3, Math.floor(Math.log2(Math.max(1, bytes)) / 10));
  return `${number(Math.round(bytes / 1024 ** power))} ${["bytes", "KB", "MB", "GB"][power]}`;
}

function duration(seconds) {
  if (seconds === null) return "unknown";
  if (seconds < 120) return `${seconds} s`;
  return seconds < 7200 ? `${Math.floor(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

function pipeline(task) {
  const stage = (name, value, detail) =>
    html("li", {}, html("small", {}, name), html("strong", {}, value), html("small", {}, detail));
  return html(
    "ol",
    { class: "pipeline" },
    stage("Source", task.source, `lag ${duration(task.lagSeconds)}`),
    stage("Spool", size(task.spoolBytes), "on this host's disk"),
    stage("Writers", `${number(task.rowsApplied)} row changes`, "since this process began"),
    stage("Target", task.target, task.position),
  );
}

function chart(title, samples, key) {
  const most = Math.max(1, ...samples.map((sample) => sample[key] ?? 0));
  const unit = 10 ** Math.floor(Math.log10(most));
  const ceiling = Math.ceil(most / unit) * unit;
  const last = samples.at(-1)?.epochSeconds ?? Date.now() / 1000;
  const span = Math.max(60, last - (samples[0]?.epochSeconds ?? last));
  const x = (seconds) => CHART.right - ((last - seconds) / span) * (CHART.right - CHART.left);
  const y = (value) => CHART.bottom - (value / ceiling) * (CHART.bottom - CHART.top);
  const line = samples.map((sample, i) =>
    sample[key] === null
      ? ""
      : `${i === 0 || samples[i - 1][key] === null ? "M" : "L"}${x(sample.epochSeconds)} ${y(sample[key])}`,
  );
  const grid = [0, ceiling].flatMap((value) => [
    svg("line", { x1: CHART.left, x2: CHART.right, y1: y(value), y2: y(value) }),
    svg("text", { x: CHART.left - 8, y: y(value) + 4, "text-anchor": "end" }, short(value)),
  ]);
  const time = (seconds, anchor) =>
    svg("text", { x: x(seconds), y: CHART.bottom + 18, "text-anchor": anchor }, clock(new Date(seconds * 1000)));
  return html(
    "section",
    {},
    html("h3", {}, title),
    svg(
      "svg",
      { viewBox: "0 0 480 142", role: "img", "aria-label": title },
      ...grid,
      time(last - span, "start"),
      time(last, "end"),
      svg("path", { d: line.join("") }),
    ),
  );
}

function copy(task) {
  const row = (table) =>
    html(
      "tr",
      {},
      html("td", {}, table.table),
      html(
        "td",
        {},
        html("progress", {
          "aria-label": table.table,
          value: table.whole ? 1 : table.copied / Math.max(1, table.total),
        }),
      ),
      html(
        "td",
        {},
        table.whole ? `${number(table.copied)} rows, done` : `${number(table.copied)} of about ${number(table.total)}`,
      ),
    );
  return task.copying === null
    ? []
    : [
        html("h3", {}, `Copy: ${task.copying}`),
        html("small", {}, task.copyWaitsFor),
        html("table", {}, ...task.tables.map(row)),
      ];
}

function ddl(running) {
  return running === null
    ? []
    : [
        html("h3", {}, `DDL, running for ${duration(running.elapsedSeconds)}`),
        html("pre", {}, running.statement),
        html("small", {}, running.progress),
      ];
}

function findings(groups) {
  const entry = (finding) =>
    html("pre", {}, `${finding.id}: ${finding.detail}${finding.cure ? `\n  cure: ${finding.cure}` : ""}`);
  const group = ({ kind, level, count, consequence, first }) => [
    html(
      "div",
      {},
      html("span", { class: level === "change" ? "bad" : "" }, `${kind} (${number(count)})`),
      `: ${consequence}`,
    ),
    ...first.map(entry),
    ...(count > first.length ? [html("small", {}, "tidewire status --json lists them all.")] : []),
  ];
  return groups.length === 0
    ? []
    : [html("h3", {}, "Findings for the cut-over"), ...groups.toReversed().flatMap(group)];
}

function rehearsal(shapes) {
  const finding = ({ id, error, difference }) =>
    error ? `rehearsal-error:${id}: ${error}` : difference && `rehearsal-result:${id}: ${difference}`;
  const millis = (micros, count) => (count === 0 ? "" : (micros / 1000 / count).toFixed(2));
  const row = (shape) =>
    html(
      "tr",
      {},
      html("td", {}, html("code", {}, shape.shape), html("div", { class: "bad" }, finding(shape))),
      html("td", {}, number(shape.seen)),
      html("td", {}, millis(shape.sourceMicros, shape.timed)),
      html("td", {}, millis(shape.targetMicros, shape.timed)),
    );
  const head = ["Statement", "Seen", "Source ms", "Target ms"].map((title) => html("th", {}, title));
  return shapes.length === 0
    ? []
    : [
        html("h3", {}, "Rehearsal, worst first"),
        html("table", { class: "rehearsal" }, html("tr", {}, ...head), ...shapes.map(row)),
      ];
}

function incidents(title, list) {
  const entries = list.flatMap((incident) => [
    html("time", {}, new Date(incident.at).toLocaleString("sv-SE")),
    html("pre", {}, incident.text),
  ]);
  return [html("h3", {}, title), ...(list.length === 0 ? ["None"] : entries)];
}

function card(task) {
  const ended = ["stopped", "terminated", "starting"].includes(task.phase);
  return html(
    "article",
    {},
    html(
      "header",
      {},
      html("h2", {}, task.task),
      html("span", { class: task.ready ? "good" : "bad" }, task.ready || ended ? task.phase : "reconnecting"),
    ),
    pipeline(task),
    html(
      "div",
      { class: "charts" },
      chart("Lag in seconds", task.samples, "lagSeconds"),
      chart("Rows a second", task.samples, "rows"),
    ),
    ...ddl(task.ddl),
    ...copy(task),
    ...incidents("Recent errors", task.errors),
    ...incidents("Recent deadlocks", task.deadlocks),
    ...rehearsal(task.rehearsal),
    ...findings(task.findings),
  );
}

async function refresh() {
  const silent = document.getElementById("silent");
  try {
    const answer = await fetch("status", { signal: AbortSignal.timeout(5000) });
    const status = await answer.json();
    // Redrawing would clear the text that the user has selected.
    if (getSelection().isCollapsed) document.querySelector("main").replaceChildren(...status.tasks.map(card));
    silent.hidden = true;
  } catch {
    if (silent.hidden)
      silent.textContent = `The replicator has not answered since ${clock(new Date())}. This is its last word.`;
    silent.hidden = false;
  }
  setTimeout(refresh, 1000);
}

refresh();
