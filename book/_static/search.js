// Typeset the formulas in search results. While Sphinx cuts its excerpt, each formula is
// a single character from Unicode's private area, so that no cut falls inside one.
(() => {
  const FIRST = 0xe000;
  const summarise = Search.makeSearchSummary;
  let queue = new Promise((resolve) => addEventListener("load", resolve)).then(
    () => MathJax.startup.promise,
  );

  Search.makeSearchSummary = (html, words, anchor) => {
    const page = new DOMParser().parseFromString(html, "text/html");
    for (const e of page.querySelectorAll("div.math, details, #jb-print-docs-body")) e.remove();
    const formulas = [...page.querySelectorAll("span.math")].map((formula, k) => {
      formula.replaceWith(String.fromCharCode(FIRST + k));
      return formula;
    });
    // An entry of the API has its anchor on the signature, and its summary in the next element.
    const place = page.getElementById(anchor.slice(1));
    if (place?.matches("dt")) place.textContent = place.nextElementSibling.querySelector("p").textContent;
    const selector = anchor && `#${CSS.escape(anchor.slice(1))}`;
    const summary = summarise(page.documentElement.outerHTML, words, selector);
    if (!summary) return null;
    const pieces = summary.textContent.split(/([\ue000-\uf8ff])/);
    summary.replaceChildren(
      ...pieces.map((piece) => formulas[piece.charCodeAt(0) - FIRST] ?? piece),
    );
    queue = queue.then(() => MathJax.typesetPromise([summary]));
    return summary;
  };
})();

// Sphinx lists whole pages, and only those with every word of the query. Put the best
// sections first, ranked by BM25: rare words count most, and so do short sections.
(() => {
  const SHOWN = 8;
  const PAGE_SCORE = 15; // Sphinx's best for a page. An exact name or title scores more.
  const HEADING_WEIGHT = 1; // on top of the weight of the text, which is at most 1
  const FILLER = [...stopwords, ..."an can do does how i me my what when which why".split(" ")];
  // A reader's word, and the one that the text often has in its place.
  const SYNONYMS = [["dictionary", "atoms"], ["classifier", "model"]];
  const stemmer = new Stemmer();
  const stems = (text) =>
    (text.toLowerCase().match(/[\p{Letter}\p{Number}]+/gu) ?? [])
      .filter((word) => !FILLER.includes(word))
      .map((word) => stemmer.stemWord(word));
  const sections = SECTIONS.map((s) => ({ ...s, named: stems(s.heading), words: stems(s.text) }));
  const meanLength = sections.reduce((sum, s) => sum + s.words.length, 0) / sections.length;
  const synonyms = new Map(SYNONYMS.map((pair) => pair.flatMap(stems)));

  function ownWeight(section, term) {
    const count = section.words.filter((word) => word === term).length;
    const damping = 0.3 + (0.9 * section.words.length) / meanLength;
    return count / (count + damping) + HEADING_WEIGHT * section.named.includes(term);
  }

  function weight(section, term) {
    return ownWeight(section, term) || ownWeight(section, synonyms.get(term)) / 2;
  }

  function bestSections(query) {
    const terms = new Set(stems(query));
    const found = sections.map((section) => ({ ...section, score: 0, matches: 0 }));
    for (const term of terms) {
      const uses = found.filter((section) => ownWeight(section, term)).length;
      const rarity = Math.log(1 + found.length / (1 + uses));
      for (const section of found.filter((section) => weight(section, term))) {
        section.score += rarity * weight(section, term);
        section.matches += 1;
      }
    }
    return found
      .filter((section) => section.matches >= Math.max(1, terms.size / 2))
      .sort((a, b) => b.score * b.matches - a.score * a.matches)
      .slice(0, SHOWN);
  }

  const perform = Search._performSearch;
  Search._performSearch = (query, ...rest) => {
    const { docnames, titles } = Search._index;
    // A result is [page, title, anchor, description, score, file]. The last shows first.
    const ours = bestSections(query).map(({ page, heading, anchor }, rank) => {
      const title = `${titles[docnames.indexOf(page)]} > ${heading}`;
      return [page, title, `#${anchor}`, null, PAGE_SCORE + 1 / (rank + 2), page];
    });
    const results = [...perform(query, ...rest), ...ours].sort((a, b) => a[4] - b[4]);
    return results.filter(([page, , anchor], k) =>
      results.slice(k + 1).every((better) => better[0] !== page || better[2] !== anchor),
    );
  };
})();

// A page opened from a file may not fetch other pages, so their scripts stand in.
if (location.protocol === "file:")
  window.fetch = (address) =>
    new Promise((resolve, onerror) => {
      const deliver = (html) => resolve(new Response(html));
      document.head.append(element("script", { src: `${address}.js`, deliver, onerror }));
    });
