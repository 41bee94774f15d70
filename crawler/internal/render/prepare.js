// Runs in each frame, before the page's own scripts.
(() => {
  // The page's clock stops while it waits for us, and skips ahead when it is
  // idle. Frames are drawn by the real clock, so these go by timers instead.
  window.requestAnimationFrame = (f) => setTimeout(() => f(performance.now()), 16);
  window.requestIdleCallback = (f) => setTimeout(() => f({ didTimeout: false, timeRemaining: () => 10 }), 1);
  window.cancelAnimationFrame = window.cancelIdleCallback = (id) => clearTimeout(id);

  // Some libraries ask for nothing while the browser says that it is offline.
  Object.defineProperty(Navigator.prototype, "onLine", { get: () => true });
})();
