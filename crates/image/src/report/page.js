"use strict";

const LOUPE_PIXELS = 11;
const STEPS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

// Labels are the user's, so they only ever become text nodes.
function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

const all = (root, selector) => [...root.querySelectorAll(selector)];
const clamp = (value, most) => Math.max(0, Math.min(most, value));

// Undoes `band` of values.rs.
async function unpack(text) {
  const packed = new Blob([Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0))]);
  const stream = packed.stream().pipeThrough(new DecompressionStream("deflate"));
  const planes = new Uint8Array(await new Response(stream).arrayBuffer());
  for (let at = 1; at < planes.length; at++) planes[at] += planes[at - 1];
  return planes;
}

// The fewest digits that tell an f32 from its neighbours.
function shortest(single) {
  let digits = 1;
  while (digits < 9 && Math.fround(single.toPrecision(digits)) !== single) digits++;
  return Number(single.toPrecision(digits));
}

// Returns a function that writes the numbers of the pixel at an index into `cell`.
function makeReading(cell) {
  const [output, source] = [cell.querySelector("output"), cell.querySelector("script")];
  const { type, channels, bandPixels } = source.dataset;
  const size = globalThis[`${type}Array`].BYTES_PER_ELEMENT;
  const [packed, bands] = [source.text.split(" "), []];
  let wanted;
  return async (index) => {
    wanted = index;
    output.ariaBusy = true;
    const band = Math.floor(index / bandPixels);
    const planes = await (bands[band] ??= unpack(packed[band]));
    if (wanted !== index) return;
    const byte = (_, plane) => planes[(plane * planes.length) / (channels * size) + (index % bandPixels)];
    const pixel = new DataView(Uint8Array.from({ length: channels * size }, byte).buffer);
    const numbers = Array.from({ length: channels }, (_, at) => pixel[`get${type}`](at * size, true));
    output.value = (type === "Float32" ? numbers.map(shortest) : numbers).join(" ");
    output.ariaBusy = false;
  };
}

// Returns the line between the two pictures.
function addWipe(figure, stage) {
  const line = element("div", { className: "wipe", role: "slider", tabIndex: 0, ariaLabel: "Wipe" });
  function move(percent) {
    line.ariaValueNow = clamp(percent, 100);
    figure.style.setProperty("--wipe", `${line.ariaValueNow}%`);
  }
  line.onpointerdown = (event) => {
    event.stopPropagation();
    line.setPointerCapture(event.pointerId);
  };
  line.onpointermove = (event) => {
    const box = stage.getBoundingClientRect();
    if (line.hasPointerCapture(event.pointerId)) move((100 * (event.clientX - box.left)) / box.width);
  };
  line.onkeydown = (event) => {
    if (!(event.key in STEPS)) return;
    event.preventDefault();
    event.stopPropagation();
    move(Number(line.ariaValueNow) + 2 * STEPS[event.key][0]);
  };
  stage.append(line);
  move(50);
  return line;
}

function addModes(figure, stage, images) {
  const line = addWipe(figure, stage);
  const copy = Object.assign(images[1].cloneNode(), { className: "shown" });
  const second = element("div", { className: "stage", tabIndex: 0 }, copy);
  stage.after(second);
  const [sides, legends] = [figure.querySelector(".sides"), all(figure, ".legend")];
  sides.before(...legends);
  const both = images.slice(0, 2);
  const modes = [
    { mode: "wipe", label: "Wipe", shown: both, named: both },
    { mode: "sides", label: "Side by side", shown: [], named: both },
    ...images.map((image) => ({ mode: image.className, label: image.alt, shown: [image], named: [image] })),
  ];
  const buttons = modes.map(({ label }, index) =>
    element("button", { title: label, onclick: () => show(index) }, label));
  function show(index) {
    const { mode, shown, named } = modes[index];
    stage.dataset.mode = mode;
    line.hidden = mode !== "wipe";
    second.hidden = mode !== "sides";
    for (const image of images) image.classList.toggle("shown", shown.includes(image));
    for (const legend of legends) legend.hidden = legend.dataset.mode !== mode;
    sides.hidden = legends.some((legend) => !legend.hidden);
    sides.replaceChildren(...named.map((image) => element("span", {}, image.alt)));
    buttons.forEach((button, at) => (button.ariaPressed = at === index));
  }
  figure.querySelector(".main").prepend(element("div", { className: "modes" }, ...buttons));
  show(0);
}

// Returns the loupe's node, and a function that centres it on a pixel.
function makeLoupe(image) {
  const side = LOUPE_PIXELS;
  const canvas = element("canvas", { width: side, height: side });
  const context = canvas.getContext("2d");
  function aim(x, y) {
    context.clearRect(0, 0, side, side);
    context.drawImage(image, x - (side - 1) / 2, y - (side - 1) / 2, side, side, 0, 0, side, side);
  }
  const name = element("span", { title: image.alt }, image.alt);
  return { node: element("div", {}, element("div", { className: "loupe" }, canvas), name), aim };
}

