from sortie.cli.undo import undo


def test_a_chain_runs_its_script_and_is_undone(sortie, folder, monkeypatch):
    folder.write("Work/a.txt", "old")
    folder.write("Scripts/a.py", "import sys\nopen('Work/a.txt', 'w').write(sys.argv[1])")
    folder.write("Runbooks/one.chain.md", '1. script: Scripts/a.py "new text"')
    sortie("run", "one", "--yes")
    assert folder.read("Work/a.txt") == "new text"
    monkeypatch.setenv("SORTIE_HOME", str(sortie.home))
    assert undo(folder=folder.root) == 0
    assert folder.read("Work/a.txt") == "old"
