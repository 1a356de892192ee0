/** Shows a board one chart at a time, across the whole screen. */
function addPresenting() {
  const slides = all(".slide");
  /** The chart that is being presented, or -1. */
  let place = -1;

  /** @param {number} next */
  function show(next) {
    place = next;
    document.body.classList.toggle("presenting", place >= 0);
    slides.forEach((slide, index) => {
      slide.classList.toggle("shown", index === place);
      slide.style.zoom = "";
    });
    const slide = slides[place];
    if (slide) slide.style.zoom = String(0.96 * Math.min(innerWidth / slide.offsetWidth, innerHeight / slide.offsetHeight));
  }

  /** @param {number} by */
  const step = (by) => show(Math.max(0, Math.min(place + by, slides.length - 1)));

  function leave() {
    show(-1);
    if (document.fullscreenElement) document.exitFullscreen();
  }

  for (const button of all("[data-present], [data-print]")) button.hidden = false;
  document.addEventListener("click", (event) => {
    if (within(event, "[data-print]")) print();
    if (within(event, "[data-present]")) {
      show(0);
      // Where the browser refuses, the chart still fills the window.
      document.documentElement.requestFullscreen?.().catch(() => {});
    } else if (place >= 0 && !within(event, "a")) {
      // A touch screen has no keys, so a tap steps on, and leaves after the last chart.
      if (event.clientX < innerWidth / 3) step(-1);
      else if (place === slides.length - 1) leave();
      else step(1);
    }
  });
  document.addEventListener("keydown", (event) => {
    if (place < 0) return;
    const far = slides.length;
    const by = { ArrowRight: 1, ArrowDown: 1, PageDown: 1, " ": 1, ArrowLeft: -1, ArrowUp: -1, PageUp: -1, Home: -far, End: far }[event.key];
    if (event.key === "Escape") leave();
    if (!by) return;
    event.preventDefault();
    step(by);
  });
  document.addEventListener("fullscreenchange", () => document.fullscreenElement || show(-1));
  addEventListener("resize", () => show(place));
}

if (document.querySelector(".slide")) addPresenting();
