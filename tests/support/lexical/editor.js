// The real Lexical editor, in the shape of the stand-in page's editor module.
import { registerPlainText } from "@lexical/plain-text";
import { $createParagraphNode, $getRoot, createEditor } from "lexical";

export function mountEditor(root, onChange) {
  const editor = createEditor({ namespace: "stand-in", onError: reportError });
  editor.setRootElement(root);
  registerPlainText(editor);
  editor.registerTextContentListener(onChange);

  function setText(text) {
    editor.update(() => {
      const paragraph = $createParagraphNode();
      $getRoot().clear().append(paragraph);
      paragraph.select().insertRawText(text);
    });
  }

  editor.update(() => $getRoot().append($createParagraphNode()), { discrete: true });
  return { setText };
}
