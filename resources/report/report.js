// Draws the photos on the map and lists them. Users' text only ever becomes text nodes.
const ROWS_AT_ONCE = 500;
const COLUMNS = [
  { key: "photo", title: "Photo" },
  { key: "label", title: "Status" },
  { key: "confidence", title: "Confidence", digits: 2 },
  { key: "uncertainty_m", title: "95% radius", digits: 1, unit: " m" },
  { key: "distance_from_recorded_m", title: "From recorded", digits: 1, unit: " m" },
  { key: "heading_deg", title: "Heading", digits: 0, unit: "°" },
  { key: "altitude_m", title: "Altitude", digits: 1, unit: " m" },
  { key: "sqp_altitude_m", title: "SQP altitude", digits: 1, unit: " m" },
  { key: "review", title: "Review" },
  { key: "reason", title: "Reason" },
];
// Outlines of the markers, by matplotlib's names; any other is a circle.
const SHAPES = {
  "^": [[0, -1.3], [1.2, 0.9], [-1.2, 0.9]],
  s: [[-0.7, -0.7], [0.7, -0.7], [0.7, 0.7], [-0.7, 0.7]],
  D: [[0, -1.3], [1.3, 0], [0, 1.3], [-1.3, 0]],
  X: [[0, -0.5], [0.7, -1.2], [1.2, -0.7], [0.5, 0], [1.2, 0.7], [0.7, 1.2], [0, 0.5], [-0.7, 1.2], [-1.2, 0.7], [-0.5, 0], [-1.2, -0.7], [-0.7, -1.2]],
};
const INK = "#0b0f14";

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function shown(photo, { key, digits, unit = "" }) {
  const value = photo[key];
  return value === null ? "" : digits === undefined ? value : value.toFixed(digits) + unit;
}

function trace(context, marker, x, y, radius) {
  context.beginPath();
  if (SHAPES[marker]) SHAPES[marker].forEach(([dx, dy]) => context.lineTo(x + dx * radius, y + dy * radius));
  else context.arc(x, y, radius, 0, 2 * Math.PI);
  context.closePath();
}

// Leaflet's canvas has circles only, and an element for each point is too slow for a long flight.
const Marker = L.CircleMarker.extend({
  _updatePath() {
    if (!this._renderer._drawing || this._empty()) return;
    trace(this._renderer._ctx, this.options.marker, this._point.x, this._point.y, this._radius);
    this._renderer._fillStroke(this._renderer._ctx, this);
  },
});

function swatch(colour, marker, hollow = false) {
  const canvas = element("canvas", { width: 36, height: 36 });
  const context = Object.assign(canvas.getContext("2d"), { fillStyle: hollow ? INK : colour, strokeStyle: colour, lineWidth: 4 });
  trace(context, marker, 18, 18, hollow ? 18 : 10);
  context.fill();
  context.stroke();
  return canvas;
}

function describe(photo) {
  const place = (lat, lon) => (lat === null ? "" : `${lat.toFixed(6)}, ${lon.toFixed(6)}`);
  const rows = [
    ...COLUMNS.slice(1).map((column) => [column.title, shown(photo, column)]),
    ["Centre (lat, lon)", place(photo.lat, photo.lon)],
    ["Corrected to", place(photo.corrected_lat, photo.corrected_lon)],
  ].filter(([, value]) => value);
  const items = rows.flatMap(([title, value]) => [element("dt", {}, title), element("dd", {}, value)]);
  return element("div", {}, element("b", {}, photo.photo), element("dl", {}, ...items));
}

