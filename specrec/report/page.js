// The table of photos. Its filters live in the address, so a count anywhere on the page is a plain link.
// Users' text only ever becomes text nodes.
"use strict";

const PAGE_SIZE = 20;
const STRANGER = "none";
const OUTCOMES = {
  doubtful: "doubtful",
  wrong: "wrong",
  right: "right",
  judged: "right or wrong",
  stranger: "not in the gallery",
  unlabelled: "no label",
  unreadable: "unreadable",
  reference: "reference",
  corrected: "corrected here",
};
const byId = id => document.getElementById(id);
const byText = new Intl.Collator(undefined, { numeric: true }).compare;
const ORDERS = {
  "": (a, b) => b.doubt - a.doubt || (a.confidence ?? 2) - (b.confidence ?? 2),
  photo: (a, b) => byText(a.photo.name, b.photo.name),
  answer: (a, b) => byText(a.answer, b.answer),
  object: (a, b) => byText(a.label, b.label),
  verdict: (a, b) => byText(a.verdict, b.verdict),
  confidence: (a, b) => (a.confidence ?? -1) - (b.confidence ?? -1),
};

const datasets = JSON.parse(byId("datasets").textContent);
const rows = datasets.flatMap(unpack);
const filters = byId("filters").elements;
let shown = [];
let start = 0;
let reviewed = 0;

function unpack(set) {
  const word = place => set.words[place];
  Object.assign(set, { portraits: new Map(set.objects), changes: new Map(), isSaved: true });
  const row = (photo, own) => ({
    set, photo, label: photo.label ?? "", protocol: "", method: "", verdict: "", reason: "",
    confidence: null, doubt: 0, answer: "", others: [], found: [], ...own,
  });
  const answers = set.rows.map(([place, protocol, method, outcome, verdict, reason, confidence, doubt, tied, ranked]) => {
    const photo = set.photos[place];
    const [answer = "", ...others] = ranked.map(word);
    return row(photo, {
      protocol: word(protocol), method: word(method), outcome: word(outcome), verdict: word(verdict),
      reason: word(reason) || (tied ? "its best two objects tie" : ""), confidence, doubt, answer, others,
      found: photo.found?.filter(each => each.protocol === word(protocol) && each.method === word(method)) ?? [],
    });
  });
  const unreadable = set.photos.filter(photo => photo.problem)
    .map(photo => row(photo, { outcome: "unreadable", reason: photo.problem, doubt: 0.5 }));
  const references = set.photos.filter(photo => photo.reference)
    .map(photo => row(photo, { outcome: "reference", protocol: photo.reference, doubt: -1 }));
  return [...answers, ...unreadable, ...references];
}

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.flat().filter(Boolean));
  return made;
}

const named = text => element("bdi", { className: "name" }, text);
const small = (...parts) => element("small", {}, ...parts);
const tag = (text, kind = "") => element("span", { className: `tag ${kind}` }, text);
const picture = (src, alt) => src ? element("img", { src, alt }) : element("div", { className: "blank" });
const listed = (parts, mark) => parts.filter(Boolean).flatMap((part, place) => [place ? mark : "", named(part)]);
const percent = share => share === null ? "" : `${(100 * share).toFixed(1)}%`;
const posed = (row, object) => row.photo.posed?.find(([name]) => name === object)?.[1];
const drawn = (row, object) => picture(posed(row, object) ?? row.set.portraits.get(object), `The scan of ${object}`);
const answersOf = row => row.set.findsAll ? row.found.map(each => each.object) : [row.answer];
const labelText = label => label === STRANGER ? OUTCOMES.stranger : label || OUTCOMES.unlabelled;
const whereFrom = row => listed([row.set.dataset, row.protocol, row.method], " · ");

// Filtering and sorting

function offerChoices() {
  const distinct = values => [...new Set(values)].filter(Boolean).sort(byText).map(each => [each, each]);
  const objects = distinct(datasets.flatMap(set => [...set.portraits.keys()]));
  const all = ["", "all"];
  const choices = {
    dataset: [all, ...distinct(datasets.map(set => set.dataset))],
    protocol: [all, ...distinct(rows.map(row => row.protocol))],
    method: [["", "recommended"], ["*", "all"], ...distinct(rows.map(row => row.method))],
    object: [all, ...objects],
    answer: [all, ...objects],
    verdict: [all, ...distinct(rows.map(row => row.verdict))],
    outcome: [all, ...Object.entries(OUTCOMES)],
    order: [["", "doubtful first"], ...Object.keys(ORDERS).filter(Boolean).flatMap(key => [[key, `${key} ▲`], [`-${key}`, `${key} ▼`]])],
  };
  for (const [key, options] of Object.entries(choices)) {
    for (const [value, text] of options) filters[key].add(new Option(text, value));
  }
}

function hasOutcome(row, outcome) {
  if (outcome === "doubtful") return row.doubt >= 1;
  if (outcome === "judged") return row.outcome === "right" || row.outcome === "wrong";
  if (outcome === "corrected") return row.set.changes.has(row.photo.name);
  return row.outcome === outcome;
}

