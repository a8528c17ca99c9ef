// What the theme lacks: figures that enlarge, tables that fit, downloads that save.

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// Called by the script that the build writes beside each page's source.
function saveFile(name, text) {
  const file = new Blob([text], { type: "application/octet-stream" });
  element("a", { href: URL.createObjectURL(file), download: name }).click();
}

(() => {
  function makeEnlargeable(image) {
    const button = element("button", { className: "enlarge", title: "Enlarge" });
    image.replaceWith(button);
    button.append(image);
    button.onclick = () => {
      const dialog = element(
        "dialog",
        { className: "enlarged" },
        element("button", { textContent: "Close" }),
        element("div", { tabIndex: 0 }, element("img", { src: image.src, alt: image.alt })),
      );
      dialog.onclick = () => dialog.close();
      // Sphinx would take Escape for itself, to clear the highlights of a search.
      dialog.onkeydown = (event) => event.stopPropagation();
      dialog.onclose = () => dialog.remove();
      document.body.append(dialog);
      dialog.showModal();
    };
  }

  // A heading that spans several rows is repeated in each.
  function repeatSpans(table) {
    for (const cell of [...table.querySelectorAll("tbody [rowspan]")].reverse()) {
      const first = cell.parentNode.rowIndex;
      const rows = [...table.rows].slice(first + 1, first + cell.rowSpan);
      cell.removeAttribute("rowspan");
      for (const row of rows) row.prepend(cell.cloneNode(true));
    }
  }

  // Give each cell a copy of its column's headings, which shows once the table is stacked.
  function labelCells(table) {
    const headings = [];
    repeatSpans(table);
    for (const row of table.rows) {
      let column = 0;
      for (const cell of row.cells) {
        if (row.parentNode !== table.tHead) {
          const names = (headings[column] ?? []).map((h) =>
            element("span", {}, ...h.cloneNode(true).childNodes),
          );
          cell.replaceChildren(
            element("span", { className: "column-name" }, ...names),
            element("div", {}, ...cell.childNodes),
          );
        }
        for (const end = column + cell.colSpan; column < end; column++)
          if (row.parentNode === table.tHead) (headings[column] ??= []).push(cell);
      }
    }
  }

  // A table too wide for the page gets smaller type, or else becomes a list of its rows.
  function keepInView(table) {
    const holder = table.parentElement;
    let width;
    const fits = () => Math.max(table.scrollWidth, table.offsetWidth) <= width + 1;
    const fit = () => {
      if (width === holder.clientWidth) return;
      width = holder.clientWidth;
      table.classList.remove("tight", "stacked");
      if (fits()) return;
      table.classList.add("tight");
      if (fits()) return;
      if (!table.querySelector(".column-name")) labelCells(table);
      table.classList.replace("tight", "stacked");
    };
    fit();
    new ResizeObserver(() => requestAnimationFrame(fit)).observe(holder);
  }

  // MathJax cannot break an inline formula. One that may not fit a phone gets to scroll.
  function isLong(formula) {
    const NARROWEST = 200; // pixels of text, in a box on a small phone
    const width = formula.querySelector("mjx-math")?.getBoundingClientRect().width;
    return width > NARROWEST;
  }

  // A browser would break the line between a formula and the comma after it.
  function keepPunctuation(formula) {
    const after = formula.nextSibling;
    const marks = after?.nodeValue?.match(/^[.,;:?)]+/);
    if (!marks) return;
    after.splitText(marks[0].length);
    formula.append(after);
  }

  window.pageReady = new Promise((resolve) => addEventListener("load", resolve)).then(
    async () => {
      document.querySelectorAll("article figure img").forEach(makeEnlargeable);
      for (const link of document.querySelectorAll("a.btn-download-source-button"))
        link.onclick = (event) => {
          event.preventDefault();
          document.head.append(element("script", { src: `${link.href}.js` }));
        };
      await window.MathJax?.startup?.promise;
      await document.fonts.ready;
      document.querySelectorAll("span.math").forEach(keepPunctuation);
      for (const formula of [...document.querySelectorAll("span.math")].filter(isLong))
        formula.classList.add("long");
      document.querySelectorAll("article table:not(.indextable)").forEach(keepInView);
    },
  );
})();
