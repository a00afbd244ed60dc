import sys

import psutil

from sortie.system.processes import STREAMED_LINES, run_process


def run(folder, code, *args, **options):
    command = [sys.executable, "-c", code, *args]
    return run_process(command, folder=folder, home=folder, timeout=120, **options)


def test_arguments_arrive_as_they_are_and_secrets_do_not(tmp_path, monkeypatch):
    monkeypatch.setenv("SORTIE_OPENAI__API_KEY", "key")
    code = "import os, sys; print(sys.argv[1], os.getenv('SORTIE_OPENAI__API_KEY'))"
    assert run(tmp_path, code, 'é $HOME; "x"').tail == 'é $HOME; "x" None'


def test_output_is_bounded(tmp_path):
    lines = []
    ending = run(tmp_path, "for n in range(20_000): print(n)", on_line=lines.append)
    assert lines == [str(number) for number in range(STREAMED_LINES)]
    assert ending.cut
    assert ending.tail.endswith("\n19999")


def test_a_stop_ends_a_grandchild_that_lost_its_parent(tmp_path):
    middle = (
        "import subprocess as s, sys; "
        "print(s.Popen([sys.executable, '-c', 'import time; time.sleep(200)'], "
        "start_new_session=True).pid)"
    )
    top = (
        "import subprocess as s, sys, time; s.run([sys.executable, '-c', sys.argv[1]]); "
        "print('alone'); time.sleep(200)"
    )
    lines = []
    ending = run(tmp_path, top, middle, on_line=lines.append, should_stop=lambda: "alone" in lines)
    assert ending.how == "stopped"
    pid = int(lines[0])
    assert not psutil.pid_exists(pid) or psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
