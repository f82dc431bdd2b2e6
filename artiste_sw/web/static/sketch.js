// The sketch pad. Its drawing travels in a hidden field, as a data: IRI.
for (const pane of document.querySelectorAll(".pane.sketch")) {
  const canvas = pane.querySelector("canvas");
  const pen = canvas.getContext("2d");
  const [field, colour, width] = ["hidden", "color", "range"].map((type) =>
    pane.querySelector(`input[type=${type}]`),
  );
  let strokes = [];
  let stroke = null;
  let earlier = null; // The drawing that was searched with last.

  function redraw() {
    pen.fillStyle = "white";
    pen.fillRect(0, 0, canvas.width, canvas.height);
    if (earlier?.naturalWidth) pen.drawImage(earlier, 0, 0, canvas.width, canvas.height);
    pen.lineCap = pen.lineJoin = "round";
    for (const { path, strokeStyle, lineWidth } of strokes) {
      Object.assign(pen, { strokeStyle, lineWidth }).stroke(path);
    }
  }

  function keep() {
    redraw();
    field.value = strokes.length || earlier ? canvas.toDataURL() : "";
  }

  function place(event) {
    const scale = canvas.width / canvas.clientWidth;
    return [event.offsetX * scale, event.offsetY * scale];
  }

  function extend(event) {
    if (!stroke) return;
    const [x, y] = place(event);
    stroke.path.lineTo(x + 0.01, y); // A line of no length would leave no dot.
    redraw();
  }

  canvas.addEventListener("pointerdown", (event) => {
    if (event.button) return;
    canvas.setPointerCapture(event.pointerId);
    stroke = { path: new Path2D(), strokeStyle: colour.value, lineWidth: width.valueAsNumber };
    stroke.path.moveTo(...place(event));
    strokes.push(stroke);
    extend(event);
  });
  canvas.addEventListener("pointermove", extend);
  for (const end of ["pointerup", "pointercancel"]) {
    canvas.addEventListener(end, () => {
      stroke = null;
      keep();
    });
  }
  pane.querySelector("[data-tool=undo]").addEventListener("click", () => {
    if (!strokes.pop()) earlier = null;
    keep();
  });
  pane.querySelector("[data-tool=clear]").addEventListener("click", () => {
    [strokes, earlier] = [[], null];
    keep();
  });

  if (canvas.dataset.drawing) {
    earlier = Object.assign(new Image(), { onload: redraw, src: canvas.dataset.drawing });
  }
  redraw();
}
