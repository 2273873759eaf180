import pytest

from pyuima.cli import main


@pytest.fixture
def script(tmp_path):
    path = tmp_path / "study.R"
    path.write_text("n <- 10\n")
    return path


def port(*arguments):
    return main(["port", *map(str, arguments)])


def test_it_prints_the_python(script, capsys):
    assert port(script) == 0
    assert capsys.readouterr().out.endswith("n = 10\n")


def test_it_replaces_a_file_only_when_asked_and_never_the_script(script, capsys):
    output = script.with_suffix(".py")
    output.write_text("mine")
    for target in ([output], [script, "--force"]):
        assert port(script, "-o", *target) == 1
        assert "exists" in capsys.readouterr().err
    assert (output.read_text(), script.read_text()) == ("mine", "n <- 10\n")
    port(script, "-o", output, "--force")
    assert "n = 10" in output.read_text()


def test_flagged_lines_are_listed_and_fail_the_command(script, capsys):
    script.write_text("n <- 10\nnls(f, 1)\n")
    assert port(script, "-o", script.with_suffix(".py")) == 1
    assert f"{script}:2: there is no translation for nls()" in capsys.readouterr().err
    assert "n = 10" in script.with_suffix(".py").read_text()


def test_a_document_becomes_a_notebook(tmp_path, capsys):
    (tmp_path / "notes.qmd").write_text("Prose\n```{r}\nn <- 10\n```\n")
    port(tmp_path / "notes.qmd")
    assert "# %%\nn = 10" in capsys.readouterr().out


def test_files_that_cannot_be_read(script, capsys):
    assert port(script.with_name("absent.R")) == 1
    assert "No such file" in capsys.readouterr().err
    script.write_bytes(b"# caf\xe9")
    assert port(script) == 1
    assert "UTF-8" in capsys.readouterr().err
