"""The rules that keep each concept in one place."""

import inspect
import subprocess
import sys
from graphlib import TopologicalSorter

import grimp
import pytest

import ridgeless as rl
from ridgeless.cli.commands import load_commands
from ridgeless.studies.result import Result

FUNCTIONS = [name for name in rl.__all__ if inspect.isfunction(getattr(rl, name))]


def test_no_modules_import_each_other_in_a_circle():
    graph = grimp.build_graph("ridgeless", exclude_type_checking_imports=True, cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert len(list(TopologicalSorter(imports).static_order())) == len(imports)


def test_declaring_the_commands_loads_no_numerical_library():
    code = "import sys, ridgeless.cli; ridgeless.cli.load_commands(); "
    code += "print(sorted({'numpy', 'pandas'} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"


def test_a_command_that_is_named_is_loaded_alone():
    for command in load_commands():
        assert load_commands([command.name, "--help"]) == [command]


@pytest.mark.parametrize("name", FUNCTIONS)
def test_no_public_function_hides_its_options(name):
    parameters = inspect.signature(getattr(rl, name)).parameters.values()
    assert not [each.name for each in parameters if each.kind is each.VAR_KEYWORD]


@pytest.mark.parametrize(
    "name", ["Study", "Evaluation", "PanelEvaluation", "CrossSection", "Audit", "Replication"]
)
def test_results_have_one_shape(name):
    result = getattr(rl, name)
    assert issubclass(result, Result)
    # `Evaluation` has a subclass for each kind of model.
    kinds = result.__subclasses__() if result is rl.Evaluation else [result]
    assert kinds
    assert not any(map(inspect.isabstract, kinds))


@pytest.mark.parametrize("command", load_commands(), ids=lambda command: command.name)
def test_each_help_is_a_phrase(command):
    for option in command.declarations:
        assert len(option.help.split()) >= 3, option.name
        assert not option.help.endswith("."), option.name