const folded = text => text.normalize().toLowerCase();

function applyFilters() {
  const want = Object.fromEntries(new FormData(byId("filters")));
  const terms = folded(want.search).split(/\s+/).filter(Boolean);
  const text = row => row.text ??= folded([row.photo.name, row.label, ...answersOf(row), row.verdict, row.reason].join("\n"));
  shown = rows.filter(row =>
    (!row.method || want.method === "*" || row.method === (want.method || row.set.featured))
    && (!want.dataset || row.set.dataset === want.dataset)
    && (!want.protocol || !row.protocol || row.protocol === want.protocol)
    && (!want.object || row.label === want.object)
    && (!want.answer || answersOf(row).includes(want.answer))
    && (!want.verdict || row.verdict === want.verdict)
    && (!want.outcome || hasOutcome(row, want.outcome))
    && terms.every(term => text(row).includes(term)));
  const key = want.order.replace("-", "");
  const sign = want.order.startsWith("-") ? -1 : 1;
  shown.sort((a, b) => sign * ORDERS[key](a, b));
  for (const button of document.querySelectorAll("[data-order]")) {
    button.parentNode.ariaSort = button.dataset.order !== key ? null : sign > 0 ? "ascending" : "descending";
  }
  showPage(0);
}

function filterByHand() {
  const chosen = [...new FormData(byId("filters"))].filter(([, value]) => value);
  history.replaceState(null, "", `#photos?${new URLSearchParams(chosen)}`);
  applyFilters();
}

function filterByAddress() {
  if (!location.hash.startsWith("#photos?")) return;
  const wanted = new URLSearchParams(location.hash.slice("#photos?".length));
  for (const field of filters) {
    field.value = wanted.get(field.name) ?? "";
    if (field.selectedIndex < 0) field.value = "";
  }
  applyFilters();
  byId("photos").scrollIntoView();
}

// The table

function verdictOf(row) {
  const isDisputed = row.outcome === "wrong" || (row.outcome === "stranger" && row.verdict === "match");
  return [
    row.verdict && tag(row.verdict, row.verdict === "match" && !isDisputed ? "good" : ""), " ",
    ["wrong", "unreadable", "reference"].includes(row.outcome) && tag(row.outcome, row.outcome === "reference" ? "" : "bad"), " ",
    small(row.reason),
  ];
}

function tableRow(row, place) {
  const cell = (title, ...children) => {
    const made = element("td", {}, ...children);
    if (title) made.dataset.title = title;
    return made;
  };
  const pictured = (image, ...text) => element("div", { className: "pictured" }, image, element("div", {}, ...text));
  const object = name => row.set.portraits.has(name) ? pictured(drawn(row, name), named(name)) : small(labelText(name));
  const change = row.set.changes.get(row.photo.name);
  const answer = row.set.findsAll ? listed(answersOf(row), ", ") : row.answer && object(row.answer);
  return element("tr", { onclick: () => review(place) },
    cell("", pictured(picture(row.photo.thumbnail, ""), element("button", {}, named(row.photo.name)), element("br"), small(whereFrom(row)))),
    cell("answer", answer),
    cell("true object", object(change ?? row.label), change !== undefined && tag("corrected")),
    cell("", verdictOf(row)),
    cell("confidence", percent(row.confidence)),
    cell("runners-up", !row.set.findsAll && row.others.length > 0 && small(listed(row.others, ", "))));
}

function showPage(first) {
  start = first;
  const page = shown.slice(start, start + PAGE_SIZE);
  byId("rows").replaceChildren(...page.map((row, offset) => tableRow(row, start + offset)));
  byId("count").textContent = shown.length
    ? `${start + 1}–${start + page.length} of ${shown.length.toLocaleString("en")}. Choose a photo to review it.`
    : "No photo fits these filters.";
  byId("earlier").disabled = start === 0;
  byId("later").disabled = start + PAGE_SIZE >= shown.length;
}

// Reviewing one photo

function comparison(row) {
  const figure = (image, role, object) => element("figure", {}, image, element("figcaption", {},
    small(role), " ", object && [named(object), row.photo.posed && !posed(row, object) && small(" (not posed)")]));
  const object = (role, name) => row.set.portraits.has(name) && figure(drawn(row, name), role, name);
  return element("div", { className: "compared" },
    figure(picture(row.photo.thumbnail, "The photo"), "Photo"),
    object("Answer", row.answer),
    object("True object", row.label),
    row.others.filter(name => name !== row.label).slice(0, 2).map(name => object("Runner-up", name)));
}

function scene(row) {
  const boxes = row.found.map(({ object, verdict, box: [x, y, width, height] }) => element("span", {
    className: verdict, style: `left:${x}%;top:${y}%;width:${width}%;height:${height}%`,
  }, named(object)));
  return element("div", { className: "scene" }, picture(row.photo.thumbnail, "The photo"), boxes);
}

