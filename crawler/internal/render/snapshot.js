// Returns the document as a reader has it. It runs in a world of its own, where
// the page's scripts cannot change what these functions do.
(address, limit) => {
  // In a document with no window, a copy loads nothing and runs nothing.
  const inert = document.implementation.createHTMLDocument("");
  const isLeftOut = (n) =>
    n.matches('style, noscript, base, meta[charset], meta[http-equiv="content-type" i]') ||
    (n.localName === "script" && !/^(application\/ld\+json|math\/tex)/i.test(n.type));
  let text = 0;

  const copy = (n, parent) => {
    if (n.nodeType === Node.TEXT_NODE) {
      text += n.data.trim().length;
      parent.append(n.data);
    } else if (n instanceof HTMLSlotElement && n.getRootNode() !== document) {
      for (const child of n.assignedNodes({ flatten: true })) copy(child, parent);
    } else if (n instanceof Element && !isLeftOut(n)) {
      const twin = parent.appendChild(inert.importNode(n, false));
      if (n instanceof HTMLInputElement) twin.toggleAttribute("checked", n.checked);
      for (const child of (n.shadowRoot ?? n).childNodes) copy(child, twin);
    }
  };
  const holder = inert.createElement("div");
  if (document.documentElement) copy(document.documentElement, holder);

  const head = holder.querySelector("head");
  const add = (name, key, value) => head?.insertBefore(inert.createElement(name), head.firstChild).setAttribute(key, value);
  // A router may have changed the address that relative links start from.
  const base = document.baseURI.split("#")[0];
  if (base !== address.split("#")[0]) add("base", "href", base);
  add("meta", "charset", "utf-8");

  const html = "<!DOCTYPE html>\n" + holder.innerHTML.toWellFormed() + "\n";
  return { html: html.length > limit ? "" : html, text };
}
