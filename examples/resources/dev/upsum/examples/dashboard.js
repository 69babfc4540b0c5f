"use strict";

const PLOT = { left: 40, right: 514, top: 8, bottom: 168 };
const GRID_STEPS = 4;

const byId = (id) => document.getElementById(id);
const whole = (number) => number.toLocaleString("en-US");
const millis = (number) => (number === null ? "–" : `${number.toFixed(1)} ms`);

function shape(name, attributes, text = "") {
  const element = document.createElementNS("http://www.w3.org/2000/svg", name);
  Object.entries(attributes).forEach(([key, value]) => element.setAttribute(key, value));
  element.textContent = text;
  return element;
}

/** The smallest round number that is at least `step`. */
function roundStep(step) {
  const power = 10 ** Math.floor(Math.log10(step));
  return power * [1, 2, 5, 10].find((multiple) => multiple * power >= step);
}

/** Splits the seconds into unbroken runs of points: a second without requests has no latency. */
function runsOf(values, x, y) {
  const runs = [[]];
  values.forEach((value, i) => (value === null ? runs.push([]) : runs.at(-1).push([x(i), y(value)])));
  return runs.filter((run) => run.length > 0);
}

function drawChart(svg, seconds, fields) {
  const highest = Math.max(GRID_STEPS, ...seconds.flatMap((second) => fields.map((field) => second[field])));
  const step = roundStep(highest / GRID_STEPS);
  const steps = Math.ceil(highest / step);
  const x = (i) => PLOT.left + ((PLOT.right - PLOT.left) * i) / (seconds.length - 1);
  const y = (value) => PLOT.bottom - ((PLOT.bottom - PLOT.top) * value) / (step * steps);

  svg.replaceChildren(
    shape("text", { x: PLOT.left, y: PLOT.bottom + 17 }, `${seconds.length} s ago`),
    shape("text", { x: PLOT.right, y: PLOT.bottom + 17, "text-anchor": "end" }, "now"),
  );
  for (let value = 0; value <= step * steps; value += step) {
    svg.append(
      shape("line", { x1: PLOT.left, x2: PLOT.right, y1: y(value), y2: y(value) }),
      shape("text", { x: PLOT.left - 8, y: y(value) + 4, "text-anchor": "end" }, whole(value)),
    );
  }
  for (const field of fields) {
    for (const run of runsOf(seconds.map((second) => second[field]), x, y)) {
      const line = `M${run[0]}L${run.join("L")}`;
      svg.append(
        shape("path", { class: `area ${field}`, d: `${line}V${PLOT.bottom}H${run[0][0]}Z` }),
        shape("path", { class: `line ${field}`, d: line }),
      );
    }
  }
}

function routeRow(route, mostRequests) {
  const share = document.createElement("div");
  share.className = "share";
  share.style.width = `${(100 * route.requests) / mostRequests}%`;

  const row = document.createElement("tr");
  const cells = [route.name, share, whole(route.requests), whole(route.visitors), millis(route.p50), millis(route.p99)];
  // append() makes a string a text node, so a route's name is never read as markup.
  cells.forEach((content) => row.insertCell().append(content));
  return row;
}

function show({ total, routes, seconds }) {
  byId("requests").textContent = whole(total.requests);
  byId("visitors").textContent = whole(total.visitors);
  byId("p50").textContent = millis(total.p50);
  byId("p99").textContent = millis(total.p99);
  drawChart(byId("traffic"), seconds, ["requests"]);
  drawChart(byId("latency"), seconds, ["p99", "p50"]);
  byId("routes").replaceChildren(...routes.map((route) => routeRow(route, routes[0].requests)));
}

let updates = 0;

async function refresh() {
  const status = byId("status");
  try {
    show(await (await fetch("figures")).json());
    status.textContent = "Live";
    status.className = "live";
    status.dataset.updates = ++updates;
  } catch (error) {
    status.textContent = `No update: ${error.message}`;
    status.className = "";
  }
  setTimeout(refresh, 1000);
}

refresh();
