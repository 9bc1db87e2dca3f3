// Shows one picture at its full resolution, with zoom, and with window and level.

const $ = (id) => document.getElementById(id);
const EIGHT_BITS = { low: 0, high: 255, step: 1, window: [0, 255], inverted: false };
const WINDOW_RANGE = 1000; // The widest window over the narrowest. Its slider is logarithmic.

// Decodes what `page_picture` in pictures.py makes.
async function decodePicture({ url, deep }) {
  const element = new Image();
  element.src = url;
  await element.decode();
  const bitmap = await createImageBitmap(element);
  if (!deep) return { bitmap, ...EIGHT_BITS };
  const packed = atob(deep.levels);
  const bytes = new Uint8Array(packed.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = packed.charCodeAt(at);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return { bitmap, ...deep, levels: new Uint16Array(await new Response(stream).arrayBuffer()) };
}

function openViewer() {
  const [stage, canvas] = [$("stage"), $("picture")];
  const context = canvas.getContext("2d");
  const pointers = new Map();
  let picture, rgba, scale, left, top, isDrawDue;

  const fitted = () => Math.min(stage.clientWidth / canvas.width, stage.clientHeight / canvas.height);
  const widest = () =>
    2 * Math.max(picture.high - picture.low, picture.window[1] - picture.window[0], picture.step);
  const width = () => widest() * WINDOW_RANGE ** ($("window").valueAsNumber - 1);

  // A picture that is smaller than the stage is centred, and a larger one leaves no gap.
  const within = (offset, room) => (room > 0 ? room / 2 : Math.min(0, Math.max(room, offset)));

  function place() {
    left = within(left, stage.clientWidth - scale * canvas.width);
    top = within(top, stage.clientHeight - scale * canvas.height);
    canvas.style.transform = `translate(${left}px, ${top}px) scale(${scale})`;
    $("zoom").value = `${Math.round(100 * scale)}%`;
  }

  function zoom(factor, x = stage.clientWidth / 2, y = stage.clientHeight / 2) {
    if (!picture) return;
    const bounded = Math.min(Math.max(scale * factor, Math.min(fitted(), 1)), 16 * Math.max(fitted(), 1));
    left = x - ((x - left) * bounded) / scale;
    top = y - ((y - top) * bounded) / scale;
    scale = bounded;
    place();
  }

  function showNumbers() {
    const short = (value) => (widest() > 100 ? Math.round(value) : +value.toPrecision(3));
    $("level-value").value = short($("level").valueAsNumber);
    $("window-value").value = short(width());
  }

  function reset() {
    if (!picture) return;
    const [black, white] = picture.window;
    const middle = (black + white) / 2;
    Object.assign($("level"), { min: Math.min(picture.low, middle), max: Math.max(picture.high, middle) });
    $("level").value = middle;
    $("window").value = 1 + Math.log((white - black) / widest()) / Math.log(WINDOW_RANGE) || 0;
    context.drawImage(picture.bitmap, 0, 0);
    [scale, left, top] = [fitted(), 0, 0];
    showNumbers();
    place();
  }

  function drawWindowed() {
    isDrawDue = false;
    if (!picture) return;
    if (!picture.levels && !rgba) rgba = context.getImageData(0, 0, canvas.width, canvas.height).data;
    const [level, span] = [$("level").valueAsNumber, width()];
    const greys = Uint8ClampedArray.from({ length: picture.levels ? 2 ** 16 : 256 }, (_, stored) => {
      const brightness = (picture.low + stored * picture.step - level) / span + 0.5;
      return 255 * (picture.inverted ? 1 - brightness : brightness);
    });
    const values = picture.levels ?? rgba;
    const image = new ImageData(canvas.width, canvas.height);
    const [pixels, channels] = [image.data, values.length / (canvas.width * canvas.height)];
    const next = channels > 1 ? 1 : 0;
    for (let from = 0, to = 0; to < pixels.length; from += channels, to += 4) {
      pixels[to] = greys[values[from]];
      pixels[to + 1] = greys[values[from + next]];
      pixels[to + 2] = greys[values[from + 2 * next]];
      pixels[to + 3] = 255;
    }
    context.putImageData(image, 0, 0);
    showNumbers();
  }

  function askToDraw() {
    if (!isDrawDue) requestAnimationFrame(drawWindowed);
    isDrawDue = true;
  }

  function drag(event) {
    const before = pointers.get(event.pointerId);
    if (!before || !picture) return;
    const now = { x: event.clientX, y: event.clientY };
    const other = [...pointers].find(([id]) => id !== event.pointerId)?.[1];
    pointers.set(event.pointerId, now);
    if (other) {
      const apart = (point) => Math.hypot(point.x - other.x, point.y - other.y) || 1;
      zoom(apart(now) / apart(before), (now.x + other.x) / 2, (now.y + other.y) / 2);
    } else if (event.buttons & 2) {
      $("window").valueAsNumber += (now.x - before.x) / 1000;
      $("level").valueAsNumber += ((now.y - before.y) * width()) / 300;
      askToDraw();
    } else {
      left += now.x - before.x;
      top += now.y - before.y;
      place();
    }
  }

  stage.onpointerdown = (event) => {
    stage.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, { x: event.clientX, y: event.clientY });
  };
  stage.onpointermove = drag;
  stage.onlostpointercapture = (event) => pointers.delete(event.pointerId);
  stage.oncontextmenu = (event) => event.preventDefault();
  stage.onwheel = (event) => {
    event.preventDefault();
    zoom(Math.exp(-event.deltaY / 500), event.clientX, event.clientY);
  };
  $("zoom-in").onclick = () => zoom(1.5);
  $("zoom-out").onclick = () => zoom(1 / 1.5);
  $("reset").onclick = reset;
  $("level").oninput = $("window").oninput = askToDraw;
  new ResizeObserver(() => zoom(fitted() / scale)).observe(stage);

  return function show(decoded) {
    [picture, rgba, canvas.hidden] = [decoded, null, !decoded];
    if (!decoded) return;
    [canvas.width, canvas.height] = [decoded.bitmap.width, decoded.bitmap.height];
    reset();
  };
}
