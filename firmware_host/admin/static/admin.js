// Sends the forms and draws the live view. Whatever a user wrote is only ever set as text.

const FRAME_GAP_MS = 200;
const RETRY_MS = 2000;
const COLOURS = { named: "#4fe0b5", unnamed: "#ffffff", fault: "#ffc14d" };

const one = (selector, within = document) => within.querySelector(selector);
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

async function ask(url, options) {
  let response, answer;
  try {
    response = await fetch(url, options);
    answer = await response.json();
  } catch {
    throw new Error("The box did not answer. Reload the page to see how things stand.");
  }
  if (response.status === 401) location.assign("/login");
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

// One line of fields, and then the files.
function bodyOf(form) {
  const fields = new URLSearchParams(new FormData(form));
  const files = [...(one("[type=file]", form)?.files ?? [])];
  const mostBytes = Number(form.dataset.mostBytes);
  if (files.reduce((sum, file) => sum + file.size, 0) > mostBytes) {
    throw new Error(`The photos take over ${mostBytes >> 20} MiB together. Choose fewer.`);
  }
  fields.set("files", files.length);
  files.forEach((file, at) => {
    fields.set(`file${at}`, file.name);
    fields.set(`size${at}`, file.size);
  });
  if (fields.has("now_ms")) fields.set("now_ms", Date.now());
  return new Blob([`${fields}\n`, ...files]);
}

// Shows the enrolment's prompts in turn, and returns a function that stops them.
function guide(form) {
  const steps = JSON.parse(form.dataset.steps);
  const banner = one(".step", form);
  const bar = one("progress", banner);
  const started = performance.now();
  bar.max = steps.reduce((sum, [, seconds]) => sum + seconds, 0);
  banner.hidden = false;
  one("strong", banner).textContent = steps[0][0];
  banner.scrollIntoView();
  const timer = setInterval(() => {
    let leftS = (bar.value = (performance.now() - started) / 1000);
    const [prompt] = steps.find(([, seconds]) => (leftS -= seconds) < 0) ?? ["Choosing the best views…"];
    if (one("strong", banner).textContent !== prompt) one("strong", banner).textContent = prompt;
  }, 100);
  return () => {
    clearInterval(timer);
    banner.hidden = true;
  };
}

async function send(form) {
  const button = one("button", form);
  const label = button.textContent;
  const stopGuiding = form.dataset.steps && guide(form);
  one(":scope > .alert", form)?.remove();
  button.disabled = true;
  button.textContent = form.dataset.busy ?? label;
  try {
    const headers = { "X-CSRF-Token": one("meta[name=csrf]").content };
    const { go } = await ask(form.getAttribute("action"), { method: "POST", headers, body: bodyOf(form) });
    location.assign(go);
  } catch (error) {
    const alert = Object.assign(document.createElement("p"), { className: "alert", textContent: error.message });
    alert.setAttribute("role", "alert");
    form.append(alert);
    alert.scrollIntoView({ block: "nearest" });
    button.disabled = false;
    button.textContent = label;
  } finally {
    stopGuiding?.();
  }
}

async function draw(canvas, { picture, zone, faces }) {
  const bytes = Uint8Array.from(atob(picture), (character) => character.charCodeAt(0));
  const image = await createImageBitmap(new Blob([bytes]));
  // Twice as fine as a small picture, so that lines and names are sharp.
  const scale = image.width < 640 ? 2 : 1;
  const [width, height] = [image.width * scale, image.height * scale];
  const pen = Object.assign(canvas, { width, height }).getContext("2d");
  const outline = (x, y, wide, high) => pen.strokeRect(x * width, y * height, wide * width, high * height);
  pen.drawImage(image, 0, 0, width, height);
  image.close();
  Object.assign(pen, { lineWidth: 2, shadowColor: "#000", shadowBlur: 4, font: "600 24px system-ui" });
  const [left, top, right, bottom] = zone;
  if (right - left < 1 || bottom - top < 1) {
    pen.strokeStyle = COLOURS.unnamed;
    pen.setLineDash([10, 8]);
    outline(left, top, right - left, bottom - top);
    pen.setLineDash([]);
  }
  pen.lineWidth = 3;
  for (const { box, name, fault, spoof } of faces) {
    pen.strokeStyle = pen.fillStyle = COLOURS[fault || spoof ? "fault" : name ? "named" : "unnamed"];
    outline(...box);
    pen.fillText(name ?? "", box[0] * width, Math.max(box[1] * height - 10, 24));
  }
}

function describe({ name, spoof, pixels, fault }) {
  const who = spoof ? "A print or a screen" : (name ?? "Not named");
  return `${who}, ${pixels} pixels wide. ${fault ?? ""}`;
}

async function watch(figure) {
  const canvas = one("canvas", figure);
  const caption = one("figcaption", figure);
  for (;;) {
    const camera = one("[name=camera]")?.value ?? figure.dataset.camera;
    try {
      if (!document.hidden) {
        const signal = AbortSignal.timeout(2 * RETRY_MS);
        const view = await ask(`/frame?${new URLSearchParams({ camera })}`, { signal });
        await draw(canvas, view);
        caption.textContent = view.faces.map(describe).join("\n") || "Nobody is in view.";
      }
      await pause(FRAME_GAP_MS);
    } catch (error) {
      canvas.getContext("2d").clearRect(0, 0, canvas.width, canvas.height); // It would pass for live.
      caption.textContent = error.message;
      await pause(RETRY_MS);
    }
  }
}

document.addEventListener("submit", (event) => {
  const form = event.target;
  event.preventDefault();
  if (form.getAttribute("method") === "post") send(form);
  else location.assign(`${form.getAttribute("action")}?${new URLSearchParams(new FormData(form))}`);
});

// A page brought back from the browser's memory has old values and a spent button.
addEventListener("pageshow", (event) => event.persisted && location.reload());

if (one(".live")) watch(one(".live"));

if (one("[name=token]")) {
  const takeToken = () => (one("[name=token]").value = location.hash.slice(1));
  addEventListener("hashchange", takeToken);
  takeToken();
}

if (one("[data-clock]")) {
  const showTime = () => {
    one("[data-clock]").textContent = new Date().toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "long" });
  };
  setInterval(showTime, 1000);
  showTime();
  one("[name=zone]").value ||= Intl.DateTimeFormat().resolvedOptions().timeZone;
}
