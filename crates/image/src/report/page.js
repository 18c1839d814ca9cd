"use strict";

const LOUPE_PIXELS = 11;
const LOUPE_ZOOM = 12;
const STAGE_HEIGHT = 640;
const STEPS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

// Labels are the user's, so they only ever become text nodes.
function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

function addModes(stage, images) {
  const slider = element("input", { type: "range", step: "any", value: 50, ariaLabel: "Wipe" });
  const sides = images.slice(0, 2).map((image) => element("span", {}, image.alt));
  const modes = [["wipe", "Wipe"], ...images.map((image) => [image.className, image.alt])];
  const buttons = modes.map(([mode, label]) =>
    element("button", { value: mode, onclick: () => show(mode) }, label));
  function show(mode) {
    stage.dataset.mode = mode;
    stage.style.setProperty("--wipe", `${slider.value}%`);
    for (const button of buttons) button.ariaPressed = button.value === mode;
  }
  slider.oninput = () => show("wipe");
  stage.before(...buttons);
  stage.after(slider, element("div", { className: "sides" }, ...sides));
  show("wipe");
}

// Returns the loupe's node, and a function that centres it on a pixel.
function makeLoupe(image) {
  const side = LOUPE_PIXELS * LOUPE_ZOOM;
  const half = (LOUPE_PIXELS - 1) / 2;
  const canvas = element("canvas", { width: side, height: side });
  const context = canvas.getContext("2d", { willReadFrequently: true });
  const colour = element("div", { className: "hint", title: "The colour shown, in sRGB" });
  context.imageSmoothingEnabled = false;
  context.strokeStyle = "#fff";
  function aim(x, y) {
    context.clearRect(0, 0, side, side);
    context.drawImage(image, x - half, y - half, LOUPE_PIXELS, LOUPE_PIXELS, 0, 0, side, side);
    colour.textContent = context.getImageData(side / 2, side / 2, 1, 1).data.join(" ");
    context.strokeRect(half * LOUPE_ZOOM + 0.5, half * LOUPE_ZOOM + 0.5, LOUPE_ZOOM - 1, LOUPE_ZOOM - 1);
  }
  return { node: element("div", {}, canvas, image.alt, image.className === "heat" ? "" : colour), aim };
}

function addZoom(figure, stage, images) {
  const { naturalWidth: width, naturalHeight: height } = images[0];
  const loupes = images.slice(0, 3).map(makeLoupe);
  const marker = element("div", { className: "marker" });
  const caption = element("div", { className: "hint" });
  const clamp = (value, count) => Math.max(0, Math.min(count - 1, Math.floor(value)));
  let pinned = [width / 2, height / 2];
  function aim(place) {
    const [x, y] = [clamp(place[0], width), clamp(place[1], height)];
    for (const loupe of loupes) loupe.aim(x, y);
    marker.style.left = `${(100 * (x + 0.5)) / width}%`;
    marker.style.top = `${(100 * (y + 0.5)) / height}%`;
    caption.textContent = `Pixel ${x},${y}. Click to pin, arrow keys to step.`;
    return [x, y];
  }
  const pin = (place) => (pinned = aim(place));
  const under = (event) =>
    [(event.offsetX * width) / stage.clientWidth, (event.offsetY * height) / stage.clientHeight];
  stage.onpointermove = (event) => aim(under(event));
  stage.onpointerdown = (event) => pin(under(event));
  stage.onpointerleave = () => aim(pinned);
  stage.onkeydown = (event) => {
    if (!(event.key in STEPS)) return;
    event.preventDefault();
    pin(pinned.map((value, axis) => value + STEPS[event.key][axis]));
  };
  const listed = [...figure.querySelectorAll("[data-pixel]")];
  for (const button of listed) button.onclick = () => pin(button.textContent.split(",").map(Number));
  stage.append(marker);
  const nodes = loupes.map((loupe) => loupe.node);
  figure.querySelector("aside").prepend(caption, element("div", { className: "loupes" }, ...nodes));
  if (listed.length > 0) listed[0].click();
  else pin(pinned);
}

window.onload = () => {
  for (const figure of document.querySelectorAll("figure")) {
    const stage = figure.querySelector(".stage");
    const images = [...stage.querySelectorAll("img")];
    const { naturalWidth: width, naturalHeight: height } = images[0];
    stage.parentNode.style.maxWidth = `${Math.max(240, (STAGE_HEIGHT * width) / height)}px`;
    stage.classList.toggle("enlarged", height <= STAGE_HEIGHT / 1.5);
    if (images.length > 1) addModes(stage, images);
    addZoom(figure, stage, images);
  }
};