function correction(row) {
  if (row.photo.reference) return element("p", { className: "note" }, "It is a reference, so its label is changed in the dataset itself.");
  const label = row.set.changes.get(row.photo.name) ?? row.label;
  const choose = choice => {
    if (choice === row.label) row.set.changes.delete(row.photo.name);
    else row.set.changes.set(row.photo.name, choice);
    row.set.isSaved = false;
    offerSaving();
    review(reviewed);
  };
  const likely = new Set([row.answer, row.label, ...row.others, STRANGER].filter(Boolean));
  const buttons = [...likely].map(each => element("button", { ariaPressed: String(each === label), onclick: () => choose(each) }, named(labelText(each))));
  const options = ["", STRANGER, ...row.set.portraits.keys()].map(each => new Option(labelText(each), each, false, each === label));
  const any = element("select", { ariaLabel: "Any object", onchange: event => choose(event.target.value) }, options);
  return element("p", { className: "choices" }, "This photo shows", buttons, any,
    label !== row.label && small("Corrected. Close this view to save the sheet."));
}

function evidenceCommand(row) {
  const quoted = word => /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
  const isScene = row.set.findsAll && !row.photo.words.some(word => /^--(box|mask)=/.test(word));
  const words = [
    "specrec", "identify", ...row.photo.words, ...isScene ? ["--all"] : [], `--gallery=./${row.set.dataset}`,
    `--protocol=${row.protocol}`, `--method=${row.method}`, "--pictures=evidence",
  ];
  return [
    element("p", { className: "note" }, "To draw its full evidence, run this in the report’s folder:"),
    element("pre", {}, element("code", {}, words.map(quoted).join(" "))),
  ];
}

function review(place) {
  const row = shown[reviewed = place];
  showPage(place - place % PAGE_SIZE);
  byId("place").textContent = `${place + 1} of ${shown.length.toLocaleString("en")}`;
  byId("back").disabled = place === 0;
  byId("on").disabled = place === shown.length - 1;
  byId("reviewed").replaceChildren(element("div", {},
    element("h3", {}, named(row.photo.name), " ", small(whereFrom(row))),
    element("p", {}, row.found.length > 1 && small("Its surest object: "), verdictOf(row), row.confidence !== null && small(` · confidence ${percent(row.confidence)}`)),
    row.set.findsAll && row.photo.thumbnail ? scene(row) : comparison(row),
    row.outcome !== "unreadable" && !row.set.findsAll && correction(row),
    row.method && evidenceCommand(row)));
  if (!byId("review").open) byId("review").showModal();
}

// Saving corrections

function sheetOf(set) {
  const guarded = text => /^['=+\-@\t\r]/.test(text) ? `'${text}` : text;
  const labels = new Map(set.corrections);
  for (const [photo, label] of set.changes) labels.set(guarded(photo), guarded(label));
  const lines = [["photo", "object"], ...labels].map(cells => cells
    .map(cell => `"${cell.replace(/^(?=[=+\-@\t\r])/, "'").replaceAll('"', '""')}"`).join(","));
  return `\ufeff${lines.join("\r\n")}\r\n`;
}

function offerSaving() {
  byId("saving").replaceChildren(...datasets.filter(set => set.changes.size).map(set => {
    const save = () => {
      const href = URL.createObjectURL(new Blob([sheetOf(set)], { type: "text/csv" }));
      element("a", { href, download: "corrections.csv" }).click();
      set.isSaved = true;
    };
    return element("p", { className: "notice" },
      element("button", { onclick: save }, "Save corrections.csv"),
      ` ${set.changes.size} corrected in `, named(set.dataset),
      ". Put the file in that dataset’s folder, in place of any older one, and run again.");
  }));
}

byId("filters").oninput = filterByHand;
byId("filters").onsubmit = event => event.preventDefault();
for (const button of document.querySelectorAll("[data-order]")) {
  button.onclick = () => {
    filters.order.value = (filters.order.value === button.dataset.order ? "-" : "") + button.dataset.order;
    filterByHand();
  };
}
byId("earlier").onclick = () => showPage(start - PAGE_SIZE);
byId("later").onclick = () => showPage(start + PAGE_SIZE);
byId("back").onclick = () => review(reviewed - 1);
byId("on").onclick = () => review(reviewed + 1);
byId("close").onclick = () => byId("review").close();
addEventListener("keydown", event => {
  const button = { ArrowLeft: "back", ArrowRight: "on" }[event.key];
  if (button && byId("review").open && event.target.tagName !== "SELECT") byId(button).click();
});
addEventListener("hashchange", filterByAddress);
addEventListener("click", event => {
  if (event.target.closest("a")?.href === location.href) filterByAddress(); // no hashchange follows
});
addEventListener("beforeunload", event => {
  if (datasets.some(set => set.changes.size && !set.isSaved)) event.preventDefault();
});

offerChoices();
applyFilters();
filterByAddress();
