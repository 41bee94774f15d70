// Runs in each frame, before the page's own scripts.
(() => {
  // WebRTC sends UDP past the proxy, and a tab with no window ignores the browser's setting against that.
  delete window.RTCPeerConnection;
  delete window.webkitRTCPeerConnection;

  // The page's clock stops while it waits for us, and skips ahead when it is
  // idle. No frames are drawn, so these go by timers instead.
  window.requestAnimationFrame = (f) => setTimeout(() => f(performance.now()), 16);
  window.requestIdleCallback = (f) => setTimeout(() => f({ didTimeout: false, timeRemaining: () => 10 }), 1);
  window.cancelAnimationFrame = window.cancelIdleCallback = (id) => clearTimeout(id);

  // Much is loaded only when it is scrolled to. Here that is true of all that is
  // near enough to the top, so that an endless page does end. Links are left
  // out, since they are watched only to fetch ahead.
  const depth = 10000; // pixels
  window.IntersectionObserver = class {
    #callback;
    #targets = new Set();
    constructor(callback) {
      this.#callback = callback;
    }
    observe(target) {
      if (this.#targets.has(target) || target instanceof HTMLAnchorElement) return;
      this.#targets.add(target);
      requestAnimationFrame((time) => {
        const box = target.getBoundingClientRect();
        const seen = box.top < depth;
        const entry = { target, time, isIntersecting: seen, intersectionRatio: +seen, boundingClientRect: box, intersectionRect: box, rootBounds: null };
        if (this.#targets.has(target)) this.#callback([entry], this);
      });
    }
    unobserve(target) {
      this.#targets.delete(target);
    }
    disconnect() {
      this.#targets.clear();
    }
    takeRecords() {
      return [];
    }
    thresholds = [0];
  };

  // Some libraries ask for nothing while the browser says that it is offline.
  Object.defineProperty(Navigator.prototype, "onLine", { get: () => true });
})();
