import pytest

from sortie.workspace.code.references import References

MOVES = {
    "src/util.ts": "lib/tools.ts",
    "src/parts/index.js": "lib/parts/index.js",
    "img/a b.png": "art/a (b).png",
    "src/page.js": "src/pages/page.js",
    "data.json": "Work/data.json",
}
FILES = ["src/app.ts", "copy/src/util.ts"]


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("src/app.ts", "import { a } from './util'", "import { a } from '../lib/tools'"),
        ("src/app.ts", 'export * from "./util.js"', 'export * from "../lib/tools.js"'),
        ("src/app.ts", "require('./parts')", "require('../lib/parts')"),
        ("src/app.ts", "import('./parts/index')", "import('../lib/parts/index')"),
        ("src/app.ts", "import '../data.json'", "import '../Work/data.json'"),
        ("src/page.js", "import a from './app'", "import a from '../app'"),
        ("src/page.js", "import a from './util.ts'", "import a from '../../lib/tools.ts'"),
        ("a.html", '<img src="./img/a b.png">', '<img src="./art/a%20%28b%29.png">'),
        ("src/a.css", "url(../img/a%20b.png?v=2)", "url(../art/a%20%28b%29.png?v=2)"),
        ("docs/a.md", "[x]: ../data.json", "[x]: ../Work/data.json"),
        ("docs/a.md", "[x](src/util.ts) `src/util.ts`.", "[x](lib/tools.ts) `lib/tools.ts`."),
        ("Runbooks/a.job.yaml", "with: [src/page.js]", "with: [src/pages/page.js]"),
    ],
)
def test_a_reference_follows_in_its_own_style(path, old, new):
    assert References(MOVES, FILES).mended(path, old) == new


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", "open('data.json')"),
        ("a.txt", "old/src/util.ts src/util.tsx src/util.ts.bak my-src/util.ts ../src/util.ts"),
        ("a.txt", "img/a b.png"),
        ("a.md", "[x](https://site.test/src/util.ts) [y](/src/util.ts) [z](#top)"),
        ("copy/a.txt", "src/util.ts"),
        ("src/app.ts", "import a from 'util'; import b from './utility'; say('./util')"),
        ("src/page.js", "import a from './missing'"),
    ],
)
def test_namesakes_and_doubtful_paths_stay(path, text):
    assert References(MOVES, FILES).mended(path, text) == text
