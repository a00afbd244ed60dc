/**
 * A small editor that looks like Lexical from outside: it keeps its own text, and undoes
 * changes that did not come as input events. An editor bundle replaces this whole module.
 */
export function mountEditor(root, onChange) {
  let text = "";

  function setText(next, caret = next.length) {
    root.__lexicalTextContent = root.textContent = text = next;
    if (document.activeElement === root) getSelection().collapse(root.firstChild ?? root, caret);
    onChange(text);
  }

  function offsetOf(node, offset) {
    const before = new Range();
    before.setStart(root, 0);
    before.setEnd(node, offset);
    return before.toString().length;
  }

  root.__lexicalEditor = {};
  root.__lexicalTextContent = "";
  root.addEventListener("input", () => setText(text));
  root.addEventListener("beforeinput", (event) => {
    event.preventDefault();
    const range = event.getTargetRanges()[0] ?? getSelection().getRangeAt(0);
    const start = offsetOf(range.startContainer, range.startOffset);
    let end = offsetOf(range.endContainer, range.endOffset);
    // The browser never selects a last line break, since it draws none.
    if (start === 0 && end > 0 && text.slice(end) === "\n") end += 1;
    const typed =
      event.inputType === "insertLineBreak"
        ? "\n"
        : (event.data ?? event.dataTransfer?.getData("text/plain") ?? "");
    setText(text.slice(0, start) + typed + text.slice(end), start + typed.length);
  });
  return { setText };
}
