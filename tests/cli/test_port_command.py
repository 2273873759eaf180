import pytest
import typer

from pyuima.cli.port import port
from pyuima.errors import InputError


@pytest.fixture
def script(tmp_path):
    path = tmp_path / "study.R"
    path.write_text("n <- 10\n")
    return path


def test_it_prints_the_python(script, capsys):
    port(script)
    assert capsys.readouterr().out.endswith("n = 10\n")


def test_it_replaces_a_file_only_when_asked_and_never_the_script(script):
    output = script.with_suffix(".py")
    output.write_text("mine")
    for target, force in ((output, False), (script, True)):
        with pytest.raises(InputError, match="exists"):
            port(script, target, force)
    assert output.read_text() == "mine"
    port(script, output, force=True)
    assert "n = 10" in output.read_text()


def test_flagged_lines_are_listed_and_fail_the_command(script, capsys):
    script.write_text("n <- 10\nnlm(f, 1)\n")
    with pytest.raises(typer.Exit) as raised:
        port(script, script.with_suffix(".py"))
    assert raised.value.exit_code == 1
    assert f"{script}:2: there is no translation for nlm()" in capsys.readouterr().err
    assert "n = 10" in script.with_suffix(".py").read_text()


def test_a_document_becomes_a_notebook(tmp_path, capsys):
    (tmp_path / "notes.qmd").write_text("Prose\n```{r}\nn <- 10\n```\n")
    port(tmp_path / "notes.qmd")
    assert "# %%\nn = 10" in capsys.readouterr().out


def test_files_that_cannot_be_read(script):
    with pytest.raises(InputError, match="No such file"):
        port(script.with_name("absent.R"))
    script.write_bytes(b"# caf\xe9")
    with pytest.raises(InputError, match="UTF-8"):
        port(script)