// Returns the function that opens a photo on the map.
function showMap(map, imagery, heat, photos, data) {
  map.fitBounds(data.bounds, { animate: false });
  map.setMinZoom(map.getZoom() - 2);
  L.control.scale({ imperial: false, maxWidth: 160 }).addTo(map);
  map.scrollWheelZoom.disable(); // until the map is clicked, so that the page can scroll past it
  map.once("focus click", () => map.scrollWheelZoom.enable());

  const placed = photos.filter((photo) => photo.point);
  const crowded = placed.length > 300;
  const outline = (photo, options) =>
    L.polygon(photo.footprint ?? [], { color: data.marks[photo.mark][0], dashArray: photo.mark === "Located" ? null : "5 4", interactive: false, ...options });
  const chosen = L.layerGroup().addTo(map);
  map.on("popupclose", () => chosen.clearLayers());
  const open = (photo, at = photo.point ?? photo.recorded) => {
    map.openPopup(describe(photo), at, { minWidth: 240 });
    chosen.clearLayers();
    if (photo.mark) outline(photo, { weight: 3, fillOpacity: 0.12 }).addTo(chosen);
  };
  const marker = (photo, at, label) => {
    const [fillColor, marker] = data.marks[label];
    const options = { marker, fillColor, fillOpacity: 1, color: INK, weight: crowded ? 0.5 : 1, radius: crowded ? 3 : 6 };
    return new Marker(at, options).on("click", () => open(photo, at));
  };
  const ramp = element("span", { className: "ramp", title: "From no match to a sure match" });
  ramp.style.background = `linear-gradient(90deg, ${data.heatColours}), ${INK}`;
  const thin = { weight: 1, fill: false, interactive: false };

  // From the bottom up: the title, whether it starts shown, its key, and its items with what draws one.
  const layers = [
    ["Imagery", true, "", imagery.getLayers(), (layer) => layer.setZIndex(1)],
    ["MH-FPI heat", false, ramp, heat.getLayers(), (layer) => layer.setZIndex(2)],
    ["SQP squares", false, swatch(data.squareColour, "s", true), placed.map((p) => p.square), (square) => L.polygon(square, { ...thin, color: data.squareColour })],
    ["Footprints", !crowded, swatch(data.marks.Located[0], "s", true), placed, (p) => outline(p, { ...thin, opacity: 0.7 })],
    ["Track", true, "", [data.track], (track) => L.polyline(track, { ...thin, color: "#fff", weight: crowded ? 0.7 : 1.8 })],
    ["Recorded", true, swatch(...data.marks.Recorded), photos.filter((p) => p.recorded), (p) =>
      L.layerGroup([L.polyline(p.point ? [p.point, p.recorded] : [], { ...thin, color: data.marks.Recorded[0] }), marker(p, p.recorded, "Recorded")])],
    ...Object.keys(data.marks).reverse().map((label) =>
      [label, true, swatch(...data.marks[label]), placed.filter((p) => p.mark === label), (p) => marker(p, p.point, label)]),
  ];
  for (const [title, checked, key, items, draw] of layers) {
    if (!items.some(Boolean)) continue;
    let group;
    const box = element("input", { type: "checkbox", checked });
    box.onchange = () => {
      if (box.checked) (group ??= L.layerGroup(items.filter(Boolean).map(draw))).addTo(map);
      else group?.remove();
    };
    box.onchange();
    document.getElementById("layers").prepend(element("label", {}, box, key, title));
  }
  return open;
}

function showTable(photos, open) {
  const [table, filter, more] = ["photos", "filter", "more"].map((id) => document.getElementById(id));
  const columns = COLUMNS.filter((column) => photos.some((photo) => photo[column.key] !== null));
  const alignment = (column) => (column.digits === undefined ? "" : "number");
  let sorted = photos;
  let limit = ROWS_AT_ONCE;

  function row(photo) {
    const cells = columns.map((column) =>
      element("td", { className: column.key === "label" ? `status ${photo.status}` : alignment(column) }, shown(photo, column)));
    return element("tr", photo.point ? { className: "placed", onclick: () => open(photo) } : {}, ...cells);
  }
  function fill() {
    const wanted = filter.value.toLowerCase();
    const kept = sorted.filter((p) => [p.photo, p.label, p.review, p.reason].join("\n").toLowerCase().includes(wanted));
    table.tBodies[0].replaceChildren(...kept.slice(0, limit).map(row));
    more.hidden = kept.length <= limit;
    more.textContent = `Show more (${limit} of ${kept.length} shown)`;
  }
  function sortBy({ key, digits }, header) {
    const sign = header.ariaSort === "ascending" ? -1 : 1;
    const compare = digits === undefined ? new Intl.Collator(undefined, { numeric: true }).compare : (a, b) => a - b;
    for (const other of header.parentNode.children) other.ariaSort = null;
    header.ariaSort = sign > 0 ? "ascending" : "descending";
    const known = photos.filter((photo) => photo[key] !== null).sort((a, b) => sign * compare(a[key], b[key]));
    sorted = known.concat(photos.filter((photo) => photo[key] === null));
    fill();
  }

  table.tHead.rows[0].append(...columns.map((column) =>
    element("th", { className: alignment(column), onclick: (event) => sortBy(column, event.currentTarget) }, column.title)));
  filter.oninput = fill;
  more.onclick = () => {
    limit *= 2;
    fill();
  };
  fill();
}

function showReport(map, imagery, heat, data) {
  const photos = data.photos.map((values) => Object.fromEntries(data.fields.map((field, n) => [field, values[n]])));
  for (const photo of photos) photo.label = data.statuses[photo.status];
  const open = showMap(map, imagery, heat, photos, data);
  showTable(photos, (photo) => {
    map.getContainer().scrollIntoView({ behavior: "smooth", block: "center" });
    map.panTo(photo.point, { animate: false });
    open(photo);
  });
}
