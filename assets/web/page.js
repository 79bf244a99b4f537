// The page's half of src/app/platform/browser.rs: workers, files, storage and the address.
import init, * as lab from "./surgelab.js";

// How long sliced work may hold the page before it lets a frame and input through.
const TURN_MS = 8;
// Browsers refuse to change the address many times a second, as a dragged knob would.
const ADDRESS_DELAY_MS = 250;

const canvas = document.querySelector("canvas");
const status = document.querySelector("p");
const workers = new Map();
const turns = new MessageChannel();
let program, addressTimer;
let errandCount = 0;
let working = false;

// A message comes back at once, where a timer would wait 4 ms, or a second in a hidden tab.
turns.port1.onmessage = () => {
  const end = performance.now() + TURN_MS;
  do working = lab.work();
  while (working && performance.now() < end);
  if (working) turns.port2.postMessage(null);
};

async function open(file, picked) {
  if (file) lab.receive(file.name, await file.text(), picked);
}

globalThis.host = {
  cores: () => Math.min(navigator.hardwareConcurrency || 1, 8),
  wake() {
    if (!working) turns.port2.postMessage(null);
    working = true;
  },
  delegate(request) {
    const errand = ++errandCount;
    const worker = new Worker("worker.js", { type: "module" });
    const end = (cause) => {
      host.cancel(errand);
      lab.conclude(errand, cause);
    };
    worker.onmessage = ({ data }) => {
      if ("news" in data) lab.deliver(errand, data.news);
      else if ("planned" in data) lab.advance(errand, data.planned);
      else end(data.cause);
    };
    worker.onerror = (error) => end(error.message ?? "The browser could not start a worker.");
    worker.postMessage({ program, request });
    workers.set(errand, worker);
    return errand;
  },
  cancel(errand) {
    workers.get(errand)?.terminate();
    workers.delete(errand);
  },
  pick() {
    const input = Object.assign(document.createElement("input"), { type: "file" });
    input.onchange = () => open(input.files[0], true);
    input.click();
  },
  download(name, text) {
    const href = URL.createObjectURL(new Blob([text]));
    Object.assign(document.createElement("a"), { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  },
  // Storage throws where the user has switched it off, and a preference is not worth stopping for.
  recall(key) {
    try {
      return localStorage.getItem(`surgelab/${key}`);
    } catch {
      return null;
    }
  },
  remember(key, value) {
    try {
      localStorage.setItem(`surgelab/${key}`, value);
    } catch {}
  },
  address: () => location.href.split("#")[0],
  show(fragment, busy, summary) {
    canvas.ariaLabel = summary;
    document.body.ariaBusy = busy;
    if (!fragment) return;
    clearTimeout(addressTimer);
    addressTimer = setTimeout(() => history.replaceState(null, "", fragment), ADDRESS_DELAY_MS);
  },
};

addEventListener("hashchange", () => location.hash && lab.receive(location.hash, null, false));
addEventListener("drop", (event) => open(event.dataTransfer.files[0], false), { capture: true });
// After a trap the program's memory cannot be trusted, and the canvas would only look frozen.
addEventListener("error", ({ error }) => {
  if (!(error instanceof WebAssembly.RuntimeError)) return;
  status.textContent = "Surgelab has stopped, perhaps for want of memory. Reload the page to get your model back.";
  canvas.replaceWith(status);
});

try {
  // Not the streaming form, which fails on a server that does not know the file's type.
  program = await WebAssembly.compile(await (await fetch("surgelab_bg.wasm")).arrayBuffer());
  await init({ module_or_path: program });
  await lab.start(canvas, location.hash || null);
  status.remove();
} catch (error) {
  status.textContent = `Surgelab could not start. It needs a web server, WebAssembly and WebGL. ${error}`;
}