// Returns the form, and its field. `go` takes a column and a row within `size`.
function makePixelField(size, go) {
  const field = element("input", { ariaLabel: "Pixel" });
  const hint = element("small", {}, "Click to pin");
  const form = element("form", {}, "Pixel", field, element("button", {}, "Go"), hint);
  const typed = () => field.value.match(/^\s*(\d+)[\s,]+(\d+)\s*$/)?.slice(1).map(Number);
  field.oninput = () => {
    const isInside = typed()?.every((value, axis) => value < size[axis]);
    field.setCustomValidity(isInside ? "" : `Write X,Y from 0,0 to ${size.map((side) => side - 1)}`);
  };
  form.onsubmit = (event) => {
    event.preventDefault();
    go(typed());
  };
  return [form, field];
}

function addZoom(figure, images) {
  const size = [images[0].naturalWidth, images[0].naturalHeight];
  const loupes = images.slice(0, 3).map(makeLoupe);
  const readings = all(figure, ".readings td").map(makeReading);
  let pinned;
  const pin = (place) => (pinned = aim(place));
  const [form, field] = makePixelField(size, pin);
  function aim(place) {
    const [x, y] = place.map((value, axis) => clamp(Math.floor(value), size[axis] - 1));
    for (const loupe of loupes) loupe.aim(x, y);
    for (const read of readings) read(y * size[0] + x);
    figure.style.setProperty("--x", `${(100 * (x + 0.5)) / size[0]}%`);
    figure.style.setProperty("--y", `${(100 * (y + 0.5)) / size[1]}%`);
    field.value = `${x},${y}`;
    field.setCustomValidity("");
    return [x, y];
  }
  for (const stage of all(figure, ".stage")) {
    const under = ({ clientX, clientY }) => {
      const { left, top, width, height } = stage.getBoundingClientRect();
      return [((clientX - left) * size[0]) / width, ((clientY - top) * size[1]) / height];
    };
    stage.onpointermove = (event) => aim(under(event));
    stage.onpointerdown = (event) => pin(under(event));
    stage.onpointerleave = () => aim(pinned);
    stage.onkeydown = (event) => {
      if (!(event.key in STEPS)) return;
      event.preventDefault();
      pin(pinned.map((value, axis) => value + STEPS[event.key][axis]));
    };
    stage.append(element("div", { className: "marker" }));
    new ResizeObserver(() => stage.classList.toggle("enlarged", stage.clientWidth >= 1.5 * size[0]))
      .observe(stage);
  }
  const nodes = loupes.map((loupe) => loupe.node);
  figure.querySelector("aside").prepend(form, element("div", { className: "loupes" }, ...nodes));
  const listed = all(figure, "[data-pixel]");
  const placeOf = (button) => button.textContent.split(",").map(Number);
  for (const button of listed) {
    button.onclick = () => {
      pin(placeOf(button));
      figure.querySelector(".loupes").scrollIntoView({ block: "nearest" });
    };
  }
  pin(listed.length > 0 ? placeOf(listed[0]) : size.map((side) => side / 2));
}

function addFilter(filter) {
  const [buttons, field] = [all(filter, "button"), filter.querySelector("input")];
  const links = all(document, "nav a");
  const entryOf = (link) => document.querySelector(link.hash);
  function apply() {
    const { value: verdict } = buttons.find((button) => button.ariaPressed === "true");
    for (const link of links) {
      const isNamed = link.title.toLowerCase().includes(field.value.toLowerCase());
      link.hidden = entryOf(link).hidden = !isNamed || !["", link.className].includes(verdict);
    }
  }
  for (const button of buttons) {
    button.onclick = () => {
      for (const other of buttons) other.ariaPressed = other === button;
      apply();
    };
  }
  field.oninput = apply;
  for (const link of links) link.onclick = () => void (entryOf(link).open = true);
}

window.onload = () => {
  all(document, ".filter").forEach(addFilter);
  // A page may hold hundreds of figures, so each is set up when it comes into view.
  const watcher = new IntersectionObserver((sightings) => {
    for (const { target: figure } of sightings.filter((sighting) => sighting.isIntersecting)) {
      watcher.unobserve(figure);
      const images = all(figure, "img");
      if (images.length > 1) addModes(figure, figure.querySelector(".stage"), images);
      addZoom(figure, images);
    }
  }, { rootMargin: "100%" });
  for (const figure of all(document, "figure")) watcher.observe(figure);
};
