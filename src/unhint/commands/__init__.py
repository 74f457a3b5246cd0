"""The public functions, one module each."""

from unhint.results.base import Result


def _in_notebook(result: Result) -> str:
    from unhint.reporting.content import describe
    from unhint.reporting.page.environment import TEMPLATES

    return TEMPLATES.get_template("notebook.html").render(document=describe(result))


Result.as_html = _in_notebook
