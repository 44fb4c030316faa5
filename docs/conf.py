"""Settings of the manual's site. `sphinx-build -W docs site` builds it, and runs the tutorials."""

import re
from importlib.metadata import version as installed

from docutils import nodes

from spikemaps.settings import Settings

project = "spikemaps"
release = installed(project)

extensions = ["myst_nb", "numpydoc", "sphinx.ext.autodoc", "sphinx.ext.viewcode"]
html_theme = "furo"
html_title = f"{project} {release}"
html_show_copyright = False
html_static_path = ["style.css"]
html_css_files = ["style.css"]

myst_heading_anchors = 4
nb_execution_mode = "auto"
nb_execution_in_temp = True
nb_execution_raise_on_error = nb_execution_show_tb = True
nb_execution_timeout = -1  # no limit
nb_merge_streams = True

default_role = "code"
INTERNAL = "model_config,set_fit_request,select,to_tiles,from_tiles,unit_numbers"
autodoc_default_options = {"members": True, "exclude-members": INTERNAL}
autodoc_inherit_docstrings = False
autodoc_member_order = "bysource"
autodoc_typehints = "none"  # the docstrings give shapes and units, which say more
autodoc_preserve_defaults = True
numpydoc_show_class_members = False
# A docstring must describe exactly its parameters, and what is returned.
numpydoc_validation_checks = {"PR01", "PR02", "PR07", "RT01"}
# Users are handed these and never construct them, so their parameters are not shown.
HANDED = r"\.(Development|Grid|LGN|MapStatistics|Pinwheels|Projection|Sheet|Simulation|Spectrum)$"
numpydoc_validation_exclude = {HANDED, r"Settings$", r"\.Result$"}


# Python's own signatures of these would fill a screen, or show how a subclass is chosen.
SIGNATURES = {
    "Equations": "(**parts)",
    "MSTdResult": "(path, model=None)",
    "Result": "(path)",
    "V1Settings": "(**settings)",
}
# The names of these defaults would mean nothing to a reader.
DEFAULTS = {"FIRST": "'v1'", "_WHOLE": "...", "_EQUATIONS": "Equations()"}


def plain_signature(_app, _kind, name, _object, _options, signature, returned):
    if re.search(HANDED, name):
        return "", None
    plain = signature and re.sub(
        r"(?<==)\w+", lambda word: DEFAULTS.get(word[0], word[0]), signature
    )
    plain = SIGNATURES.get(name.rpartition(".")[2], plain)
    return None if plain == signature else (plain, returned)


def list_settings(_app, kind, _name, model, _options, lines):
    """A setting's meaning is written once, in its field."""
    if kind == "class" and issubclass(model, Settings) and "Parameters" not in model.__doc__:
        described = {name: f for name, f in model.model_fields.items() if f.description}
        lines += ["", *(f":param {name}: {f.description}." for name, f in described.items()), ""]


def mark_cells(_app, page, _name):
    """Tell style.css how long each cell's text is and, in a table of prose, its column's name."""
    for table in page.findall(nodes.table):
        header, *rows = table.findall(nodes.row)
        for cell in (cell for row in rows for cell in row):
            length = len(cell.astext())
            cell["classes"] += ["sentence" if length > 60 else "phrase" if length > 14 else "short"]
        if any("sentence" in cell["classes"] for row in rows for cell in row[1:]):
            table["classes"] += ["prose"]
            name_columns(header, rows)


def name_columns(header, rows):
    for row in rows:
        for name, cell in zip(header[1:], row[1:], strict=True):
            if cell.astext():
                cell[0].insert(0, nodes.inline(text=f"{name.astext()}: ", classes=["column-name"]))


def setup(app):
    app.connect("doctree-resolved", mark_cells)
    app.connect("autodoc-process-signature", plain_signature)
    app.connect("autodoc-process-docstring", list_settings, priority=600)
